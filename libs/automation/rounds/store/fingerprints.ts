import { asKeyLines, asLines, linesOf } from '#database/lines';
import { type Parameters, type Queryable, replanned } from '#database/statement';

const FIND = replanned<{ n: number; fingerprint: string }>(
  `select n, fingerprint::json from unnest(${linesOf('$2')}) with ordinality given (key, n), lateral
     (select fingerprint from pawl.fingerprints where drive_id = $1 and record = key offset 0) found`,
);

export async function findFingerprints(on: Queryable, drive: string, keys: readonly string[]) {
  const found = keys.length === 0 ? [] : await on.query(FIND, [drive, asKeyLines(keys)]);
  return new Map(found.map(({ n, fingerprint }) => [keys[n - 1]!, fingerprint]));
}

const forgetSql = (drive: string, keyLines: string) =>
  `delete from pawl.fingerprints where drive_id = ${drive} and record = any(${linesOf(keyLines)})`;

const FORGET = replanned(forgetSql('$1', '$2'));

export async function forgetFingerprints(
  on: Queryable,
  drive: string,
  keys: readonly string[],
): Promise<void> {
  await on.query(FORGET, [drive, asKeyLines(keys)]);
}

/** The fingerprints' parts of a round's commit, which act only if `gate` has a row. */
export function fingerprintWrites(
  changes: ReadonlyMap<string, string | null>,
  parameters: Parameters,
): string[] {
  const [kept, values, dropped]: [string[], string[], string[]] = [[], [], []];
  for (const [key, value] of changes) {
    if (value === null) dropped.push(key);
    else {
      kept.push(key);
      values.push(value);
    }
  }
  const text = (lines: string) => parameters.add(lines, 'text');
  const parts: string[] = [];
  if (kept.length > 0) {
    parts.push(`fingerprinted as (
      insert into pawl.fingerprints select gate.id, record, fingerprint
      from gate, unnest(${linesOf(text(asKeyLines(kept)))}, ${linesOf(text(asLines(values)))}) given (record, fingerprint)
      on conflict (drive_id, record) do update set fingerprint = excluded.fingerprint)`);
  }
  if (dropped.length > 0)
    parts.push(`forgotten as (${forgetSql('(select id from gate)', text(asKeyLines(dropped)))})`);
  return parts;
}
