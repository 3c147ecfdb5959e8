import { Button } from '@mantine/core';
import type { Run, StepEntry } from 'pawl/client';
import { useState } from 'react';
import { Link } from 'wouter';
import { stateOf, type StepState } from '#client/runs';
import { useRead } from '../api/reading.js';
import { JsonCode } from '../parts/code.js';
import { several } from '../parts/format.js';
import { Loaded } from '../parts/loaded.js';
import { FaultNotice, Notice } from '../parts/notice.js';
import { Labelled } from '../parts/page.js';
import { LOOKS } from '../parts/status.js';
import { Resolve } from './run-actions.js';

/** Outputs come for a whole run at once, so those of a larger one are fetched only when asked for. */
const FEW_ENTRIES = 200;

const MEANINGS: Partial<Record<StepState, string>> = {
  guarded:
    'Its guard was true, so the work was already done. Steps that depend on it go on as after a success.',
  skipped: 'It did not run, because a step that it depends on did not end as it requires.',
  pending: 'It has not started.',
  waiting: 'It waits for another run.',
  uncertain:
    'It may or may not have taken effect, and it must not happen twice. Look at the other side, then say which.',
  approval: 'The run waits for someone to approve it.',
};

/** What came of a step, or of one iteration. */
export function Outcome({ run, entry, mayWrite }: { run: Run; entry: StepEntry; mayWrite: boolean }) {
  const state = stateOf(entry);
  const [tone] = LOOKS[state];
  const isAsking = state === 'approval' || state === 'uncertain';
  return (
    <>
      {entry.error && <FaultNotice fault={entry.error} tone={state === 'failed' ? 'bad' : 'warn'} />}
      {MEANINGS[state] && (
        <Notice tone={tone} title={state === 'approval' && entry.prompt}>
          <p>{isAsking && run.finished_at ? 'The run ended before this was settled.' : MEANINGS[state]}</p>
          {isAsking && mayWrite && !run.finished_at && <Resolve run={run} entry={entry} />}
        </Notice>
      )}
      {entry.attempts > 1 && <p className="muted small">After {several(entry.attempts, 'attempt')}.</p>}
      {entry.run && (
        <Link className="link" href={`/runs/${entry.run}`}>
          Open the {entry.reason === 'guard' ? 'run that it waits for' : 'nested run'}
        </Link>
      )}
      {entry.item !== undefined && (
        <Labelled label="Item">
          <JsonCode value={entry.item} />
        </Labelled>
      )}
      {state === 'succeeded' && <Output run={run} entry={entry} />}
    </>
  );
}

function Output({ run, entry: { name, index } }: { run: Run; entry: StepEntry }) {
  const [isAsked, setAsked] = useState(run.steps.length <= FEW_ENTRIES);
  const read = useRead(
    ['output', run.id, run.finished_at, name, index],
    async (client) =>
      (await client.run(run.id)).steps.find((each) => each.name === name && each.index === index)?.output ??
      null,
    { enabled: isAsked },
  );
  return (
    <Labelled label="Output">
      {isAsked ? (
        <Loaded query={read}>{(output) => <JsonCode value={output} />}</Loaded>
      ) : (
        <Button onClick={() => setAsked(true)}>Show the output</Button>
      )}
    </Labelled>
  );
}
