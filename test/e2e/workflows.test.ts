import { describe, expect, it } from 'vitest';
import { gate, json } from '../support/endpoint.js';
import { range } from '../support/syncs.js';
import { useSystem } from '../support/system.js';
import { newTeam } from '../support/teams.js';
import { flow, outline, over, post, QUICKLY, RunHandle, step } from '../support/workflows.js';

const system = useSystem({ workers: 2 });
const echo = { value: 'inputs' };
const ask = (name = 'ask', rest = {}) => ({ name, task: { approval: {} }, ...rest });
const problem = (status, code) => ({ status, code });
const bodies = ({ endpoint }) => endpoint.requests.map(({ body }) => body);
const waitsForGuard = { steps: [{ status: 'pending', reason: 'guard' }] };

describe('a guard', () => {
  it('runs each step the first time, skips it the second, and a new batch repeats only what it covers', async () => {
    const kiln = await flow(system, {
      answer: () => json({ id: 'p1', verdict: 'level' }),
      methods: {
        glaze: post('/glaze', { writes: { name: 'glaze-log', attributes: '${{ inputs }}' } }),
        level: post('/level', { writes: 'shelf' }),
        'fire-all': post('/fire', { writes: 'firing-done' }),
      },
      steps: `
        - name: glaze-pots
          guard: >
            \${{ data.latest("$name", "glaze-log").attributes.batchId
                == inputs.batchId }}
          task:
            modelName: $name
            method: glaze
        - name: level
          guard: >
            \${{ data.latest("$name", "shelf").attributes.verdict
                == "level" }}
          task:
            modelName: $name
            method: level
        - name: fire
          depends: [glaze-pots, level]
          guard: \${{ data.latest("$name", "firing-done").attributes.id }}
          task:
            modelName: $name
            method: fire-all`,
    });
    const run = async (batchId) => outline(await kiln.run({ batchId }));
    expect(await run('a')).toEqual(['glaze-pots succeeded', 'level succeeded', 'fire succeeded']);
    expect(await run('a')).toEqual(['glaze-pots guarded', 'level guarded', 'fire guarded']);
    expect(await run('b')).toEqual(['glaze-pots succeeded', 'level guarded', 'fire guarded']);
    expect(kiln.paths().slice(2)).toEqual(['/fire', '/glaze']);
    expect(bodies(kiln).map(({ batchId }) => batchId)).toEqual(['a', 'a', 'a', 'b']);
  });

  it('of each of 96 iterations lets a resume, and a second run, do only what is missing', async () => {
    let isBroken = true;
    const pots = await flow(system, {
      answer: ({ body }) => (isBroken && body.pot % 10 === 3 ? 422 : json(body)),
      methods: {
        weigh: {
          http: { connection: '$name', path: '/', body: { pot: '${{ self.pot }}' } },
          writes: '${{ self.pot }}',
        },
      },
      steps: `
        - name: weigh
          forEach:
            item: pot
            in: \${{ range(1, 97) }}
          guard: \${{ data.latest("$name", self.pot) }}
          task:
            modelName: $name
            method: weigh`,
    });
    const run = await pots.start();
    const { status, steps } = await run.ended();
    const broken = range(10).map((n) => n * 10 + 3);
    expect([status, steps.length]).toEqual(['failed', 96]);
    expect(steps.filter(({ error }) => error).map(({ item }) => item)).toEqual(broken);
    const { steps: plans } = await system.client.dryRun(pots.name);
    expect(plans.filter(({ plan }) => plan === 'run').map(({ index }) => index + 1)).toEqual(broken);

    isBroken = false;
    const resumed = await run.resume();
    expect(resumed.steps.map(({ output }) => output.pot)).toEqual(range(96, 1));
    expect(
      new Set(
        bodies(pots)
          .slice(96)
          .map(({ pot }) => pot),
      ),
    ).toEqual(new Set(broken));
    expect(new Set(pots.endpoint.requests.map(({ key }) => key)).size).toBe(96);
    expect(new Set(outline(await pots.run()))).toEqual(new Set(['weigh guarded']));
    expect(pots.endpoint.requests).toHaveLength(106);
    expect(await pots.data({ name: '96' })).toMatchObject([{ version: 1, run: run.id, step: 'weigh' }]);
  });

  const [known, missing] = ['data.latest("$name", "known")', 'data.latest("$name", "missing")'];
  const GUARDS = {
    succeeded: [
      'false',
      'null',
      'inputs.?absent',
      '0',
      '0.0',
      '""',
      '[]',
      '{}',
      'inputs.zero',
      '!inputs.on',
      missing,
      `${missing}.attributes.id`,
      `${missing}["attributes"].a.b > 1`,
      `${missing} != null`,
      `${known} == null`,
      `${known}.attributes.?typo.orValue(false)`,
      `${missing}.?attributes.?id.orValue("") == "x"`,
      `has(${missing}.attributes.id)`,
      `size(${known}.attributes.list) == 0`,
      `size(${missing}.attributes.list) == 0`,
      `timestamp(${known}.createdAt) < now() - duration("1h")`,
      `timestamp(${missing}.createdAt) > now() - duration("1h")`,
      `["known", "missing"].all(n, data.latest("$name", n).attributes.id == "x")`,
      `data.version("$name", "known", 2).attributes.id`,
      `data.latest("$name", ${missing}.attributes.id)`,
    ],
    guarded: [
      'true',
      '1',
      '-0.5',
      '"no"',
      '[0]',
      '{"a": null}',
      '!inputs.off',
      known,
      `${known}.attributes.id`,
      `${missing} == null`,
      `${known}.attributes.?id.orValue("") == "x"`,
      `size(${known}.attributes.none) == 0`,
      `timestamp(${known}.createdAt) > now() - duration("1h")`,
      `timestamp(run.startedAt) - timestamp(${known}.createdAt) < duration("24h")`,
      'data.latest("$name", "kno" + inputs.ending)',
      `${missing}.attributes.id == "x" || ${known}.attributes.id == "x"`,
      'data.list("$name").exists(r, r.name == "known")',
    ],
    'failed expression_failed': [
      `${known}.attributes.typo`,
      `${known}.attributes.nothing.id`,
      `${missing} == null && ${known}.attributes.nothing.id`,
      'inputs.absent',
      'inputs.ending > 1',
      'data.latest("$name", null)',
    ],
  };

  it('follows its table, however it is written', async () => {
    const rows = Object.entries(GUARDS).flatMap(([result, guards]) => guards.map((guard) => [guard, result]));
    const table = await flow(system, {
      methods: { echo, seed: { value: { id: 'x', list: [1], none: [], nothing: null }, writes: 'known' } },
      steps: [
        step('seed'),
        ...rows.map(([guard], n) => step(`g${n}`, { method: 'echo', guard, depends: ['seed'] })),
      ],
    });
    const run = await table.run({ on: true, off: false, zero: 0, ending: 'wn' });
    const results = outline(run).slice(1);
    expect(results.map((line, n) => [rows[n][0], line.replace(/^\w+ /, '')])).toEqual(rows);
    expect(run.steps.find(({ error }) => error).error.message).toMatch(/^guard: .*typo.*\.\?/);
  });

  const once = (answer) =>
    flow(system, {
      answer,
      methods: { pay: post('/pay', { writes: '${{ inputs.bill }}' }) },
      steps: [step('pay', { guard: 'data.latest("$name", inputs.bill).id' })],
    });

  it('lets one of twenty runs act, while a run for another record does not wait', async () => {
    const held = gate();
    const bills = await once(({ body }) => (body.bill === 1 ? held.opened : 200));
    const runs = await Promise.all(range(20).map(() => bills.start({ bill: 1 })));
    await bills.received(1);
    expect((await bills.run({ bill: 2 })).status).toBe('succeeded');
    held.open(200);
    const results = await Promise.all(runs.map(async (run) => outline(await run.ended())[0]));
    expect(results.sort((a, b) => a.localeCompare(b))).toEqual([
      ...range(19).map(() => 'pay guarded'),
      'pay succeeded',
    ]);
    expect(bodies(bills)).toEqual([{ bill: 1 }, { bill: 2 }]);
  });

  it.each(['fails', 'is cancelled'])('passes the turn on when the run that has it %s', async (fate) => {
    const held = gate();
    const bills = await once(({ body }) => (body.first ? held.opened : 200));
    const first = await bills.start({ bill: 1, first: true });
    await bills.received(1);
    const second = await bills.start({ bill: 1 });
    await second.until({ steps: [{ reason: 'guard', run: first.id }] });
    if (fate === 'is cancelled') await first.cancel();
    held.open(fate === 'fails' ? 422 : 503);
    expect(outline(await second.ended())).toEqual(['pay succeeded']);
    expect(bills.endpoint.requests).toHaveLength(2);
  });

  it('is free for a workflow that was deleted and declared again', async () => {
    const held = gate();
    const bills = await once(({ body }) => (body.first ? held.opened : 200));
    const document = await system.client.get('workflows', bills.name);
    const first = await bills.start({ bill: 1, first: true });
    await bills.received(1);
    await first.cancel();
    await system.client.delete('workflows', bills.name);
    await bills.apply(document);
    held.open(422);
    expect(outline(await bills.run({ bill: 1 }))).toEqual(['pay succeeded']);
  });

  it('acts once for an item that a list holds twice, and for racing runs of a value method', async () => {
    const twice = await flow(system, {
      methods: { note: { ...echo, writes: '${{ inputs.n }}' } },
      steps: [step('note', { ...over('range(40).map(n, n % 20)'), guard: 'data.latest("$name", self.n)' })],
    });
    await Promise.all(range(5).map(() => twice.run()));
    expect((await twice.data()).map(({ version }) => version)).toEqual(range(20).map(() => 1));
  });

  it('asks the outside with model.method, which writes nothing', async () => {
    let [exists, failures] = [false, 1];
    const hosts = await flow(system, {
      answer: ({ path }) =>
        path === '/make' ? json((exists = true)) : failures-- > 0 ? 503 : json({ exists }),
      methods: { exists: post('/exists', { writes: 'asked' }), make: post('/make') },
      steps: [
        step('make', {
          guard: 'model.method("$name", "exists", { "host": inputs.host }).exists',
          retry: QUICKLY,
        }),
      ],
    });
    expect(outline(await hosts.run({ host: 'a' }))).toEqual(['make succeeded']);
    expect(outline(await hosts.run({ host: 'a' }))).toEqual(['make guarded']);
    expect(hosts.paths().filter((path) => path === '/make')).toHaveLength(1);
    expect([bodies(hosts)[0], await hosts.data()]).toEqual([{ host: 'a' }, []]);
  });

  it('is all that a dry run evaluates', async () => {
    const planned = await flow(system, {
      methods: { a: post('/', { writes: 'a' }) },
      steps: [
        step('a'),
        step('done', { method: 'a', guard: true }),
        step('later', { method: 'a', depends: ['a'], guard: 'steps.a.output.ok' }),
        step('rescue', { method: 'a', depends: [{ step: 'done', on: 'failed' }] }),
        step('typo', { method: 'a', guard: 'inputs.typo' }),
      ],
    });
    const { steps } = await system.client.dryRun(planned.name);
    expect(steps.map(({ plan }) => plan)).toEqual(['run', 'guarded', 'unknown', 'dependency', 'fail']);
    expect([planned.paths(), await planned.data(), (await system.client.runs(planned.name)).items]).toEqual([
      [],
      [],
      [],
    ]);
  });

  it('sees in a dry run the error that a run would show it', async () => {
    const rescue = (name) =>
      step(`after-${name}`, {
        method: 'echo',
        depends: [{ step: name, on: 'failed' }],
        guard: `steps.${name}.error.code == "expression_failed"`,
      });
    const planned = await flow(system, {
      methods: { echo },
      steps: [
        step('one', { method: 'echo', guard: 'inputs.typo' }),
        step('each', { method: 'echo', ...over([1]), guard: 'inputs.typo' }),
        rescue('one'),
        rescue('each'),
      ],
    });
    expect(outline(await planned.run()).slice(2)).toEqual(['after-one guarded', 'after-each guarded']);
    const { steps } = await system.client.dryRun(planned.name);
    expect(steps.map(({ plan }) => plan)).toEqual(['fail', 'fail', 'guarded', 'guarded']);
  });
});

