import type { CatalogCommand } from '#client/answers';
import type { Client } from '#client/client';
import { quote, suggest } from '#documents/domain/wording';
import { type CommandOptions, sendCommand } from '../control.js';
import { Failure } from '../failure.js';
import { typedInputs } from '../inputs.js';
import { connect } from '../server.js';
import { inert } from '../terminal/inert.js';
import { during } from '../terminal/progress.js';
import { indented } from '../terminal/table.js';
import { yamlView } from '../views/yaml.js';

export interface ActionOptions extends CommandOptions {
  input?: Map<string, string>;
}

export async function action(name: string, command: string, options: ActionOptions): Promise<void> {
  const client = connect();
  const declared = await during('Reading', () => findAction(client, name, command));
  const input = typedInputs(options.input ?? new Map(), declared.input_schema);
  await sendCommand(client, name, { command, input }, options, ({ outcome }) => [
    inert(`Ran ${command} on ${name}.`),
    ...(outcome && Object.keys(outcome).length > 0 ? indented(yamlView(outcome)) : []),
  ]);
}

/** Actions and controls share one route, where `pawl action <name> delete` would delete the automation. */
async function findAction(client: Client, automation: string, name: string): Promise<CatalogCommand> {
  const [{ kind }, { kinds }] = await Promise.all([client.get('automations', automation), client.catalog()]);
  const actions = kinds.find((each) => each.name === kind)?.actions ?? [];
  const found = actions.find((each) => each.name === name);
  if (found) return found;
  const names = actions.map((each) => each.name);
  throw new Failure(
    'unknown_command',
    `The kind ${kind} has no action ${quote(name)}; ${suggest(name, names)}`,
    {
      hint: `\`pawl catalog ${kind}\` lists its controls and actions.`,
    },
  );
}
