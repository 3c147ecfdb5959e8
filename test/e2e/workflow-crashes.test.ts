import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { gate, json } from '../support/endpoint.js';
import { range } from '../support/syncs.js';
import { useSystem } from '../support/system.js';
import { flow, outline, over, post, step } from '../support/workflows.js';

const system = useSystem();

/** Two steps of 96 iterations, one of them at most once, in each of which the 41st to the 44th call hang until released. */
async function halfway() {
  const held = gate();
  const write = (name) => ({ writes: `${name}-\${{ inputs.n }}` });
  const guarded = (name) =>
    step(name, {
      ...over('range(96)'),
      concurrency: 4,
      guard: `data.latest("$name", "${name}-" + string(self.n))`,
    });
  const work = await flow(system, {
    answer: ({ body }) => (body.n >= 40 && body.n < 44 ? held.opened : 200),
    methods: {
      again: post('/again', write('again')),
      once: post('/once', { ...write('once'), delivery: 'at_most_once' }),
    },
    steps: [guarded('again'), guarded('once')],
  });
  const run = await work.start();
  await work.received(88);
  const callsTo = (path) => work.endpoint.requests.filter((each) => each.path === path);
  const repeated = (path) =>
    range(96).filter((n) => callsTo(path).filter(({ body }) => body.n === n).length !== 1);
  /** Each iteration has one key and one version, and none that may not be repeated was. */
  async function expectWhole() {
    await run.until('succeeded');
    expect(repeated('/once')).toEqual([]);
    expect(new Set(work.endpoint.requests.map(({ key }) => key)).size).toBe(192);
    expect((await work.data()).map(({ version }) => version)).toEqual(range(192).map(() => 1));
    expect(await system.ownSql('select from pawl.guard_locks where run_id = $1', [run.id])).toEqual([]);
  }
  const uncertain = async () =>
    (await run.get()).steps.filter(({ status }) => status === 'uncertain').map(({ index }) => index);
  return { run, release: () => held.open(200), repeated, uncertain, expectWhole };
}

it.each([
  ['the worker', () => system.workers[0]],
  ['the sink host', () => system.sink],
])(
  'after a kill of %s, only what was in flight is guarded again, repeats, or is uncertain',
  async (_, service) => {
    const { run, release, repeated, uncertain, expectWhole } = await halfway();
    let isMade = false;
    const asked = await flow(system, {
      answer({ path }) {
        isMade ||= path === '/make';
        return path === '/make' ? gate().opened : json(isMade);
      },
      methods: { exists: post('/exists'), make: post('/make') },
      steps: [step('make', { guard: 'model.method("$name", "exists")' })],
    });
    const making = await asked.start();
    await expect.poll(() => isMade).toBe(true);
    await service().kill();
    release();
    await system.revive();
    expect(outline(await making.ended())).toEqual(['make guarded']);
    await run.until('suspended');
    expect([repeated('/again'), await uncertain()]).toEqual([range(4, 40), range(4, 40)]);
    for (const index of range(4, 40)) await run.resolve('once', 'succeeded', { index });
    await expectWhole();
  },
);

it('a frozen worker that thaws after a takeover adds nothing, and one without the role takes no run', async () => {
  const [rounds, runs] = ['rounds', 'runs'].map((role) =>
    system.service('worker', { PAWL_WORKER_ROLES: role }),
  );
  onTestFinished(() => Promise.all([rounds.kill(), runs.kill()]));
  const { run, release, repeated, uncertain, expectWhole } = await halfway();
  system.workers[0].freeze();
  release();
  const waiting = await (await flow(system, { methods: { a: { value: '1' } }, steps: [step('a')] })).start();
  await rounds.start();
  await expect
    .poll(() =>
      system.ownSql(`select from pawl.slots where id = $1 and held_until < now() - interval '1.5s'`, [
        run.id,
      ]),
    )
    .toHaveLength(1);
  expect(outline(await waiting.get())).toEqual(['a pending']);
  await runs.start();
  await Promise.all([run.until('suspended'), waiting.until('succeeded')]);
  system.workers[0].thaw();
  expect([repeated('/again'), await uncertain()]).toEqual([range(4, 40), range(4, 40)]);
  for (const index of range(4, 40)) await run.resolve('once', 'succeeded', { index });
  await expectWhole();
});

it('a worker that is stopped finishes its calls, and no sink host is no attempt', async () => {
  const { run, release, repeated, expectWhole } = await halfway();
  const stopped = Promise.all([system.workers[0].end('SIGTERM'), system.sink.end('SIGTERM')]);
  release();
  await stopped;
  await system.workers[0].start();
  await system.revive();
  await expectWhole();
  expect(repeated('/again')).toEqual([]);
  expect(new Set((await run.get()).steps.map(({ attempts }) => attempts))).toEqual(new Set([1]));
});

it('a run goes on after Postgres has crashed under it', async () => {
  const { run, release, repeated, uncertain, expectWhole } = await halfway();
  const startedAt = async () =>
    (await system.ownSql('select pg_postmaster_start_time() as at'))[0].at.getTime();
  const [before, pidFile] = [await startedAt(), join(system.dir, 'postgres/data/postmaster.pid')];
  process.kill(Number.parseInt(readFileSync(pidFile, 'utf8')), 'SIGQUIT');
  await expect.poll(startedAt).toBeGreaterThan(before);
  release();
  await expect.poll(async () => (await run.get()).status).not.toBe('running');
  // The results wait in the worker, and are lost only if its lease runs out first.
  expect(range(4, 40)).toEqual(expect.arrayContaining([...repeated('/again'), ...(await uncertain())]));
  for (const index of await uncertain()) await run.resolve('once', 'succeeded', { index });
  await expectWhole();
});

it('a worker whose renewals stall starts nothing that its lease may not outlast', async () => {
  let isSlow = true;
  const work = await flow(system, {
    answer: () => setTimeout(isSlow ? 200 : 0, 200),
    methods: { once: post('/once', { delivery: 'at_most_once' }) },
    steps: [step('once', { ...over('range(60)'), concurrency: 1 })],
  });
  const run = await work.start();
  await work.received(1);
  await system.ownSql(
    `do $$ begin perform from pawl.slots where id = '${run.id}' for update; perform pg_sleep(7); end $$`,
  );
  isSlow = false;
  await run.until('succeeded');
  expect(work.endpoint.requests.map(({ body }) => body.n)).toEqual(range(60));
});
