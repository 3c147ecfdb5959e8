import type { OpenState } from '#client/answers';
import { Problem } from '#client/problem';
import { describeFinding, within } from '#documents/domain/finding';
import { checkSchema, closedObject, nameSchema, type Schema } from '#documents/domain/schema';
import { quote, suggest } from '#documents/domain/wording';
import type { Json, JsonObject } from '#expression/json';
import type { AutomationDocument } from '../../kinds/domain/blueprint.js';

export type Instruction =
  | { command: 'install' | 'reconfigure'; input: AutomationDocument }
  | { command: 'pause' | 'resume'; input: { drive?: string } }
  | { command: 'replay'; input: { keys?: Json[]; states?: OpenState[] } }
  | { command: 'discard'; input: { keys: Json[] } }
  | { command: 'delete'; input: JsonObject };

/** A command as it stands in its automation's stream. It carries a resolved principal, never a token. */
export type Command = Instruction & { id: string; automation: string; request_id: string; principal: string };

const keyPart = { type: ['string', 'number', 'boolean'] };
const keys = {
  type: 'array',
  minItems: 1,
  maxItems: 10_000,
  items: { type: [...keyPart.type, 'array'], items: keyPart, minItems: 1 },
};
const drive = closedObject({ drive: nameSchema });
const states = {
  type: 'array',
  minItems: 1,
  uniqueItems: true,
  items: { enum: ['retrying', 'dead', 'uncertain'] },
};

const COMMANDS: Record<Instruction['command'], { input: Schema; needsRequestId?: true }> = {
  install: { input: { type: 'object' } },
  reconfigure: { input: { type: 'object' } },
  pause: { input: drive },
  resume: { input: drive },
  replay: { input: closedObject({ keys, states }), needsRequestId: true },
  discard: { input: closedObject({ keys }, ['keys']), needsRequestId: true },
  delete: { input: closedObject({}) },
};

/** Checks a caller's command. A document inside one is left to the document checks. */
export function readInstruction(command: string, input: Json, requestId: string | undefined): Instruction {
  if (!Object.hasOwn(COMMANDS, command)) {
    throw new Problem(
      400,
      'unknown_command',
      `There is no command ${quote(command)}; ${suggest(command, Object.keys(COMMANDS))}`,
    );
  }
  const rules = COMMANDS[command as Instruction['command']];
  if (rules.needsRequestId && requestId === undefined) {
    throw new Problem(
      400,
      'request_id_required',
      `"${command}" needs a request_id, so that sending it again is safe.`,
    );
  }
  const [finding] = within(['input'], checkSchema(rules.input, input));
  if (finding) throw new Problem(400, 'invalid_input', describeFinding(finding));
  return { command, input } as Instruction;
}
