import pg from 'pg';
import type { Fault } from '#client/answers';
import { Permits } from '#connections/permits';
import type { PostgresClient } from '#connections/postgres';
import { LIMITS } from '#documents/domain/limits';
import { excerpt, messageOf } from '#documents/domain/wording';
import { type Json, type JsonObject, setMember, stringifyJson } from '#expression/json';
import { DELIVERED, DriveFault, NOT_SENT, refused } from '#plugin/outcome';
import {
  answerOf,
  type MethodAnswer,
  type MethodRequest,
  outputFault,
  outputTooLarge,
} from '../domain/call.js';
import type { Action } from '../domain/compile-model.js';
import { parameterOf, parserOf } from './sql-values.js';

/** SQLSTATE classes of a lost connection, a conflict, an overload, a time-out or a shutdown. */
const MAY_PASS = /^(08|40|53|55P03|57)/;
const CANCELLED = '57014';
/** Lets the server's own time-out come first, since that one proves that nothing was committed. */
const SLACK_MS = 2000;

/** Of a connection's eight sessions, so that its sinks keep some. */
const AT_ONCE = 6;
const turns = new WeakMap<PostgresClient, Permits>();

type Sql = Action & { kind: 'sql' };

/** Waiting for a turn is no attempt, and takes nothing from the call's time. */
export async function callSql(
  client: PostgresClient,
  action: Sql,
  { timeoutMs }: MethodRequest,
  stop: AbortSignal,
): Promise<MethodAnswer> {
  const permits = turns.getOrInsertComputed(client, () => new Permits(AT_ONCE));
  if (!(await permits.acquire(stop))) return answerOf(NOT_SENT);
  return transact(client, action, timeoutMs).finally(() => permits.release());
}

/** One statement in a transaction of its own, so whatever fails before the commit has certainly not happened. */
async function transact(client: PostgresClient, action: Sql, timeoutMs: number): Promise<MethodAnswer> {
  let isCommitting = false;
  let fault = null as Fault | null;
  try {
    return await client.session(timeoutMs + SLACK_MS, async (session) => {
      try {
        await session.query(`begin; set local timezone = 'UTC'; set local datestyle = 'ISO';
          set local extra_float_digits = 1; set local statement_timeout = ${Math.min(2 ** 31 - 1, Math.ceil(timeoutMs))}`);
        const rows = await readRows(session, action, (unfit) => (fault = unfit));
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
    if (fault) return answerOf(refused(fault.code, fault.message));
    if (!isCommitting || !(error instanceof DriveFault)) throw error;
    const message = `The commit was sent, but its outcome is unknown: ${messageOf(error)}`;
    return answerOf({ status: 'uncertain', error: { code: 'reply_lost', message }, outage: true });
  }
}

/** Row by row, so that a result past the limit is given up at once. */
async function readRows(
  session: pg.ClientBase,
  { query: text, params }: Sql,
  giveUp: (fault: Fault) => void,
) {
  const expected = params.some(Array.isArray) ? await parameterTypes(session, text) : [];
  const values = params.map((value, index) => parameterOf(value, expected[index]));
  return new Promise<JsonObject[]>((resolve, reject) => {
    const rows: JsonObject[] = [];
    let fault: Fault | null = null;
    let bytes = '{"rows":[]}'.length;
    const types = { getTypeParser: parserOf } as pg.CustomTypesConfig;
    const config = { text, values, types, rowMode: 'array', queryMode: 'extended' };
    const query = new pg.Query(config);
    query.on('row', (cells: unknown, result) => {
      if (fault) return;
      const row: JsonObject = {};
      result!.fields.forEach(({ name }, index) => setMember(row, name, (cells as Json[])[index]!));
      rows.push(row);
      fault = outputFault(row);
      if (!fault && (bytes += Buffer.byteLength(stringifyJson(row)) + 1) > LIMITS.preparedBytes)
        fault = outputTooLarge();
      if (!fault) return;
      giveUp(fault);
      reject(new Error(fault.message));
    });
    query.on('error', reject).on('end', () => resolve(rows));
    session.query(query);
  });
}

/** The ids of the types that the server expects. pg has no call for this, so it is asked in the protocol's own terms. */
function parameterTypes(session: pg.ClientBase, text: string): Promise<number[]> {
  return new Promise((resolve, reject) => {
    let types: number[] = [];
    const note = ({ dataTypeIDs }: { dataTypeIDs: number[] }) => (types = dataTypeIDs);
    session.query({
      submit(connection: pg.Connection) {
        connection.removeAllListeners('parameterDescription').once('parameterDescription', note);
        connection.parse({ name: '', text, types: [] }, true);
        connection.describe({ type: 'S', name: '' }, true);
        connection.sync();
      },
      handleRowDescription() {},
      handleError: reject,
      handleReadyForQuery: () => resolve(types),
    });
  });
}
