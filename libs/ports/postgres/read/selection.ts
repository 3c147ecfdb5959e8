import pg from 'pg';
import type { Finding, Path } from '#documents/domain/finding';
import { quote, suggest } from '#documents/domain/wording';
import type { JsonObject } from '#expression/json';
import type { Layout } from '../domain/layout.js';
import { orNull } from '../domain/values.js';
import { describeRelation, type Relation, type SourceColumn } from './relation.js';

export type SourceConfig = {
  connection: string;
  table: string;
  key?: string | string[];
  cursor?: string;
  columns?: string | string[];
};

/** What a config reads of a relation. */
export interface Selection {
  relation: Relation;
  /** The payload's columns, which include the key. */
  columns: SourceColumn[];
  key: SourceColumn[];
  /** The columns that pages are ordered by: the key's, as its index has them. */
  order: SourceColumn[];
  cursor: SourceColumn | undefined;
}

export const columnSql = ({ name }: { name: string }) => pg.escapeIdentifier(name);
export const listSql = (columns: readonly SourceColumn[], prefix = '') =>
  columns.map((column) => prefix + columnSql(column)).join(', ');

/** The selection can be read only if the findings hold no error. */
export async function select(
  session: pg.ClientBase,
  config: SourceConfig,
): Promise<Selection & { findings: Finding[] }> {
  const relation = await describeRelation(session, config.table, config.connection);
  const findings: Finding[] = [];
  const byName = new Map(relation.columns.map((column) => [column.name, column]));
  const named = (names: string | string[] | undefined, field: string) =>
    [names ?? []].flat().flatMap((name, index) => {
      const path: Path = Array.isArray(names) ? [field, index] : [field];
      if (!byName.has(name)) {
        const message = `${relation.sql} has no column ${quote(name)}: ${suggest(name, [...byName.keys()])}`;
        findings.push({ path, code: 'column_missing', message });
      }
      return byName.get(name) ?? [];
    });

  const isTotal = (names: string[]) => names.every((name) => byName.get(name)!.isNotNull);
  const key = named(
    config.key ?? relation.uniqueKeys.find(({ columns }) => isTotal(columns))?.columns,
    'key',
  );
  const index = relation.uniqueKeys.find(({ columns }) =>
    columns.every((name) => key.includes(byName.get(name)!)),
  );
  if (findings.length === 0) findings.push(...checkKey(relation, key, index !== undefined));
  const chosen = named(config.columns, 'columns');
  const columns = relation.columns.filter(
    (column) => config.columns === undefined || chosen.includes(column) || key.includes(column),
  );
  const [cursor] = named(config.cursor, 'cursor');
  const hidden = [...columns, ...(cursor ? [cursor] : [])].filter(({ isReadable }) => !isReadable);
  if (hidden.length > 0) {
    const message = `The connection's user may not read ${listSql(hidden)} of ${relation.sql}. Run: GRANT SELECT ON ${relation.sql} TO <user>;`;
    findings.push({ path: ['table'], code: 'permission_denied', message });
  }
  return { relation, columns, key, order: index ? named(index.columns, 'key') : key, cursor, findings };
}

function checkKey({ sql, isTable }: Relation, key: SourceColumn[], isIndexed: boolean): Finding[] {
  if (key.length === 0) {
    const message = isTable
      ? `${sql} has no primary key, so its rows cannot be told apart. Run: ALTER TABLE ${sql} ADD PRIMARY KEY (<columns>);`
      : `${sql} is no table, and so has no primary key. Name the columns that tell its rows apart in "key"`;
    return [{ path: ['table'], code: 'key_missing', message }];
  }
  if (!isTable) return [];
  if (!isIndexed) {
    const message = `${sql} has no unique index on these columns. Run: CREATE UNIQUE INDEX ON ${sql} (${listSql(key)});`;
    return [{ path: ['key'], code: 'unique_index_missing', message }];
  }
  return key
    .filter(({ isNotNull }) => !isNotNull)
    .map((column) => ({
      path: ['key'],
      code: 'key_nullable',
      message: `A key cannot be null. Run: ALTER TABLE ${sql} ALTER ${columnSql(column)} SET NOT NULL;`,
    }));
}

/** Stays the same for a column until it is dropped or converted. */
export const stampOf = ({ number, typeOid }: SourceColumn) => `${number}:${typeOid}`;

export type Stored = Pick<Layout, 'parts' | 'storage' | 'altered'>;

export function layoutOf({ relation: { oid, columns, hasXmin }, order }: Selection, stored: Stored): Layout {
  const types = Object.fromEntries(columns.map(({ number, typeOid }) => [number, typeOid]));
  return { oid, order: order.map(stampOf).join(), types, hasXmin, ...stored };
}

export function payloadSchema({ columns }: Selection): JsonObject {
  const properties = columns.map(({ name, isNotNull, codec: { schema } }) => [
    name,
    isNotNull ? schema : orNull(schema),
  ]);
  return {
    type: 'object',
    properties: Object.fromEntries(properties) as JsonObject,
    required: columns.map(({ name }) => name),
  };
}