describe('applying', () => {
  const at = (...path) => ['steps', 0, ...path];
  it.each([
    ['unknown_step', at('depends', 0), [step('echo', { depends: ['ecko'] })]],
    ['cycle', ['steps', 1, 'depends', 0], [ask('a', { depends: ['b'] }), ask('b', { depends: ['a'] })]],
    ['duplicate_name', ['steps', 1, 'name'], [ask(), ask()]],
    ['unknown_method', at('task', 'method'), [step('ecko')]],
    ['reference_missing', at('task', 'modelName'), [{ name: 'a', task: { modelName: 'void', method: 'a' } }]],
    ['reference_missing', at('task', 'workflow'), [{ name: 'a', task: { workflow: 'void' } }]],
    ['reference_missing', at('guard'), [step('echo', { guard: 'data.latest("void", 1)' })]],
    ['invalid_value', at('task'), [{ name: 'a', task: { modelName: '$name' } }]],
    ['unknown_key', at('for_each'), [step('echo', { for_each: {} })]],
    ['invalid_expression', at('guard'), [step('echo', { guard: '${{ inputs.a == }}' })]],
    ['invalid_expression', at('guard'), [step('echo', { guard: '${{ inputs.a }} == "done"' })]],
    ['invalid_expression', at('guard'), [step('echo', { ...over([1]), guard: 'self.m' })]],
    ['invalid_expression', at('task', 'inputs', 'a'), [step('echo', { inputs: { a: '${{ input.a }}' } })]],
    ['unknown_step', at('guard'), [step('echo', { guard: 'steps.ask.output' }), ask()]],
    ['method_not_repeatable', at('guard'), [step('echo', { guard: 'model.method("$name", "once")' })]],
    ['invalid_value', at('task', 'idempotencyKey'), [step('echo', { ...over([1, 2]), idempotencyKey: 'k' })]],
  ])('refuses with %s at %j', async (code, path, steps) => {
    const methods = { echo, once: post('/', { delivery: 'at_most_once' }) };
    await expect(flow(system, { methods, steps })).rejects.toMatchObject({
      status: 422,
      extras: { errors: [{ code, path }] },
    });
  });

  it('leaves a run its workflow, gives it the corrected model, and deletes neither under it', async () => {
    const fixed = await flow(system, {
      methods: { a: { value: 'inputs.typo' } },
      steps: [ask(), step('a', { depends: ['ask'] })],
    });
    const run = await fixed.start();
    await run.until('suspended');
    for (const collection of ['workflows', 'models'])
      await expect(system.client.delete(collection, fixed.name)).rejects.toMatchObject(
        problem(409, 'in_use'),
      );
    await fixed.setSteps([ask('other')]);
    await run.resolve('ask', 'succeeded');
    await run.until('failed');
    await fixed.setMethods({ a: { value: '7' } });
    expect((await run.resume()).steps).toMatchObject([{ name: 'ask', attempts: 1 }, { output: 7 }]);
    await system.client.delete('workflows', fixed.name);
    await expect(run.get()).rejects.toMatchObject({ status: 404 });
  });
});

