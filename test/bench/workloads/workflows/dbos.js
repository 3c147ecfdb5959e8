import { DBOS } from '@dbos-inc/dbos-sdk';
import pg from 'pg';
import { versionOf } from '../../harness/install.js';
import { inFlight } from '../../harness/loops.js';
import { next, perform, recordName } from './work.js';

let records;

const flow = DBOS.registerWorkflow(
  (job) =>
    perform(
      job,
      (index, input) => DBOS.runStep(() => compute(job, index, input), { name: 'next' }),
      (steps) => Promise.all(steps),
    ),
  { name: 'flow' },
);

async function compute({ n, writes }, index, input) {
  const values = [recordName(n, index), next(input)];
  if (writes) await records.query({ name: 'record', text: 'INSERT INTO records VALUES ($1, $2)', values });
  return values[1];
}

/** A library, so it runs in its caller's process. Workflows are called directly, with no queue and no HTTP. */
export const dbos = {
  name: 'dbos',
  role: 'peer',
  version: versionOf('@dbos-inc/dbos-sdk'),

  describe: ({ shape, serial, writes }) => ({
    settings: candidates(shape, serial),
    durability: `commits each step by itself${writes ? ', and its record before that, as a row in a table' : ''}`,
  }),

  async open({ database, databaseUrl }, { pool, runs = 1, width }, job, numbers) {
    await database.query('CREATE TABLE records (name text PRIMARY KEY, value int)');
    records = new pg.Pool({ connectionString: databaseUrl, max: pool });
    DBOS.setConfig({
      name: 'bench',
      systemDatabaseUrl: databaseUrl,
      systemDatabasePoolSize: pool,
      logLevel: 'error',
    });
    await DBOS.launch();
    let outputs;
    return {
      async execute() {
        outputs = await inFlight(runs, numbers, (n) => flow({ ...job, width, n }));
      },
      async results() {
        const { rows } = await database.query({ text: 'SELECT * FROM records', rowMode: 'array' });
        return { outputs, records: Object.fromEntries(rows) };
      },
      async close() {
        await DBOS.shutdown();
        await records.end();
        await database.query('DROP SCHEMA dbos CASCADE; DROP TABLE records');
      },
    };
  },
};

function candidates(shape, serial) {
  if (serial) return [{ pool: 10 }];
  if (shape === 'fan') return [16, 100, 1000].map((width) => ({ pool: 10, width }));
  return [
    { pool: 20, runs: 256 },
    { pool: 10, runs: 64 },
    { pool: 5, runs: 16 },
  ];
}
