import { batches, inFlight, until, upTo } from '../harness/loops.js';
import { commandsFor } from '../workloads/events/pawl.js';
import { runsEnded } from '../workloads/workflows/pawl.js';

export const SMALL = { automations: 10, dead: 100, iterations: 10, runs: 10, commands: 10, principals: 10 };
export const LARGE = {
  automations: 10_000,
  dead: 1_000_000,
  iterations: 10_000,
  runs: 50_000,
  commands: 5000,
  principals: 2000,
};

const THREADS = 100;

export const sync = (name, thread, more) => ({
  kind: 'sync',
  name,
  source: { port: 'thread', config: { thread, key: 'payload.id' } },
  sink: { port: 'postgres.table', config: { connection: 'scratch', table: 'readings', key: ['id'] } },
  ...more,
});

/** Every item fails: a few in the table, and the rest in the map, for one of two reasons. */
const failing = (id) => ({
  data: { id, ...(id % 20_000 === 19_999 ? { v: -1, w: 1 } : id % 3 ? { v: 1 } : { w: 1 }) },
});
export const FAILING = sync('failing', 'failing', {
  transform: { map: { id: 'payload.id', v: 'payload.v', w: 'payload.w' } },
});

const counting = (n, name) => ({ value: { n }, writes: { name, attributes: '${{ output }}' } });
const task = (method) => ({ modelName: 'counter', method });

/** Makes everything through the API, as `team`, which is no operator, so that every list also checks rights. */
export async function fill({ client: operator, database, databaseUrl, signal }, team, sizes) {
  const asTeam = { client: team, signal };
  await database.query('CREATE TABLE readings (id int PRIMARY KEY, v int CHECK (v > 0), w int)');
  await operator.apply([{ kind: 'connection', name: 'scratch', type: 'postgres', url: databaseUrl }]);
  await operator.grant('connections', 'scratch', 'team', 'write');

  console.error('  Many runs, which each write a version of one record, and a run of many iterations');
  const methods = {
    count: counting('${{ self.n }}', '${{ self.n }}'),
    note: counting('${{ inputs.n }}', 'last'),
  };
  const forEach = { item: 'n', in: `\${{ range(0, ${sizes.iterations}) }}` };
  const each = { name: 'each', forEach, task: task('count') };
  const ask = { name: 'ask', depends: ['each'], task: { approval: { prompt: 'Go on?' } } };
  await team.apply([
    { kind: 'model', name: 'counter', methods },
    { kind: 'workflow', name: 'brief', steps: [{ name: 'note', task: task('note') }] },
    { kind: 'workflow', name: 'wide', steps: [each] },
    { kind: 'workflow', name: 'asking', steps: [each, ask] },
  ]);
  await inFlight(64, upTo(sizes.runs), (n) => team.startRun('brief', { n }));
  await team.startRun('wide');
  for (const workflow of ['brief', 'wide']) await runsEnded(asTeam, workflow);

  console.error('  A large ledger');
  await team.apply([{ kind: 'thread', name: 'failing' }, FAILING]);
  for (const ids of batches(sizes.dead, 10_000)) await team.append('failing', ids.map(failing));
  await until(
    asTeam,
    'the ledger',
    async () => (await team.status('failing')).ledger.dead === sizes.dead,
    1000,
  );

  console.error('  Many automations, of which a tenth have delivered something');
  const threads = Math.min(THREADS, sizes.automations);
  await team.apply(upTo(threads).map((n) => ({ kind: 'thread', name: `thread-${n - 1}` })));
  for (const ids of batches(sizes.automations - 1, 1000))
    await team.apply(ids.map((n) => sync(`sync-${n}`, `thread-${n % threads}`)));
  for (const n of upTo(threads / 10)) await team.append(`thread-${n}`, [{ data: { id: n, v: 1 } }]);

  console.error('  A long history, and many principals, each with a grant');
  await inFlight(8, upTo(sizes.commands), () => commandsFor(team, 'sync-1')('run_now'));
  await inFlight(8, upTo(sizes.principals), async (n) => {
    await operator.createPrincipal(`person-${n}`);
    await team.grant('threads', 'failing', `person-${n}`, 'read');
  });
}