describe('a run', () => {
  it('is deleted with its workflow under no time limit, since there may be millions', async () => {
    const brief = await flow(system, { methods: { echo }, steps: [step('echo')] });
    const { id } = await brief.run();
    await system.ownSql(`
      create function pawl.unhurried() returns trigger language plpgsql as $$ begin
        assert current_setting('statement_timeout') = '0';
        return old;
      end $$;
      create trigger unhurried before delete on pawl.runs
        for each row when (old.id = '${id}') execute function pawl.unhurried()`);
    await system.client.delete('workflows', brief.name);
    await expect(system.client.run(id)).rejects.toMatchObject({ status: 404 });
  });

  it('checks its inputs, fills in defaults, and starts once for a request_id', async () => {
    const inputs = { type: 'object', required: ['a'], properties: { b: { default: 2 } } };
    const { name } = await flow(system, { inputs, methods: { echo }, steps: [step('echo')] });
    await expect(system.client.startRun(name)).rejects.toMatchObject(problem(422, 'invalid_inputs'));
    const started = await Promise.all(range(5).map(() => system.client.startRun(name, { a: 1, c: 3 }, 'r')));
    const { id } = await system.client.startRun(name, { c: 3, a: 1 }, 'r');
    expect(started).toEqual(range(5).map(() => ({ id })));
    await expect(system.client.startRun(name, { a: 2 }, 'r')).rejects.toMatchObject(
      problem(409, 'request_conflict'),
    );
    const run = new RunHandle(system, id);
    expect((await run.ended()).steps[0].output).toEqual({ a: 1, b: 2, c: 3 });
    expect((await run.events()).map(({ seq, type }) => `${seq} ${type}`)).toEqual([
      '1 run_started',
      '2 step_started',
      '3 step_succeeded',
      '4 run_succeeded',
    ]);
    expect(await system.client.runEvents(id, { after: '1', limit: 2 })).toMatchObject({
      items: [{ seq: 2 }, { seq: 3 }],
      next: '3',
    });
    expect((await system.client.runs(name)).items).toMatchObject([{ id, status: 'succeeded' }]);
  });

  it('follows dependency conditions, and a resume reopens what they skipped', async () => {
    let status = 422;
    const on = (name, condition, of = 'a') =>
      step(name, { method: 'echo', depends: [{ step: of, on: condition }] });
    const graph = await flow(system, {
      answer: () => status,
      methods: { a: post('/'), echo, bad: { value: 'inputs.typo' } },
      steps: [
        step('a'),
        on('next', 'succeeded'),
        on('last', 'succeeded', 'next'),
        on('rescue', 'failed'),
        on('tidy', 'always', 'last'),
        step('bad', { allowFailure: true }),
      ],
    });
    const run = await graph.start();
    const tail = ['rescue succeeded', 'tidy succeeded', 'bad failed expression_failed'];
    expect(outline(await run.until('failed'))).toEqual([
      'a failed http_422',
      'next dependency',
      'last dependency',
      ...tail,
    ]);
    status = 200;
    await run.resume();
    expect(outline(await run.until('succeeded'))).toEqual([
      'a succeeded',
      'next succeeded',
      'last succeeded',
      ...tail,
    ]);
    expect(outline(await graph.run())).toContain('rescue dependency');
    await expect(run.resume()).rejects.toMatchObject(problem(409, 'not_resumable'));
    await expect(run.resume('nxt')).rejects.toMatchObject(problem(404, 'step_not_found'));
    await expect(run.cancel()).rejects.toMatchObject(problem(409, 'run_finished'));
  });

  it('resumed from a step does that and its dependents again, with the same key only for the same item', async () => {
    let list = ['a', 'b'];
    const again = await flow(system, {
      answer: () => json(list),
      methods: {
        first: post('/first'),
        list: post('/list'),
        each: post('/each'),
        kept: post('/kept', { writes: 'kept' }),
      },
      steps: [
        step('first'),
        step('list', { depends: ['first'] }),
        step('each', { depends: ['list'], ...over('steps.list.output'), concurrency: 1 }),
        step('kept', { depends: ['each'], guard: 'data.latest("$name", "kept")' }),
      ],
    });
    const run = await again.start();
    await run.ended();
    list = ['a', 'c'];
    expect(outline(await run.resume('list')).at(-1)).toBe('kept guarded');
    expect(again.paths().slice(5)).toEqual(['/list', '/each', '/each']);
    const keys = again.endpoint.requests.map(({ key }) => key);
    expect(keys.slice(5).map((key) => keys.indexOf(key))).toEqual([1, 2, 7]);
  });

  it('retries what may pass under one key, waits out a 429, and times an attempt out', async () => {
    const answers = {
      '/flaky': [503, 'drop', 200],
      '/limited': [...range(4).map(() => [429, { 'retry-after': '0' }]), 200],
    };
    const tried = await flow(system, {
      answer: ({ path }) => answers[path]?.shift() ?? { '/down': 500, '/locked': 401 }[path] ?? gate().opened,
      methods: Object.fromEntries(
        ['flaky', 'limited', 'down', 'locked', 'hung'].map((name) => [name, post(`/${name}`)]),
      ),
      steps: [
        ...['flaky', 'limited', 'down', 'locked'].map((name) => step(name, { retry: QUICKLY })),
        step('hung', { timeout: '100ms', retry: { ...QUICKLY, maxAttempts: 2 } }),
      ],
    });
    const { steps } = await tried.run();
    expect(steps.map(({ attempts, error }) => [attempts, error?.code])).toEqual([
      [3, undefined],
      [1, undefined],
      [3, 'http_500'],
      [1, 'credentials_refused'],
      [2, 'timeout'],
    ]);
    expect(new Set(tried.endpoint.requests.map(({ key }) => key)).size).toBe(5);
  });

  it('keeps a declared idempotency key across runs, and takes no empty one', async () => {
    const keyed = await flow(system, {
      methods: { a: post('/') },
      steps: [step('a', { idempotencyKey: '${{ inputs.?key }}' })],
    });
    for (const key of ['k1', 'k1', 'ключ\n']) await keyed.run({ key });
    expect(keyed.endpoint.requests.map(({ key }) => key)).toEqual([
      'k1',
      'k1',
      expect.stringMatching(/^\w{64}$/),
    ]);
    expect(outline(await keyed.run())).toEqual(['a failed expression_failed']);
  });

  it('that is cancelled starts nothing more, and records what was in flight', async () => {
    const held = gate();
    const stopped = await flow(system, {
      answer: () => held.opened,
      methods: { a: post('/', { writes: '${{ inputs.n }}' }) },
      steps: [step('a', { ...over([1, 2, 3]), concurrency: 1 }), ask()],
    });
    const run = await stopped.start();
    await stopped.received(1);
    expect([await run.cancel(), await run.cancel()]).toMatchObject(
      range(2).map(() => ({ status: 'cancelled' })),
    );
    held.open(200);
    await expect
      .poll(async () => outline(await run.get()))
      .toEqual(['a succeeded', 'a pending', 'a pending', 'ask failed cancelled']);
    expect([await stopped.data(), stopped.paths()]).toMatchObject([[{ name: '1' }], ['/']]);
    await expect(run.resume()).rejects.toMatchObject(problem(409, 'not_resumable'));
  });

  it('takes a chain of 1,000 steps', async () => {
    const link = (n) =>
      step(`s${n}`, {
        method: 'add',
        ...(n > 0 && { depends: [`s${n - 1}`], inputs: { n: `\${{ steps.s${n - 1}.output }}` } }),
      });
    const chain = await flow(system, {
      methods: { add: { value: 'inputs.n + 1' } },
      steps: range(1000).map(link).reverse(),
    });
    expect((await chain.run({ n: 0 })).steps[0].output).toBe(1000);
  });
});

