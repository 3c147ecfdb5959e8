import { type Queryable, replanned } from '#database/statement';
import type { Logger } from '#host/logger';
import { Repeater } from '#host/repeat';
import type { Vault } from './secrets.js';

interface Sealed {
  id: string;
  label: string;
  sealed: string;
}

const EVERY_MS = 2000;

/** Every sealed value that is stored: a resource's own, and the copies that the clean-up of a deleted source keeps. */
const SEALED = `(
  select id, collection || '/' || name as label, sealed from pawl.resources where sealed is not null
  union all
  select id, 'connections/' || (copy ->> 'name'), copy ->> 'sealed'
  from pawl.retired_sources, json_array_elements(connections) copy) stored`;

const OUTDATED = replanned<Sealed>(
  `select * from ${SEALED} where starts_with(sealed, $1) and (id, label) > ($2, $3) order by id, label limit 20`,
);

/** It changes nothing if the value has been replaced since it was read. */
const REPLACE = replanned(
  `with resource as (update pawl.resources set sealed = $3, revision = revision + 1 where id = $1 and sealed = $2)
   update pawl.retired_sources set connections = replace(connections::text, $2, $3)::json where id = $1`,
);

const FOREIGN = replanned<{ label: string }>(
  `select distinct label from ${SEALED} where not sealed ^@ any($1) order by label limit 20`,
);

/**
 * Seals anew what is stored under the previous key. It keeps looking for as long as that key is set, because a
 * replica that has not been restarted yet still seals with it.
 */
export function resealing(database: Queryable, vault: Vault, log: Logger) {
  const jobs = new Repeater(log);
  const mark = vault.outdatedMark;
  let lastReport = '';

  async function pass(): Promise<void> {
    const resealed = mark === undefined ? 0 : await reseal(database, vault, mark);
    const unreadable = (await database.query(FOREIGN, [vault.marks])).map(({ label }) => label);
    const report = JSON.stringify(unreadable);
    if (resealed === 0 && report === lastReport) return;
    lastReport = report;
    if (unreadable.length > 0) {
      const advice = 'Give it to every service as PAWL_PREVIOUS_SECRET_KEY, or apply these again.';
      log.error({ unreadable }, `Some secrets are sealed under a key that this service lacks. ${advice}`);
    } else if (mark !== undefined) log.info({ resealed }, 'Nothing is sealed under the previous key');
  }

  return {
    start: () => jobs.every(mark ? EVERY_MS : 600_000, 'seal secrets anew', pass),
    stop: () => jobs.stop(),
  };
}

async function reseal(database: Queryable, vault: Vault, mark: string): Promise<number> {
  let resealed = 0;
  for (let after = ['00000000-0000-0000-0000-000000000000', '']; ;) {
    const page = await database.query(OUTDATED, [mark, ...after]);
    if (page.length === 0) return resealed;
    for (const { id, label, sealed } of page) {
      after = [id, label];
      const text = vault.open(label, sealed);
      // A damaged value is lost under any key, and its users say so.
      if (text === null) continue;
      await database.query(REPLACE, [id, sealed, vault.seal(label, text)]);
      resealed++;
    }
  }
}
