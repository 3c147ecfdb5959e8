import { deepStrictEqual } from 'node:assert/strict';
import { collect } from '../../../dist/libs/client/client.js';
import { expectRequests } from '../harness/endpoint.js';
import { inFlight, upTo } from '../harness/loops.js';
import { backlog, connectTo } from '../harness/shapes.js';
import { runsEnded } from '../workloads/workflows/pawl.js';

const HTTP_STEPS = 3;

const declare = ({ client }, name, method, steps) =>
  client.apply([
    { kind: 'model', name, methods: { act: method } },
    { kind: 'workflow', name, steps },
  ]);
const taskOf = (modelName, inputs) => ({ modelName, method: 'act', inputs });
const RECORDING = {
  value: 'inputs.n * 2',
  writes: { name: '${{ inputs.n }}', attributes: { twice: '${{ output }}' } },
};

/** Fails unless each number has its record, written once. */
async function checkRecords({ client }, model, size) {
  const { items } = await collect((paging) => client.data(model, paging));
  deepStrictEqual(
    Object.fromEntries(items.map(({ name, version, attributes }) => [name, [version, attributes.twice]])),
    Object.fromEntries(upTo(size).map((n) => [n, [1, n * 2]])),
  );
}

async function workflowSink(rig, size, name) {
  await declare(rig, name, RECORDING, [{ name: 'record', task: taskOf(name) }]);
  const sink = { port: 'workflow', config: { workflow: name } };
  const drain = await backlog(rig, name, size, (n) => ({ data: { n } }), { sink });
  return { work: () => drain().then(() => runsEnded(rig, name)), check: () => checkRecords(rig, name, size) };
}

async function httpSteps(rig, size, name) {
  const endpoint = await expectRequests(rig, size * HTTP_STEPS);
  const http = { ...(await connectTo(rig, name, endpoint)), body: '${{ inputs }}' };
  const stepOf = (step) => ({
    name: `s${step}`,
    depends: step > 1 ? [`s${step - 1}`] : [],
    task: taskOf(name, { n: '${{ inputs.n }}', step }),
  });
  await declare(rig, name, { http }, upTo(HTTP_STEPS).map(stepOf));
  return {
    work: () =>
      inFlight(64, upTo(size), (n) => rig.client.startRun(name, { n })).then(() => runsEnded(rig, name)),
    async check() {
      deepStrictEqual((await rig.client.runs(name, { status: 'failed', limit: 1 })).items, []);
      deepStrictEqual(
        (await endpoint.received()).bodies.sort((a, b) => a.n - b.n),
        upTo(size).flatMap((n) => upTo(HTTP_STEPS).map((step) => ({ n, step }))),
      );
    },
  };
}

async function guardedForEach(rig, size, name) {
  await declare(rig, name, RECORDING, [
    {
      name: 'record',
      forEach: { item: 'n', in: '${{ range(1, inputs.last + 1) }}' },
      guard: `data.latest("${name}", string(self.n))`,
      task: taskOf(name, { n: '${{ self.n }}' }),
    },
  ]);
  const runUpTo = (last) => rig.client.startRun(name, { last }).then(() => runsEnded(rig, name));
  await runUpTo(size >> 1);
  return { work: () => runUpTo(size), check: () => checkRecords(rig, name, size) };
}

export const workflowShapes = [
  {
    name: 'workflow-sink',
    title: 'The `workflow` sink, until its runs end',
    size: 5000,
    prepare: workflowSink,
  },
  { name: 'http-steps', title: `Runs of ${HTTP_STEPS} \`http\` steps`, size: 2000, prepare: httpSteps },
  {
    name: 'guarded',
    title: 'A guarded `forEach`, half of it done before',
    size: 5000,
    prepare: guardedForEach,
  },
];