describe('a forEach', () => {
  it('keeps to its concurrency, gives each iteration its own self, and is waited for as a whole', async () => {
    const held = range(12).map(gate);
    let [open, most] = [0, 0];
    const fan = await flow(system, {
      async answer({ body }) {
        most = Math.max(most, ++open);
        await held[body.n].opened;
        open -= 1;
        return json(body.n);
      },
      methods: {
        a: post('/', {
          writes: { name: '${{ self.n }}', attributes: ['${{ self.index }}', '${{ output }}'] },
        }),
        echo,
      },
      steps: [
        step('a', { ...over('range(12)'), concurrency: 4 }),
        step('none', { method: 'a', ...over([]) }),
        step('echo', {
          depends: ['a', 'none'],
          inputs: { a: '${{ steps.a.output }}', none: '${{ steps.none.output }}' },
        }),
        step('aside', { method: 'echo', depends: ['none'] }),
      ],
    });
    const run = await fan.start();
    await fan.received(4);
    for (const { open: release } of held.slice(1)) release();
    await expect.poll(async () => (await fan.data()).length).toBe(11);
    expect(outline(await run.get()).slice(-3)).toEqual(['none succeeded', 'echo pending', 'aside succeeded']);
    held[0].open();
    expect((await run.ended()).steps.at(-2).output).toEqual({ a: range(12), none: [] });
    expect(most).toBe(4);
    for (const { name, attributes } of await fan.data()) expect(attributes).toEqual([+name, +name]);
  });

  it('sends no further iteration while those before it are told to wait', async () => {
    let isLimited = true;
    const limited = await flow(system, {
      answer: () => (isLimited ? [429, { 'retry-after': '0' }] : 200),
      methods: { a: post('/') },
      steps: [step('a', { ...over('range(50)'), concurrency: 2 })],
    });
    const run = await limited.start();
    await expect.poll(() => limited.paths().length).toBeGreaterThan(5);
    expect(new Set(bodies(limited).map(({ n }) => n))).toEqual(new Set([0, 1]));
    isLimited = false;
    await run.until('succeeded');
  });

  it('fails over what is no list, or too long a one', async () => {
    const bad = await flow(system, {
      methods: { echo },
      steps: ['inputs', 'range(100001)'].map((list, n) => step(`s${n}`, { method: 'echo', ...over(list) })),
    });
    expect(outline(await bad.run())).toEqual([
      's0 failed expression_failed',
      's1 failed too_many_iterations',
    ]);
  });
});

