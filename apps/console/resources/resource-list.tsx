import { Boxes, type LucideIcon, Plug, Rows3, Workflow } from 'lucide-react';
import { type Json, memberOf, type StoredDocument } from 'pawl/client';
import { Link } from 'wouter';
import { listIn, objectIn } from '#client/json-parts';
import { usePages } from '../api/reading.js';
import { Empty } from '../parts/empty.js';
import { brief, titled } from '../parts/format.js';
import { Page } from '../parts/page.js';
import { type Column, PagedTable } from '../parts/table.js';
import { NewButton, type ResourceCollection } from './collections.js';

interface Listing {
  icon: LucideIcon;
  about: string;
  /** The first step, for an empty list. */
  advice: string;
  facts: Record<string, (document: StoredDocument) => string>;
}

const keysOf = (value: Json | undefined) => Object.keys(objectIn(value)).join(', ');

const LISTINGS: Record<ResourceCollection, Listing> = {
  threads: {
    icon: Rows3,
    about: 'Durable logs of events, which syncs read in order.',
    advice: 'Declare one, and append events to it over HTTP, NATS or a signed webhook.',
    facts: {
      'Event types': ({ events }) => keysOf(events) || 'Any',
      Takes: ({ nats, webhook }) =>
        ['HTTP', nats && 'NATS', webhook && 'webhooks'].filter((way) => typeof way === 'string').join(', '),
    },
  },
  workflows: {
    icon: Workflow,
    about: 'Graphs of steps. A step whose guard says that it is done is skipped.',
    advice: 'Declare a model first, then a workflow whose steps call its methods.',
    facts: {
      Steps: ({ steps }) =>
        listIn(steps)
          .map((step) => brief(memberOf(step, 'name')))
          .join(', '),
    },
  },
  models: {
    icon: Boxes,
    about: 'Methods that workflows call, and the versioned data that they write.',
    advice: 'A method is an HTTP request, a SQL query or an expression.',
    facts: { Methods: ({ methods, type }) => keysOf(methods) || `Those of ${brief(type)}` },
  },
  connections: {
    icon: Plug,
    about: 'Databases, APIs and folders, with their secrets kept out of sight.',
    advice: 'An operator declares a connection, and grants it to those who may use it.',
    facts: { Type: ({ type }) => brief(type), Address: ({ url, path }) => brief(url ?? path ?? '') },
  },
};

export function ResourceList({ collection }: { collection: ResourceCollection }) {
  const { icon, about, advice, facts } = LISTINGS[collection];
  const pages = usePages(['list', collection], (client, after) =>
    client.list(collection, { after, limit: 50 }),
  );
  const columns: Column<StoredDocument>[] = [
    {
      title: 'Name',
      cell: ({ name }) => (
        <Link href={`/${collection}/${name}`} className="opens">
          {name}
        </Link>
      ),
    },
    ...Object.entries(facts).map(([title, textOf]) => ({
      title,
      cell: (document: StoredDocument) => <div className="muted clip">{textOf(document)}</div>,
    })),
  ];
  const empty = (
    <Empty icon={icon} title={`No ${collection} yet`} action={<NewButton collection={collection} />}>
      {advice}
    </Empty>
  );
  return (
    <Page title={titled(collection)} about={about} actions={<NewButton collection={collection} />}>
      <div className="panel">
        <PagedTable pages={pages} columns={columns} keyOf={({ name }) => name} empty={empty} />
      </div>
    </Page>
  );
}
