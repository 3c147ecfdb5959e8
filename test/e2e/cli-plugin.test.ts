import { describe, expect, it } from 'vitest';
import { useCli } from '../support/use-cli.js';
import { startEndpoint } from '../support/endpoint.js';
import { EXAMPLE, usePlugins } from '../support/plugins/use-plugins.js';
import { useSystem } from '../support/system.js';

usePlugins(EXAMPLE);
const system = useSystem();
const { pawl, ok, json, failed, write } = useCli(system);

/** Applies the file `<name>.json`, with a watchdog and what it names. */
async function watchdog(name: string) {
  const endpoint = await startEndpoint();
  const documents = [
    { kind: 'connection', name, type: 'http', url: endpoint.url },
    { kind: 'thread', name },
    { kind: 'watchdog', name, thread: name, after: '1h', notify: { connection: name, path: '/alerts' } },
  ];
  write(`${name}.json`, JSON.stringify(documents));
  await ok(`apply -f ${name}.json`);
  return { endpoint, documents };
}

describe("a plugin's kind", () => {
  it('is in the catalog, with its protected key and its action', async () => {
    expect(await ok('catalog watchdog')).toMatch(
      /^notify .*execution subject[^]*^test_alert +write +note\?/m,
    );
  });

  it('runs its action once for a request id, with text that looks like a number', async () => {
    const { endpoint } = await watchdog('drilled');
    const line = 'action drilled test_alert --input note=7 --request-id drill';
    expect(await ok(line)).toBe('Ran test_alert on drilled.\n  queued: 1\n');
    expect(await json(line)).toMatchObject({ outcome: { queued: 1 } });
    await system.until('drilled', { delivered: 1 });
    expect(endpoint.accepted).toMatchObject([{ note: '7' }]);
    expect((await failed('action drilled test_alret')).detail).toContain('did you mean "test_alert"');
    expect(await failed('action drilled test_alert --input noet=7')).toMatchObject({ code: 'invalid_input' });
  });

  it('can be sampled and previewed without a `source` key', async () => {
    await watchdog('quiet');
    for (const line of ['samples quiet', 'samples -f quiet.json'])
      expect(await json(line)).toMatchObject({ samples: expect.any(Array) });
    const sample = '{"thread":"quiet","silent_since":"2026-03-01T00:00:00Z","after":"1h"}';
    const text = await ok('preview -f quiet.json --samples -', sample);
    expect(text).toContain('1 mapped');
    expect(text).not.toContain('transform:');
  });

  it('is got and deleted by its own name, and not as another kind', async () => {
    await watchdog('named');
    expect(await ok('get watchdogs')).toMatch(/^watchdog +named/m);
    expect(await json('get syncs')).toMatchObject({ items: [] });
    expect(await pawl('get watchdgo')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('"watchdog"'),
    });
    expect((await failed('delete sync named')).detail).toBe('"named" is a watchdog, not a sync.');
    const line = 'delete watchdog named --request-id gone';
    expect(await json(line)).toEqual(await json(line));
    expect(await failed('get watchdog named')).toMatchObject({ code: 'not_found' });
  });

  it("places a refused change of the subject's key in the file", async () => {
    const { documents } = await watchdog('guarded');
    await ok('principal create on-call --operator');
    await ok('set-identity guarded on-call');
    const changed = JSON.stringify(documents, null, 2).replace('/alerts', '/elsewhere');
    expect(await failed('apply -f -', changed)).toMatchObject({ code: 'authority_required' });
    expect((await pawl('apply -f -', changed)).stderr).toMatch(/^<stdin>:\d+:\d+: notify/);
  });
});