describe('a person', () => {
  it('approves or rejects each iteration, unless its time is up', async () => {
    const asked = await flow(system, {
      methods: { echo },
      steps: [
        {
          name: 'ask',
          forEach: { item: 'n', in: [5, 6] },
          task: { approval: { prompt: 'Pay ${{ self.n }}?' } },
        },
        { name: 'late', task: { approval: { timeout: '50ms' } } },
      ],
    });
    const run = await asked.start();
    await run.until({
      status: 'suspended',
      steps: [{ prompt: 'Pay 5?', reason: 'approval' }, {}, { status: 'failed' }],
    });
    await expect(run.resolve('ask', 'succeeded')).rejects.toMatchObject(problem(400, 'invalid_request'));
    await expect(run.resolve('late', 'succeeded')).rejects.toMatchObject(problem(409, 'not_resolvable'));
    await expect(
      run.resolve('ask', 'succeeded', { index: 0, output: 'x'.repeat(2 ** 20) }),
    ).rejects.toMatchObject(problem(413, 'output_too_large'));
    await Promise.all([
      run.resolve('ask', 'succeeded', { index: 0 }),
      run.resolve('ask', 'failed', { index: 1 }),
    ]);
    const ended = await run.ended();
    expect(outline(ended)).toEqual([
      'ask succeeded',
      'ask failed approval_rejected',
      'late failed approval_timeout',
    ]);
    expect(ended.steps[0].output).toEqual({ approved: true, by: 'operator' });
  });

  it('settles an uncertain step, whose guard holds other runs off until then', async () => {
    const wire = await flow(system, {
      answer: () => 'drop',
      methods: { send: post('/', { delivery: 'at_most_once', writes: 'sent' }) },
      steps: [step('send', { guard: 'data.latest("$name", "sent")' })],
    });
    const first = await wire.start();
    expect(outline(await first.until('suspended'))).toEqual(['send uncertain reply_lost']);
    await first.resolve('send', 'failed');
    expect(outline(await first.ended())).toEqual(['send failed resolved_as_failed']);
    await system.client.resumeRun(first.id);
    await first.until('suspended');
    const second = await wire.start();
    await second.until(waitsForGuard);
    await first.resolve('send', 'succeeded', { output: { id: 9 } });
    expect(outline(await second.ended())).toEqual(['send guarded']);
    expect([await wire.data(), wire.paths()]).toMatchObject([[{ attributes: { id: 9 } }], ['/', '/']]);
  });

  it('has a call recorded with its inputs, though the method would no longer take them', async () => {
    const send = post('/', {
      delivery: 'at_most_once',
      writes: { name: 'sent', attributes: '${{ inputs }}' },
    });
    const wire = await flow(system, { answer: () => 'drop', methods: { send }, steps: [step('send')] });
    const run = await wire.start({ sum: 5 });
    await run.until('suspended');
    await wire.setMethods({ send: { ...send, inputs: { required: ['currency'] } } });
    await run.resolve('send', 'succeeded');
    await run.until('succeeded');
    expect(await wire.data()).toMatchObject([{ attributes: { sum: 5 } }]);
  });

  it('who answers while the run is busy makes it repeat and lose nothing', async () => {
    const busy = await flow(system, {
      methods: { a: post('/', { delivery: 'at_most_once', writes: '${{ inputs.n }}' }) },
      steps: [
        ask('ask', { forEach: { item: 'n', in: 'range(20)' } }),
        step('a', { ...over('range(300)'), concurrency: 4 }),
      ],
    });
    const run = await busy.start();
    await expect.poll(async () => (await run.get()).steps[19]?.reason, { interval: 5 }).toBe('approval');
    for (const index of range(20)) await run.resolve('ask', 'succeeded', { index });
    await run.until('succeeded');
    expect(busy.paths()).toHaveLength(300);
    expect((await busy.data()).map(({ version }) => version)).toEqual(range(300).map(() => 1));
  });
});

