import { describe, expect, it } from 'vitest';
import { gate, startEndpoint } from '../support/endpoint.js';
import { range, tableSync, webhookSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';
import { loggedCommands } from '../support/teams.js';

const system = useSystem();
const row = (id, v = 0, rest = {}) => ({ data: { id, v }, ...rest });
const post = (name, body) => system.http('POST', `/automations/${name}/commands`, body);

describe('a command', () => {
  it("during a round makes that round's commit fail, and the resend has the same keys", async () => {
    const { opened, open } = gate();
    const endpoint = await startEndpoint(() => opened);
    const sync = await webhookSync(system, endpoint);
    await sync.emit(range(5).map((id) => row(id)));
    await expect.poll(() => endpoint.requests, { interval: 1 }).toHaveLength(5);
    await sync.command('pause');
    open(200);
    await expect.poll(() => system.workers[0].logs.map(({ msg }) => msg)).toContain('A round was fenced');
    expect(await sync.status()).toMatchObject({
      phase: 'paused',
      lag: 5,
      delivered: 0,
      ledger: { waiting: 0 },
    });

    await sync.command('resume');
    await sync.drained();
    const pairs = endpoint.requests.map(({ key, raw }) => JSON.stringify([key, raw]));
    expect(pairs.slice(5).sort()).toEqual(pairs.slice(0, 5).sort());
  });

  it('takes a new generation each time, and is in the stream with its principal but no token', async () => {
    const sync = await tableSync(system);
    const commands = [
      ['pause'],
      ['resume'],
      ['replay'],
      ['discard', { keys: ['a'] }],
      ['reconfigure', { ...sync.document, retry: {} }],
      ['delete'],
    ];
    const generations = [];
    for (const [command, input] of commands)
      generations.push((await sync.command(command, input)).generation);
    expect(generations).toEqual([2, 3, 4, 5, 6, 7]);
    const logged = await loggedCommands(system, sync.name);
    expect(logged).toMatchObject(
      [['install'], ...commands].map(([command]) => ({ command, principal: 'operator' })),
    );
    expect(JSON.stringify(logged)).not.toContain(system.token);
  });

  it('applies once for a request_id, whatever the key order, also after restarts', async () => {
    const sync = await tableSync(system, { columns: 'id int primary key, v int check (v >= 0)' });
    await sync.emit([row(1, -1)]);
    await sync.drained(1);
    const answers = await Promise.all(
      range(20).map(() => sync.command('replay', { keys: ['1'], states: ['dead'] }, 'r1')),
    );
    const answer = { request_id: 'r1', generation: 2, state: 'applied', outcome: { replayed: 1 } };
    expect(answers).toEqual(range(20).map(() => answer));

    await Promise.all([system.intake.kill(), system.dispatcher.kill()]);
    await system.revive();
    expect(await sync.command('replay', { states: ['dead'], keys: ['1'] }, 'r1')).toEqual(answer);
    expect(await system.client.commandOutcome(sync.name, 'r1')).toEqual(answer);
    await expect(sync.command('replay', { keys: ['2'] }, 'r1')).rejects.toMatchObject({
      status: 409,
      code: 'request_conflict',
    });
    expect(await sync.drained(1)).toMatchObject({ generation: 2 });
    expect(await sync.ledger()).toMatchObject([{ attempts: 2 }]);
  });

  it('is pending without a dispatcher, and applied in order once there is one', async () => {
    const sync = await tableSync(system);
    await system.dispatcher.kill();
    const first = post(sync.name, { command: 'pause', request_id: 'first' });
    await expect.poll(() => loggedCommands(system, sync.name)).toHaveLength(2);
    const answers = await Promise.all([first, post(sync.name, { command: 'resume', request_id: 'second' })]);
    expect(answers).toMatchObject(range(2).map(() => ({ status: 202, body: { state: 'pending' } })));
    await system.revive();
    await sync.until({ generation: 3, phase: 'active' });
    expect(await system.client.commandOutcome(sync.name, 'first')).toMatchObject({ generation: 2 });
  });

  it('takes a whole number that is written with a fraction', async () => {
    const sync = await tableSync(system);
    const input = '{"principal":"operator","expected_identity_generation":1.0}';
    expect(
      await post(sync.name, `{"command":"set_execution_identity","request_id":"r","input":${input}}`),
    ).toMatchObject({ status: 200, body: { outcome: { identity_generation: 2 } } });
  });

  it.each([
    [{ command: 'replay' }, 400, 'request_id_required', 'request_id'],
    [{ command: 'pouse' }, 400, 'unknown_command', 'pause'],
    [{ command: 'pause', inputs: {} }, 400, 'invalid_request', '"input"'],
    [{ command: 'discard', request_id: 'r', input: {} }, 400, 'invalid_input', 'keys'],
    [{ command: 'replay', request_id: 'r', input: { keys: [] } }, 400, 'invalid_input', 'input.keys'],
    [{ command: 'pause', input: { drive: 'mian' } }, 404, 'drive_not_found', 'main'],
    [{ command: 'reconfigure', input: { kind: 'sync', name: 'other' } }, 400, 'invalid_input', 'named'],
    ['{"command":', 400, 'invalid_json', 'never closed'],
  ])('%j is refused with its cause', async (body, status, code, cause) => {
    const sync = await tableSync(system);
    expect(await post(sync.name, body)).toMatchObject({
      status,
      body: { code, detail: expect.stringContaining(cause) },
    });
    expect(await sync.status()).toMatchObject({ generation: 1 });
  });
});

describe('declaring', () => {
  it('an unchanged document is no command, and one without `enabled` keeps a pause', async () => {
    const sync = await tableSync(system);
    await sync.command('pause');
    await sync.emit([row(1)]);
    expect((await sync.change({})).items).toMatchObject([{ result: 'unchanged' }]);
    expect((await sync.change({ retry: { base: '2s' } })).items).toMatchObject([{ result: 'changed' }]);
    expect(await sync.status()).toMatchObject({ generation: 3, phase: 'paused', lag: 1 });
    await sync.change({ enabled: true });
    expect(await sync.drained()).toMatchObject({ delivered: 1 });
  });

  it('a dry run shows `enabled` as the change whenever that is all that would change', async () => {
    const sync = await tableSync(system, { schedules: [{ name: 'yearly', cron: '0 0 29 2 *' }] });
    const changesTo = async (enabled) =>
      (await system.client.apply([{ ...sync.document, enabled }], { dryRun: true })).items[0].changes;
    await sync.change({ enabled: false });
    expect(await changesTo(true)).toEqual([{ path: ['enabled'], before: false, after: true }]);
    await sync.command('resume', { drive: 'main' });
    expect(await changesTo(false)).toEqual([{ path: ['enabled'], before: true, after: false }]);
    await sync.command('resume');
    await sync.change({});
    expect(await changesTo(true)).toEqual([{ path: ['enabled'], after: true }]);
  });

  it('keeps the cursor, unless the source now names other data', async () => {
    const sync = await tableSync(system, { source: { type: 'a' } });
    await sync.emit([row(1, 0, { type: 'a' }), row(2, 0, { type: 'b' })]);
    await sync.drained();
    await sync.change({ transform: { map: { id: 'payload.id', v: '9' } } });
    expect(await sync.drained()).toMatchObject({ delivered: 1 });
    await sync.change({ source: { port: 'thread', config: { thread: sync.name, type: 'b' } } });
    await sync.drained();
    expect(await sync.rows('id')).toEqual([{ id: 1 }, { id: 2 }]);
  });

  it('will not read a thread again into an at-most-once sink', async () => {
    const sync = await webhookSync(system, await startEndpoint(), {
      port: 'http.once',
      source: { type: 'a' },
    });
    const widened = sync.change({ source: { port: 'thread', config: { thread: sync.name } } });
    await expect(widened).rejects.toMatchObject({ extras: { errors: [{ code: 'would_resend' }] } });
  });

  it('with `from: now` starts at the install, even while paused', async () => {
    const sync = await tableSync(system);
    await sync.command('delete');
    await sync.emit([row(1)]);
    const source = { port: 'thread', config: { thread: sync.name, from: 'now' } };
    await sync.command('install', { ...sync.document, source, enabled: false });
    await sync.emit([row(2)]);
    await sync.command('resume');
    await sync.drained();
    expect(await sync.rows('id')).toEqual([{ id: 2 }]);
  });
});

it('delete removes drives, slots, consumers and rows, and reports what was unresolved', async () => {
  const sync = await webhookSync(system, await startEndpoint(({ body }) => body.v), {
    retry: { base: '1h' },
  });
  await sync.emit([row(1, 500), row(2, 500), row(3, 400)]);
  await sync.until({ ledger: { retrying: 2, dead: 1 } });
  expect(await system.http('DELETE', `/threads/${sync.name}`)).toMatchObject({
    status: 409,
    body: { code: 'in_use' },
  });

  const answer = await system.client.deleteAutomation(sync.name, 'gone');
  expect(answer.outcome).toEqual({ unresolved: 2, dead: 1 });
  expect(await system.client.deleteAutomation(sync.name, 'gone')).toEqual(answer);
  for (const table of ['drives', 'slots', 'ledger', 'uses'])
    expect(await system.ownSql(`select from pawl.${table}`)).toEqual([]);
  await expect
    .poll(
      async () => (await system.bus.manager.streams.info(`PAWL_THREAD_${sync.name}`)).state.consumer_count,
    )
    .toBe(0);
  await expect(sync.status()).rejects.toMatchObject({ status: 404 });
  expect(await system.http('DELETE', `/threads/${sync.name}`)).toMatchObject({ status: 200 });
});

it('applying the document that is in force also undoes a change that is still pending', async () => {
  const sync = await tableSync(system);
  await system.dispatcher.kill();
  const logged = () => loggedCommands(system, sync.name);
  const unwanted = sync.command('reconfigure', { ...sync.document, retry: { base: '9s' } });
  await expect.poll(logged).toHaveLength(2);
  const rollback = sync.change({});
  await expect.poll(logged).toHaveLength(3);
  await system.revive();
  await Promise.all([unwanted, rollback]);
  expect(await system.client.get('automations', sync.name)).toEqual(sync.document);
});

it('an automation whose plugin is gone says so, wedges on no command, and can be deleted', async () => {
  const sync = await tableSync(system);
  await system.ownSql(`update pawl.automations set state = replace(state, '"kind":"sync"', '"kind":"gone"')`);
  await expect(sync.command('resync')).rejects.toMatchObject({ status: 409, code: 'plugin_missing' });
  await sync.command('run_now');
  await sync.until({ generation: 2, phase: 'degraded', lag: null, last_error: { code: 'not_runnable' } });
  expect(await sync.command('delete')).toMatchObject({ state: 'applied' });
});
