import { type Parameters, type Queryable, replanned } from '#database/statement';
import { storedKey } from '../../ledger/store/sql.js';

const FIND = replanned<{ n: number; fingerprint: string }>(
  `select n, fingerprint from unnest($2::text[]) with ordinality given (key, n), lateral
     (select fingerprint from pawl.fingerprints where drive_id = $1 and key_hash = pawl.key_hash(key) offset 0) found`,
);

export async function findFingerprints(on: Queryable, drive: string, keys: readonly string[]) {
  const found = keys.length === 0 ? [] : await on.query(FIND, [drive, keys.map(storedKey)]);
  return new Map(found.map(({ n, fingerprint }) => [keys[n - 1]!, fingerprint]));
}

/** SQL that forgets the fingerprints of an array of stored keys. */
export const forgetFingerprintsSql = (drive: string, keys: string) =>
  `delete from pawl.fingerprints
   where drive_id = ${drive} and key_hash = any(array(select pawl.key_hash(k) from unnest(${keys}) k))`;

/** The fingerprints' parts of a round's commit, which act only if `gate` has a row. */
export function fingerprintWrites(
  changes: ReadonlyMap<string, string | null>,
  parameters: Parameters,
): string[] {
  const kept = [...changes].filter(([, value]) => value !== null);
  const dropped = [...changes].filter(([, value]) => value === null);
  const keysOf = (list: typeof kept) =>
    parameters.add(
      list.map(([key]) => storedKey(key)),
      'text[]',
    );
  const parts: string[] = [];
  if (kept.length > 0) {
    parts.push(`fingerprinted as (
      insert into pawl.fingerprints select gate.id, pawl.key_hash(key), fingerprint
      from gate, unnest(${keysOf(kept)}, ${parameters.add(
        kept.map(([, value]) => value),
        'text[]',
      )}) given (key, fingerprint)
      on conflict (drive_id, key_hash) do update set fingerprint = excluded.fingerprint)`);
  }
  if (dropped.length > 0) {
    parts.push(`forgotten as (${forgetFingerprintsSql('(select id from gate)', keysOf(dropped))})`);
  }
  return parts;
}