describe('a nested workflow', () => {
  const nesting = (inner, { task = {}, ...rest } = {}, answer?) =>
    flow(system, {
      answer,
      methods: { a: post('/a'), b: post('/b') },
      steps: [{ name: 'inner', task: { workflow: '$name-inner', ...task }, ...rest }],
      others: [{ kind: 'workflow', name: '$name-inner', steps: inner }],
    });
  const innerOf = ({ steps }) => new RunHandle(system, steps[0].run);

  it('gives its outputs, and is resumed with its parent', async () => {
    const statuses = [200, 422, 200];
    const outer = await nesting([step('a'), step('b', { depends: ['a'] })], {}, ({ body }) =>
      json(body, {}, statuses.shift()),
    );
    const run = await outer.start({ x: 1 });
    const failed = await run.until('failed');
    expect(failed.steps[0].error).toMatchObject({
      code: 'workflow_failed',
      message: expect.stringMatching(/"b".*422/),
    });
    expect((await run.resume()).steps).toMatchObject([
      { run: failed.steps[0].run, output: { a: { x: 1 }, b: { x: 1 } } },
    ]);
    expect(outer.paths()).toEqual(['/a', '/b', '/b']);
    expect(await innerOf(failed).get()).toMatchObject({ parent: run.id });
  });

  it('suspends its parent, and is cancelled with it or by its time-out', async () => {
    const outer = await nesting([ask()]);
    const [approved, cancelled] = [await outer.start(), await outer.start()];
    await innerOf(await approved.until('suspended')).resolve('ask', 'succeeded');
    await approved.until('succeeded');
    const inner = innerOf(await cancelled.until('suspended'));
    await cancelled.cancel();
    await inner.until('cancelled');

    const late = await (await nesting([ask()], { timeout: '100ms' })).run();
    expect(outline(late)).toEqual(['inner failed timeout']);
    await innerOf(late).until('cancelled');
  });

  it('is cancelled without waiting for a call of its parent', async () => {
    const held = gate();
    const outer = await nesting([ask()], {}, () => held.opened);
    await outer.setSteps([
      { name: 'inner', task: { workflow: '$name-inner' } },
      step('a', { timeout: '5m' }),
    ]);
    const run = await outer.start();
    const inner = innerOf(await run.until({ steps: [{ reason: 'workflow' }, { status: 'running' }] }));
    await run.cancel();
    await inner.until('cancelled');
    expect(outline(await run.get())[1]).toBe('a running');
    held.open(200);
  });

  it('runs once for each iteration, and once for all runs with one idempotency key', async () => {
    const task = { inputs: { n: '${{ self.n }}' }, idempotencyKey: 'n${{ self.n }}' };
    const outer = await nesting([step('a')], { forEach: { item: 'n', in: 'range(30)' }, task });
    const runs = await Promise.all([outer.run(), outer.run()]);
    expect([runs[0].status, runs[1].status, outer.paths().length]).toEqual(['succeeded', 'succeeded', 30]);
  });

  it('stops at a depth of 16', async () => {
    const endless = await flow(system, {
      methods: { echo },
      steps: [{ name: 'again', task: { workflow: '$name' } }],
    });
    expect(outline(await endless.run())).toEqual(['again failed too_deep']);
    expect((await system.client.runs(endless.name)).items).toHaveLength(17);
  });
});

