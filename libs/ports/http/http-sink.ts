import {
  checkRequestTemplate,
  compileRequestTemplate,
  isUnderBase,
  OUTSIDE_BASE,
} from '#connections/domain/request-template';
import type { HttpClient, HttpRequest } from '#connections/http-client';
import { outcomeOfResult } from '#connections/http-result';
import { describePath } from '#documents/domain/finding';
import { closedObject, nameSchema } from '#documents/domain/schema';
import { ExpressionError } from '#expression/compile';
import { type JsonObject, parseJson } from '#expression/json';
import { type Outcome, refused } from '#plugin/outcome';
import { SINK_VARIABLES, type SinkPort, type WriteCall, type WriteItem } from '#plugin/sink';

export type HttpSinkConfig = {
  connection: string;
  path: string;
  method?: string;
  headers?: Record<string, string>;
};

const METHODS = ['POST', 'PUT', 'PATCH'];
const hasExpressions = ({ path, headers }: HttpSinkConfig) => JSON.stringify([path, headers]).includes('${{');

export const httpSink: SinkPort<HttpSinkConfig> = {
  name: 'http',
  description: 'One request for each change, with the mapped record as its JSON body and an Idempotency-Key.',
  delivery: 'at_least_once',
  input_shape: 'record',
  operations: ['upsert'],
  batching: 'item',
  configSchema: closedObject(
    {
      connection: nameSchema,
      path: { type: 'string', description: "Under the connection's URL. Values of expressions are encoded." },
      method: { enum: METHODS },
      headers: { type: 'object', additionalProperties: { type: 'string' } },
    },
    ['connection', 'path'],
  ),

  validate: (config) => checkRequestTemplate(config, SINK_VARIABLES),

  describe: (config) => ({
    references: [{ collection: 'connections', name: config.connection, type: 'http', path: ['connection'] }],
    identity: config.connection,
    seesSource: hasExpressions(config),
  }),

  rehearse(config, _, items) {
    const toRequest = requestMaker(config);
    const refusals = items.map(toRequest).map((request) => {
      const outcome = 'status' in request ? request : isUnderBase(request.path) ? null : OUTSIDE_BASE;
      return outcome && 'error' in outcome ? outcome.error : null;
    });
    return Promise.resolve({ refusals, fields: null });
  },

  open(config, context) {
    const client = context.connection<HttpClient>(config.connection);
    const toRequest = requestMaker(config);
    const send = async (item: WriteItem, call: WriteCall): Promise<Outcome> => {
      const request = toRequest(item);
      return 'status' in request ? request : outcomeOfResult(client, await client.send(request, call));
    };
    return { concurrency: client.concurrency, write: async ([item], call) => [await send(item!, call)] };
  },
};

export const httpOnceSink: SinkPort<HttpSinkConfig> = {
  ...httpSink,
  name: 'http.once',
  description:
    'As http, for endpoints that cannot deduplicate: a request of unknown outcome is not sent again.',
  delivery: 'at_most_once',
};

function requestMaker(config: HttpSinkConfig): (item: WriteItem) => HttpRequest | Outcome {
  const { method = 'POST' } = config;
  const render = compileRequestTemplate(config, SINK_VARIABLES);
  return ({ body, source, ref, deliveryKey }) => {
    const scope =
      source === null ? {} : { ...(parseJson(source) as JsonObject), record: parseJson(body), ref };
    try {
      const target = render(scope);
      return 'status' in target ? target : { ...target, method, body, idempotencyKey: deliveryKey };
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      return refused(error.code, `${describePath(['sink', 'config', ...error.path])}: ${error.message}`);
    }
  };
}
