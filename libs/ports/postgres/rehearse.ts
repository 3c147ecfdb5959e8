import pg from 'pg';
import type { Fault } from '#client/answers';
import { type JsonObject, parseJson } from '#expression/json';
import type { Outcome } from '#plugin/outcome';
import type { Rehearsal, WriteItem } from '#plugin/sink';
import { ChangeMaker } from './changes.js';
import { assertFit } from './config.js';
import { checksOf } from './constraints.js';
import { checkKey, fieldFault } from './fit.js';
import { isRowFault, rowOutcome } from './row-fault.js';
import type { Mode, Table } from './table.js';

/**
 * Tries records against a table's column types, NOT NULL and check constraints, as new rows. It inserts nothing,
 * not even to roll it back, because that would fire triggers and use up sequences.
 */
export async function rehearse(
  session: pg.ClientBase,
  table: Table,
  key: string[],
  mode: Mode,
  items: readonly WriteItem[],
): Promise<Rehearsal> {
  assertFit(checkKey(table, key));
  const maker = new ChangeMaker(table, key, mode);
  const columns = [...table.columns.values()];
  await session.query(`begin read only; set local timezone = 'UTC0'; savepoint sample`);
  const checks = await checksOf(session, table);

  const refusalOf = async (item: WriteItem): Promise<Fault | null> => {
    const change = maker.toChange(item, 0);
    if ('status' in change) return faultOf(change);
    const row = parseJson(change.json) as JsonObject;
    const empty = columns.find(({ name, isRequired, isNotNull }) =>
      Object.hasOwn(row, name) ? isNotNull && row[name] === null : isRequired,
    );
    if (empty)
      return { code: 'not_null_violation', message: `Column "${empty.name}" of ${table.sql} needs a value` };
    const applicable = checks.filter((check) => check.columns.every((name) => Object.hasOwn(row, name)));
    const verdicts = `array[${applicable.map(({ expression }) => `(${expression})`).join(', ')}]::boolean[]`;
    try {
      const sql = `select ${verdicts} as passed from ${maker.source(Object.keys(row), '$1')}`;
      const { passed } = (await session.query<{ passed: (boolean | null)[] }>(sql, [`[${change.json}]`]))
        .rows[0]!;
      const broken = applicable[passed.indexOf(false)];
      return broken
        ? {
            code: 'check_violation',
            message: `The record violates check constraint "${broken.name}": ${broken.expression}`,
          }
        : null;
    } catch (error) {
      if (!(error instanceof pg.DatabaseError) || !isRowFault(error.code ?? '', error.message)) throw error;
      await session.query('rollback to sample');
      return faultOf(
        rowOutcome({ state: error.code!, message: error.message, detail: error.detail ?? '' }, change),
      );
    }
  };

  const refusals: Rehearsal['refusals'] = [];
  for (const item of items) refusals.push(await refusalOf(item));
  await session.query('rollback');
  return { refusals, fields: [...table.columns.keys()].filter((name) => !fieldFault(table, name, key)) };
}

const faultOf = (outcome: Outcome) => ('error' in outcome ? outcome.error : null);
