import type { CatalogCommand, Level, OpenState } from '#client/answers';
import { Problem } from '#client/problem';
import { describeFinding, within } from '#documents/domain/finding';
import { checkSchema, closedObject, nameSchema, type Schema } from '#documents/domain/schema';
import { quote, suggest } from '#documents/domain/wording';
import type { ExactNumber, Json, JsonObject } from '#expression/json';
import type { Action, AutomationKind } from '#plugin/kind';
import type { AutomationDocument } from '../../kinds/domain/blueprint.js';

export type LedgerInput = { keys?: Json[]; cause?: string; states?: OpenState[] };

export const CAUSE = /^[\da-f]{1,16}$/;

export type Instruction =
  | { command: 'install' | 'reconfigure'; input: AutomationDocument }
  | { command: 'pause' | 'resume'; input: { drive?: string } }
  | { command: 'run_now'; input: { drive?: string; confirm?: boolean } }
  | { command: 'resync'; input: { from?: string; confirm?: boolean } }
  | { command: 'replay' | 'discard'; input: LedgerInput }
  | {
      command: 'set_execution_identity';
      input: { principal: string; expected_identity_generation: number | ExactNumber };
    }
  | { command: 'delete'; input: JsonObject }
  | { command: 'action'; action: string; input: JsonObject };

/** A command as it stands in its automation's stream. It carries a resolved principal, never a token. */
export type Command = Instruction & {
  id: string;
  automation: string;
  request_id: string;
  principal: string;
  traceparent?: string;
};

type Control = Exclude<Instruction['command'], 'action'>;

const keyPart = { type: ['string', 'number', 'boolean'] };
const keys = {
  type: 'array',
  minItems: 1,
  maxItems: 10_000,
  items: { type: [...keyPart.type, 'array'], items: keyPart, minItems: 1 },
};
const drive = closedObject({ drive: nameSchema });
const cause = { type: 'string', pattern: CAUSE.source, description: "One of the ledger's causes." };
const statesOf = (...names: OpenState[]) => ({
  type: 'array',
  minItems: 1,
  uniqueItems: true,
  items: { enum: names },
});
const from = {
  type: 'string',
  description: 'start (the default), now, or an instant such as 2026-01-31T09:00:00Z',
};
const identity = { principal: nameSchema, expected_identity_generation: { type: 'integer' } };

const CONTROLS: Record<
  Control,
  { description: string; input: Schema; level?: Level; needsRequestId?: true }
> = {
  install: { description: 'Creates the automation from a document.', input: { type: 'object' } },
  reconfigure: { description: 'Replaces its document.', input: { type: 'object' } },
  pause: { description: 'Stops reading and sending.', input: drive },
  resume: { description: 'Ends a pause.', input: drive },
  run_now: {
    description: 'Makes it due at once, even while it is backing off. A timer fires.',
    input: closedObject({
      drive: nameSchema,
      confirm: { type: 'boolean', description: 'Lets one reconcile pass delete more than max_delete_ratio.' },
    }),
  },
  resync: {
    description: 'Reads the source again, under new delivery keys.',
    input: closedObject({ from, confirm: { type: 'boolean' } }),
    needsRequestId: true,
  },
  replay: {
    description: 'Runs ledger items through the current transform now.',
    input: closedObject({ keys, cause, states: statesOf('retrying', 'dead', 'uncertain') }),
    needsRequestId: true,
  },
  discard: {
    description: 'Resolves uncertain and dead items without sending, by their keys or their cause.',
    input: closedObject({ keys, cause, states: statesOf('dead', 'uncertain') }),
    needsRequestId: true,
  },
  set_execution_identity: {
    description: 'Changes the principal that it runs as.',
    input: closedObject(identity, Object.keys(identity)),
    level: 'admin',
    needsRequestId: true,
  },
  delete: { description: 'Removes it, with its ledger.', input: closedObject({}), level: 'admin' },
};

export function isControl(command: string): command is Control {
  return Object.hasOwn(CONTROLS, command);
}

export function levelOf({ command }: Instruction): Level {
  return (isControl(command) && CONTROLS[command].level) || 'write';
}

/** Checks a caller's command. A document is left to the document checks, and an action to `actionOf`. */
export function readInstruction(
  command: string,
  input: JsonObject,
  requestId: string | undefined,
): Instruction {
  if (!isControl(command)) return { command: 'action', action: command, input };
  if (CONTROLS[command].needsRequestId && requestId === undefined) {
    throw new Problem(
      400,
      'request_id_required',
      `"${command}" needs a request_id, so that sending it again is safe.`,
    );
  }
  checkInput(CONTROLS[command].input, input);
  if (command === 'discard' && !input.keys && !input.cause)
    throw new Problem(400, 'invalid_input', 'input: "keys" or "cause" is required, to say what is discarded');
  return { command, input } as Instruction;
}

/** The kind's action that an instruction names, if its input fits. */
export function actionOf(
  { actions = {} }: AutomationKind,
  { action, input }: { action: string; input: JsonObject },
): Action {
  if (!Object.hasOwn(actions, action)) {
    const known = [...Object.keys(CONTROLS), ...Object.keys(actions)];
    throw new Problem(
      400,
      'unknown_command',
      `There is no command ${quote(action)}; ${suggest(action, known)}`,
    );
  }
  checkInput(actions[action]!.input, input);
  return actions[action]!;
}

export function commandsOf({
  actions = {},
}: AutomationKind): Record<'controls' | 'actions', CatalogCommand[]> {
  const describe = ([name, rules]: [string, (typeof CONTROLS)[Control]]): CatalogCommand => {
    const { description, level = 'write', needsRequestId = false, input } = rules;
    return { name, description, level, needs_request_id: needsRequestId, input_schema: input as JsonObject };
  };
  const controls = Object.entries(CONTROLS).filter(([name]) => name !== 'install' && name !== 'reconfigure');
  return { controls: controls.map(describe), actions: Object.entries(actions).map(describe) };
}

function checkInput(schema: Schema, input: Json): void {
  const [finding] = within(['input'], checkSchema(schema, input));
  if (finding) throw new Problem(400, 'invalid_input', describeFinding(finding));
}
