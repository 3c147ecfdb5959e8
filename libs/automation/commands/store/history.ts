import type { HistoryEntry, List } from '#client/answers';
import { type Queryable, replanned } from '#database/statement';
import { type JsonObject, parseJson } from '#expression/json';
import type { Command } from '../domain/command.js';
import { COLUMNS, type CommandRecord, nameOf, reportOf } from './records.js';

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
  const items = rows.map((row) => {
    const sent = parseJson(row.message) as unknown as Command;
    return {
      ...reportOf(row),
      command: nameOf(sent),
      input: sent.input as JsonObject,
      principal: row.principal,
      created_at: row.created_at.toISOString(),
    };
  });
  return { items, next: rows.at(-1)?.more ? String(rows.at(-1)!.number) : null };
}
