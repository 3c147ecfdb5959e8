import { hash } from 'node:crypto';
import type { HistoryEntry, List } from '#client/answers';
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

const COLUMNS =
  'id, automation, automation_id, principal, request_id, fingerprint, message, state, generation, outcome';

export const REQUEST_ID = /^[\x20-\x7e]{1,200}$/;

/** The name that the caller sent. */
const nameOf = (instruction: Instruction) =>
  instruction.command === 'action' ? instruction.action : instruction.command;

export function fingerprintOf(instruction: Instruction): string {
  return hash('sha256', canonicalJson([nameOf(instruction), instruction.input]));
}

const FIND = replanned<CommandRecord>(
  `select ${COLUMNS} from pawl.commands where automation = $1 and request_id = $2`,
);

export async function findRecord(
  on: Queryable,
  automation: string,
  requestId: string,
): Promise<CommandRecord | undefined> {
  return isName(automation) && REQUEST_ID.test(requestId)
    ? (await on.query(FIND, [automation, requestId]))[0]
    : undefined;
}

const RESERVE = statement<CommandRecord>(
  'reserve-command',
  `insert into pawl.commands (id, automation, request_id, fingerprint, message, principal, automation_id)
   values ($1, $2, $3, $4, $5, $6, (select id from pawl.automations where name = $2))
   on conflict (automation, request_id) do nothing returning ${COLUMNS}`,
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
  return record ?? (await findRecord(on, automation, request_id))!;
}

const IS_PENDING = replanned<object>(`select from pawl.commands where id = $1 and state = 'pending'`);

export async function isPending(on: Queryable, id: string): Promise<boolean> {
  return (await on.query(IS_PENDING, [id])).length > 0;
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

const OVERDUE = replanned<CommandRecord>(
  `select ${COLUMNS} from pawl.commands where state = 'pending' and created_at < now() - $1 * interval '1 ms'
   order by created_at limit 100`,
);

export function overdueRecords(on: Queryable, ageMs: number): Promise<CommandRecord[]> {
  return on.query(OVERDUE, [ageMs]);
}

const FORGET_OTHERS = replanned(
  `delete from pawl.commands where automation = $1 and principal <> $2 and state <> 'pending'`,
);

/** When a name passes to a new owner, the request ids that others used under it are free again. */
export async function forgetOthersRecords(on: Queryable, automation: string, owner: string): Promise<void> {
  await on.query(FORGET_OTHERS, [automation, owner]);
}

/** A page ends early once its inputs pass this, so that an answer's size has a bound. */
const HISTORY_BYTES = 8 * 1024 * 1024;

const HISTORY = replanned<CommandRecord & { number: number; created_at: Date; more: boolean }>(
  `select * from (
     select *, sum(octet_length(message)) over newest - octet_length(message) as bytes, lead(true, 1, false) over newest as more
     from (select ${COLUMNS}, number, created_at from pawl.commands
           where automation_id = $1 and number < $2 order by number desc limit $3 + 1) page
     window newest as (order by number desc)) sized
   where bytes < ${HISTORY_BYTES} order by number desc limit $3`,
);

/** Newest first. */
export async function listHistory(
  on: Queryable,
  automationId: string,
  after: string | undefined,
  limit: number,
): Promise<List<HistoryEntry>> {
  const rows = await on.query(HISTORY, [automationId, after ?? Number.MAX_SAFE_INTEGER, limit]);
  const items = rows.map(({ request_id, message, principal, state, generation, outcome, created_at }) => {
    const sent = parseJson(message) as unknown as Command;
    const result = outcome === null ? null : (parseJson(outcome) as JsonObject);
    return {
      request_id,
      command: nameOf(sent),
      input: sent.input as JsonObject,
      principal,
      state,
      generation,
      outcome: result,
      created_at: created_at.toISOString(),
    };
  });
  return { items, next: rows.at(-1)?.more ? String(rows.at(-1)!.number) : null };
}
