import { expect, it } from 'vitest';
import { startEndpoint } from '../support/endpoint.js';
import { blocks, runBackupScript } from '../support/manual.js';
import { range, webhookSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';

const system = useSystem();
const [dump, , restore, health, forgetIds] = blocks('docs/operations/backup.md', 'sh');
const events = (count, from) => range(count, from).map((n) => ({ id: `e${n}`, data: n }));
const run = (script) => runBackupScript(system, script);

/** What a receiver that drops repeated keys has. */
const unique = ({ requests }) =>
  [...new Map(requests.map(({ key, body }) => [key, body])).values()].sort((a, b) => a - b);

it('with Postgres alone restored, events are sent again under their keys, and their ids are still known', async () => {
  const endpoint = await startEndpoint();
  const sync = await webhookSync(system, endpoint);
  await sync.emit(events(5, 0));
  await run(dump);
  for (const from of [5, 10, 15]) await sync.emit(events(5, from));
  await sync.drained();
  await sync.command('pause');

  await system.killStandard();
  await run(restore.replaceAll(/^.*NATS.*$/gm, ''));
  await system.revive();
  expect(await sync.emit(events(25, 0))).toEqual({ appended: 5, duplicates: 20 });
  await sync.drained();
  expect(unique(endpoint)).toEqual(range(25));
  await sync.command('pause');
  await sync.until({ phase: 'paused' });
  await run(health);
});

it('with NATS emptied under running services, a sync reports the gap, and goes on as the manual says', async () => {
  const endpoint = await startEndpoint();
  const sync = await webhookSync(system, endpoint);
  await sync.emit(events(5, 0));
  await sync.drained();
  await sync.command('pause');
  await sync.emit(events(5, 5));

  for (const name of await system.bus.manager.streams.names().next())
    await system.bus.manager.streams.delete(name);
  await system.client.apply([{ kind: 'thread', name: sync.name }]);
  await run(`pawl resume ${sync.name}`);
  await sync.until({ phase: 'blocked', last_error: { code: 'source_gap' } });
  await run(`${forgetIds}pawl resync ${sync.name}`);
  expect(await sync.emit(events(5, 5))).toEqual({ appended: 5, duplicates: 0 });
  await sync.drained();
  expect(unique(endpoint)).toEqual(range(10));
});
