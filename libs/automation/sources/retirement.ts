import type { SealedConnection } from '#connections/sealed';
import { type Queryable, replanned, toMs } from '#database/statement';
import { parseJson, stringifyJson } from '#expression/json';
import type { Catalog } from '#plugin/catalog';
import type { PortUse } from '#plugin/port';
import type { Lease } from '#slots/lease';
import type { Automation } from '../commands/domain/automation.js';
import { MAIN_DRIVE, ROUNDS_ROLE } from '../drives/domain/drive.js';
import type { Sources } from './sources.js';

/** Time for a worker that had not yet noticed the end to finish what it was creating in the source. */
const SECOND_LOOK_MS = 90_000;
const LONGEST_WAIT_MS = 600_000;

/** It keeps its own copy of the connections, so that those can be deleted right after the sync. */
const RETIRE = replanned(
  `with retired as (
     insert into pawl.retired_sources (reader, source, connections)
     select salt, $2, (select coalesce(json_agg(json_build_object('id', id, 'name', name, 'sealed', sealed)), '[]')
                       from pawl.resources where collection = 'connections' and name = any($3))
     from pawl.drives where automation_id = $1 and name = '${MAIN_DRIVE}' returning id)
   insert into pawl.slots (id, role, due_at) select id, '${ROUNDS_ROLE}', now() from retired`,
);

/** Leaves a worker the job of removing what the main drive's reading left in its source. */
export async function retireSource(transaction: Queryable, catalog: Catalog, { id, document }: Automation) {
  // An automation whose plugin is gone can still be deleted.
  const use = catalog.kinds.get(document.kind)?.declare(document).source;
  const port = use && catalog.sources.get(use.port);
  if (!port?.retire) return;
  const names = port.describe(use!.config).references.map(({ name }) => name);
  await transaction.query(RETIRE, [id, stringifyJson(use), names]);
}

const FIND = replanned<{ reader: string; source: string; unsaved: SealedConnection[]; at: number }>(
  `select reader, source, connections as unsaved, ${toMs('retired_at')} as at from pawl.retired_sources where id = $1`,
);
const FINISH = replanned(
  'with done as (delete from pawl.retired_sources where id = $1) delete from pawl.slots where id = $1',
);

/** The work of a slot that has no drive. Answers with when it is next due. */
export async function runRetirement(
  { database, catalog, sources }: { database: Queryable; catalog: Catalog; sources: Sources },
  lease: Lease,
  warn: (error: unknown) => void,
): Promise<number | null> {
  const [retired] = await database.query(FIND, [lease.claim.id]);
  if (!retired) return null;
  const { reader, unsaved, at } = retired;
  const { port: name, config } = parseJson(retired.source) as PortUse;
  const startedAt = lease.now();
  try {
    const port = catalog.source(name);
    await sources.use({ port, config }, { reader, principal: '', unsaved }, (context) =>
      port.retire!(config, context),
    );
  } catch (error) {
    warn(error);
    return lease.now() + Math.min(LONGEST_WAIT_MS, Math.max(500, (startedAt - at) / 4));
  }
  if (startedAt < at + SECOND_LOOK_MS) return at + SECOND_LOOK_MS + 1;
  await database.query(FINISH, [lease.claim.id]);
  return null;
}
