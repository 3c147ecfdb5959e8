import { Button, Textarea } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { Play } from 'lucide-react';
import { isJsonObject, type JsonObject, type PlannedStep } from 'pawl/client';
import { useState } from 'react';
import { byStep, tally } from '#client/runs';
import { useChange } from '../api/changing.js';
import { useDocument } from '../api/reading.js';
import { Dialog } from '../parts/dialog.js';
import { FieldInputs } from '../parts/field-inputs.js';
import { fieldsOf, readFields, readJsonField, type Typed } from '../parts/fields.js';
import { whole } from '../parts/format.js';
import { Facts, Labelled } from '../parts/page.js';
import { type State, Status } from '../parts/status.js';
import { useSession } from '../session/session.js';
import { navigate } from '../shell/location.js';

const PLANS: Record<PlannedStep['plan'], [State, string]> = {
  run: ['active', 'would run'],
  guarded: ['guarded', 'guarded'],
  dependency: ['skipped', 'skipped'],
  unknown: ['pending', 'not known yet'],
  fail: ['failed', 'would fail'],
};

export function StartRun({ workflow }: { workflow: string }) {
  const [isOpen, setOpen] = useState(false);
  const { data } = useDocument('workflows', workflow);
  return (
    <>
      <Button variant="filled" leftSection={<Play />} onClick={() => setOpen(true)}>
        Start a run
      </Button>
      {isOpen && data && <StartDialog workflow={workflow} document={data} onClose={() => setOpen(false)} />}
    </>
  );
}

function StartDialog({
  workflow,
  document,
  onClose,
}: {
  workflow: string;
  document: JsonObject;
  onClose: () => void;
}) {
  const { client: own } = useSession();
  const fields = fieldsOf(document.inputs);
  const [form, setForm] = useState({ typed: {} as Typed, json: '' });
  const inputs = () => {
    const given =
      fields.length > 0 ? readFields(fields, form.typed) : readJsonField('inputs', form.json.trim() || '{}');
    if (!isJsonObject(given)) throw new Error('inputs: write a JSON object, as in {"month": "2026-01"}.');
    return given;
  };
  const plan = useMutation({ mutationFn: () => own.dryRun(workflow, inputs()) });
  const start = useChange({
    send: (client, _form: typeof form, requestId) => client.startRun(workflow, inputs(), requestId),
    tell: () => 'The run has started.',
    onDone: ({ id }) => navigate(`/runs/${id}`),
    isInDialog: true,
  });
  const edit = (change: Partial<typeof form>) => {
    setForm({ ...form, ...change });
    plan.reset();
    start.reset();
  };
  const dryRun = (
    <Button loading={plan.isPending} onClick={() => plan.mutate()}>
      Dry run
    </Button>
  );
  return (
    <Dialog
      title={`Start ${workflow}`}
      verb="Start"
      extra={dryRun}
      change={{ isPending: start.isPending, error: start.error ?? plan.error }}
      onSubmit={() => start.mutate(form)}
      onClose={onClose}
    >
      <FieldInputs fields={fields} typed={form.typed} onChange={(typed) => edit({ typed })} />
      {fields.length === 0 && (
        <Textarea
          label="inputs"
          placeholder="{}"
          rows={3}
          spellCheck={false}
          value={form.json}
          onChange={(event) => edit({ json: event.target.value })}
        />
      )}
      {plan.data && <Plan steps={plan.data.steps} />}
    </Dialog>
  );
}

function Plan({ steps }: { steps: PlannedStep[] }) {
  const chips = (entries: PlannedStep[]) => {
    const plans = entries.map(({ plan }) => plan);
    return (
      <span className="row">
        {tally(plans, [...new Set(plans)]).map(([plan, count]) => (
          <Status
            key={plan}
            state={PLANS[plan][0]}
            label={`${plans.length > 1 ? whole(count) : ''} ${PLANS[plan][1]}`}
          />
        ))}
      </span>
    );
  };
  return (
    <Labelled label="What a run would do now">
      <Facts facts={byStep(steps).map((entries) => [entries[0].name, chips(entries)])} />
      <p className="small wrap">{steps.find(({ error }) => error)?.error?.message}</p>
    </Labelled>
  );
}
