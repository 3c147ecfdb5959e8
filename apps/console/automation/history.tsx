import { ScrollText } from 'lucide-react';
import type { HistoryEntry } from 'pawl/client';
import { useState } from 'react';
import { CALM_MS, usePages } from '../api/reading.js';
import { JsonCode } from '../parts/code.js';
import { Details, Opener } from '../parts/details.js';
import { Empty } from '../parts/empty.js';
import { brief, moment, titled } from '../parts/format.js';
import { Facts, Labelled, Panel } from '../parts/page.js';
import { Status } from '../parts/status.js';
import { type Column, PagedTable } from '../parts/table.js';
import { When } from '../parts/when.js';

function outcomeOf({ state, outcome }: HistoryEntry): string {
  if (state === 'refused') return brief(outcome?.detail);
  return Object.entries(outcome ?? {})
    .map(([key, value]) => `${key}: ${Array.isArray(value) ? value.map(brief).join(', ') : brief(value)}`)
    .join(', ');
}

export function History({ name }: { name: string }) {
  const pages = usePages(['history', name], (client, after) => client.history(name, { after, limit: 25 }), {
    every: CALM_MS,
  });
  const [open, setOpen] = useState<HistoryEntry | null>(null);
  const columns: Column<HistoryEntry>[] = [
    {
      title: 'Command',
      cell: (entry) => <Opener onClick={() => setOpen(entry)}>{titled(entry.command)}</Opener>,
    },
    { title: 'By', cell: ({ principal }) => <div className="clip">{principal}</div> },
    { title: 'State', width: 110, className: 'off-phone', cell: ({ state }) => <Status state={state} /> },
    {
      title: 'Outcome',
      width: '38%',
      className: 'off-phone',
      cell: (entry) => <div className="muted clip">{outcomeOf(entry)}</div>,
    },
    { title: 'When', width: 96, className: 'number', cell: ({ created_at }) => <When at={created_at} /> },
  ];
  const empty = (
    <Empty icon={ScrollText} title="No recent commands">
      Each change and control is listed here, with who sent it, until the retention period ends.
    </Empty>
  );
  return (
    <Panel title="Commands">
      <PagedTable
        pages={pages}
        columns={columns}
        keyOf={({ request_id, principal }) => `${principal} ${request_id}`}
        empty={empty}
      />
      {open && (
        <Details title={titled(open.command)} onClose={() => setOpen(null)}>
          <Facts
            facts={[
              ['State', <Status key="state" state={open.state} />],
              ['Sent by', open.principal],
              ['Sent at', moment(open.created_at)],
              ['Generation', open.generation],
              ['Request id', open.request_id],
            ]}
          />
          <Labelled label="Input">
            <JsonCode value={open.input} />
          </Labelled>
          <Labelled label="Outcome">
            <JsonCode value={open.outcome} />
          </Labelled>
        </Details>
      )}
    </Panel>
  );
}
