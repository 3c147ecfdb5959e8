import { fromMs, type Parameters } from '#database/statement';
import type { KeyPage, Page, Pull, Pullable } from '#plugin/source';
import { wholeXid } from '../domain/xid.js';
import { digest, ItemMaker } from '../read/items.js';
import { listKeys, placeOf, scan, type Scanned } from '../read/scan.js';
import { columnSql, stampOf } from '../read/selection.js';
import { type LateStart, unsupportedStart } from '../read/source-port.js';
import { FRONTIER, type Reading, type TableReader } from '../read/table-reader.js';
import {
  beginPass,
  endPass,
  firstState,
  isReadTwice,
  type Mark,
  mustStartOver,
  type Pass,
  type PollState,
  rewind,
  withWitness,
} from './poll-state.js';
import { lastCommonXid, newestRow } from './witnesses.js';

type Passing = PollState & { pass: Pass };

export class TablePoller implements Pullable {
  constructor(private readonly table: TableReader) {}

  pull(pull: Pull): Promise<Page> {
    return this.table.read(pull.signal, async (reading) => {
      const cursor = pull.cursor as PollState | LateStart | null;
      const state =
        cursor && 'from' in cursor ? await startLate(reading, cursor) : await resume(reading, cursor);
      const { since, pass } = state;
      const { hasXmin } = reading.relation;
      const startedAt = performance.now();
      const isSparse = pass.quickFrom !== null || (since !== null && pass.after === null);
      const where = (parameters: Parameters) => conditions(reading, state, parameters);
      const scanned = await scan(reading, { ...pass, where, plan: isSparse ? 'filter' : 'index' }, pull);
      const scanMs = pass.scanMs + (isSparse || !hasXmin ? Math.round(performance.now() - startedAt) : 0);
      const { rows } = await reading.session.query<{ seen: number }>(`select ${FRONTIER} as seen`);
      return toPage(reading, { ...state, ...rows[0], pass: { ...pass, scanMs } }, scanned);
    });
  }

  pullKeys(pull: Pull): Promise<KeyPage> {
    return listKeys(this.table, pull);
  }

  close(): Promise<void> {
    return Promise.resolve();
  }
}

/** The state to read from, with a pass under way. When in doubt about the past, it reads every row again. */
async function resume(reading: Reading, stored: PollState | null): Promise<Passing> {
  let state = stored ?? firstState(reading);
  const { server, frontier, relation } = reading;
  const isSameRun = state.server === server && state.seen <= frontier;
  if (relation.hasXmin && !isSameRun && !mustStartOver(state, reading)) {
    const xid = await lastCommonXid(reading, state.witnesses);
    state = xid === null ? firstState(reading, state.era + 1) : { ...rewind(state, xid), server };
  }
  if (mustStartOver(state, reading)) state = firstState(reading, state.era + 1);
  const { pass } = state;
  return pass ? { ...state, pass } : beginPass(state, reading, await highestCursor(reading), Date.now());
}

async function startLate(reading: Reading, { from }: LateStart): Promise<Passing> {
  const { relation, cursor, horizon } = reading;
  if (!relation.hasXmin) throw unsupportedStart(`Changes of ${relation.sql} show only against all its rows`);
  if (from !== 'now' && !/^(?:timestamp|date$)/.test(cursor?.plainType ?? ''))
    throw unsupportedStart('Starting at an instant needs a "cursor" column that holds a time');
  const witnesses = await newestRow(reading);
  await reading.session.query('close page');
  const since = from === 'now' ? horizon : null;
  const state = await resume(reading, { ...firstState(reading), since, witnesses });
  return { ...state, pass: { ...state.pass, notBefore: from === 'now' ? null : from } };
}

async function highestCursor({ session, relation, cursor }: Reading): Promise<Mark | null> {
  if (!cursor || (relation.isTable && !cursor.startsIndex)) return null;
  const column = `t.${columnSql(cursor)}`;
  const { rows } = await session.query<{ highest: string }>(
    `select ${column}::text as highest from ${relation.sql} t where ${column} is not null order by ${column} desc limit 1`,
  );
  return rows[0] ? { column: stampOf(cursor), value: rows[0].highest } : null;
}

function conditions({ relation, cursor }: Reading, { since, pass }: Passing, parameters: Parameters) {
  const all: string[] = [];
  if (relation.hasXmin && since !== null) {
    // A frozen row keeps its id, which after half a cycle lies in the future.
    const isNew = `age(t.xmin) <= (select age(${parameters.add(since, 'xid8')}::xid)) and age(t.xmin) > 0`;
    const { attached } = pass;
    all.push(
      attached.length > 0 ? `(${isNew} or t.tableoid = any(${parameters.add(attached, 'oid[]')}))` : isNew,
    );
  }
  if (!cursor) return all;
  const column = `t.${columnSql(cursor)}`;
  if (pass.quickFrom?.column === stampOf(cursor))
    all.push(`${column} >= ${parameters.add(pass.quickFrom.value, cursor.plainType)}`);
  if (pass.notBefore !== null)
    all.push(`(${column} < ${fromMs(parameters.add(pass.notBefore, 'float8'))}) is not true`);
  return all;
}

function toPage(reading: Reading, state: Passing, { rows, after }: Scanned): Page {
  const { era, passes, pass, seen } = state;
  const maker = new ItemMaker(reading.columns, reading.key);
  const readAt = new Date().toISOString();
  let newest = { xid: -Infinity, row: rows[0] };
  const items = rows.map((row) => {
    if (!reading.relation.hasXmin) {
      const content = digest(row);
      return maker.item('upsert', row, `${era}-${passes}-${content}`, readAt, content);
    }
    const xid = wholeXid(Number(row.at(-1)), seen);
    if (xid > newest.xid) newest = { xid, row };
    const change = `${era}-${maker.version(row)}`;
    return maker.item('upsert', row, change, readAt, isReadTwice(state, pass, xid) ? change : undefined);
  });
  const witnesses =
    newest.row && reading.relation.hasXmin
      ? withWitness(state.witnesses, { xid: newest.xid, place: placeOf(reading, newest.row) })
      : state.witnesses;
  const read = { ...state, witnesses, pass: { ...pass, after } };
  return { items, cursor: after ? read : endPass(read, pass, Date.now()), more: after !== null };
}
