import { type Client, pages } from '#client/client';
import { type CommandOptions, outcomeCount, sendCommand } from '../control.js';
import { withHints } from '../failure.js';
import { connect } from '../server.js';
import { inert } from '../terminal/inert.js';
import { during } from '../terminal/progress.js';

export interface IdentityOptions extends CommandOptions {
  expectedGeneration?: number;
}

const command = 'set_execution_identity';

export async function setIdentity(name: string, principal: string, options: IdentityOptions): Promise<void> {
  const client = connect();
  const expected =
    options.expectedGeneration ??
    (await during('Reading', () => generationToExpect(client, name, options.requestId)));
  const input = { principal, expected_identity_generation: expected };
  await withHints(
    {
      identity_conflict: `\`pawl history ${name}\` shows who changed it. To overrule that, send a new request without --expected-generation.`,
      not_found: '`pawl principal list` shows the principals.',
    },
    sendCommand(client, name, { command, input }, options, (answer) => [
      inert(
        `${name} runs as ${principal}, from identity generation ${outcomeCount(answer, 'identity_generation')}.`,
      ),
    ]),
  );
}

/**
 * The command raises the generation, and other input under a used id is a conflict. So a repeat
 * sends the generation that the first request did, which the history has even while that is pending.
 */
async function generationToExpect(client: Client, name: string, requestId?: string): Promise<number> {
  // Read before the history: a twin request that has already raised it is then sure to be found there.
  const { identity_generation: current } = await client.status(name);
  if (requestId === undefined) return current;
  for await (const { items } of pages((paging) => client.history(name, paging))) {
    const sent = items.find((entry) => entry.request_id === requestId)?.input.expected_identity_generation;
    if (typeof sent === 'number') return sent;
  }
  return current;
}
