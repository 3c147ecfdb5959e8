import { describe, expect, it, onTestFinished } from 'vitest';
import { gate, startEndpoint } from '../support/endpoint.js';
import { Proxy } from '../support/proxy.js';
import { range, tableSync, webhookSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';

const system = useSystem({ workers: 2 });
const KEYS = 500;
const COUNT = 40_000;
const row = (id, v) => ({ data: { id, v } });

/** A backlog in small pages, with a trigger that notes each time a row goes back to an older version. */
async function watchedStream(options = {}) {
  const sync = await tableSync(system, { round: { page_size: 100 }, ...options });
  const { name } = sync;
  await system.sql(`
    create table ${name}_regressions (id int);
    create function ${name}_watch() returns trigger language plpgsql as
      'begin if new.v < old.v then insert into ${name}_regressions values (new.id); end if; return new; end';
    create trigger watch before update on ${name} for each row execute function ${name}_watch()`);
  // Each record has two versions in a row, and every fourth event is a record of its own.
  const events = range(COUNT).map((n) => row(n % 4 === 3 ? KEYS + n : (n >> 1) % KEYS, n));
  const expected = [...new Map(events.map(({ data }) => [data.id, data])).values()].sort(
    (a, b) => a.id - b.id,
  );
  await sync.emit(events);
  return {
    ...sync,
    async expectWhole() {
      await sync.drained(0, 60_000);
      expect(await sync.rows()).toEqual(expected);
      expect(await system.sql(`select * from ${name}_regressions`)).toEqual([]);
      expect(await sync.ledger({ state: 'resolved' })).toEqual([]);
    },
  };
}

async function midStream(sync) {
  const { delivered } = await sync.status();
  await expect.poll(async () => (await sync.status()).delivered, { interval: 5 }).toBeGreaterThan(delivered);
  expect((await sync.status()).lag).toBeGreaterThan(0);
}

/** Starts the work while only one worker runs, so that the test knows which holds the slot. */
async function heldBy(index, start) {
  const other = system.workers[1 - index];
  await other.kill();
  const started = await start();
  return { ...started, holder: system.workers[index], other };
}

describe('kill -9 in mid-stream loses nothing and keeps each record in order', () => {
  it.each([0, 1])('of worker %i, whose drive runs elsewhere within 10 s', async (index) => {
    // The other has started already, so that the ten seconds do not include loading a process.
    const [holder, other] = [system.workers[index], system.workers[1 - index]];
    other.freeze();
    const sync = await watchedStream();
    await midStream(sync);
    await holder.kill();
    other.thaw();
    const { delivered } = await sync.status();
    expect(delivered).toBeLessThan(COUNT);
    await expect
      .poll(async () => (await sync.status()).delivered, { timeout: 10_000 })
      .toBeGreaterThan(delivered + 100);
    await sync.expectWhole();
  });

  it('of the sink host', async () => {
    const sync = await watchedStream();
    await midStream(sync);
    await system.sink.kill();
    await sync.until({ phase: 'degraded', last_error: { code: 'sink_unavailable' } });
    await system.revive();
    await sync.expectWhole();
  });

  it('of both workers and the sink host, at a webhook, where a repeat has the same key', async () => {
    const endpoint = await startEndpoint();
    const sync = await webhookSync(system, endpoint, { round: { page_size: 50 } });
    await sync.emit(range(8000).map((v) => ({ key: `${v % 20}`, data: { key: v % 20, v } })));
    for (const victims of [system.workers, [system.sink]]) {
      await midStream(sync);
      await Promise.all(victims.map((victim) => victim.kill()));
      await system.revive();
    }
    await sync.drained(0, 60_000);
    const firsts = [...new Map(endpoint.requests.map(({ key, body }) => [key, body])).values()];
    expect(firsts).toHaveLength(8000);
    for (const key of range(20)) {
      expect(firsts.filter((body) => body.key === key).map(({ v }) => v)).toEqual(
        range(400).map((n) => key + 20 * n),
      );
    }
  });
});

describe('a process that was frozen and thawed', () => {
  /** Leaves a round waiting inside its write, so that the freeze falls between its read and its commit. */
  async function stuckInWrite() {
    const sync = await tableSync(system);
    const session = await system.session();
    await session.query(`begin; lock table ${sync.name}`);
    await sync.emit([row(1, 1)]);
    await expect.poll(() => system.sql('select from pg_locks where not granted')).toHaveLength(1);
    return { ...sync, unlock: () => session.query('commit').finally(() => session.release()) };
  }
  const driveRow = () => system.ownSql('select revision, epoch, cursor, delivered from pawl.drives');

  it('commits nothing and overwrites nothing, if it is a worker', async () => {
    const sync = await heldBy(0, stuckInWrite);
    sync.holder.freeze();
    await sync.unlock();
    await sync.other.start();
    await sync.emit([row(1, 2)]);
    await sync.drained();
    await expect
      .poll(() => system.ownSql('select from pawl.slots where held_until is null and due_at is null'))
      .toHaveLength(1);
    const before = await driveRow();
    const fenced = () => sync.holder.logs.filter(({ msg }) => msg === 'A round was fenced').length;
    const fencedBefore = fenced();

    sync.holder.thaw();
    await expect.poll(fenced).toBe(fencedBefore + 1);
    expect(await driveRow()).toEqual(before);
    expect(await sync.rows()).toEqual([{ id: 1, v: 2 }]);
  });

  it('overwrites nothing, if it is a sink host inside its transaction', async () => {
    const sync = await stuckInWrite();
    system.sink.freeze();
    await sync.unlock();
    await system.replica('sink');
    await sync.emit([row(1, 2)]);
    await sync.drained(0, 100_000);

    system.sink.thaw();
    expect(await system.sink.end('SIGTERM')).toBe(0);
    expect(await sync.rows()).toEqual([{ id: 1, v: 2 }]);
  });
});

describe('an at-most-once write', () => {
  async function inFlight() {
    const { opened, open } = gate();
    const endpoint = await startEndpoint(({ body }) => (body === 'first' ? opened : 200));
    const sync = await webhookSync(system, endpoint, { port: 'http.once' });
    await sync.emit([{ data: 'first' }]);
    await expect.poll(() => endpoint.requests, { interval: 1 }).toHaveLength(1);
    return { ...sync, endpoint, open };
  }

  it('is confirmed by the next worker if its own dies, because the sink host kept the answer', async () => {
    const sync = await inFlight();
    await Promise.all(system.workers.map((worker) => worker.kill()));
    sync.open(200);
    await system.revive();
    expect(await sync.drained()).toMatchObject({ delivered: 1 });
    expect(sync.endpoint.requests).toHaveLength(1);
  });

  it('becomes uncertain if the sink host dies, and is not sent again', async () => {
    const sync = await inFlight();
    await system.sink.kill();
    await system.revive();
    await sync.emit([{ data: 'second' }]);
    await sync.until({ phase: 'active', delivered: 1, ledger: { uncertain: 1, waiting: 0 } });
    expect(sync.endpoint.requests.map(({ body }) => body)).toEqual(['first', 'second']);
  });

  it('is finished and confirmed when the sink host stops gracefully', async () => {
    const sync = await inFlight();
    const stopped = system.sink.end('SIGTERM');
    await expect.poll(() => system.sink.logs.at(-1).msg).toBe('Stopping');
    sync.open(200);
    expect(await stopped).toBe(0);
    expect(await sync.drained()).toMatchObject({ delivered: 1 });
  });
});

it('degrades while the destination database is cut off in mid-stream, fills no ledger, and heals', async () => {
  const proxy = await new Proxy(system.env.database_url).up();
  onTestFinished(() => proxy.down());
  const sync = await watchedStream({ url: proxy.url });
  await midStream(sync);
  await proxy.down();
  await sync.until({ phase: 'degraded', last_error: { code: 'destination_down' } });
  expect(await sync.ledger()).toEqual([]);
  await proxy.up();
  await sync.expectWhole();
});

it('gives a quiet drive its turn beside a backfill, on a worker with one slot', async () => {
  await system.onOneSlot();
  const quiet = await tableSync(system);
  const backfill = await watchedStream({ round: { page_size: 5 } });
  await midStream(backfill);
  await quiet.emit([row(1, 1)]);
  await quiet.drained();
  await midStream(backfill);
});
