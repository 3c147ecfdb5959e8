import { excerpt } from '#documents/domain/wording';
import { type JsonObject, parseJson, stringifyJson } from '#expression/json';
import { type Outcome, refused, SKIPPED } from '#plugin/outcome';
import type { Change } from './changes.js';

/** A row that another transaction holds. It may pass later. */
export const CONTENDED_STATES = '^(40|55P03)';
/** SQLSTATE classes that no row can be blamed for: the connection, privileges, missing objects, resources. */
export const DRIVE_STATES = '^(08|25|26|28|3D|3F|42(501|703|883|P01|P10)|53|57|58|F0|XX)';
/** A row-level security policy refuses single rows, but shares its SQLSTATE with a missing privilege. */
export const POLICY_MESSAGE = 'row-level security';

export function isRowFault(state: string, message: string): boolean {
  return !new RegExp(DRIVE_STATES).test(state) || message.includes(POLICY_MESSAGE);
}

interface RowFault {
  state: string;
  message: string;
  detail: string;
}

const CODES: Record<string, string> = {
  23502: 'not_null_violation',
  23503: 'foreign_key_violation',
  23505: 'unique_violation',
  23514: 'check_violation',
  '23P01': 'exclusion_violation',
};

export function rowOutcome({ state, message, detail }: RowFault, change: Change): Outcome {
  if (new RegExp(CONTENDED_STATES).test(state)) {
    const error = { code: 'row_locked', message: `Another transaction holds the row (${message})` };
    return { status: 'failed', retry: true, error, outage: true };
  }
  const isBadValue = state.startsWith('22') || state === '42601';
  // A key that its column cannot hold names no row, so there is nothing to delete.
  if (change.shape.isDelete && state === '22P02') return SKIPPED;
  // Other details print the whole stored row, with columns that the sync may not be meant to see.
  const more = state === '23503' || state === '23505' || state === '22P05' ? ` (${detail})` : '';
  const column = isBadValue ? blamedColumn(message, change) : undefined;
  const code = CODES[state] ?? (isBadValue ? 'invalid_value' : 'row_refused');
  return refused(
    code,
    excerpt(`${column === undefined ? '' : `Column "${column}": `}${message}${more}`, 1000),
  );
}

/** Postgres quotes a value that it cannot convert, but does not say whose it is. */
function blamedColumn(message: string, { json }: Change): string | undefined {
  const quoted = Object.entries(parseJson(json) as JsonObject).filter(([, value]) =>
    message.includes(`"${typeof value === 'string' ? value : stringifyJson(value)}"`),
  );
  return quoted.length === 1 ? quoted[0]![0] : undefined;
}
