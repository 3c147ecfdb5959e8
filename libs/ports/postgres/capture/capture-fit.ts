import type pg from 'pg';
import type { Finding } from '#documents/domain/finding';
import { listSql, type Selection } from '../read/selection.js';

interface Setup {
  user: string;
  database: string;
  walLevel: string;
  isStandby: boolean;
  hasFreeSlot: boolean;
  mayReplicate: boolean;
  mayPublish: boolean;
  isOwner: boolean;
  hasPolicies: boolean;
  /** The tables that hold the rows. `identity` lists the columns that a delete is logged with. */
  leaves: { sql: string; isLogged: boolean; isFull: boolean; identity: string[] }[];
}

const SETUP = `
  select quote_ident(current_user) as "user", quote_ident(current_database()) as database,
    current_setting('wal_level') as "walLevel", pg_is_in_recovery() as "isStandby",
    (select count(*) from pg_replication_slots) < current_setting('max_replication_slots')::int as "hasFreeSlot",
    exists (select from pg_roles where (rolname = current_user and (rolreplication or rolsuper))
      or (rolname = 'rds_replication' and pg_has_role(oid, 'USAGE'))) as "mayReplicate",
    has_database_privilege(current_database(), 'CREATE') as "mayPublish",
    pg_has_role(relowner, 'USAGE') as "isOwner", row_security_active(c.oid) as "hasPolicies",
    (select coalesce(json_agg(json_build_object(
        'sql', l.oid::regclass, 'isLogged', l.relkind = 'r' and l.relpersistence = 'p', 'isFull', l.relreplident = 'f',
        'identity', array(select attname from pg_index join pg_attribute on attrelid = indrelid and attnum = any((indkey::int2[])[0:indnkeyatts - 1])
          where indrelid = l.oid and indisvalid and indimmediate
            and case l.relreplident when 'd' then indisprimary when 'i' then indisreplident end))), '[]')
      from pg_class l
      where l.relkind <> 'p' and l.oid = any(c.oid || array(select relid::oid from pg_partition_tree(c.oid)))) as leaves
  from pg_class c where c.oid = $1`;

/** While a table that lacks a replica identity is in a publication, Postgres refuses to update or delete in it. */
export const WOULD_REFUSE_WRITES = 'replica_identity_missing';

/** Everything that keeps a table's changes from being captured exactly, and without harm to its writers. */
export async function checkCapture(session: pg.ClientBase, { relation, key }: Selection): Promise<Finding[]> {
  const { sql } = relation;
  const findings: Finding[] = [];
  const refuse = (field: string, code: string, message: string) =>
    findings.push({ path: [field], code, message });
  const unsupported = (what: string) =>
    refuse(
      'table',
      'table_unsupported',
      `${what}, so its changes cannot be captured. Use the source postgres.table`,
    );
  if (!relation.isTable) {
    unsupported(`${sql} is no table`);
    return findings;
  }
  const setup = (await session.query<Setup>(SETUP, [relation.oid])).rows[0]!;
  const { user } = setup;
  if (setup.walLevel !== 'logical') {
    const message = `The server's wal_level is ${setup.walLevel}. Run: ALTER SYSTEM SET wal_level = logical; and restart it`;
    refuse('connection', 'wal_level_too_low', message);
  }
  if (setup.isStandby) refuse('connection', 'standby', 'The server is a standby. Connect to its primary');
  if (!setup.hasFreeSlot) {
    const message =
      "All the server's replication slots are taken, and a new sync needs one. Drop one, or raise max_replication_slots";
    findings.push({ path: ['connection'], code: 'no_free_slot', message, warning: true });
  }
  const deny = (field: string, what: string, statement: string) =>
    refuse(field, 'permission_denied', `The connection's user ${what}. Run: ${statement};`);
  if (!setup.mayReplicate) deny('connection', 'may not replicate', `ALTER ROLE ${user} REPLICATION`);
  if (!setup.mayPublish)
    deny(
      'connection',
      'may not create a publication',
      `GRANT CREATE ON DATABASE ${setup.database} TO ${user}`,
    );
  if (!setup.isOwner) deny('table', `must own ${sql} to publish it`, `GRANT <its owner> TO ${user}`);
  else if (setup.hasPolicies)
    deny('table', `sees only the rows of ${sql} that its policies allow`, `ALTER ROLE ${user} BYPASSRLS`);
  if (relation.hasHeirs) unsupported(`Other tables inherit from ${sql}`);
  const names = key.map(({ name }) => name);
  const index = relation.uniqueKeys.find(({ columns }) => columns.join() === names.join());
  if (index?.isDeferrable) unsupported(`Rows of ${sql} can share a key for a while, since it is deferrable`);
  for (const leaf of setup.leaves) {
    if (!leaf.isLogged) unsupported(`${leaf.sql} is not written to the server's log`);
    if (leaf.isFull || (leaf.identity.length > 0 && names.every((name) => leaf.identity.includes(name))))
      continue;
    const fix = index?.isPrimary && !index.isDeferrable ? 'DEFAULT' : 'FULL';
    const message = `${leaf.sql} does not log the key (${listSql(key)}) of a row that is updated or deleted. Run: ALTER TABLE ${leaf.sql} REPLICA IDENTITY ${fix};`;
    refuse('table', leaf.identity.length === 0 ? WOULD_REFUSE_WRITES : 'replica_identity_unfit', message);
  }
  return findings;
}
