import type { Collection } from 'pawl/client';
import { useMay } from '../api/reading.js';
import { LazyEditor } from '../editor/lazy-editor.js';
import { titled } from '../parts/format.js';
import { Page } from '../parts/page.js';
import { RunList } from '../runs/run-list.js';
import { StartRun } from '../runs/start-run.js';
import { nounOf, type ResourceCollection, useMayDeclare } from './collections.js';
import { ModelData } from './model-data.js';
import { ThreadEvents } from './thread-events.js';

const CONTENTS = { threads: 'Events', workflows: 'Runs', models: 'Data' };

export function ResourcePage({
  collection,
  name,
  tab,
}: {
  collection: ResourceCollection;
  name: string;
  tab?: string;
}) {
  const mayUse = useMay(collection, name)('write');
  const mayWrite = useMayDeclare(collection) && mayUse;
  const base = `/${collection}/${name}`;
  const tabs =
    collection === 'connections'
      ? undefined
      : [
          { href: base, title: CONTENTS[collection] },
          { href: `${base}/document`, title: mayWrite ? 'Editor' : 'Document' },
        ];
  const start = collection === 'workflows' && mayWrite && <StartRun workflow={name} />;
  const body = () => {
    if (collection === 'connections' || tab === 'document')
      return <LazyEditor collection={collection} name={name} mayWrite={mayWrite} />;
    if (collection === 'threads') return <ThreadEvents name={name} />;
    return collection === 'models' ? <ModelData name={name} /> : <RunList workflow={name} />;
  };
  return (
    <Page title={name} parent={[titled(collection), `/${collection}`]} tabs={tabs} actions={start}>
      {body()}
    </Page>
  );
}

export function NewPage({ collection }: { collection: Collection }) {
  return (
    <Page
      title={`New ${nounOf(collection)}`}
      parent={[titled(collection), collection === 'automations' ? '/' : `/${collection}`]}
    >
      <LazyEditor collection={collection} mayWrite={useMayDeclare(collection)} />
    </Page>
  );
}
