import { Problem } from '#client/problem';
import { compileInputs } from '#documents/domain/inputs';
import { closedObject, nameSchema } from '#documents/domain/schema';
import { messageOf } from '#documents/domain/wording';
import { documentOf, findResource } from '#documents/store/resources';
import { isJsonObject, parseJson } from '#expression/json';
import { DELIVERED, DriveFault, type Outcome, refused } from '#plugin/outcome';
import type { SinkContext, SinkPort, WriteItem } from '#plugin/sink';
import type { Threads } from '#threads/threads';
import type { WorkflowDocument } from '#workflow/graph/domain/workflow';
import { RunLog } from '#workflow/runs/run-log';

export const workflowSink: SinkPort<{ workflow: string }, SinkContext & { threads: Threads }> = {
  name: 'workflow',
  description: 'Starts one run for each change, with the mapped record as its inputs.',
  delivery: 'exactly_once',
  input_shape: 'record',
  operations: ['upsert'],
  batching: 'page',
  configSchema: closedObject({ workflow: { ...nameSchema, 'x-authority': 'subject' } }, ['workflow']),

  describe: ({ workflow }) => ({
    references: [{ collection: 'workflows', name: workflow, path: ['workflow'] }],
    identity: workflow,
  }),

  async rehearse({ workflow }, { threads }, items) {
    const stored = await findResource(threads.database, 'workflows', workflow);
    const schema = stored && documentOf<WorkflowDocument>(stored).inputs;
    const readInputs = compileInputs(schema);
    const refusals = items.map(({ body }) => readInputs(parseJson(body)));
    return {
      refusals: refusals.map((message) =>
        typeof message === 'string' ? { code: 'invalid_inputs', message } : null,
      ),
      fields: isJsonObject(schema?.properties) ? Object.keys(schema.properties) : null,
    };
  },

  open({ workflow }, { threads }) {
    const log = new RunLog(threads.database, threads.bus);
    return {
      async write(items, call) {
        const { principal } = call;
        const found = await log.graphs.current(principal, workflow).catch(asDriveFault);
        await call.fence();
        // No caller's request_id can hold a tab, so none can stand in the way of a delivery.
        const start = async ({ body, deliveryKey, traceparent }: WriteItem): Promise<Outcome> => {
          try {
            await log.start(found, {
              principal,
              inputs: parseJson(body),
              requestId: `\t${deliveryKey}`,
              traceparent,
            });
            return DELIVERED;
          } catch (error) {
            return error instanceof Problem && error.code === 'invalid_inputs'
              ? refused(error.code, error.message)
              : asDriveFault(error);
          }
        };
        return Promise.all(items.map(start));
      },
    };
  },
};

function asDriveFault(error: unknown): never {
  throw new DriveFault(
    'degraded',
    error instanceof Problem ? error.code : 'destination_down',
    messageOf(error),
  );
}
