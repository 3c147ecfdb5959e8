import type { Json, Run, RunEvent } from 'pawl/client';
import { useState } from 'react';
import { useRead } from '../api/reading.js';
import { JsonCode } from '../parts/code.js';
import { Details, Opener } from '../parts/details.js';
import { elapsed, moment, several, titled } from '../parts/format.js';
import { Loaded } from '../parts/loaded.js';
import { Panel } from '../parts/page.js';
import { type Column, Pager, Table } from '../parts/table.js';

const PAGE = 10;

function subjectOf(event: RunEvent): string {
  const place =
    'step' in event && `${event.step}${'index' in event && event.index !== null ? `[${event.index}]` : ''}`;
  const remarks = [
    'reason' in event && event.reason,
    'error' in event && event.error?.code,
    'items' in event && several(event.items.length, 'item'),
    'outcome' in event && event.outcome,
    'from' in event && event.from && `from ${event.from}`,
    'principal' in event && `by ${event.principal}`,
  ];
  return [place, ...remarks].filter(Boolean).join(' · ');
}

/** Newest first. The first page follows the run; the others stay where they are. */
export function RunEvents({ run }: { run: Run }) {
  const [ends, setEnds] = useState<number[]>([]);
  const [open, setOpen] = useState<RunEvent | null>(null);
  const end = ends.at(-1) ?? run.seq;
  const after = Math.max(0, end - PAGE);
  const events = useRead(
    ['run-events', run.id, end],
    (client) => client.runEvents(run.id, { after: String(after), limit: end - after }),
    { keep: true },
  );
  const columns: Column<RunEvent>[] = [
    {
      title: 'Event',
      width: 150,
      cell: (event) => <Opener onClick={() => setOpen(event)}>{titled(event.type)}</Opener>,
    },
    { title: 'Of', cell: (event) => <div className="muted clip">{subjectOf(event)}</div> },
    {
      title: 'After',
      width: 92,
      className: 'number',
      cell: ({ at }) => (
        <span title={moment(at)}>{elapsed(Date.parse(at) - Date.parse(run.started_at))}</span>
      ),
    },
  ];
  return (
    <Panel
      title="Events"
      tools={<span className="muted small">{several(run.seq, 'event')}, newest first</span>}
    >
      <Loaded query={events}>
        {({ items }) => <Table rows={items.toReversed()} columns={columns} keyOf={({ seq }) => seq} />}
      </Loaded>
      <Pager
        number={ends.length + 1}
        back={ends.length > 0 ? () => setEnds(ends.slice(0, -1)) : undefined}
        forward={after > 0 ? () => setEnds([...ends, after]) : undefined}
      />
      {open && (
        <Details title={titled(open.type)} onClose={() => setOpen(null)}>
          <JsonCode value={open as unknown as Json} height={720} />
        </Details>
      )}
    </Panel>
  );
}
