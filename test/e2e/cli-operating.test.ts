import { describe, expect, it } from 'vitest';
import { CONTROL_CHARACTER, pipeline, useCli } from '../support/use-cli.js';
import { startEndpoint } from '../support/endpoint.js';
import { tableSync, webhookSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';

const system = useSystem();
const { start, pawl, ok, json, failed, write } = useCli(system);

const as = (token: string) => ({ PAWL_TOKEN: token.trim() });
const ROW = { key: '1', data: { id: 1, v: 1 } };

describe('pawl health', () => {
  it('exits 1 while an item is dead, with the remedy that status shows too', async () => {
    const { name, emit, drained } = await tableSync(system);
    await expect.poll(async () => (await pawl('health')).stdout).toContain('Healthy');
    await emit([{ key: '1', data: { id: 1, v: 'many' } }]);
    await drained(1);
    const { healthy, issues } = await failed('health');
    expect({ healthy, issues }).toMatchObject({
      healthy: false,
      issues: [{ code: 'dead_items', automation: name }],
    });
    for (const line of ['health', 'status', `status ${name}`])
      expect((await pawl(line)).stdout).toContain(
        `${issues[0].message} (dead_items)\n  → ${issues[0].remedy}`,
      );
    await ok(`discard ${name} --key 1`);
    expect(await json('health')).toEqual({ healthy: true, issues: [] });
  });
});

describe('controls', () => {
  it('run-now and resync take effect, and history lists them newest first', async () => {
    const { name, emit, until } = await tableSync(system);
    await emit([ROW]);
    await until({ delivered: 1 });
    expect(await json(`run-now ${name} --drive main`)).toMatchObject({ outcome: { drives: ['main'] } });
    expect(await failed(`run-now ${name} --drive mian`)).toMatchObject({ code: 'drive_not_found' });
    expect(await ok(`resync ${name} --request-id again`)).toContain('from the start');
    await until({ delivered: 2 });
    await ok(`resync ${name} --from 2020-01-01T00:00:00+01:00`);
    await until({ delivered: 3 });
    await ok(`resync ${name} --from now`);

    expect(await ok(`history ${name}`)).toMatch(
      /resync .*from=now[^]*resync .*applied +\d+ +again[^]*run_now[^]*install/,
    );
    const first = await json(`history ${name} --limit 2`);
    const rest = await json(`history ${name} --after ${first.next}`);
    expect([...first.items, ...rest.items]).toEqual((await json(`history ${name}`)).items);
    expect(await ok(`history ${name} --limit 1`)).toContain('--limit shows more');
  });

  it('resync into an at-most-once sink asks for --confirm', async () => {
    const endpoint = await startEndpoint();
    const { name, emit, until } = await webhookSync(system, endpoint, { port: 'http.once' });
    await emit([ROW]);
    await until({ delivered: 1 });
    expect(await failed(`resync ${name}`)).toMatchObject({
      code: 'confirm_required',
      hint: expect.stringContaining('--confirm'),
    });
    await ok(`resync ${name} --confirm`);
    await expect.poll(() => endpoint.accepted).toHaveLength(2);
  });

  it("history escapes the control characters of a command's input", async () => {
    const { name } = await tableSync(system);
    await ok(`discard ${name} --key \u009b\u001b[2J`);
    const text = await ok(`history ${name}`);
    expect(text).toContain('\\u009b');
    expect(text).not.toMatch(CONTROL_CHARACTER);
  });

  it('action sends no control', async () => {
    const { name } = await tableSync(system);
    expect(await failed(`action ${name} delete`)).toMatchObject({ code: 'unknown_command' });
    await ok(`status ${name}`);
  });
});

describe('pawl set-identity', () => {
  it('gives a repeat its first outcome, whatever has happened since', async () => {
    const { name, status } = await tableSync(system);
    for (const principal of ['billing', 'shipping']) await ok(`principal create ${principal} --operator`);
    const { identity_generation: before } = await status();
    const line = `set-identity ${name} billing --request-id handover`;
    const first = await json(line);
    expect(first.outcome).toEqual({ subject: 'billing', identity_generation: before + 1 });
    expect(await ok(`set-identity ${name} shipping`)).toContain('runs as shipping');
    expect(await json(line)).toEqual(first);
    expect(await failed(line.replace('billing', 'shipping'))).toMatchObject({ code: 'request_conflict' });
    expect(await failed(`set-identity ${name} billing --expected-generation ${before}`)).toMatchObject({
      code: 'identity_conflict',
    });
    expect(await status()).toMatchObject({ subject: 'shipping', identity_generation: before + 2 });
  });

  it('waits while the command is pending, and so does a repeat of it', async () => {
    const { name, status } = await tableSync(system);
    await ok('principal create night-shift --operator');
    const { identity_generation: before } = await status();
    await system.dispatcher.kill();
    const line = `set-identity ${name} night-shift --request-id waiting --json`;
    const first = start(line);
    await expect.poll(() => ok(`history ${name}`)).toMatch(/set_execution_identity .* pending /);
    const repeat = start(line);
    // Sent after the CLI's own request, so by now the server has answered `pending` to that one too.
    expect(await system.command(name, 'run_now')).toMatchObject({ state: 'pending' });
    expect(first.output).toMatchObject({
      stdout: '',
      stderr: expect.stringContaining('Waiting for the dispatcher'),
    });

    await system.revive();
    for (const { code, stdout } of await Promise.all([first.done, repeat.done])) {
      expect(code).toBe(0);
      expect(JSON.parse(stdout)).toMatchObject({
        state: 'applied',
        outcome: { identity_generation: before + 1 },
      });
    }
  });
});

describe('access', () => {
  it('issues, lists and revokes tokens', async () => {
    const first = await ok('principal create support');
    const second = await json('token create support');
    expect(await ok('principal list')).toMatch(/^support +no$/m);
    expect((await json('principal list')).items).toContainEqual({ name: 'support', operator: false });
    await ok('get', '', as(second.token));
    expect(await failed('principal create deputy', '', as(first))).toMatchObject({ code: 'forbidden' });

    expect(await ok(`token revoke support ${second.token_id}`)).toContain('Revoked 1 token');
    expect((await pawl('get', '', as(second.token))).code).toBe(1);
    const listed = await ok('token list support');
    expect(listed).toMatch(new RegExp(`${second.token_id} .* revoked`));
    expect(listed).not.toContain(first.trim());

    // An unset shell variable in place of the id must not reach the route that revokes them all.
    expect(await failed('token revoke support ')).toMatchObject({ code: 'invalid_name' });
    await ok('get', '', as(first));
    expect(await json('token revoke support --all')).toEqual({ revoked: 1 });
    const third = await ok('token create support');
    expect(await json('principal revoke support')).toEqual({ revoked: 1 });
    expect((await pawl('get', '', as(third))).code).toBe(1);
    expect((await failed('token list absent')).hint).toContain('pawl principal list');
  });

  it('places each refusal in the file, until the grant is there', async () => {
    await system.sql('CREATE TABLE granted (key text PRIMARY KEY, body jsonb)');
    await ok('apply -f examples/orders/connection.yaml');
    const analytics = as(await ok('principal create analytics'));
    write('granted.yaml', pipeline('granted'));
    const apply = 'apply -f granted.yaml';
    const errors = [{ file: 'granted.yaml', line: 13, column: 25, path: 'sink.config.connection' }];
    expect(await failed(apply, '', analytics)).toMatchObject({ errors });
    expect(await json('grant add connection shop analytics read')).toEqual({
      principal: 'analytics',
      level: 'read',
    });
    expect(await failed(apply, '', analytics)).toMatchObject({ code: 'forbidden', errors });
    expect((await pawl(apply, '', analytics)).stderr).toMatch(/^granted\.yaml:13:25: /);

    await ok('grant create connection shop analytics write');
    await ok(apply, '', analytics);
    expect(await ok('grant list connection shop')).toMatch(/ owner\nanalytics +write\n/);
    expect(await json('grant list sync granted')).toMatchObject({ owner: 'analytics', items: [] });

    await ok('grant revoke connection shop analytics');
    await system.client.append('granted', [ROW]);
    await system.until('granted', { phase: 'blocked' });
    const [remedy] = /(?<=pawl )grant add [\w -]+? write/.exec(await ok('status granted'));
    await ok(remedy);
    await ok('resume granted');
    await system.until('granted', { delivered: 1 });
  });
});
