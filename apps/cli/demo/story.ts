import { readFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type pg from 'pg';
import type { AutomationStatus } from '#client/answers';
import type { Client } from '#client/client';
import { control, outcomeCount } from '../control.js';
import { applyDocuments } from '../documents/apply-files.js';
import { loadDocuments } from '../documents/load.js';
import { Failure } from '../failure.js';
import { count, counted, duration } from '../terminal/format.js';
import { outputWidth } from '../terminal/output.js';
import { paint } from '../terminal/paint.js';
import { during } from '../terminal/progress.js';
import { appliedView } from '../views/documents.js';
import { ledgerCausesView, entriesView } from '../views/ledger.js';
import { checkTable, rowCount } from './check-table.js';
import { INDENT, type Narrator } from './narrator.js';
import { orderEvent, type Quirk, quirksAmong } from './orders.js';

export interface Stage {
  client: Client;
  database: pg.ClientBase;
  databaseUrl: string;
  narrator: Narrator;
  signal: AbortSignal;
}

export interface DemoResult {
  orders: number;
  failed: number;
  replayed: number;
  rows: number;
  seconds: number;
  orders_per_second: number;
}

const THREAD = 'orders';
const SYNC = 'orders-to-table';
const ORDERS_PER_REQUEST = 5000;
const WIDEST_TABLE = 100;
const POLL_MS = 50;
const STALL_MS = 60_000;

export async function tellStory(stage: Stage, orders: number): Promise<DemoResult> {
  const { narrator, database } = stage;
  const quirks = quirksAmong(orders);

  narrator.step('Declare a connection, a thread and a sync', 'pawl apply -f examples/orders');
  await database.query(await readFile(example('orders/table.sql'), 'utf8'));
  await apply(stage, 'orders');

  narrator.step(`Stream ${count(orders)} orders into a Postgres table`, `pawl emit ${THREAD}`);
  const ms = await stream(stage, orders, quirks);
  const delivered = await rowCount(database);
  narrator.done(
    `${count(delivered)} rows arrived in ${duration(ms)}. ${count(orders - delivered)} orders failed, and held up no others.`,
  );

  narrator.step('See what failed, and why', `pawl ledger ${SYNC}`);
  const failed = await showLedger(stage, quirks);

  narrator.step('Fix the mapping', 'pawl apply -f examples/orders-fixed');
  narrator.show(...(await mappingChanges()));
  await apply(stage, 'orders-fixed');

  narrator.step('Replay the failed orders', `pawl replay ${SYNC}`);
  const replayed = await replay(stage);
  narrator.done(`${counted(replayed, 'order')} went through the new mapping. The ledger is empty.`);

  narrator.step('Check the table');
  await during('Checking', (progress) =>
    checkTable(database, orders, (rows) => {
      stage.signal.throwIfAborted();
      progress.update(counted(rows, 'row'), rows / orders);
    }),
  );
  narrator.done(`All ${count(orders)} rows are there, and every column of each matches its order.`);

  const seconds = Math.round(ms) / 1000;
  return {
    orders,
    failed,
    replayed,
    rows: await rowCount(database),
    seconds,
    orders_per_second: Math.round(orders / seconds),
  };
}

function example(path: string): string {
  return fileURLToPath(new URL(`../../../../examples/${path}`, import.meta.url));
}

async function apply({ client, databaseUrl, narrator }: Stage, folder: string): Promise<void> {
  const documents = await loadDocuments([example(folder)], { SHOP_DATABASE_URL: databaseUrl });
  const { items } = await during('Applying', () => applyDocuments(client, documents));
  narrator.show(...appliedView(items));
}

/** Returns the time from the first append until every order is in the table or in the ledger. */
async function stream(stage: Stage, orders: number, quirks: Map<number, Quirk>): Promise<number> {
  const started = performance.now();
  const settled = ({ delivered, ledger }: AutomationStatus) => delivered + ledger.dead;
  const requestFrom = (first: number) => {
    const length = Math.min(ORDERS_PER_REQUEST, orders - first + 1);
    return Array.from({ length }, (_, index) => orderEvent(first + index, quirks.get(first + index))).join(
      '\n',
    );
  };
  const append = async () => {
    for (let first = 1; first <= orders; first += ORDERS_PER_REQUEST) {
      stage.signal.throwIfAborted();
      await stage.client.append(THREAD, requestFrom(first));
    }
  };
  await during('Delivering', (progress) => {
    const finished = (status: AutomationStatus) => {
      progress.update(
        `${count(status.delivered)} delivered, ${count(status.ledger.dead)} failed`,
        settled(status) / orders,
      );
      return settled(status) >= orders;
    };
    return Promise.all([append(), until(stage, finished)]);
  });
  return performance.now() - started;
}

async function showLedger({ client, narrator }: Stage, quirks: Map<number, Quirk>): Promise<number> {
  const { items } = await client.ledger(SYNC);
  items.sort((a, b) => Number(a.item_key) - Number(b.item_key));
  const rows = entriesView(items, Date.now(), Math.min(outputWidth(), WIDEST_TABLE) - INDENT.length);
  narrator.show(...rows, '', paint.bold('Causes'), ...ledgerCausesView(items));
  const expected = [...quirks.keys()].join(', ');
  if (items.map((item) => item.item_key).join(', ') === expected) return items.length;
  throw new Failure('check_failed', `The ledger should hold exactly the orders ${expected}.`);
}

async function mappingChanges(): Promise<string[]> {
  const linesOf = async (path: string) =>
    (await readFile(example(path), 'utf8')).split('\n').filter((line) => !line.startsWith('#'));
  const [before, after] = await Promise.all([linesOf('orders/sync.yaml'), linesOf('orders-fixed/sync.yaml')]);
  return before.flatMap((line, index) =>
    line === after[index]
      ? []
      : [paint.red(`  - ${line.trim()}`), paint.green(`  + ${after[index]?.trim()}`)],
  );
}

async function replay(stage: Stage): Promise<number> {
  const answer = await control((id) =>
    stage.client.command(SYNC, { command: 'replay', request_id: id, input: {} }),
  );
  await during('Replaying', () =>
    until(stage, ({ ledger }) => Object.values(ledger).every((items) => items === 0)),
  );
  return outcomeCount(answer, 'replayed');
}

/** A slow machine gets as long as it needs, provided that the counts keep moving. */
async function until(
  { client, signal }: Stage,
  finished: (status: AutomationStatus) => boolean,
): Promise<void> {
  let last = { counts: '', at: performance.now() };
  for (;;) {
    const status = await client.status(SYNC);
    if (finished(status)) return;
    const counts = JSON.stringify({ delivered: status.delivered, ...status.ledger });
    if (counts !== last.counts) last = { counts, at: performance.now() };
    const [drive] = status.drives;
    if (drive?.phase === 'blocked' || performance.now() - last.at > STALL_MS) {
      throw new Failure(
        'check_failed',
        `The sync is ${drive?.phase} and has stopped at ${counts}. ${drive?.last_error?.message ?? ''}`.trim(),
      );
    }
    await delay(POLL_MS, undefined, { signal });
  }
}
