import { randomBytes } from 'node:crypto';
import { expect, it } from 'vitest';
import { blocks, terminal } from '../support/manual.js';
import { signers } from '../support/signers.js';
import { range, tableSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';

const system = useSystem();
const secret = `whsec_${randomBytes(24).toString('base64')}`;
const DONE = 'Nothing is sealed under the previous key';

/** Replaces the services that hold the key: the new replicas first run beside the old ones. */
async function roll(keys, meanwhile = async (_old) => {}) {
  const old = [system.intake, system.workers[0], system.sink];
  const fresh = await Promise.all(old.map(({ name }) => system.service(name, keys).start()));
  [system.intake, system.workers[0], system.sink] = fresh;
  await meanwhile(old);
  expect(await Promise.all(old.map((service) => service.end('SIGTERM')))).toEqual([0, 0, 0]);
}

const sealedValues = async () =>
  (
    await system.ownSql(`select sealed from pawl.resources where sealed is not null union all
      select copy ->> 'sealed' from pawl.retired_sources, json_array_elements(connections) copy`)
  ).map(({ sealed }) => sealed);
const keysInUse = async () => [...new Set((await sealedValues()).map((sealed) => sealed.split('.')[1]))];

it('the secret key is rotated in three rolling restarts, with nothing refused or lost', async () => {
  const run = await terminal(system.dir);
  const old = system.intake.env.PAWL_SECRET_KEY;
  const fresh = (await run(blocks('docs/operations/secret-key.md', 'sh')[0])).trim();
  const sync = await tableSync(system, { thread: { webhook: { scheme: 'standard', secret } } });
  const connection = (name) => ({ kind: 'connection', name, type: 'postgres', url: system.env.database_url });
  const many = range(45).map((n) => connection(`spare-${n}`));
  // A deleted capture keeps a copy of its connection, to drop its replication slot with.
  const source = { port: 'postgres.changes', config: { connection: 'spare-0', table: sync.name } };
  const sink = { port: 'thread', config: { thread: 'captured' } };
  await system.client.apply([
    ...many,
    { kind: 'thread', name: 'captured' },
    { kind: 'sync', name: 'capture', source, sink, enabled: false },
  ]);
  await system.command('capture', 'delete');
  expect(await sealedValues()).toHaveLength(many.length + 3);
  const [oldMark] = await keysInUse();

  let sent = 0;
  async function deliverThrough(...intakes) {
    for (const { url } of intakes) {
      const body = JSON.stringify({ id: ++sent, v: 1 });
      const headers = signers.standard(secret, body);
      expect((await fetch(`${url}/hooks/${sync.name}`, { method: 'POST', body, headers })).status).toBe(200);
    }
    await expect.poll(() => sync.rows()).toHaveLength(sent);
  }

  await roll({ PAWL_SECRET_KEY: old, PAWL_NEXT_SECRET_KEY: fresh }, ([intake]) =>
    deliverThrough(intake, system.intake),
  );
  expect(await keysInUse()).toEqual([oldMark]);

  await roll({ PAWL_SECRET_KEY: fresh, PAWL_PREVIOUS_SECRET_KEY: old }, async ([intake]) => {
    await expect.poll(() => system.intake.logs).toContainEqual(expect.objectContaining({ msg: DONE }));
    expect(await keysInUse()).not.toContain(oldMark);
    await deliverThrough(intake, system.intake);
    // The replica that is on its way out still seals with the old key.
    const headers = { authorization: `Bearer ${system.token}` };
    const body = JSON.stringify({ documents: [connection('late')] });
    expect((await fetch(`${intake.url}/api/v1/apply`, { method: 'POST', headers, body })).status).toBe(200);
  });
  await expect.poll(keysInUse).not.toContain(oldMark);

  await roll({ PAWL_SECRET_KEY: fresh }, ([intake]) => deliverThrough(intake, system.intake));
  await deliverThrough(system.intake);
  const { items } = await system.client.apply([...many, connection('late')]);
  expect(new Set(items.map(({ result }) => result))).toEqual(new Set(['unchanged']));
  expect(system.output).not.toMatch(/"level":"error"|secret_unreadable|another PAWL_SECRET_KEY/);
  expect(system.output).not.toContain(fresh);
});

it('a key that is replaced outright is reported, and giving it back mends everything', async () => {
  const [old, fresh] = [system.intake.env.PAWL_SECRET_KEY, randomBytes(32).toString('hex')];
  const sync = await tableSync(system);
  await roll({ PAWL_SECRET_KEY: fresh });
  await sync.emit([{ data: { id: 1, v: 1 } }]);
  await sync.until({ phase: 'degraded', last_error: { code: 'secret_unreadable' } });
  expect(system.intake.logs.find(({ level }) => level === 'error')).toMatchObject({
    msg: expect.stringContaining('PAWL_PREVIOUS_SECRET_KEY'),
    unreadable: expect.arrayContaining([expect.stringMatching(/^connections\//)]),
  });

  await roll({ PAWL_SECRET_KEY: fresh, PAWL_PREVIOUS_SECRET_KEY: old });
  await expect.poll(() => sync.rows()).toEqual([{ id: 1, v: 1 }]);
});
