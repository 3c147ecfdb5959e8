import { Button } from '@mantine/core';
import { Ban, PencilLine, RotateCw } from 'lucide-react';
import type { AutomationStatus, JsonObject, LedgerCause } from 'pawl/client';
import { Link } from 'wouter';
import { sendCommand } from '../automation/use-command.js';
import { Asking } from '../parts/asking.js';
import { several } from '../parts/format.js';
import { withQuery } from '../shell/location.js';

interface Settling {
  name: string;
  command: 'replay' | 'discard';
  input: JsonObject;
  /** What it acts on, such as "3 dead items". */
  subject: string;
  isUncertain?: boolean;
  label?: string;
  isPrimary?: boolean;
  onDone?: () => void;
}

function consequence({ command, isUncertain }: Settling): string {
  if (command === 'replay') {
    return isUncertain
      ? 'If the write did arrive, the destination gets it a second time.'
      : 'Each goes through the current transform again. Any that fails returns to the ledger.';
  }
  const loss = isUncertain
    ? 'If the write did not arrive, the destination never gets it.'
    : 'Nothing is sent.';
  return `${loss} The payload is removed from the ledger, and this cannot be undone.`;
}

/** A replay or a discard, which asks first. */
export function Settle(settling: Settling) {
  const { name, command, input, subject, isUncertain, isPrimary } = settling;
  const verb = command === 'replay' ? 'Replay' : 'Discard';
  return (
    <Asking
      label={settling.label ?? verb}
      icon={command === 'replay' ? <RotateCw /> : <Ban />}
      title={`${verb} ${subject}?`}
      verb={verb}
      isPrimary={isPrimary}
      isDangerous={command === 'discard' || isUncertain}
      send={(client, requestId) => sendCommand(client, name, { command, input }, requestId)}
      onDone={settling.onDone}
    >
      <p>{consequence(settling)}</p>
    </Asking>
  );
}

export function ReplayAll({
  status: { name, ledger },
  ...rest
}: { status: AutomationStatus } & Pick<Settling, 'isPrimary' | 'onDone'>) {
  const count = ledger.dead + ledger.retrying;
  return (
    count > 0 && (
      <Settle
        name={name}
        command="replay"
        input={{}}
        subject={several(count, 'failed item')}
        label="Replay all"
        {...rest}
      />
    )
  );
}

export function GroupActions({ name, group: { cause, state, count } }: { name: string; group: LedgerCause }) {
  if (state === 'waiting') return null;
  const isUncertain = state === 'uncertain';
  const settling = {
    name,
    input: { cause, states: [state] },
    subject: several(count, `${state} item`),
    isUncertain,
  };
  return (
    <div className="row">
      {!isUncertain && (
        <Button
          variant={state === 'dead' ? 'filled' : 'default'}
          component={Link}
          href={withQuery(`/automations/${name}/document`, { cause })}
          leftSection={<PencilLine />}
        >
          Fix in the editor
        </Button>
      )}
      <Settle {...settling} command="replay" label="Replay these" />
      {state !== 'retrying' && <Settle {...settling} command="discard" label="Discard these" />}
    </div>
  );
}
