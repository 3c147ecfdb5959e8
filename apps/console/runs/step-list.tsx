import { useState } from 'react';
import { Opener } from '../parts/details.js';
import { Status } from '../parts/status.js';
import { type Column, pageOf, Pager, Table } from '../parts/table.js';
import { labelOf, type Step, STEP_STATES, taskOf } from './steps.js';

/** Past these a graph cannot be read, and placing it takes seconds. */
const MOST_DRAWN = { steps: 50, needs: 150 };

export const isDrawable = (steps: Step[]) =>
  steps.length <= MOST_DRAWN.steps && steps.flatMap(({ needs }) => needs).length <= MOST_DRAWN.needs;

/** In place of a graph: those that need a person first, and then in the document's order. */
export function StepList({ steps, onChoose }: { steps: Step[]; onChoose: (name: string) => void }) {
  const [number, turn] = useState(1);
  const sorted = steps.toSorted((a, b) => STEP_STATES.indexOf(a.state) - STEP_STATES.indexOf(b.state));
  const { rows, ...pager } = pageOf(sorted, 12, number, turn);
  const columns: Column<Step>[] = [
    { title: 'Step', cell: ({ name }) => <Opener onClick={() => onChoose(name)}>{name}</Opener> },
    {
      title: 'Task',
      className: 'off-phone',
      cell: (step) => <div className="muted clip">{taskOf(step)}</div>,
    },
    {
      title: 'Status',
      width: 144,
      className: 'number',
      cell: ({ state }) => <Status state={state} label={labelOf(state)} />,
    },
  ];
  return (
    <>
      <Table rows={rows} columns={columns} keyOf={({ name }) => name} />
      <Pager {...pager} />
    </>
  );
}
