import { expect, it } from 'vitest';
import { ensurePrograms } from '#local/programs';
import { startServers } from '#local/servers';
import { startEndpoint } from '../support/endpoint.js';
import { blocks, runBackupScript } from '../support/manual.js';
import { range, tableSync, webhookSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';

const system = useSystem();
const [dump, copy, restore, health, forgetIds] = blocks('docs/operations/backup.md', 'sh');
const events = (count, from) => range(count, from).map((id) => ({ id: `e${id}`, data: { id, v: 1 } }));
const run = (script) => runBackupScript(system, script);

/** The two servers stop and start together. */
async function whileServersAreDown(script) {
  await system.servers.stop();
  await run(script);
  system.servers = await startServers({ dir: system.dir, programs: await ensurePrograms(() => {}) });
  await expect.poll(() => system.bus.connected).toBe(true);
  // Each service reconnects in its own time, and until then an append rightly fails.
  for (const { url } of system.standard.filter(({ isRunning }) => isRunning))
    await expect.poll(async () => (await fetch(`${url}/health/ready`)).status).toBe(200);
}

const linesOf = (script, pattern) =>
  script
    .split('\n')
    .filter((line) => pattern.test(line))
    .join('\n');

it('a backup of a running system is restored as the manual says', async () => {
  const endpoint = await startEndpoint();
  const [table, once] = [await tableSync(system), await webhookSync(system, endpoint, { port: 'http.once' })];
  const emit = async (batch, dead = 1) => {
    await Promise.all([table.emit(batch), once.emit(batch)]);
    await Promise.all([table.drained(dead), once.drained()]);
  };
  await emit([...events(10, 0), { data: { id: 'not a number' } }]);
  await run(dump);
  await emit(events(10, 10));
  await whileServersAreDown(copy);
  await emit(events(10, 20));

  await system.killStandard();
  await system.sql(`delete from ${table.name} where id >= 10`);
  await run(linesOf(restore, /DATABASE/));
  await whileServersAreDown(linesOf(restore, /NATS/));
  await Promise.all([system.intake, system.dispatcher, system.sink].map((service) => service.start()));
  await run(`pawl resync ${once.name} --from now --confirm`);
  await system.revive();
  await table.drained(1);
  expect(await table.rows()).toHaveLength(20);
  expect(await table.emit(events(20, 10))).toEqual({ appended: 10, duplicates: 10 });
  await once.emit(events(1, 30));
  await Promise.all([table.drained(1), once.drained()]);
  expect(await table.rows()).toHaveLength(30);
  expect(endpoint.accepted).toHaveLength(32);
  await table.command('discard', { keys: (await table.ledger()).map(({ item_key }) => item_key) });
  await run(health);

  // Now NATS alone goes back to its copy, which lacks the last ten events.
  await system.killStandard();
  await whileServersAreDown(linesOf(restore, /NATS/));
  await system.revive();
  await table.until({ phase: 'blocked', last_error: { code: 'source_gap' } });
  await system.sql(`truncate ${table.name}`);
  await run(`${forgetIds}pawl resync ${table.name}`);
  expect(await table.emit(events(10, 20))).toEqual({ appended: 10, duplicates: 0 });
  await expect.poll(() => table.rows()).toHaveLength(30);
});
