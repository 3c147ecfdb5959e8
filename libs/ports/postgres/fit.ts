import pg from 'pg';
import { quote, suggest } from '#documents/domain/wording';
import type { SinkFinding } from '#plugin/sink';
import type { Mode, Table } from './table.js';

/** Why a record's field cannot be written to the table, if it cannot. */
export function fieldFault(
  table: Table,
  field: string,
  key: readonly string[],
): { code: string; message: string } | undefined {
  const column = table.columns.get(field);
  if (column?.isGenerated || (column?.isAlwaysIdentity && !key.includes(field))) {
    return {
      code: 'column_generated',
      message: `Column ${quote(field)} of ${table.sql} is generated, and cannot be written`,
    };
  }
  if (column) return undefined;
  const other = suggest(field, [...table.columns.keys()]);
  return {
    code: 'column_missing',
    message: `Table ${table.sql} has no column ${quote(field)}. Add it, or map to another: ${other}`,
  };
}

export function checkKey(table: Table, key: readonly string[]): SinkFinding[] {
  return key.flatMap((column, index) => {
    const fault = fieldFault(table, column, key);
    return fault ? [{ path: ['key', index], ...fault }] : [];
  });
}

/** Everything that keeps records with these fields and this key from being written to the table. */
export function checkFit(
  table: Table,
  key: readonly string[],
  fields: readonly string[] | null,
  mode: Mode,
): SinkFinding[] {
  const findings = checkKey(table, key);
  const isKey = (columns: string[]) =>
    columns.length === key.length && key.every((each) => columns.includes(each));
  if (findings.length === 0 && !table.uniqueKeys.some(isKey)) {
    const statement = `CREATE UNIQUE INDEX ON ${table.sql} (${key.map(pg.escapeIdentifier).join(', ')})`;
    const message = `Table ${table.sql} has no unique index on exactly these columns. Run: ${statement};`;
    findings.push({ path: ['key'], code: 'unique_index_missing', message });
  }
  const needed = ['SELECT', 'INSERT', ...(mode === 'upsert' ? ['UPDATE', 'DELETE'] : [])];
  const missing = needed.filter((privilege) => table.missingPrivileges.includes(privilege));
  if (missing.length > 0) {
    const grant = `GRANT ${needed.join(', ')} ON ${table.sql} TO <user>`;
    const message = `The connection's user may not ${missing.join(' or ')} in ${table.sql}. Run: ${grant};`;
    // A sync that never deletes needs no more than the others.
    const warning = missing.join() === 'DELETE' || undefined;
    findings.push({ path: ['table'], code: 'permission_denied', message, warning });
  }
  // For upserts the engine makes this check, since it reads their keys.
  for (const column of mode === 'append' ? key : []) {
    if (fields?.includes(column) !== false) continue;
    const message = `The map gives no field ${quote(column)}, which is part of the key`;
    findings.push({ path: ['key', key.indexOf(column)], code: 'key_unmapped', message });
  }
  for (const field of fields ?? []) {
    const fault = key.includes(field) ? undefined : fieldFault(table, field, key);
    if (fault) findings.push({ path: [], field, ...fault });
  }
  const unmapped = [...table.columns.values()].filter(
    ({ name, isRequired }) => isRequired && fields?.includes(name) === false,
  );
  if (findings.length === 0 && unmapped.length > 0) {
    const names = unmapped.map(({ name }) => name).join(', ');
    const effect = mode === 'upsert' ? 'existing rows can be updated, but new ones' : 'every new row';
    const message = `The map leaves out ${names}, which ${table.sql} requires: ${effect} will be refused`;
    findings.push({
      path: ['table'],
      code: 'column_unmapped',
      message,
      warning: mode === 'upsert' || undefined,
    });
  }
  return findings;
}
