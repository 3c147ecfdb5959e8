import './runs.css';
import { useQuery } from '@tanstack/react-query';
import type { Run } from 'pawl/client';
import { useMemo } from 'react';
import { Link } from 'wouter';
import { CALM_MS, useMay } from '../api/reading.js';
import { JsonCode } from '../parts/code.js';
import { Loaded } from '../parts/loaded.js';
import { Page, Panel } from '../parts/page.js';
import { Status } from '../parts/status.js';
import { When } from '../parts/when.js';
import { useSession } from '../session/session.js';
import { useQueryString } from '../shell/location.js';
import { CancelRun, ResumeRun } from './run-actions.js';
import { RunEvents } from './run-events.js';
import { Duration } from './run-list.js';
import { StepGraph } from './step-graph.js';
import { isDrawable, StepList } from './step-list.js';
import { StepPanel } from './step-panel.js';
import { STEP_STATES, stepsOf } from './steps.js';

/** A run is read whole only once its log has grown, and less often the more iterations it has. */
function useRun(id: string) {
  const { client } = useSession();
  return useQuery({
    queryKey: ['run', id],
    async queryFn({ client: cache, queryKey }) {
      const known = cache.getQueryData<Run>(queryKey);
      const isCurrent =
        known && (await client.runEvents(id, { after: String(known.seq), limit: 1 })).items.length === 0;
      return isCurrent ? known : client.run(id, { outputs: false });
    },
    refetchInterval: ({ state: { data } }) =>
      data && !data.finished_at ? 700 + data.steps.length / 5 : CALM_MS,
  });
}

export default function RunPage({ id }: { id: string }) {
  const query = useRun(id);
  if (query.data) return <Loaded query={query}>{(run) => <RunView run={run} />}</Loaded>;
  return (
    <Page title="Run" parent={['Runs', '/runs']}>
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}

function RunView({ run }: { run: Run }) {
  const [query, setQuery] = useQueryString();
  const steps = useMemo(() => stepsOf(run), [run]);
  const mayWrite = useMay('workflows', run.workflow)('write');
  const neediest = STEP_STATES.map((state) => steps.find((step) => step.state === state)).find(Boolean)!;
  const step = steps.find(({ name }) => name === query.get('step')) ?? neediest;
  const choose = (name: string) => setQuery({ step: name });
  const about = (
    <>
      Started <When at={run.started_at} /> by {run.principal} · {run.finished_at ? 'took' : 'open for'}{' '}
      <Duration run={run} />
      {run.parent && (
        <>
          {' · '}
          <Link className="link" href={`/runs/${run.parent}`}>
            parent run
          </Link>
        </>
      )}
    </>
  );
  const actions =
    mayWrite &&
    (run.status === 'failed' ? (
      <ResumeRun run={run} steps={steps} />
    ) : (
      !run.finished_at && <CancelRun run={run} />
    ));
  return (
    <Page
      title={`Run ${run.id.slice(0, 8)}`}
      parent={[run.workflow, `/workflows/${run.workflow}`]}
      badge={
        <output>
          <Status state={run.status} />
        </output>
      }
      about={about}
      actions={actions}
    >
      <div className="columns">
        <Panel title="Steps" tools={<Legend />}>
          {isDrawable(steps) ? (
            <StepGraph steps={steps} chosen={step.name} onChoose={choose} />
          ) : (
            <StepList steps={steps} onChoose={choose} />
          )}
        </Panel>
        <StepPanel key={step.name} run={run} step={step} steps={steps} mayWrite={mayWrite} />
      </div>
      <div className="columns">
        <RunEvents run={run} />
        <Panel title="Inputs">
          <div className="stack tight padded">
            <JsonCode value={run.inputs} />
          </div>
        </Panel>
      </div>
    </Page>
  );
}

function Legend() {
  return (
    <span className="row muted small off-phone" style={{ gap: 5 }}>
      <Status state="guarded" /> done before <span style={{ width: 6 }} /> <Status state="skipped" />{' '}
      dependency unmet
    </span>
  );
}
