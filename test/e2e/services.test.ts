import { describe, expect, it, onTestFinished } from 'vitest';
import { encodeWrite } from '#delivery/domain/wire';
import { Proxy } from '../support/proxy.js';
import { useSystem } from '../support/system.js';

const system = useSystem();
const statusOf = async (url) => (await fetch(url)).status;

describe.each(['intake', 'dispatcher', 'worker', 'sink'])('%s', (name) => {
  it('is ready only with Postgres and NATS, stays live without, logs JSON and stops gracefully', async () => {
    const proxies = await Promise.all(
      [system.servers.databaseUrl, system.servers.serviceNatsUrl].map((url) => new Proxy(url).up()),
    );
    const service = await system
      .service(name, { PAWL_DATABASE_URL: proxies[0].url, PAWL_NATS_URL: proxies[1].url })
      .start();
    for (const proxy of proxies) {
      onTestFinished(() => proxy.down());
      expect(await statusOf(`${service.url}/health/ready`)).toBe(200);
      await proxy.down();
      await expect.poll(() => statusOf(`${service.url}/health/ready`)).toBe(503);
      expect(await statusOf(`${service.url}/health/live`)).toBe(200);
      await proxy.up();
      await expect.poll(() => statusOf(`${service.url}/health/ready`)).toBe(200);
    }
    expect(await service.end('SIGTERM')).toBe(0);
    expect(service.output.map((line) => JSON.parse(line)).at(-1)).toMatchObject({
      service: name,
      level: 'info',
      msg: 'Stopped',
    });
  });
});

describe('a service refuses to start', () => {
  it.each([
    ['PAWL_DATABASE_URL', ''],
    ['PAWL_NATS_URL', 'http://canary'],
    ['PAWL_SECRET_KEY', 'canary'],
    ['PAWL_PORT', 'canary'],
  ])('with a bad %s, which it names but does not show', async (setting, value) => {
    const service = system.service('worker', { [setting]: value });
    await expect(service.start()).rejects.toThrow(setting);
    expect(await service.kill()).toBe(1);
    expect(service.output.join()).not.toContain('canary');
  });

  it('on a schema that is newer than it knows', async () => {
    await system.ownSql(`insert into pawl.migrations (timestamp, name) values (99, 'Future0000000000099')`);
    onTestFinished(() => system.ownSql('delete from pawl.migrations where timestamp = 99'));
    await expect(system.service('sink').start()).rejects.toThrow('newer schema');
  });
});

describe('the API', () => {
  it.each([
    ['POST', '/apply'],
    ['GET', '/threads'],
    ['DELETE', '/threads/a'],
    ['POST', '/threads/a/events'],
    ['POST', '/automations/a/commands'],
    ['GET', '/automations/a/status'],
    ['GET', '/automations/a/ledger'],
    ['GET', '/no/such/route/here/at/all'],
  ])('answers %s %s only to a known token', async (method, path) => {
    for (const authorization of ['', 'Bearer ', 'Bearer wrong', system.token]) {
      const { status, headers, body } = await system.http(method, path, undefined, { authorization });
      expect([status, body.code]).toEqual([401, 'unauthenticated']);
      expect(headers.get('content-type')).toContain('application/problem+json');
    }
    expect([200, 400, 404]).toContain((await system.http(method, path)).status);
  });

  it('keeps tokens only as hashes, and takes a bootstrap token only once', async () => {
    expect(JSON.stringify(await system.ownSql('select * from pawl.tokens'))).not.toContain(system.token);
    const token = 'another-bootstrap-token-0123456789';
    await system.replica('intake', { PAWL_BOOTSTRAP_TOKEN: token });
    expect(
      (await system.http('GET', '/threads', undefined, { authorization: `Bearer ${token}` })).status,
    ).toBe(401);
  });

  it('refuses a body past the limit by name', async () => {
    const answer = await system.http('POST', '/apply', Buffer.alloc(33 * 1024 * 1024, ' '));
    expect(answer).toMatchObject({
      status: 413,
      body: { code: 'body_too_large', detail: expect.stringContaining('32 MiB') },
    });
  });
});

it('the sink host refuses a write whose origin is blank or disagrees with its automation', async () => {
  for (const names of [{}, { origin: ' ' }, { origin: 'a', automation_ref: { id: 'b' } }]) {
    const write = encodeWrite(names, []);
    await expect(system.bus.ask('pawl.internal.sink.write', write, 5000)).rejects.toMatchObject({
      code: 'invalid_origin',
    });
  }
});
