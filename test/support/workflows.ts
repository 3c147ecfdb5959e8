import { expect } from 'vitest';
import { parse } from 'yaml';
import { startEndpoint } from './endpoint.js';
import { inProject } from './use-cli.js';

export const STOCK = inProject('test/support/plugins/stock.js');

/** A method that posts its inputs to the path. */
export const post = (path, rest = {}) => ({
  http: { connection: '$name', path, body: '${{ inputs }}' },
  ...rest,
});

/** A step that calls the model's method of the same name, or `method`. */
export function step(name, { method = name, inputs, idempotencyKey, ...rest } = {}) {
  return { name, task: { modelName: '$name', method, inputs, idempotencyKey }, ...rest };
}

/** The fields of a step that gives each item to its method as `inputs.n`. */
export const over = (list) => ({ forEach: { item: 'n', in: list }, inputs: { n: '${{ self.n }}' } });

export const QUICKLY = { base: '10ms', cap: '20ms' };

/** `name`, `status` or the reason that explains it, and the error's code, for each entry. */
export const outline = ({ steps }) =>
  steps.map(({ name, status, reason, error }) => [name, reason ?? status, error?.code].join(' ').trim());

export class RunHandle {
  constructor(
    private readonly system,
    readonly id,
  ) {}

  get() {
    return this.system.client.run(this.id);
  }

  /** Waits for a status, or for the run to have these values. */
  async until(expected) {
    let run;
    await expect
      .poll(async () => (run = await this.get()), { interval: 20 })
      .toMatchObject(typeof expected === 'string' ? { status: expected } : expected);
    return run;
  }

  async ended() {
    await this.until({ finished_at: expect.any(String) });
    return this.get();
  }

  async events() {
    return (await this.system.client.runEvents(this.id, { limit: 1000 })).items;
  }

  async resume(from?) {
    await this.system.client.resumeRun(this.id, from);
    return this.ended();
  }

  resolve(name, outcome, rest = {}) {
    return this.system.client.resolveStep(this.id, name, { outcome, ...rest });
  }

  cancel() {
    return this.system.client.cancelRun(this.id);
  }
}

/**
 * Applies an endpoint's connection, a model and a workflow that all have one name, which `$name` stands for.
 * `steps` may be YAML. `others` are more documents.
 */
export async function flow(
  system,
  { answer, connection = {}, methods, model = {}, steps, inputs, others = [] },
) {
  const name = system.name('flow');
  const endpoint = await startEndpoint(answer);
  const apply = (...documents) =>
    system.client.apply(JSON.parse(JSON.stringify(documents).replaceAll('$name', name)));
  const workflowOf = (given) => ({
    kind: 'workflow',
    name,
    inputs,
    steps: typeof given === 'string' ? parse(given) : given,
  });
  await apply(
    { kind: 'connection', name, type: 'http', url: endpoint.url, ...connection },
    { kind: 'model', name, methods, ...model },
    ...(steps ? [workflowOf(steps)] : []),
    ...others,
  );
  const start = async (given = {}, workflow = name) =>
    new RunHandle(system, (await system.client.startRun(workflow, given)).id);
  return {
    name,
    endpoint,
    apply,
    start,
    run: async (given?, workflow?) => (await start(given, workflow)).ended(),
    setSteps: (given) => apply(workflowOf(given)),
    setMethods: (given) => apply({ kind: 'model', name, methods: given, ...model }),
    paths: () => endpoint.requests.map(({ path }) => path),
    received: (count) => expect.poll(() => endpoint.requests.length, { interval: 10 }).toBe(count),
    data: async (query = {}) => (await system.client.data(name, { limit: 1000, ...query })).items,
  };
}
