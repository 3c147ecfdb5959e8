import { randomUUID } from 'node:crypto';
import {
  renameSync,
  appendFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { Database } from '#database/database';
import { rowsSink } from '#ports/file/rows-sink';
import { startEndpoint } from '../support/endpoint.js';
import { tempFolder } from '../support/folders.js';
import { blocks } from '../support/manual.js';
import { startNats } from '../support/nats-server.js';
import { range, tableSync, webhookSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';
import { inProject, useCli } from '../support/use-cli.js';

const system = useSystem();
const cli = useCli(system);

it('the CSV example fills a table, follows the file, and takes the table out and back', async () => {
  const saved = readFileSync(inProject('examples/csv/files/products.csv'), 'utf8');
  const folder = tempFolder({ 'products.csv': saved });
  const rows = (table) =>
    system.sql(`select sku, name, price, stock, launched::text, note from ${table} order by sku`);
  const save = async (text, expected) => {
    folder.write('products.csv', text);
    await system.command('csv-to-table', 'run_now');
    await system.until('csv-to-table', expected);
  };
  await system.sql(readFileSync(inProject('examples/csv/tables.sql'), 'utf8'));
  await cli.ok('apply -f examples/csv/import', '', { EXCHANGE_FOLDER: folder.path });
  await system.until('csv-to-table', { delivered: 3 });
  expect((await rows('products')).map(Object.values)).toEqual([
    ['007', 'Crème brûlée torch', '24.90', 12, '2024-02-01', null],
    ['A-100', 'Pan; cast iron', '1249.00', 3, '2023-11-15', '12" wide\r\nHand wash only'],
    ['A-200', 'Whisk', '4.50', null, null, '+1 free with a pan'],
  ]);

  await save(saved.replace('24,90', '19,90'), { delivered: 4 });
  expect((await rows('products'))[0].price).toBe('19.90');
  await save(saved, { delivered: 5 });

  await system.sql(`insert into products (sku, name, note) values ('=1+1', '', ' 01/02/2024')`);
  await cli.ok('apply -f examples/csv/export');
  await expect.poll(() => rows('products_again')).toEqual(await rows('products'));
  expect(readFileSync(folder.at('out/products.csv'), 'utf8')).toContain('\'=1+1,"",');

  // One row turns bad and another goes. Only the second is deleted.
  await save(saved.replace('Whisk', 'Whisk; wire').replace(/007.*\r\n/, ''), { ledger: { dead: 1 } });
  expect((await system.ledger('csv-to-table'))[0].error.message).toContain('products.csv, line 6');
  await system.command('csv-to-table', 'run_now', { drive: 'reconcile' });
  await expect
    .poll(async () => (await rows('products')).map(({ sku }) => sku).sort())
    .toEqual(['=1+1', 'A-100', 'A-200']);
});

it("a file without a key follows the table's, also for a row that changes back", async () => {
  const folder = tempFolder({ 'a.csv': 'id,v\n1,1\n2,2\n' });
  const table = await tableSync(system);
  const connection = system.name('folder');
  await system.client.apply([{ kind: 'connection', name: connection, type: 'directory', path: folder.path }]);
  await table.change({ source: { port: 'file', config: { connection, path: 'a.csv', format: 'csv' } } });
  await table.until({ delivered: 2 });
  for (const [v, delivered] of [
    [5, 3],
    [1, 4],
  ]) {
    folder.write('a.csv', `id,v\n2,2\n1,${v}\n`);
    await table.command('run_now');
    await table.until({ delivered });
    expect((await table.rows())[0]).toEqual({ id: 1, v });
  }
});

it('a file without a key sends a row that changes back to a sink that overwrites', async () => {
  const [folder, endpoint] = [tempFolder({ 'a.csv': 'id,v\n1,a\n' }), await startEndpoint()];
  const sync = await webhookSync(system, endpoint, { config: { method: 'PUT', path: '/${{ record.id }}' } });
  const connection = system.name('folder');
  await system.client.apply([{ kind: 'connection', name: connection, type: 'directory', path: folder.path }]);
  await sync.change({
    source: { port: 'file', config: { connection, path: 'a.csv', format: 'csv' } },
    poll: { interval: '50ms' },
  });
  for (const v of 'aba') {
    folder.write('a.csv', `id,v\n1,${v}\n`);
    await expect.poll(() => endpoint.accepted.at(-1)?.v).toBe(v);
  }
});

it('a folder that returns as it was brings back the rows that were deleted meanwhile', async () => {
  const folder = tempFolder({ 'in/a.csv': 'id\n1\n2\n', 'in/sub/b.csv': 'id\n3\n' });
  const [table, connection] = [await tableSync(system), system.name('folder')];
  await system.client.apply([{ kind: 'connection', name: connection, type: 'directory', path: folder.path }]);
  const config = { connection, path: 'in/**/*.csv', format: 'csv', key: 'id' };
  await table.change({ source: { port: 'file', config }, reconcile: true, poll: { interval: '1h' } });
  await table.until({ delivered: 3 });
  for (const [from, to, drive, count] of [
    ['in/sub', 'away', 'reconcile', 2],
    ['away', 'in/sub', 'main', 3],
  ]) {
    renameSync(join(folder.path, from), join(folder.path, to));
    await table.command('run_now', { drive });
    await expect.poll(() => table.rows()).toHaveLength(count);
  }
});

it('the file sink keeps one file for each record, within its folder', async () => {
  const folder = tempFolder();
  const name = system.name('pages');
  symlinkSync(folder.outside, folder.at('link'));
  await system.client.apply([
    { kind: 'connection', name, type: 'directory', path: folder.path },
    { kind: 'thread', name },
    {
      kind: 'sync',
      name,
      source: { port: 'thread', config: { thread: name } },
      transform: { map: 'payload.text' },
      sink: { port: 'file', config: { connection: name, path: '${{ payload.folder }}/${{ payload.file }}' } },
    },
  ]);
  const page = (key, as, text, within = 'a') => ({ key, data: { folder: within, file: as, text } });
  const after = async (...events) => {
    await system.client.append(name, events);
    await system.drained(name, 2);
    return Object.fromEntries(
      readdirSync(folder.at('a')).map((file) => [file, readFileSync(folder.at(`a/${file}`), 'utf8')]),
    );
  };
  expect(
    await after(
      page(1, 'x', 'one'),
      page(2, 'y', 'two'),
      page(3, '../../z\0', { n: 3 }),
      page(4, 'z', '', '..'),
      page(5, 'z', '', 'link'),
    ),
  ).toEqual({ x: 'one', y: 'two', '%2E.%2F..%2Fz%00': '{"n":3}\n' });
  expect(readdirSync(folder.outside)).toEqual(['folder']);
  expect(await after(page(1, 'y', 'one'), page(2, 'x', 'two'), { key: 3, op: 'delete' })).toEqual({
    x: 'two',
    y: 'one',
  });
  expect(await after(page(1, 'moved', 'one'), page(1, 'again', 'one'), { key: 2, op: 'delete' })).toEqual({
    again: 'one',
  });
});

describe('file.rows', () => {
  let database;
  beforeAll(async () => void (database = await Database.open(system.servers.databaseUrl, 'test', [])));
  afterAll(() => database.close());

  const write = (folder, records, config = {}) => {
    const sink = rowsSink.open(
      { connection: 'c', path: 'a.csv', format: 'csv', ...config },
      { ...folder.context, threads: { database } },
    );
    const items = records.map((record) => ({
      key: randomUUID(),
      op: 'upsert',
      body: JSON.stringify(record),
      fields: Object.keys(record),
      source: null,
    }));
    return sink.write(items, {
      stop: new AbortController().signal,
      timeLeftMs: () => 20_000,
      fence: async () => {},
    });
  };
  const content = (folder) => readFileSync(folder.at('a.csv'), 'utf8');

  it('has one header and whole rows with several writers', async () => {
    const folder = tempFolder();
    const text = 'x'.repeat(2000);
    await Promise.all(
      range(6).map((writer) =>
        write(
          folder,
          range(500, writer * 500).map((id) => ({ id, text })),
        ),
      ),
    );
    expect(content(folder).split('\n').sort()).toEqual(
      ['', 'id,text', ...range(3000).map((id) => `${id},${text}`)].sort(),
    );
  });

  it('takes back a write that a crash cut short, even at a line break', async () => {
    const folder = tempFolder();
    await write(folder, [{ id: 1, text: 'a' }]);
    const { ino, size } = statSync(folder.at('a.csv'));
    folder.write('.a.csv.pawl', `${ino} ${size} ${size + 14}\n`);
    appendFileSync(folder.at('a.csv'), '2,"two\n');
    await write(folder, [{ id: 2, text: 'two\nlines' }]);
    expect(content(folder)).toBe('id,text\n1,a\n2,"two\nlines"\n');
    expect(existsSync(folder.at('.a.csv.pawl'))).toBe(false);
  });

  it("keeps to a file's own header, and refuses a record that does not fit it", async () => {
    const folder = tempFolder({ 'a.csv': 'text;id\r\nold;0' });
    const outcomes = await write(folder, [{ id: -1, text: '@SUM(A1)' }, { id: 2, more: 1 }, { id: 3 }]);
    expect(outcomes.map(({ status, error }) => error?.code ?? status)).toEqual([
      'delivered',
      'unknown_column',
      'delivered',
    ]);
    expect(content(folder)).toBe("text;id\r\nold;0\n'@SUM(A1);-1\r\n;3\r\n");
  });

  it('does not append through a link', async () => {
    const folder = tempFolder({ '../other.csv': '' });
    symlinkSync('../other.csv', folder.at('a.csv'));
    expect(await write(folder, [{ id: 1 }], { format: 'jsonl' })).toMatchObject([
      { status: 'failed', retry: false },
    ]);
    expect(content(folder)).toBe('');
  });
});

it('the documents of the file and NATS pages are valid', async () => {
  const documents = ['files', 'threads'].flatMap((page) => blocks(`docs/ports/${page}.md`, 'yaml'));
  const server = await startNats();
  onTestFinished(() => server.stop());
  await server.streams.add({ name: 'SENSORS', subjects: ['sensors.>'] });
  cli.write('pages.yaml', documents.join('---\n'));
  const { items } = await cli.json('apply -f pages.yaml --dry-run', '', {
    EXCHANGE_FOLDER: tempFolder().path,
    PLANT_NATS_URL: server.url,
  });
  expect(items).toHaveLength(6);
});
