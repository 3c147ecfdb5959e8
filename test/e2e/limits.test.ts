import { readFile } from 'node:fs/promises';
import { request } from 'node:http';
import { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { expiredOfAutomations } from '#automation/retention';
import { Database } from '#database/database';
import { indexed, replanned } from '#database/statement';
import { deleteExpired } from '#database/expiry';
import { range, tableSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';
import { natsClient, operatorOf } from '../support/teams.js';

const system = useSystem();
const MiB = 1024 * 1024;
const nested = (depth) => `${'['.repeat(depth)}${']'.repeat(depth)}`;
const refusal = (status, code, words) => ({ status, body: { code, detail: expect.stringContaining(words) } });
const CHECKED = { columns: 'id int primary key, v int check (v >= 0)' };

/** An intake that has served nothing else. */
const freshIntake = (env = {}) => system.replica('intake', env);

async function peakMegabytes({ pid }) {
  return Number(/VmHWM:\s+(\d+) kB/.exec(await readFile(`/proc/${pid}/status`, 'utf8'))[1]) / 1000;
}

/** Posts `head` and then `piece` up to a size, chunked unless a length is given, and stops once it is answered. */
function stream(intake, path, { head = '', piece, bytes, length }) {
  const chunk = Buffer.from(piece.repeat(Math.ceil(65_536 / piece.length)));
  const headers = { authorization: `Bearer ${system.token}`, ...(length && { 'content-length': length }) };
  return new Promise((resolve, reject) => {
    const sending = request(`${intake.url}/api/v1${path}`, { method: 'POST', headers, agent: false });
    sending.setHeader('connection', 'keep-alive');
    sending.on('error', reject).on('response', (response) => {
      json(response)
        .then((body) => resolve({ status: response.statusCode, body }), reject)
        .finally(() => sending.destroy());
    });
    Readable.from([head, ...range(Math.ceil(bytes / chunk.length)).map(() => chunk)]).pipe(sending, {
      end: !length,
    });
  });
}

describe('a request past a limit', () => {
  it('is refused by name, in bounded memory, and stores nothing', async () => {
    const { name, document } = await tableSync(system);
    const [events, commands] = [`/threads/${name}/events`, `/automations/${name}/commands`];
    const tooLarge = refusal(413, 'body_too_large', 'max_request_bytes');
    const tooLong = refusal(413, 'body_too_large', '2 MiB');
    const line = `{"data":"${'x'.repeat(1000)}"}\n`;
    const intake = await freshIntake();
    const streamed = [
      [events, { piece: line, bytes: 1, length: 33 * MiB }, tooLarge],
      ['/apply', { piece: ' ', bytes: 1, length: 2 ** 40 }, tooLarge],
      [events, { piece: line }, tooLarge],
      [events, { head: '[', piece: `${line},` }, tooLarge],
      [events, { head: '{"data":"', piece: 'x' }, refusal(413, 'row_too_large', 'Event 1 (line 1)')],
      [events, { head: '{"data":', piece: '[' }, refusal(422, 'json_too_deep', '128')],
      ['/apply', { head: '{"documents":[', piece: '{},' }, refusal(413, 'body_too_large', 'JSON values')],
      ['/apply', { head: '{"documents":[', piece: `"${'x'.repeat(1000)}",` }, tooLarge],
      [commands, { head: '{"command":"', piece: 'x' }, tooLong],
      [
        '/automations/preview',
        { head: '{"samples":[', piece: '1,' },
        refusal(413, 'body_too_large', 'JSON values'),
      ],
      ['/automations/preview', { head: '{"samples":[', piece: '1234567,' }, tooLong],
    ];
    for (const [path, body, expected] of streamed)
      expect
        .soft(await stream(intake, path, { bytes: 400 * MiB, ...body }), JSON.stringify([path, body.head]))
        .toMatchObject(expected);

    const caller = operatorOf(system).through(intake);
    const threads = (count) => range(count).map((n) => ({ kind: 'thread', name: `many_${n}` }));
    const bulky = {
      kind: 'thread',
      name: 'bulky',
      events: { a: { schema: { description: 'x'.repeat(MiB) } } },
    };
    const whole = [
      [
        events,
        `{"data":1}\n{"data":"${'x'.repeat(4 * MiB)}"}`,
        refusal(413, 'row_too_large', 'max_row_bytes'),
      ],
      [events, `{"data":${nested(128)}}`, refusal(422, 'json_too_deep', '128')],
      ['/apply', `{"documents":${nested(100_000)}}`, refusal(400, 'json_too_deep', '128')],
      [commands, `{"command":"pause","input":{"a":${nested(127)}}}`, refusal(400, 'json_too_deep', '128')],
      ['/apply', { documents: threads(10_001) }, refusal(413, 'too_many_documents', '10000')],
      ['/apply', { documents: [bulky] }, { status: 422, body: { errors: [{ code: 'document_too_large' }] } }],
      [
        commands,
        { command: 'discard', request_id: 'r', input: { keys: range(10_001) } },
        refusal(400, 'invalid_input', '10000'),
      ],
      [
        '/automations/source-samples',
        { source: 'thread', config: { thread: name }, limit: 101 },
        refusal(400, 'invalid_request', '100'),
      ],
      ['/automations/preview', { document, samples: range(101) }, refusal(400, 'invalid_request', '100')],
    ];
    for (const [path, body, expected] of whole)
      expect.soft(await caller.http('POST', path, body), path).toMatchObject(expected);

    expect(await peakMegabytes(intake)).toBeLessThan(300);
    expect(await system.status(name)).toMatchObject({
      generation: 1,
      lag: 0,
      delivered: 0,
      ledger: { dead: 0 },
    });
    expect(await caller.client.listAll('threads')).toMatchObject([{ name }]);
  });

  it('leaves nothing in memory of the bodies that were dropped', async () => {
    const name = system.name('thread');
    await system.client.apply([{ kind: 'thread', name }]);
    const intake = await freshIntake();
    const { client } = operatorOf(system).through(intake);
    const [before, body] = [await peakMegabytes(intake), Buffer.alloc(33 * MiB, ' ')];
    for (let sent = 0; sent < 10; sent++)
      await expect(client.append(name, body)).rejects.toMatchObject({ code: 'body_too_large' });
    expect((await peakMegabytes(intake)) - before).toBeLessThan(40);
  });

  it('is refused alike on pawl.command', async () => {
    const [{ name }, nats] = [await tableSync(system), await natsClient(system)];
    const send = (input) =>
      operatorOf(system).publish(nats, `{"automation":"${name}","command":"pause","input":{"a":${input}}}`);
    expect(await send(`"${'x'.repeat(7_000_000)}"`)).toMatchObject(refusal(413, 'body_too_large', '2 MiB'));
    expect(await send(nested(100_000))).toMatchObject(refusal(400, 'json_too_deep', '128'));
    expect(await system.status(name)).toMatchObject({ generation: 1 });
  });

  it('that a setting has lowered is refused from the first byte or level too many', async () => {
    const name = system.name('thread');
    await system.client.apply([{ kind: 'thread', name }]);
    const intake = await freshIntake({
      PAWL_MAX_REQUEST_BYTES: '4096',
      PAWL_MAX_ROW_BYTES: '1024',
      PAWL_MAX_JSON_DEPTH: '16',
    });
    const append = (body) => operatorOf(system).through(intake).http('POST', `/threads/${name}/events`, body);
    const cases = [
      [(more) => '{"data":1}'.padEnd(4096 + more), refusal(413, 'body_too_large', '4096 bytes')],
      [
        (more) => `{"data":"${'é'.repeat(506)}${'x'.repeat(1 + more)}"}`,
        refusal(413, 'row_too_large', '1024 bytes'),
      ],
      [(more) => `{"data":${nested(15 + more)}}`, refusal(422, 'json_too_deep', '16')],
    ];
    for (const [body, expected] of cases) {
      expect(await append(body(0))).toMatchObject({ status: 200, body: { appended: 1 } });
      expect(await append(body(1))).toMatchObject(expected);
    }
    const chunked = await stream(intake, `/threads/${name}/events`, { piece: ' ', bytes: 65_536 });
    expect(chunked).toMatchObject(refusal(413, 'body_too_large', '4096 bytes'));
  });
});

describe('retention', () => {
  /** More than two batches. */
  const MANY = 10_500;
  const count = async (from, values?) =>
    (await system.ownSql(`select count(*)::int from pawl.${from}`, values))[0].count;

  /** One pass, alone: the dispatcher would make passes of its own, and finish pending commands. */
  async function onePassAfter(age) {
    await system.dispatcher.kill();
    await age();
    const database = await Database.open(system.servers.databaseUrl, 'test', []);
    await deleteExpired(database, expiredOfAutomations()).finally(() => database.close());
  }

  it('removes tombstones once they expire, and never an open row', async () => {
    const sync = await tableSync(system, CHECKED);
    await sync.emit(range(6).map((id) => ({ data: { id, v: -1 } })));
    await sync.drained(6);
    await sync.command('pause');
    await sync.command('discard', { keys: ['0', '1'] });
    const tombstones = await sync.ledger({ state: 'resolved' });
    expect(
      tombstones.map(({ expires_at }) => Math.round((Date.parse(expires_at) - Date.now()) / 86_400_000)),
    ).toEqual([30, 30]);

    await onePassAfter(async () => {
      await system.ownSql(`
        update pawl.ledger set state = (array['retrying', 'waiting', 'uncertain'])[position - 3] where position > 3;
        update pawl.ledger set updated_at = updated_at - interval '1 year',
          expires_at = expires_at - interval '1 day' * case item_key when '"1"' then 29 else 31 end;
        insert into pawl.ledger (drive_id, position, key_hash, item_key, delivery_key, op, unkeyed, superseded, state, attempts, expires_at)
        select drive_id, n, key_hash, item_key, delivery_key, op, unkeyed, superseded, state, attempts, expires_at
        from pawl.ledger, generate_series(100, ${99 + MANY}) n where item_key = '"0"'`);
      expect(await count('ledger')).toBe(MANY + 6);
    });
    expect(await sync.ledger({ state: 'resolved' })).toMatchObject([{ item_key: '1' }]);
    expect((await sync.ledger()).map(({ state }) => state).sort()).toEqual([
      'dead',
      'retrying',
      'uncertain',
      'waiting',
    ]);
  });

  it('removes old outcomes, and never a pending command', async () => {
    const sync = await tableSync(system);
    await sync.command('resume', {}, 'old');
    await expect(sync.command('pause', { drive: 'other' }, 'refused')).rejects.toMatchObject({ status: 404 });
    await sync.command('resume', {}, 'recent');
    let waiting = Promise.resolve();
    await onePassAfter(async () => {
      waiting = sync.command('pause', {}, 'waiting');
      await expect.poll(() => count(`commands where state = 'pending'`)).toBe(1);
      await system.ownSql(`
        update pawl.commands set created_at = now() - interval '1 day' * case request_id when 'recent' then 29 else 31 end;
        insert into pawl.commands (id, automation, automation_id, principal, request_id, fingerprint, message, state, created_at)
          select gen_random_uuid(), automation, automation_id, principal, 'old-' || n, fingerprint, message, state, created_at
          from pawl.commands, generate_series(1, ${MANY}) n where request_id = 'old'`);
    });
    expect((await system.client.history(sync.name)).items).toMatchObject([
      { request_id: 'waiting', state: 'pending' },
      { request_id: 'recent', state: 'applied' },
    ]);
    await system.revive();
    await waiting;
    await sync.until({ generation: 4, phase: 'paused' });
  });

  it("removes a deleted sync's receipts when they are old, and never those in use", async () => {
    const withReceipts = async (records) => {
      const sync = await tableSync(system);
      await sync.emit(range(records).map((id) => ({ key: `record-${id}`, data: { id } })));
      await sync.until({ receipts: records });
      return sync;
    };
    const [old, recent, live] = [await withReceipts(MANY), await withReceipts(3), await withReceipts(2)];
    const ageRetired = (days) =>
      system.ownSql(`update pawl.retired_receipts set retired_at = retired_at - interval '${days} days'`);
    await old.command('delete');
    await ageRetired(2);
    await recent.command('delete');
    expect(await count('receipts')).toBe(MANY + 5);

    await onePassAfter(() => ageRetired(29));
    expect([await count('receipts'), await count('retired_receipts')]).toEqual([5, 1]);
    await onePassAfter(() => ageRetired(2));
    expect([await count('receipts'), await count('retired_receipts')]).toEqual([2, 0]);
    expect(await live.status()).toMatchObject({ receipts: 2 });
    expect(await old.rows('id')).toHaveLength(MANY);
    await system.revive();
  });
});

it('large requests, one after another, do not add up in memory', async () => {
  const name = system.name('thread');
  await system.client.apply([{ kind: 'thread', name }]);
  const intake = await freshIntake();
  const caller = operatorOf(system).through(intake);
  const lines = `{"data":"${'x'.repeat(1000)}"}\n`.repeat(32_000);
  const requests = [
    [`/threads/${name}/events`, lines, 200],
    [`/threads/${name}/events`, `${lines}{`, 422],
    ['/apply', `{"documents":[${lines.replaceAll('\n', ',')}{}]}`, 413],
  ];
  for (const [path, body, status] of [...requests, ...requests, ...requests])
    expect(await caller.http('POST', path, body)).toMatchObject({ status });
  expect(await peakMegabytes(intake)).toBeLessThan(300);
});

it.each([
  ['documents', () => `{"documents":[${'{},'.repeat(10_000_000)}{}]}`],
  [
    'values in one document',
    () => `{"documents":[{"kind":"thread","name":"a","events":[${'{},'.repeat(10_000_000)}{}]}]}`,
  ],
  ['top-level values', () => '1 '.repeat(15_000_000)],
])('an apply of too many %s is refused in bounded memory', async (_, body) => {
  const intake = await freshIntake();
  const { status } = await operatorOf(system).through(intake).http('POST', '/apply', body());
  expect([400, 413]).toContain(status);
  expect(await peakMegabytes(intake)).toBeLessThan(300);
});

it('plans an indexed statement without a scan, however small its table is at first', async () => {
  const database = await Database.open(system.servers.databaseUrl, 'test', []);
  await database.query(
    replanned('create table tiny as select 1 as id; alter table tiny add primary key (id); analyze tiny'),
  );
  const planOf = async (kind) =>
    JSON.stringify(await database.query(kind('explain select from tiny where id = 1')));
  const plans = [await planOf(replanned), await planOf(indexed)];
  await database.close();
  expect(plans).toEqual([expect.stringContaining('Seq Scan'), expect.stringContaining('Index')]);
});
