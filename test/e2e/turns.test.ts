import { expect, it, onTestFinished, vi } from 'vitest';
import { subjects } from '#bus/subjects';
import { Database } from '#database/database';
import { SlotHolder } from '#slots/slot-holder';
import { startEndpoint } from '../support/endpoint.js';
import { range, tableSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';

const system = useSystem();
const row = (id) => ({ data: { id, v: id } });
const DRIVE_OF = 'automation_id = (select id from pawl.automations where name = $1)';
const busySlots = async () =>
  (await system.ownSql('select from pawl.slots where coalesce(held_until, due_at) is not null')).length;

/** Polls a new table of three rows into an endpoint. */
async function pollingSync(endpoint, settings) {
  const name = system.name('polled');
  await system.sql(`create table ${name} (id int primary key); insert into ${name} values (1), (2), (3)`);
  const connections = [
    { kind: 'connection', name, type: 'postgres', url: system.env.database_url },
    { kind: 'connection', name: `${name}_hook`, type: 'http', url: endpoint.url },
  ];
  const source = { port: 'postgres.table', config: { connection: name, table: name } };
  const sink = { port: 'http', config: { connection: `${name}_hook`, path: '/' } };
  await system.client.apply([...connections, { kind: 'sync', name, source, sink, ...settings }]);
  onTestFinished(() => system.http('DELETE', `/automations/${name}`));
  return name;
}

it.each([
  ['starts', () => expect.poll(busySlots).toBe(0)],
  ['commits', () => Promise.resolve()],
])('a drive whose row is locked as it %s holds up no other', async (_, prepare) => {
  const [locked, free] = [await tableSync(system), await tableSync(system)];
  await locked.emit([row(1)]);
  await locked.drained();
  await prepare();
  const holder = await system.ownSession();
  onTestFinished(() => holder.release(true));
  await holder.query('begin');
  await holder.query(`select from pawl.drives where ${DRIVE_OF} for no key update`, [locked.name]);

  await locked.emit([row(2)]);
  const waiting = async () => (await system.ownSql('select from pg_locks where not granted')).length;
  await expect.poll(waiting).toBeGreaterThan(0);
  await free.emit([row(1)]);
  await free.until({ delivered: 1 }, 5000);
  expect(await locked.status()).toMatchObject({ delivered: 1 });

  await holder.query('commit');
  await locked.until({ delivered: 2 });
  expect(await locked.rows('id')).toEqual([{ id: 1 }, { id: 2 }]);
});

it('a drive that has given up its slot with nothing left to do takes no further turn', async () => {
  await system.onOneSlot();
  const sync = await tableSync(system);
  const readers = range(20).map((n) => ({ ...sync.document, name: `${sync.name}_${n}` }));
  await system.client.apply(readers);
  const totals = async () => {
    await expect.poll(busySlots).toBe(0);
    return (
      await system.ownSql('select sum(epoch)::int as turns, sum(delivered)::int as rows from pawl.drives')
    )[0];
  };
  const before = await totals();
  await sync.emit([row(1)]);
  await sync.drained();
  const after = await totals();
  expect(after.rows - before.rows).toBe(21);
  expect(after.turns - before.turns).toBeLessThan(30);
});

it('a poll that a full ledger has stopped goes on when there is room, although its slot is wanted', async () => {
  await system.onOneSlot();
  const endpoint = await startEndpoint(() => (endpoint.requests.length <= 1 ? 500 : 200));
  const name = await pollingSync(endpoint, { poll: { interval: '1h' }, round: { max_unresolved: 1 } });
  await system.until(name, { delivered: 3 }, 15_000);
});

it('a poll that is made once is not repeated at a later turn', async () => {
  await system.onOneSlot();
  const endpoint = await startEndpoint(() => 200);
  const name = await pollingSync(endpoint, { poll: { once: '2020-01-01T00:00:00Z' } });
  await system.until(name, { delivered: 3 });
  await expect.poll(busySlots).toBe(0);
  await system.sql(`insert into ${name} values (4)`);
  await system.ownSql('update pawl.slots set due_at = now()');
  await expect.poll(busySlots).toBe(0);
  expect(endpoint.requests).toHaveLength(3);
});

it('a full worker makes room for a slot that is due, and has the alarm tell the other workers', async () => {
  const database = await Database.open(system.servers.databaseUrl, 'test', []);
  onTestFinished(() => database.close());
  const [done, leases] = [Promise.withResolvers(), []];
  const work = (lease) => (leases.push(lease), done.promise);
  const holder = new SlotHolder({
    database,
    bus: system.bus,
    log: console,
    role: 'test',
    capacity: 1,
    batch: 1,
    work,
  });
  const addDueSlot = () =>
    system.ownSql(`insert into pawl.slots (id, role, due_at) values (gen_random_uuid(), 'test', now())`);
  const hint = vi.spyOn(system.bus, 'hint');
  onTestFinished(() => hint.mockRestore());

  await addDueSlot();
  await holder.wake();
  await holder.wake();
  expect(leases[0].yielding.aborted).toBe(false);
  expect(hint).not.toHaveBeenCalledWith(subjects.slotsScheduled);

  await addDueSlot();
  await holder.wake();
  expect(leases.map(({ yielding }) => yielding.aborted)).toEqual([true]);
  expect(hint).toHaveBeenCalledWith(subjects.slotsScheduled);

  done.resolve(null);
  await expect.poll(() => leases.length).toBe(2);
  await holder.stop();
});
