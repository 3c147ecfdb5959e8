import { SegmentedControl } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { Activity, Search } from 'lucide-react';
import type { AutomationSummary, OverviewTotals } from 'pawl/client';
import { Link } from 'wouter';
import { CALM_MS, usePages, useRead } from '../api/reading.js';
import { Empty } from '../parts/empty.js';
import { Figure, perSecond, Sparkline } from '../parts/figures.js';
import { short, whole } from '../parts/format.js';
import { Issues } from '../parts/issues.js';
import { Page, Panel } from '../parts/page.js';
import { SearchBox } from '../parts/search-box.js';
import { LedgerChips, openCount, Status } from '../parts/status.js';
import { type Column, PagedTable } from '../parts/table.js';
import { NewButton } from '../resources/collections.js';
import { useQueryString } from '../shell/location.js';
import { Services } from './services.js';

const FILTERS = [
  { value: 'all', label: 'All' },
  { value: 'ailing', label: 'Ailing' },
  { value: 'paused', label: 'Paused' },
] as const;

const COLUMNS: Column<AutomationSummary>[] = [
  {
    title: 'Name',
    cell: ({ name, kind, source, sink, phase, ledger }) => (
      <>
        <Link href={`/automations/${name}`} className="opens">
          {name}
        </Link>
        <div className="muted small clip">{sink ? `${source ?? 'schedule'} → ${sink}` : kind}</div>
        <div className="row on-phone" style={{ gap: 4, marginTop: 4 }}>
          <Status state={phase} /> {openCount(ledger) > 0 && <LedgerChips counts={ledger} />}
        </div>
      </>
    ),
  },
  { title: 'Phase', width: 126, className: 'off-phone', cell: ({ phase }) => <Status state={phase} /> },
  {
    title: 'Throughput',
    width: 184,
    className: 'on-wide',
    cell: ({ rates }) => (
      <div className="rate">
        <Sparkline values={rates} /> {perSecond(rates)}
      </div>
    ),
  },
  {
    title: 'Lag',
    width: 80,
    className: 'number',
    cell: ({ lag }) => (lag ? short(lag) : <span className="muted">{lag ?? '–'}</span>),
  },
  { title: 'Delivered', width: 110, className: 'number on-wide', cell: ({ delivered }) => short(delivered) },
  {
    title: 'Ledger',
    width: '30%',
    className: 'after-number off-phone',
    cell: ({ ledger }) => <LedgerChips counts={ledger} />,
  },
];

export function OverviewPage() {
  const [query, setQuery] = useQueryString();
  const typed = query.get('search') ?? '';
  const [search] = useDebouncedValue(typed.trim(), 150);
  const show = FILTERS.find(({ value }) => value === query.get('show'))?.value ?? 'all';
  const pages = usePages(
    ['overview', search, show],
    (client, after) => client.overview({ search, show, after, limit: 50 }),
    { every: CALM_MS },
  );
  const health = useRead(['health'], (client) => client.health(), { every: CALM_MS });
  const totals = pages.query.data?.totals;

  const tools = (
    <>
      <SearchBox
        label="Search by name"
        maxLength={100}
        value={typed}
        onChange={(text) => setQuery({ search: text })}
      />
      <SegmentedControl
        aria-label="Show"
        data={[...FILTERS]}
        value={show}
        onChange={(value) => setQuery({ show: value })}
      />
    </>
  );
  const empty = totals?.automations ? (
    <Empty icon={Search} title="No automation matches">
      Try another part of the name, or show all.
    </Empty>
  ) : (
    <Empty
      icon={Activity}
      title="No automations yet"
      action={<NewButton collection="automations" />}
      command="pawl apply -f <file or folder>"
    >
      A sync moves records from a source, through a transform, into a sink. Add a connection and a thread,
      then write one here or apply it from a file.
    </Empty>
  );
  return (
    <Page
      title="Overview"
      actions={
        <>
          <Services issues={health.data?.issues} />
          <NewButton collection="automations" />
        </>
      }
    >
      {totals && totals.automations > 0 && <Totals {...totals} />}
      <Issues issues={health.data?.issues ?? []} />
      <Panel title="Automations" tools={tools}>
        <PagedTable pages={pages} columns={COLUMNS} keyOf={({ name }) => name} empty={empty} />
      </Panel>
    </Page>
  );
}

function Totals({ automations, ailing, paused, lag, ledger, rates }: OverviewTotals) {
  const stuck = ledger.dead + ledger.uncertain;
  return (
    <dl className="figures">
      <Figure
        label="Automations"
        note={`${ailing ? `${whole(ailing)} ailing` : 'None ailing'}, ${paused ? whole(paused) : 'none'} paused`}
      >
        {whole(automations)}
      </Figure>
      <Figure label="Throughput" note="Items delivered">
        {perSecond(rates)} <Sparkline values={rates} />
      </Figure>
      <Figure label="Lag" note="Items yet to be read">
        {whole(lag)}
      </Figure>
      <Figure
        label="In ledgers"
        tone={stuck > 0 ? 'bad' : undefined}
        note={`${whole(ledger.dead)} dead, ${whole(ledger.uncertain)} uncertain`}
      >
        {whole(openCount(ledger))}
      </Figure>
    </dl>
  );
}
