import pg from 'pg';
import type { PostgresClient } from '#connections/postgres';
import { LIMITS } from '#documents/domain/limits';
import { excerpt, messageOf } from '#documents/domain/wording';
import { type Json, type JsonObject, setMember, stringifyJson } from '#expression/json';
import { DELIVERED, DriveFault } from '#plugin/outcome';
import { answerOf, type MethodAnswer, type MethodRequest, outputTooLarge } from '../domain/call.js';
import type { Action } from '../domain/compile-model.js';
import { parameterOf, parserOf } from './sql-values.js';

/** SQLSTATE classes of a lost connection, a conflict, an overload, a time-out or a shutdown. */
const MAY_PASS = /^(08|40|53|55P03|57)/;
const CANCELLED = '57014';
/** Lets the server's own time-out come first, since that one proves that nothing was committed. */
const SLACK_MS = 2000;

/** One statement in a transaction of its own, so whatever fails before the commit has certainly not happened. */
export async function callSql(
  client: PostgresClient,
  action: Action & { kind: 'sql' },
  { timeoutMs }: MethodRequest,
): Promise<MethodAnswer> {
  let isCommitting = false;
  let isTooLarge = false;
  try {
    return await client.session(timeoutMs + SLACK_MS, async (session) => {
      try {
        await session.query(`begin; set local timezone = 'UTC'; set local datestyle = 'ISO';
          set local extra_float_digits = 1; set local statement_timeout = ${Math.min(2 ** 31 - 1, Math.ceil(timeoutMs))}`);
        const rows = await readRows(session, action, () => (isTooLarge = true));
        isCommitting = true;
        // The session goes back to a pool that sinks share.
        await session.query('commit; reset all; reset role');
        return answerOf(DELIVERED, { rows });
      } catch (error) {
        if (!(error instanceof pg.DatabaseError)) throw error;
        await session.query('rollback');
        const code = error.code === CANCELLED ? 'timeout' : 'sql_failed';
        const message = client.scrub(excerpt(`${error.message} (SQLSTATE ${error.code})`, 1000));
        return answerOf({
          status: 'failed',
          retry: MAY_PASS.test(error.code ?? ''),
          error: { code, message },
        });
      }
    });
  } catch (error) {
    if (isTooLarge) return answerOf(outputTooLarge().outcome);
    if (!isCommitting || !(error instanceof DriveFault)) throw error;
    const message = `The commit was sent, but its outcome is unknown: ${messageOf(error)}`;
    return answerOf({ status: 'uncertain', error: { code: 'reply_lost', message }, outage: true });
  }
}

/** Row by row, so that a result past the limit is given up at once. */
function readRows(
  session: pg.ClientBase,
  { query: text, params }: Action & { kind: 'sql' },
  tooLarge: () => void,
) {
  return new Promise<JsonObject[]>((resolve, reject) => {
    const rows: JsonObject[] = [];
    let bytes = '{"rows":[]}'.length;
    const types = { getTypeParser: parserOf } as pg.CustomTypesConfig;
    const config = { text, values: params.map(parameterOf), types, rowMode: 'array', queryMode: 'extended' };
    const query = new pg.Query(config);
    query.on('row', (values: unknown, result) => {
      if (bytes > LIMITS.preparedBytes) return;
      const row: JsonObject = {};
      result!.fields.forEach(({ name }, index) => setMember(row, name, (values as Json[])[index]!));
      rows.push(row);
      if ((bytes += Buffer.byteLength(stringifyJson(row)) + 1) <= LIMITS.preparedBytes) return;
      tooLarge();
      reject(new Error('the result is too large'));
    });
    query.on('error', reject).on('end', () => resolve(rows));
    session.query(query);
  });
}
