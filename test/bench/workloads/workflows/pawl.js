import { randomUUID } from 'node:crypto';
import { collect } from '../../../../dist/libs/client/client.js';
import { inFlight, until } from '../../harness/loops.js';

const REQUESTS_IN_FLIGHT = 64;

/** A workflow over a `value` method, with default settings, through the HTTP API. */
export const pawl = {
  name: 'pawl',
  role: 'pawl',

  describe: ({ writes }) => ({
    settings: [{}],
    durability: writes
      ? 'commits a step with its record before any step that waits for it starts; concurrent steps share a commit'
      : "logs every step, but commits a run's consecutive steps together, since they have no effect",
  }),

  async open({ client, signal }, _settings, job, numbers) {
    const name = `bench-${randomUUID()}`;
    await client.apply([modelOf(name, job), { kind: 'workflow', name, steps: stepsOf(name, job) }]);
    let started;
    return {
      async execute() {
        started = await inFlight(REQUESTS_IN_FLIGHT, numbers, (n) => client.startRun(name, { n }));
        await runsEnded({ client, signal }, name);
      },
      async results() {
        const runs = await inFlight(8, started, ({ id }) => client.run(id));
        const { items } = await collect((paging) => client.data(name, paging));
        return {
          outputs: runs.map(
            ({ status, steps }) => status === 'succeeded' && steps.map(({ output }) => output),
          ),
          records: Object.fromEntries(items.map((record) => [record.name, record.attributes.value])),
        };
      },
      async close() {
        await client.delete('workflows', name);
        await client.delete('models', name);
      },
    };
  },
};

export const runsEnded = (rig, workflow) =>
  until(
    rig,
    'the runs to end',
    async () => (await rig.client.runs(workflow, { status: 'running', limit: 1 })).items.length === 0,
  );

function modelOf(name, { writes }) {
  const record = { name: '${{ inputs.n }}-${{ inputs.step }}', attributes: { value: '${{ output }}' } };
  return {
    kind: 'model',
    name,
    methods: { next: { value: 'inputs.from * 3 + 1', ...(writes && { writes: record }) } },
  };
}

function stepsOf(modelName, { shape, length, serial }) {
  const task = (step, from) => ({ modelName, method: 'next', inputs: { n: '${{ inputs.n }}', step, from } });
  if (shape === 'fan') {
    return [
      {
        name: 'each',
        forEach: { item: 'i', in: `\${{ range(0, ${length}) }}` },
        ...(serial && { concurrency: 1 }),
        task: task('${{ self.i }}', '${{ inputs.n + self.i }}'),
      },
    ];
  }
  return Array.from({ length }, (_, step) => ({
    name: `s${step}`,
    depends: step > 0 ? [`s${step - 1}`] : [],
    task: task(step, step > 0 ? `\${{ steps.s${step - 1}.output }}` : '${{ inputs.n }}'),
  }));
}
