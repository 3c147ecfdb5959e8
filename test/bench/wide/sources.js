import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { startEndpoint } from '../harness/endpoint.js';
import { batches, inFlight, upTo } from '../harness/loops.js';
import {
  checkRows,
  connectTo,
  newFolder,
  newStream,
  plainRecord,
  plainRows,
  untilStatus,
  waitingSync,
} from '../harness/shapes.js';
import { commandsFor } from '../workloads/events/pawl.js';
import { runsEnded } from '../workloads/workflows/pawl.js';

const FORMATS = {
  csv: { head: 'id,v\n', line: (id) => `${id},v${id}\n` },
  jsonl: { head: '', line: (id) => `${JSON.stringify(plainRecord(id))}\n` },
};

/** `fill` puts `size` plain records into a source, and gives the keys of a sync that reads them. */
const read = (fill) => async (rig, size, name) => ({
  work: await waitingSync(rig, name, size, await fill(rig, size, name)),
  // Its source may be stopped before Pawl is.
  check: () => commandsFor(rig.client, name)('pause').then(() => checkRows(rig, name, plainRows(size))),
});

export const fileOf = (format, rowsInFile = Infinity) =>
  read(async (rig, size, name) => {
    const [folder, { head, line }] = [await newFolder(rig, name), FORMATS[format]];
    for (const ids of batches(size, Math.min(size, rowsInFile)))
      await writeFile(join(folder, `${ids[0]}.${format}`), head + ids.map(line).join(''));
    return { source: { port: 'file', config: { connection: name, path: `*.${format}`, format, key: 'id' } } };
  });

async function stream(rig, size, name) {
  const { publish } = await newStream(rig, name);
  await inFlight(256, upTo(size), (id) => publish(name, JSON.stringify(plainRecord(id))));
  return { source: { port: 'nats.stream', config: { connection: name, stream: name, key: 'payload.id' } } };
}

async function pagedApi(rig, size, name) {
  const config = {
    ...(await connectTo(rig, name, await rig.shared(startEndpoint))),
    path: `/${size}`,
    items: 'body.data',
    key: 'payload.id',
    next: { param: 'page', value: 'body.next' },
  };
  return { source: { port: 'http.pages', config } };
}

async function finishedRuns(rig, size, name) {
  await rig.client.apply([
    { kind: 'model', name, methods: { label: { value: '"v" + string(inputs.id)' } } },
    { kind: 'workflow', name, steps: [{ name: 'label', task: { modelName: name, method: 'label' } }] },
  ]);
  await inFlight(64, upTo(size), (id) => rig.client.startRun(name, { id }));
  await runsEnded(rig, name);
  return {
    source: { port: 'workflow.runs', config: { workflow: name } },
    transform: { map: { id: 'payload.inputs.id', v: 'payload.steps.label.output' } },
  };
}

async function reconcile(rig, size, name) {
  const table = `${name}_source`;
  await rig.database.query(`
    CREATE TABLE ${table} (id bigint PRIMARY KEY, v text);
    INSERT INTO ${table} ${plainRows(size)}`);
  const source = { port: 'postgres.table', config: { connection: 'db', table, key: ['id'], cursor: 'id' } };
  await (
    await waitingSync(rig, name, size, { source, reconcile: true })
  )();
  await untilStatus(rig, name, ({ drives }) =>
    drives.every((drive) => new Date(drive.next_due_at) > Date.now() + 10_000),
  );
  const { rowCount } = await rig.database.query(`DELETE FROM ${table} WHERE id % 10 = 0`);
  return {
    async work() {
      await commandsFor(rig.client, name)('run_now');
      await untilStatus(rig, name, ({ receipts }) => receipts === size - rowCount);
    },
    check: () => checkRows(rig, name, `TABLE ${table}`),
  };
}

export const sourceShapes = [
  { name: 'from-csv', title: 'From a CSV file', size: 200_000, prepare: fileOf('csv') },
  { name: 'from-jsonl', title: 'From a JSON Lines file', size: 200_000, prepare: fileOf('jsonl') },
  { name: 'from-files', title: 'From CSV files of ten rows', size: 50_000, prepare: fileOf('csv', 10) },
  { name: 'from-nats', title: 'From `nats.stream`', size: 100_000, prepare: read(stream) },
  { name: 'from-pages', title: 'From `http.pages`, 100 to a page', size: 50_000, prepare: read(pagedApi) },
  { name: 'from-runs', title: 'From `workflow.runs`', size: 10_000, prepare: read(finishedRuns) },
  { name: 'reconcile', title: 'A reconcile pass that deletes a tenth', size: 200_000, prepare: reconcile },
];
