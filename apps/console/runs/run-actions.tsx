import { Textarea } from '@mantine/core';
import { Ban, Check, RotateCw, X } from 'lucide-react';
import type { Client, Resolution, Run, StepEntry } from 'pawl/client';
import { useState } from 'react';
import { Asking } from '../parts/asking.js';
import { readJsonField } from '../parts/fields.js';
import { type Step, withDependents } from './steps.js';

export function ResumeRun({ run, steps, from }: { run: Run; steps: Step[]; from?: string }) {
  return (
    <Asking
      label={from ? 'Resume from here' : 'Resume'}
      icon={<RotateCw />}
      title={from ? `Resume from ${from}?` : 'Resume this run?'}
      verb="Resume"
      isPrimary={!from}
      send={(client) => client.resumeRun(run.id, from).then(() => 'The run goes on.')}
    >
      {from && (
        <p className="wrap">
          These steps start over: <b>{withDependents(steps, from).join(', ')}</b>.
        </p>
      )}
      <p>
        What has failed is tried again, and other finished steps stay finished. Guards are evaluated afresh,
        so work that they find done is skipped.
      </p>
    </Asking>
  );
}

export function CancelRun({ run }: { run: Run }) {
  return (
    <Asking
      label="Cancel run"
      icon={<Ban />}
      title="Cancel this run?"
      isDangerous
      send={(client) => client.cancelRun(run.id).then(() => 'The run is cancelled.')}
    >
      <p>
        No further step starts, here or in its nested runs. What is under way still ends. A cancelled run
        cannot be resumed.
      </p>
    </Asking>
  );
}

/** Settles an approval or an uncertain step. */
export function Resolve({ run, entry: { name, index, status, prompt } }: { run: Run; entry: StepEntry }) {
  const [output, setOutput] = useState('');
  const isApproval = status !== 'uncertain';
  const [yes, no] = isApproval ? ['Approve', 'Reject'] : ['It happened', 'It did not'];
  const sending = (outcome: Resolution['outcome']) => (client: Client) =>
    client
      .resolveStep(run.id, name, {
        outcome,
        index: index ?? undefined,
        output: outcome === 'succeeded' && output.trim() ? readJsonField('Its answer', output) : undefined,
      })
      .then(() => `The step has ${outcome}.`);
  return (
    <div className="row" style={{ marginTop: 4 }}>
      <Asking
        label={yes}
        icon={<Check />}
        title={isApproval ? `Approve ${name}?` : `Mark ${name} as succeeded?`}
        isPrimary
        send={sending('succeeded')}
      >
        <p className="wrap">{prompt ?? 'The steps that depend on it go on.'}</p>
        {!isApproval && (
          <Textarea
            label="Its answer, if you know it"
            placeholder="JSON"
            value={output}
            onChange={(event) => setOutput(event.target.value)}
          />
        )}
      </Asking>
      <Asking
        label={no}
        icon={<X />}
        title={isApproval ? `Reject ${name}?` : `Mark ${name} as failed?`}
        isDangerous
        send={sending('failed')}
      >
        <p>The step fails. If the run is resumed, it is {isApproval ? 'asked' : 'sent'} again.</p>
      </Asking>
    </div>
  );
}
