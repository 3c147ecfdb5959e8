import { NativeSelect } from '@mantine/core';
import { CirclePlay } from 'lucide-react';
import type { RunSummary } from 'pawl/client';
import { Link } from 'wouter';
import { RUN_STATUSES } from '#client/runs';
import { LIVE_MS, usePages } from '../api/reading.js';
import { Empty } from '../parts/empty.js';
import { elapsed, titled } from '../parts/format.js';
import { Page, Panel } from '../parts/page.js';
import { Status } from '../parts/status.js';
import { type Column, PagedTable } from '../parts/table.js';
import { useNow, When } from '../parts/when.js';
import { useQueryString } from '../shell/location.js';

export function Duration({ run: { started_at, finished_at } }: { run: RunSummary }) {
  const now = useNow();
  return elapsed((finished_at ? Date.parse(finished_at) : now) - Date.parse(started_at));
}

const COLUMNS: Column<RunSummary>[] = [
  {
    title: 'Run',
    cell: ({ id, workflow, parent }) => (
      <Link href={`/runs/${id}`} className="opens">
        {workflow} <code className="muted off-phone">{id.slice(0, 8)}</code>{' '}
        {parent && <span className="muted small">nested</span>}
      </Link>
    ),
  },
  { title: 'Status', width: 124, cell: ({ status }) => <Status state={status} /> },
  {
    title: 'By',
    width: '18%',
    className: 'off-phone',
    cell: ({ principal }) => <div className="clip">{principal}</div>,
  },
  { title: 'Duration', width: 100, className: 'number off-phone', cell: (run) => <Duration run={run} /> },
  { title: 'Started', width: 92, className: 'number', cell: ({ started_at }) => <When at={started_at} /> },
];

export function RunList({ workflow }: { workflow?: string }) {
  const [query, setQuery] = useQueryString();
  const status = RUN_STATUSES.find((each) => each === query.get('status'));
  const pages = usePages(
    ['runs', workflow, status],
    (client, after) => client.runs(workflow, { status, after, limit: 25 }),
    { every: LIVE_MS },
  );
  const options = [
    { value: '', label: 'Any status' },
    ...RUN_STATUSES.map((value) => ({ value, label: titled(value) })),
  ];
  const empty = (
    <Empty
      icon={CirclePlay}
      title={status ? `No ${status} runs` : 'No runs yet'}
      command={status ? undefined : `pawl workflow run ${workflow ?? '<workflow>'}`}
    >
      {status
        ? 'Choose another status to see the others.'
        : "Start one from its workflow's page or a terminal, or on a schedule with a sync whose sink is the workflow."}
    </Empty>
  );
  return (
    <Panel
      title="Newest first"
      tools={
        <NativeSelect
          size="xs"
          aria-label="Status"
          data={options}
          value={status ?? ''}
          onChange={(event) => setQuery({ status: event.target.value })}
        />
      }
    >
      <PagedTable pages={pages} columns={COLUMNS} keyOf={({ id }) => id} empty={empty} />
    </Panel>
  );
}

export function RunsPage() {
  return (
    <Page title="Runs" about="Of every workflow that you may read.">
      <RunList />
    </Page>
  );
}
