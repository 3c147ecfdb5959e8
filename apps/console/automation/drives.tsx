import { Button } from '@mantine/core';
import type { AutomationStatus, DriveStatus } from 'pawl/client';
import { moment, titled, whole } from '../parts/format.js';
import { Panel } from '../parts/page.js';
import { Status } from '../parts/status.js';
import { type Column, Table } from '../parts/table.js';
import { When } from '../parts/when.js';
import { useCommand } from './use-command.js';

const COLUMNS: Column<DriveStatus>[] = [
  { title: 'Drive', width: '22%', cell: ({ name }) => <span className="strong wrap">{name}</span> },
  { title: 'Phase', width: 126, cell: ({ phase }) => <Status state={phase} /> },
  {
    title: 'Lag',
    width: 80,
    className: 'number off-phone',
    cell: ({ lag }) => (lag === null ? '–' : whole(lag)),
  },
  { title: 'Next', className: 'after-number', cell: (drive) => <Next {...drive} /> },
];

export function Drives({ status, mayWrite }: { status: AutomationStatus; mayWrite: boolean }) {
  const { mutate: send } = useCommand(status.name);
  const controls: Column<DriveStatus> = {
    title: 'Controls',
    width: 190,
    className: 'number off-phone',
    cell: ({ name: drive, phase }) =>
      (phase === 'paused' || phase === 'blocked' ? ['resume'] : ['pause', 'run_now']).map((command) => (
        <Button
          key={command}
          ml={6}
          aria-label={`${titled(command)}: ${drive}`}
          onClick={() => send({ command, input: { drive } })}
        >
          {titled(command)}
        </Button>
      )),
  };
  return (
    <Panel
      title="Drives"
      tools={
        <span className="muted small">
          Generation {status.generation}
          {status.receipts > 0 && ` · ${whole(status.receipts)} receipts`}
        </span>
      }
    >
      <Table
        rows={status.drives}
        columns={mayWrite && status.drives.length > 1 ? [...COLUMNS, controls] : COLUMNS}
        keyOf={({ name }) => name}
      />
    </Panel>
  );
}

function Next({ phase, next_due_at, next_firings: [first, ...later] }: DriveStatus) {
  if (phase === 'paused' || phase === 'blocked') return <span className="muted">When it is resumed</span>;
  if (!first)
    return next_due_at ? <When at={next_due_at} isDue /> : <span className="muted">When there is work</span>;
  return (
    <details>
      <summary>
        Fires <When at={first} isDue />
      </summary>
      {[first, ...later].map((at) => (
        <div key={at} className="muted small">
          {moment(at)}
        </div>
      ))}
    </details>
  );
}
