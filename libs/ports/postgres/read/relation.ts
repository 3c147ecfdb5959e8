import type pg from 'pg';
import { type Codec, codecOf, type TypeInfo } from '../domain/values.js';
import { missingTable, signatureSql, tableSql } from '../table.js';

export interface SourceColumn {
  name: string;
  number: number;
  typeOid: number;
  /** As SQL, with and without its modifiers. */
  type: string;
  plainType: string;
  isNotNull: boolean;
  isReadable: boolean;
  /** Whether a value can be of any size. */
  isUnbounded: boolean;
  hasDefault: boolean;
  /** The expression of a generated column, and the numbers of the columns that it reads. */
  generated: string | null;
  inputs: number[];
  startsIndex: boolean;
  codec: Codec;
}

/** A table or view, as a source sees it. */
export interface Relation {
  oid: number;
  /** As SQL, with its schema. */
  sql: string;
  signature: string;
  /** Whether it is a table, partitioned or not. */
  isTable: boolean;
  /** Whether other tables inherit from it, and are not its partitions. */
  hasHeirs: boolean;
  /** Whether the user can read which transaction wrote each row, and no policy can show a row without a write. */
  hasXmin: boolean;
  columns: SourceColumn[];
  /** The primary key first, then the replica identity. */
  uniqueKeys: { columns: string[]; isPrimary: boolean; isDeferrable: boolean }[];
}

const DESCRIBE = `
  with recursive used (oid) as (
    select atttypid from pg_attribute where attrelid = to_regclass($1) and attnum > 0 and not attisdropped
    union
    select inner_type from used join pg_type t using (oid),
      unnest(array[t.typbasetype, t.typelem] || array(select atttypid from pg_attribute where attrelid = t.typrelid and attnum > 0)) inner_type
    where inner_type <> 0)
  select c.oid, format('%I.%I', n.nspname, c.relname) as sql, ${signatureSql('c.oid')} as signature,
    relkind in ('r', 'p') as "isTable",
    relkind = 'r' and exists (select from pg_inherits where inhparent = c.oid) as "hasHeirs",
    relkind in ('r', 'p') and has_table_privilege(c.oid, 'SELECT') and not row_security_active(c.oid)
      and not exists (select from pg_partition_tree(c.oid) join pg_foreign_table on ftrelid = relid) as "hasXmin",
    (select coalesce(json_agg(json_build_object(
        'name', attname, 'number', attnum, 'typeOid', atttypid::int8,
        'type', format_type(atttypid, atttypmod), 'plainType', format_type(atttypid, -1),
        'isNotNull', attnotnull, 'isReadable', has_column_privilege(c.oid, attnum, 'SELECT'),
        'isUnbounded', attlen = -1, 'hasDefault', atthasdef or atthasmissing or attidentity <> '',
        'generated', case when attgenerated <> '' then pg_get_expr(adbin, adrelid) end,
        'inputs', array(select refobjsubid from pg_depend
          where attgenerated <> '' and refclassid = 'pg_class'::regclass and refobjid = c.oid and deptype = 'n'
            and ((classid, objid) = ('pg_attrdef'::regclass, d.oid) or (classid, objid, objsubid) = (refclassid, c.oid, attnum))),
        'startsIndex', exists (select from pg_index where indrelid = c.oid and indkey[0] = attnum)) order by attnum), '[]')
      from pg_attribute left join pg_attrdef d on (adrelid, adnum) = (attrelid, attnum)
      where attrelid = c.oid and attnum > 0 and not attisdropped) as columns,
    (select coalesce(json_agg(json_build_object('isPrimary', indisprimary, 'isDeferrable', not indimmediate, 'columns', array(
        select attname from unnest((indkey::int2[])[0:indnkeyatts - 1]) with ordinality k (attnum, place)
        join pg_attribute using (attnum) where attrelid = c.oid order by place))
        order by indisprimary desc, indisreplident desc, indexrelid), '[]')
      from pg_index where indrelid = c.oid and indisunique and indisvalid and indpred is null and indexprs is null) as "uniqueKeys",
    (select json_object_agg(oid, json_build_object('output', typoutput, 'base', nullif(typbasetype, 0)::int8,
        'element', case when typoutput = 'array_out'::regproc and typdelim = ',' then nullif(typelem, 0)::int8 end,
        'fields', (select json_agg(json_build_array(attname, atttypid::int8) order by attnum)
          from pg_attribute where attrelid = typrelid and attnum > 0 and not attisdropped)))
      from pg_type where oid = any(array(select oid from used))) as types
  from pg_class c join pg_namespace n on n.oid = c.relnamespace
  where c.oid = to_regclass($1) and c.relkind in ('r', 'p', 'v', 'm', 'f')`;

export async function describeRelation(
  session: pg.ClientBase,
  table: string,
  connection: string,
): Promise<Relation> {
  const { rows } = await session.query<Relation & { types: Record<number, TypeInfo> }>(DESCRIBE, [
    tableSql(table),
  ]);
  if (!rows[0]) throw await missingTable(session, table, connection);
  const { types, columns, ...relation } = rows[0];
  return { ...relation, columns: columns.map((each) => ({ ...each, codec: codecOf(each.typeOid, types) })) };
}
