import { setTimeout as delay } from 'node:timers/promises';
import pg from 'pg';

export const SIZES = { automations: 10_000, dead: 1_000_000, iterations: 10_000 };

const THREADS = 100;
const BATCH = 10_000;

const range = (count, from = 0) => Array.from({ length: count }, (_, index) => from + index);

const sync = (name, thread, more) => ({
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

async function until(holds) {
  const signal = AbortSignal.timeout(900_000);
  while (!(await holds())) await delay(1000, undefined, { signal });
}

/** Makes everything through the API, as `team`. */
export async function fill(operator, team, databaseUrl) {
  const database = new pg.Client(databaseUrl);
  await database.connect();
  await database.query('CREATE TABLE readings (id int PRIMARY KEY, v int CHECK (v > 0), w int)');
  await database.end();
  await operator.apply([{ kind: 'connection', name: 'scratch', type: 'postgres', url: databaseUrl }]);
  await operator.grant('connections', 'scratch', 'team', 'write');

  console.error('A run of many iterations');
  const count = {
    value: { n: '${{ self.n }}' },
    writes: { name: '${{ self.n }}', attributes: '${{ output }}' },
  };
  const each = {
    name: 'each',
    forEach: { item: 'n', in: `\${{ range(0, ${SIZES.iterations}) }}` },
    task: { modelName: 'counter', method: 'count' },
  };
  await team.apply([
    { kind: 'model', name: 'counter', methods: { count } },
    { kind: 'workflow', name: 'wide', steps: [each] },
  ]);
  await team.startRun('wide');
  await until(async () => (await team.runs('wide')).items[0].status === 'succeeded');

  console.error('A large ledger');
  const transform = { map: { id: 'payload.id', v: 'payload.v', w: 'payload.w' } };
  await team.apply([{ kind: 'thread', name: 'failing' }, sync('failing', 'failing', { transform })]);
  for (let first = 0; first < SIZES.dead; first += BATCH)
    await team.append('failing', range(BATCH, first).map(failing));
  await until(async () => (await team.status('failing')).ledger.dead === SIZES.dead);

  console.error('Many automations, of which a tenth have delivered something');
  await team.apply(range(THREADS).map((n) => ({ kind: 'thread', name: `thread-${n}` })));
  for (let first = 1; first < SIZES.automations; first += 101) {
    await team.apply(range(101, first).map((n) => sync(`sync-${n}`, `thread-${n % THREADS}`)));
  }
  for (const n of range(THREADS / 10)) await team.append(`thread-${n}`, [{ data: { id: n, v: 1 } }]);
}
