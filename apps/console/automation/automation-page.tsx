import type { AutomationStatus } from 'pawl/client';
import { phaseOf } from '#client/phases';
import { LIVE_MS, useMay, useRead } from '../api/reading.js';
import { LazyEditor } from '../editor/lazy-editor.js';
import { LedgerTab } from '../ledger/ledger-tab.js';
import { short } from '../parts/format.js';
import { Issues } from '../parts/issues.js';
import { Loaded } from '../parts/loaded.js';
import { Page } from '../parts/page.js';
import { openCount, Status } from '../parts/status.js';
import { Charts } from './charts.js';
import { Controls } from './controls.js';
import { Drives } from './drives.js';
import { Flow } from './flow.js';
import { History } from './history.js';

export function AutomationPage({ name, tab }: { name: string; tab?: string }) {
  const query = useRead(['status', name], (client) => client.status(name), { every: LIVE_MS });
  const may = useMay('automations', name);
  const status = query.data;
  const open = status ? openCount(status.ledger) : 0;
  const base = `/automations/${name}`;
  const count = open > 0 && (
    <span className="status" data-tone={status!.ledger.dead + status!.ledger.uncertain > 0 ? 'bad' : 'warn'}>
      {short(open)}
    </span>
  );
  const body = (current: AutomationStatus) => {
    if (tab === 'ledger') return <LedgerTab status={current} mayWrite={may('write')} />;
    if (tab === 'history') return <History name={name} />;
    if (tab === 'document')
      return <LazyEditor collection="automations" name={name} mayWrite={may('write')} />;
    return (
      <>
        <Issues issues={current.issues} within={name} />
        <Flow status={current} />
        <Charts name={name} />
        <Drives status={current} mayWrite={may('write')} />
      </>
    );
  };
  return (
    <Page
      title={name}
      parent={['Automations', '/']}
      badge={status && <Status state={phaseOf(status)} />}
      about={status && `A ${status.kind} that runs as ${status.subject}`}
      actions={status && <Controls status={status} may={may} />}
      tabs={[
        { href: base, title: 'Summary' },
        { href: `${base}/ledger`, title: 'Ledger', badge: count },
        { href: `${base}/history`, title: 'History' },
        { href: `${base}/document`, title: may('write') ? 'Editor' : 'Document' },
      ]}
    >
      <Loaded query={query}>{body}</Loaded>
    </Page>
  );
}
