import { hash } from 'node:crypto';
import { type Queryable, replanned, statement } from '#database/statement';
import { canonicalJson, type JsonObject, stringifyJson } from '#expression/json';
import type { Problem } from '#client/problem';
import type { AutomationEvent } from '../domain/automation.js';
import type { Command, Instruction } from '../domain/command.js';

/** A command's row. It is made before the command is appended, which is what makes a `request_id` unique. */
export interface CommandRecord {
  id: string;
  automation: string;
  request_id: string;
  fingerprint: string;
  message: string;
  state: 'pending' | 'applied' | 'refused';
  generation: number | null;
  /** JSON text: the outcome, or the problem of a refusal. */
  outcome: string | null;
}

const COLUMNS = 'id, automation, request_id, fingerprint, message, state, generation, outcome';

export function fingerprintOf({ command, input }: Instruction): string {
  return hash('sha256', canonicalJson([command, input]));
}

const FIND = replanned<CommandRecord>(
  `select ${COLUMNS} from pawl.commands where automation = $1 and request_id = $2`,
);

export async function findRecord(
  on: Queryable,
  automation: string,
  requestId: string,
): Promise<CommandRecord | undefined> {
  return (await on.query(FIND, [automation, requestId]))[0];
}

const RESERVE = statement<CommandRecord>(
  'reserve-command',
  `insert into pawl.commands (id, automation, request_id, fingerprint, message) values ($1, $2, $3, $4, $5)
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
  ]);
  return record ?? (await findRecord(on, automation, request_id))!;
}

const IS_PENDING = replanned<object>(`select from pawl.commands where id = $1 and state = 'pending'`);

export async function isPending(on: Queryable, id: string): Promise<boolean> {
  return (await on.query(IS_PENDING, [id])).length > 0;
}

export type Verdict =
  { generation: number; events: AutomationEvent[]; outcome: JsonObject } | { problem: Problem };

const SETTLE = replanned(
  'update pawl.commands set state = $2, generation = $3, events = $4, outcome = $5 where id = $1',
);

export async function settleRecord(on: Queryable, id: string, verdict: Verdict): Promise<void> {
  const values =
    'problem' in verdict
      ? ['refused', null, null, stringifyJson(verdict.problem)]
      : ['applied', verdict.generation, stringifyJson(verdict.events), stringifyJson(verdict.outcome)];
  await on.query(SETTLE, [id, ...values]);
}

const OVERDUE = replanned<CommandRecord>(
  `select ${COLUMNS} from pawl.commands where state = 'pending' and created_at < now() - $1 * interval '1 ms'
   order by created_at limit 100`,
);

export function overdueRecords(on: Queryable, ageMs: number): Promise<CommandRecord[]> {
  return on.query(OVERDUE, [ageMs]);
}
