import pg from 'pg';
import type { PostgresClient } from '#connections/postgres';
import { quote, suggest } from '#documents/domain/wording';
import { DriveFault } from '#plugin/outcome';
import type { Spelling } from './domain/key-spelling.js';

export type Mode = 'upsert' | 'append';

export interface Column {
  name: string;
  /** As SQL, with its modifiers. */
  type: string;
  /** Without them, so that a key to delete is compared as it is, and not rounded first. */
  plainType: string;
  /** Whether a check constraint reads it. */
  isChecked: boolean;
  isAlwaysIdentity: boolean;
  /** `json` or `jsonb`, or a domain over one. */
  isJson: boolean;
  /** A number, text, boolean, time, enum or UUID, which a JSON scalar and an array's element give alike. */
  isScalar: boolean;
  /** A date or timestamp, or a domain, array or range of them. */
  hasDates: boolean;
  spelling: Spelling | null;
  isNotNull: boolean;
  /** NOT NULL without a default: no row can be inserted without it. */
  isRequired: boolean;
  isGenerated: boolean;
}

export interface Table {
  /** As SQL, with its schema. */
  sql: string;
  /** Changes whenever the table or a column does. */
  signature: string;
  columns: Map<string, Column>;
  /** The columns of each index that ON CONFLICT can use. */
  uniqueKeys: string[][];
  missingPrivileges: string[];
  /** False if the database's encoding lacks some characters. */
  takesAnyText: boolean;
  /** Whether a trigger may change a row before constraints see it. */
  rewritesRows: boolean;
  /** Whether a change is sure to touch only its own row: no trigger, rule, policy, partition or foreign key to the table. */
  rowsStandAlone: boolean;
}

/** `name` or `schema.name`, each part as it is spelt in the catalog, or in double quotes if it holds a dot. */
export function tableSql(table: string): string {
  const parts = table.match(/"(?:[^"]|"")+"|[^.]+/g) ?? [];
  return parts.map((part) => (/^"(?:[^"]|"")+"$/.test(part) ? part : pg.escapeIdentifier(part))).join('.');
}

const IS_ENTANGLED = '(relhasrules or relrowsecurity or relhassubclass)';

export function signatureSql(relation: string): string {
  return `(select string_agg(concat_ws(' ', attrelid, attname, atttypid, atttypmod, attcollation, attnotnull, atthasdef), ',' order by attnum)
             || has_table_privilege(${relation}, 'DELETE') || (
               select concat_ws(' ', relchecks, ${IS_ENTANGLED}, (select max(oid) from pg_trigger where tgrelid = own.oid))
               from pg_class own where oid = ${relation})
           from pg_attribute where attrelid = ${relation} and attnum > 0 and not attisdropped)`;
}

const DESCRIBE = `
  select format('%I.%I', n.nspname, c.relname) as sql, ${signatureSql('c.oid')} as signature,
    current_setting('server_encoding') in ('UTF8', 'SQL_ASCII') as "takesAnyText",
    exists (select from pg_trigger where tgrelid = c.oid and tgtype & 3 = 3) as "rewritesRows",
    not ${IS_ENTANGLED} and not exists (
      select from pg_trigger where tgrelid = c.oid and (not tgisinternal or tgtype & 8 = 8)) as "rowsStandAlone",
    (select coalesce(json_agg(json_build_object(
        'name', attname, 'type', format_type(atttypid, atttypmod),
        'plainType', format_type(atttypid, -1), 'isAlwaysIdentity', attidentity = 'a',
        'isChecked', exists (select from pg_constraint where conrelid = c.oid and contype = 'c' and attnum = any(conkey)),
        'isJson', (select typoutput = any('{json_out,jsonb_out}'::regproc[]) from pg_type where oid = atttypid),
        'isScalar', (select typtype <> 'd' and (typcategory in ('N', 'S', 'B', 'D', 'E') or oid = 'uuid'::regtype) and typarray > 0
          from pg_type where oid = atttypid),
        'hasDates', exists (with recursive held (type) as (select atttypid union
            select unnest(array[typbasetype, typelem] || array(select rngsubtype from pg_range where type in (rngtypid, rngmultitypid)))
            from held join pg_type t on t.oid = type)
          select from held where type = any('{date,timestamp,timestamptz}'::regtype[])),
        'spelling', case when atttypid = any('{int2,int4,int8}'::regtype[]) then 'integer'
          when atttypid = 'uuid'::regtype then 'uuid'
          when atttypid = any('{text,varchar}'::regtype[])
            and (select collisdeterministic from pg_collation where oid = attcollation) then 'text' end,
        'isNotNull', attnotnull,
        'isRequired', attnotnull and not atthasdef and attidentity = '',
        'isGenerated', attgenerated <> '') order by attnum), '[]')
      from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped) as columns,
    (select coalesce(json_agg(array(
        select attname from pg_attribute where attrelid = c.oid and attnum = any((indkey::int2[])[0:indnkeyatts - 1]))), '[]')
      from pg_index where indrelid = c.oid
        and indisunique and indisvalid and indimmediate and indpred is null and indexprs is null) as "uniqueKeys",
    array(select p from unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) p where not has_table_privilege(c.oid, p)) as "missingPrivileges"
  from pg_class c join pg_namespace n on n.oid = c.relnamespace
  where c.oid = to_regclass($1) and c.relkind in ('r', 'p')`;

const TABLE_NAMES = `
  select case when pg_table_is_visible(c.oid) then relname::text else nspname || '.' || relname end as name
  from pg_class c join pg_namespace n on n.oid = c.relnamespace
  where relkind in ('r', 'p') and nspname !~ '^(pg_|information_schema$)' order by 1 limit 5000`;

export async function describeTable(
  client: PostgresClient,
  session: pg.ClientBase,
  table: string,
): Promise<Table> {
  type Row = Omit<Table, 'columns'> & { columns: Column[] };
  const [found] = (await session.query<Row>(client.prepared(session, DESCRIBE), [tableSql(table)])).rows;
  if (found) return { ...found, columns: new Map(found.columns.map((column) => [column.name, column])) };
  throw await missingTable(session, table, client.name);
}

export async function missingTable(
  session: pg.ClientBase,
  table: string,
  connection: string,
): Promise<DriveFault> {
  const names = (await session.query<{ name: string }>(TABLE_NAMES)).rows.map(({ name }) => name);
  const other = names.length > 0 ? `, or name another: ${suggest(table, names)}` : '.';
  return new DriveFault(
    'degraded',
    'table_missing',
    `Table ${quote(table)} does not exist in connection "${connection}". Create it${other}`,
  );
}
