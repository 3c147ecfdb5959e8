import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { gate, startEndpoint } from '../support/endpoint.js';
import { run } from '../support/plugins/project.js';
import { canHave, program } from '../support/programs.js';
import { Proxy } from '../support/proxy.js';
import { range, tableSync, webhookSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';
import { inProject } from '../support/use-cli.js';

const system = useSystem();
const scrape = async ({ url }) => (await fetch(`${url}/metrics`)).text();
const probe = (url, name) =>
  fetch(`${url}/health/${name}`).then(
    async (answer) => [answer.status, Object.keys((await answer.json()).error ?? {})],
    () => null,
  );

/** By name and labels, without `pawl_service`. */
async function metricsOf(service) {
  const lines = (await scrape(service)).replaceAll(/,?pawl_service="\w+",?/g, '').replaceAll('{}', '');
  return Object.fromEntries(
    [...lines.matchAll(/^([^#].*) (\S+)$/gm)].map(([, series, value]) => [series, Number(value)]),
  );
}

describe('metrics', () => {
  it('count outcomes, lag, the ledger, due slots and runs, and hold no name of a user', async () => {
    const table = await tableSync(system, {
      columns: 'id int primary key, v int check (v > 0)',
      transform: { filter: 'payload.id != 9' },
    });
    const hook = await webhookSync(system, await startEndpoint(() => 500), { retry: { base: '1h' } });
    await system.client.apply([
      { kind: 'workflow', name: 'secret_flow', steps: [{ name: 'ask', task: { approval: {} } }] },
    ]);
    await Promise.all([
      table.emit(range(10).map((id) => ({ data: { id, v: id } }))),
      hook.emit([{ data: 1 }]),
    ]);
    const runs = await Promise.all(range(2).map(() => system.client.startRun('secret_flow')));
    await system.client.cancelRun(runs[0].id);
    await expect
      .poll(() => metricsOf(system.workers[0]))
      .toMatchObject({
        'pawl_items_total{sink="postgres.table",outcome="delivered"}': 8,
        'pawl_items_total{sink="postgres.table",outcome="skipped"}': 1,
        'pawl_items_total{sink="postgres.table",outcome="dead"}': 1,
        'pawl_items_total{sink="http",outcome="retrying"}': 1,
        'pawl_round_duration_seconds_count{sink="http"}': 1,
        'pawl_sink_duration_seconds_count{sink="http"}': 1,
      });
    expect(await metricsOf(system.intake)).toMatchObject({
      pawl_runs_started_total: 2,
      'pawl_runs_finished_total{status="cancelled"}': 1,
    });
    await expect
      .poll(() => metricsOf(system.dispatcher))
      .toMatchObject({ 'pawl_runs{status="suspended"}': 1 });

    await system.workers[0].end('SIGTERM');
    await table.emit(range(7, 20).map((id) => ({ data: { id, v: 1 } })));
    await expect
      .poll(() => metricsOf(system.dispatcher))
      .toMatchObject({
        pawl_lag_events: 7,
        'pawl_ledger_items{state="dead"}': 1,
        'pawl_drives{phase="active"}': 2,
        'pawl_slots_due{role="rounds"}': expect.toSatisfy((count) => count >= 1),
        pawl_oldest_unresolved_age_seconds: expect.toSatisfy((age) => age > 0),
        'pawl_dependency_up{dependency="nats"}': 1,
      });
    await system.revive();
    const all = (await Promise.all(system.standard.map(scrape))).join('\n');
    expect(all).not.toMatch(new RegExp([table.name, hook.name, 'secret_flow'].join('|')));

    const exported = new Set([...all.matchAll(/^# TYPE (\w+)/gm)].map(([, name]) => name));
    const namesIn = (file) =>
      readFileSync(inProject(file), 'utf8')
        .match(/\b(pawl_(?!service)|process_|nodejs_)\w+/g)
        .map((name) => name.replace(/_(bucket|count)$/, ''));
    expect(new Set(namesIn('docs/monitoring.md'))).toEqual(exported);
    for (const file of ['alerts.yml', 'dashboard.json'])
      expect([...exported]).toEqual(expect.arrayContaining(namesIn(`deploy/monitoring/${file}`)));
  });

  it.runIf(canHave('promtool'))(
    'have alert rules that fire when they should, and a dashboard whose queries parse',
    async () => {
      const [promtool, folder] = [await program('promtool'), inProject('deploy/monitoring')];
      expect(await run(promtool, ['test', 'rules', 'alerts.test.yml'], folder)).toMatchObject({
        failed: false,
      });
      const [rules, tests] = ['alerts.yml', 'alerts.test.yml'].map(
        (file) => new Set(readFileSync(`${folder}/${file}`, 'utf8').match(/Pawl[A-Z]\w+/g)),
      );
      expect(tests).toEqual(rules);

      const { panels } = JSON.parse(
        readFileSync(`${folder}/dashboard.json`, 'utf8').replaceAll('$__rate_interval', '5m'),
      );
      const queries = panels
        .flatMap(({ targets }) => targets)
        .map(({ expr }, index) => ({ record: `query_${index}`, expr }));
      writeFileSync(
        `${system.dir}/queries.yml`,
        JSON.stringify({ groups: [{ name: 'dashboard', rules: queries }] }),
      );
      expect(await run(promtool, ['check', 'rules', 'queries.yml'], system.dir)).toMatchObject({
        failed: false,
      });
    },
  );
});

describe('probes', () => {
  it('say live and not ready while a service waits for Postgres at start-up', async () => {
    const proxy = await new Proxy(system.servers.databaseUrl).up();
    const spare = await new Proxy(proxy.url).up();
    await Promise.all([proxy.down(), spare.down()]);
    const service = system.service('sink', { PAWL_DATABASE_URL: proxy.url, PAWL_PORT: String(spare.port) });
    const [started, url] = [service.start(), `http://127.0.0.1:${spare.port}`];
    onTestFinished(() => service.kill().then(() => proxy.down()));
    await expect.poll(() => probe(url, 'live')).toEqual([200, []]);
    expect(await probe(url, 'ready')).toEqual([503, []]);
    await proxy.up();
    await started;
    expect(await probe(url, 'ready')).toEqual([200, []]);
  });

  it('do not keep a service that is still waiting from stopping cleanly', async () => {
    const proxy = await new Proxy(system.servers.databaseUrl).up();
    await proxy.down();
    const service = system.service('sink', { PAWL_DATABASE_URL: proxy.url });
    service.start().catch(() => {});
    await expect.poll(() => service.output.join()).toContain('Waiting for a server');
    expect(await service.end('SIGTERM')).toBe(0);
  });

  it('say not ready once a newer version has migrated the database', async () => {
    await system.ownSql(`insert into pawl.migrations (timestamp, name) values (99, 'Future0000000000099')`);
    onTestFinished(() => system.ownSql('delete from pawl.migrations where timestamp = 99'));
    expect([await probe(system.sink.url, 'ready'), await probe(system.sink.url, 'live')]).toEqual([
      [503, ['migrations']],
      [200, []],
    ]);
  });

  it('say live and not ready while a service finishes its work', async () => {
    const held = gate();
    const endpoint = await startEndpoint(() => held.opened);
    const sync = await webhookSync(system, endpoint);
    await sync.emit([{ data: 1 }]);
    await expect.poll(() => endpoint.requests).toHaveLength(1);
    const ended = system.sink.end('SIGTERM');
    await expect.poll(() => probe(system.sink.url, 'ready')).toEqual([503, ['serving']]);
    expect(await probe(system.sink.url, 'live')).toEqual([200, []]);
    held.open(200);
    expect(await ended).toBe(0);
  });
});
