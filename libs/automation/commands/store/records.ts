import { hash } from 'node:crypto';
import { type Queryable, replanned, statement } from '#database/statement';
import { isName } from '#documents/domain/schema';
import { canonicalJson, type JsonObject, parseJson, stringifyJson } from '#expression/json';
import type { Problem } from '#client/problem';
import type { AutomationEvent } from '../domain/automation.js';
import type { Command, Instruction } from '../domain/command.js';

/** A command's row. It is made before the command is appended, which is what makes a `request_id` unique. */
export interface CommandRecord {
  id: string;
  automation: string;
  /** Null while it is not known which automation of that name the command is for. */
  automation_id: string | null;
  principal: string;
  request_id: string;
  fingerprint: string;
  message: string;
  state: 'pending' | 'applied' | 'refused';
  generation: number | null;
  /** JSON text: the outcome, or the problem of a refusal. */
  outcome: string | null;
}

export const COLUMNS =
  'id, automation, automation_id, principal, request_id, fingerprint, message, state, generation, outcome';

export const REQUEST_ID = /^[\x20-\x7e]{1,200}$/;

/** The name that the caller sent. */
export const nameOf = (instruction: Instruction) =>
  instruction.command === 'action' ? instruction.action : instruction.command;

export function fingerprintOf(instruction: Instruction): string {
  return hash('sha256', canonicalJson([nameOf(instruction), instruction.input]));
}

export function reportOf({ request_id, generation, state, outcome }: CommandRecord) {
  return {
    request_id,
    generation,
    state,
    outcome: outcome === null ? null : (parseJson(outcome) as JsonObject),
  };
}

const FIND = replanned<CommandRecord>(
  `select ${COLUMNS} from pawl.commands where automation = $1 and request_id = $2 and (principal = $3 or not retired)
   order by principal <> $3 limit 1`,
);

/** The principal's own record under the id, or else another's that is not retired. */
export async function findRecord(
  on: Queryable,
  automation: string,
  requestId: string,
  principal: string,
): Promise<CommandRecord | undefined> {
  const isWellFormed = isName(automation) && REQUEST_ID.test(requestId);
  return isWellFormed ? (await on.query(FIND, [automation, requestId, principal]))[0] : undefined;
}

const RESERVE = statement<CommandRecord>(
  'reserve-command',
  `insert into pawl.commands (id, automation, request_id, fingerprint, message, principal, automation_id)
   values ($1, $2, $3, $4, $5, $6, (select id from pawl.automations where name = $2))
   on conflict do nothing returning ${COLUMNS}`,
);

/** Answers with the record under the command's `request_id`, which is another's if that came first. */
export async function reserve(on: Queryable, command: Command): Promise<CommandRecord> {
  const { id, automation, request_id } = command;
  const [record] = await on.query(RESERVE, [
    id,
    automation,
    request_id,
    fingerprintOf(command),
    stringifyJson(command),
    command.principal,
  ]);
  return record ?? (await findRecord(on, automation, request_id, command.principal)) ?? reserve(on, command);
}

const PENDING = replanned<CommandRecord>(
  `select ${COLUMNS} from pawl.commands where id = $1 and state = 'pending'`,
);

export async function pendingRecord(on: Queryable, id: string): Promise<CommandRecord | undefined> {
  return (await on.query(PENDING, [id]))[0];
}

const ANY_PENDING = replanned<object>(
  `select from pawl.commands where automation = $1 and state = 'pending' limit 1`,
);

export async function hasPending(on: Queryable, automation: string): Promise<boolean> {
  return (await on.query(ANY_PENDING, [automation])).length > 0;
}

export type Verdict =
  | { automationId: string; generation: number; events: AutomationEvent[]; outcome: JsonObject }
  | { problem: Problem };

const SETTLE = replanned(
  `update pawl.commands set state = $2, generation = $3, events = $4, outcome = $5,
     automation_id = coalesce($6, automation_id) where id = $1`,
);

export async function settleRecord(on: Queryable, id: string, verdict: Verdict): Promise<void> {
  const values =
    'problem' in verdict
      ? ['refused', null, null, stringifyJson(verdict.problem), null]
      : [
          'applied',
          verdict.generation,
          stringifyJson(verdict.events),
          stringifyJson(verdict.outcome),
          verdict.automationId,
        ];
  await on.query(SETTLE, [id, ...values]);
}

/** The oldest of each automation, for a random choice of them, so that none that keeps failing can crowd out the rest. */
const OVERDUE = replanned<CommandRecord>(
  `select * from (
     select distinct on (automation) ${COLUMNS} from pawl.commands
     where state = 'pending' and created_at < now() - $1 * interval '1 ms' order by automation, number) oldest
   order by random() limit 100`,
);

export function overdueRecords(on: Queryable, ageMs: number): Promise<CommandRecord[]> {
  return on.query(OVERDUE, [ageMs]);
}

const RETIRE = replanned(
  `update pawl.commands set retired = true where automation = $1 and not retired and state <> 'pending'
     and not exists (select from pawl.automations where name = $1)`,
);

/** Once no automation has the name, its request ids bind only their own senders, and not the name's next owner. */
export async function retireRecords(on: Queryable, automation: string): Promise<void> {
  await on.query(RETIRE, [automation]);
}