it('a run needs the rights of whoever started it, at its start and at each step', async () => {
  const team = await newTeam(system);
  const shared = await flow(system, {
    methods: { a: post('/'), secret: { value: '1', writes: 'secret' } },
    steps: [
      ask(),
      step('a', { depends: ['ask'] }),
      step('peek', { method: 'a', guard: 'data.latest(inputs.model, 1)' }),
    ],
    others: [{ kind: 'model', name: '$name-hidden', methods: { echo } }],
  });
  const { name } = shared;
  const start = () => team.client.startRun(name, { model: `${name}-hidden` });
  await shared.start({ model: name }).then((run) => run.cancel());
  expect((await team.client.runs(undefined)).items).toEqual([]);
  for (const collection of ['workflows', 'models', 'connections']) {
    await expect(start()).rejects.toMatchObject({ status: collection === 'workflows' ? 404 : 403 });
    await system.client.grant(collection, name, team.name, 'write');
  }
  const run = new RunHandle(system, (await start()).id);
  await run.until('suspended');
  await system.client.grant('connections', name, team.name, 'read');
  await run.resolve('ask', 'succeeded');
  const refused = ['ask succeeded', 'a failed forbidden', 'peek failed not_found'];
  expect(outline(await run.ended())).toEqual(refused);
  expect(outline(await run.resume())).toEqual(refused);
});
