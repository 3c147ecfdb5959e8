import { retention } from '#database/expiry';
import { fromMs, type Parameters, tableOf } from '#database/statement';
import { LIMITS } from '#documents/domain/limits';
import { stringifyJson } from '#expression/json';
import type { Commit } from '../../rounds/domain/commit.js';
import { isOpen } from '../domain/row.js';
import { keyHash, storedKey, UNRESOLVED } from './sql.js';

/**
 * The ledger's parts of a round's commit, as common table expressions. They touch disjoint rows, and each
 * acts only if `gate`, the fenced drive, has a row.
 */
export function ledgerWrites(commit: Commit, parameters: Parameters): string[] {
  const { rows, removed, parked, superseding, deliveredKeys } = commit;
  const marks = (list: { key: string; position: number }[]) =>
    tableOf(parameters, 'mark', list, {
      key: ['text', ({ key }) => storedKey(key)],
      position: ['bigint', ({ position }) => position],
    });
  /** Finds rows through their record's index first, so that no join is left for the planner to get wrong. */
  const rowsOf = (list: Commit['parked'], condition: string) =>
    `ctid = any(array(select row.ctid from gate, ${marks(list)},
       lateral (select ctid from pawl.ledger where key_hash = ${keyHash('gate.id', 'mark.key')} and ${condition} offset 0) row))`;
  const parts: string[] = [];
  if (rows.length > 0) parts.push(`written as (${upsertRows(parameters.add(encodeRows(rows), 'json'))})`);
  if (removed.length > 0) {
    const positions = parameters.add(removed, 'bigint[]');
    parts.push(
      `removed as (delete from pawl.ledger where drive_id = (select id from gate) and position = any(${positions}))`,
    );
  }
  if (parked.length > 0) {
    const later = `${UNRESOLVED} and position > mark.position and next_attempt_at is not null`;
    parts.push(`parked as (update pawl.ledger set next_attempt_at = null where ${rowsOf(parked, later)})`);
  }
  if (superseding.length > 0) {
    const older = `state = 'dead' and not superseded and position < mark.position`;
    parts.push(
      `superseded as (update pawl.ledger set superseded = true where ${rowsOf(superseding, older)})`,
    );
  }
  if (deliveredKeys.length > 0) {
    parts.push(`noted as (
      insert into pawl.delivered_keys
      select gate.id, array_agg(hashtextextended(key, 0)), array_agg(position) from gate, ${marks(deliveredKeys)} group by gate.id)`);
  }
  return parts;
}

function encodeRows(rows: Commit['rows']): string {
  return JSON.stringify(
    rows.map(({ row, item }) => ({
      ...row,
      key: storedKey(row.key),
      error: row.error && JSON.stringify(row.error),
      progress: row.progress && JSON.stringify(row.progress),
      item: item && stringifyJson(item.load()),
      open: isOpen(row.state),
    })),
  );
}

/** A row's item is written once, when the row is made, and dropped when the row is resolved. */
function upsertRows(json: string): string {
  return `
    insert into pawl.ledger as l (drive_id, position, key_hash, item_key, delivery_key, op, unkeyed, superseded,
      state, reason, attempts, next_attempt_at, ticket, deadline_at, error, parts, item, expires_at)
    select gate.id, position, ${keyHash('gate.id', 'key')}, key, "deliveryKey", op, unkeyed, superseded,
      state, reason, attempts, ${fromMs('"nextAttemptAt"')}, ticket, ${fromMs('"deadlineAt"')}, error, progress, item,
      case when not open then now() + ${retention(LIMITS.retentionMs)} end
    from gate, json_to_recordset(${json}) r (position bigint, key text, "deliveryKey" text, op text,
      unkeyed boolean, superseded boolean, state text, reason text, attempts int, "nextAttemptAt" float8,
      ticket text, "deadlineAt" float8, error text, progress text, item text, open boolean)
    on conflict (drive_id, position) do update set
      (key_hash, item_key, unkeyed, superseded, state, reason, attempts, next_attempt_at, ticket, deadline_at,
        error, parts, expires_at, updated_at) =
      (excluded.key_hash, excluded.item_key, excluded.unkeyed, excluded.superseded, excluded.state, excluded.reason,
        excluded.attempts, excluded.next_attempt_at, excluded.ticket, excluded.deadline_at, excluded.error, excluded.parts,
        excluded.expires_at, now()),
      item = case when excluded.expires_at is null then l.item end`;
}
