import type { Run, StepEntry } from 'pawl/client';
import { useState } from 'react';
import { Link } from 'wouter';
import { stateOf, type StepState } from '#client/runs';
import { Code } from '../parts/code.js';
import { Details, Opener } from '../parts/details.js';
import { brief, whole } from '../parts/format.js';
import { Facts, Labelled, Panel } from '../parts/page.js';
import { Status } from '../parts/status.js';
import { type Column, pageOf, Pager, Table } from '../parts/table.js';
import { Outcome } from './outcome.js';
import { ResumeRun } from './run-actions.js';
import { guardOf, labelOf, type Step, taskOf } from './steps.js';

const PAGE = 8;

interface Props {
  run: Run;
  step: Step;
  steps: Step[];
  mayWrite: boolean;
}

export function StepPanel(props: Props) {
  const { run, step, steps, mayWrite } = props;
  const { name, task, needs, forEach } = step;
  const guard = guardOf(step);
  const page = task.modelName ? `/models/${task.modelName}` : task.workflow && `/workflows/${task.workflow}`;
  const tools = (
    <>
      <Status state={step.state} label={labelOf(step.state)} />
      {mayWrite && (run.status === 'failed' || run.status === 'succeeded') && (
        <ResumeRun run={run} steps={steps} from={name} />
      )}
    </>
  );
  return (
    <Panel title={`Step ${name}`} tools={tools}>
      <div className="stack padded">
        <Facts
          facts={[
            [
              'Task',
              page ? (
                <Link key="task" className="link" href={page}>
                  {taskOf(step)}
                </Link>
              ) : (
                taskOf(step)
              ),
            ],
            [
              'After',
              needs
                .map((need) => (need.on === 'succeeded' ? need.step : `${need.step} (${need.on})`))
                .join(', '),
            ],
            [
              'For each',
              forEach && (
                <code key="list">
                  {forEach.item} in {brief(forEach.in)}
                </code>
              ),
            ],
            ['May fail', step.allowFailure && 'Its failure does not fail the run'],
          ]}
        />
        {guard !== undefined && (
          <Labelled label="Guard: skipped when this is true">
            <Code text={guard} />
          </Labelled>
        )}
        {!step.hasIterations && <Outcome {...props} entry={step.entries[0]!} />}
      </div>
      {step.hasIterations && <Iterations {...props} />}
    </Panel>
  );
}

function Iterations(props: Props) {
  const { name, entries, counts, state: worst } = props.step;
  const [view, setView] = useState({
    only: ['failed', 'uncertain', 'approval'].includes(worst) ? worst : (null as StepState | null),
    page: 1,
  });
  const [open, setOpen] = useState<number | null>(null);
  const only = counts.some(([state]) => state === view.only) ? view.only : null;
  const shown = only ? entries.filter((entry) => stateOf(entry) === only) : entries;
  const { rows, ...pager } = pageOf(shown, PAGE, view.page, (page) => setView({ only, page }));
  const opened = open === null ? undefined : entries[open];
  const columns: Column<StepEntry>[] = [
    { title: 'Index', width: 64, cell: ({ index }) => <span className="muted">{index}</span> },
    {
      title: 'Item',
      cell: ({ index, item, error }) => (
        <>
          <Opener onClick={() => setOpen(index)}>
            <code>{brief(item) || '""'}</code>
          </Opener>
          {error && <div className="muted small wrap">{brief(error.message)}</div>}
        </>
      ),
    },
    {
      title: 'Status',
      width: 116,
      className: 'number',
      cell: (entry) => <Status state={stateOf(entry)} label={labelOf(stateOf(entry))} />,
    },
  ];
  return (
    <>
      <div className="row" style={{ padding: '0 16px 4px' }}>
        <span className="label">{whole(entries.length)} iterations</span>
        {counts.map(([state, count]) => (
          <button
            key={state}
            type="button"
            className="plain chip"
            aria-pressed={state === only}
            onClick={() => setView({ only: state === only ? null : state, page: 1 })}
          >
            <Status state={state} label={`${whole(count)} ${labelOf(state)}`} />
          </button>
        ))}
      </div>
      <Table rows={rows} columns={columns} keyOf={({ index }) => index!} />
      <Pager {...pager} />
      {opened && (
        <Details title={`${name}[${open}]`} onClose={() => setOpen(null)}>
          <Outcome {...props} entry={opened} />
        </Details>
      )}
    </>
  );
}
