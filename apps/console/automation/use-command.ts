import { type Client, type CommandAnswer, type JsonObject, untilApplied } from 'pawl/client';
import { useChange } from '../api/changing.js';
import { brief, several, titled } from '../parts/format.js';

const PATIENCE_MS = 10_000;

export interface Order {
  command: string;
  input?: JsonObject;
}

const DONE = new Map([
  ['pause', 'Paused.'],
  ['resume', 'Resumed.'],
  ['run_now', 'It is due now.'],
  ['resync', 'The source is being read again.'],
  ['delete', 'Deleted.'],
]);

function tell({ state, outcome }: CommandAnswer, { command }: Order): string {
  if (state === 'pending')
    return 'The command is stored, and will be applied in its turn. The history shows when.';
  const { replayed, discarded } = outcome ?? {};
  if (typeof replayed === 'number') return `Replaying ${several(replayed, 'item')}.`;
  if (typeof discarded === 'number') return `Discarded ${several(discarded, 'item')}.`;
  return DONE.get(command) ?? `${titled(command)}: ${brief(outcome)}`;
}

/** Sends a command, and says what came of it. */
export async function sendCommand(
  client: Client,
  name: string,
  order: Order,
  request_id: string,
): Promise<string> {
  const { command, input = {} } = order;
  return tell(
    await untilApplied(() => client.command(name, { command, input, request_id }), PATIENCE_MS),
    order,
  );
}

export function useCommand(name: string, options: { onDone?: () => void; isInDialog?: boolean } = {}) {
  return useChange({
    send: (client, order: Order, requestId) => sendCommand(client, name, order, requestId),
    tell: (told) => told,
    ...options,
  });
}
