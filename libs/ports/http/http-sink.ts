import { httpOutcome } from '#connections/domain/http-outcome';
import { checkHeader, isHeaderValue } from '#connections/http';
import type { HttpClient, HttpRequest, HttpResult } from '#connections/http-client';
import { requestPath } from '#connections/domain/request-path';
import { checkExpression } from '#documents/domain/check-expression';
import { closedObject, nameSchema } from '#documents/domain/schema';
import { quote } from '#documents/domain/wording';
import { compileTemplate, ExpressionError } from '#expression/compile';
import { type Json, type JsonObject, parseJson, stringifyJson } from '#expression/json';
import { NOT_SENT, type Outcome, refused } from '#plugin/outcome';
import { SINK_VARIABLES, type SinkPort, type WriteCall, type WriteItem } from '#plugin/sink';

export type HttpSinkConfig = {
  connection: string;
  path: string;
  method?: string;
  headers?: Record<string, string>;
};

const METHODS = ['POST', 'PUT', 'PATCH'];
const OUTSIDE_BASE = refused(
  'path_outside_base',
  'The path has a "." or ".." segment, which could leave the connection\'s URL',
);
const isUnderBase = (path: string) => requestPath(new URL('http://base'), path) !== null;
/** Stands for an empty value until the path is whole. No encoded value can hold it. */
const EMPTY = '\0';
const encode = (text: string) => encodeURIComponent(text.toWellFormed()) || EMPTY;
const compilePath = (path: string) => compileTemplate(path, SINK_VARIABLES, { encode });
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

  validate({ path, headers = {} }) {
    const findings = [
      ...checkExpression(['path'], () => compilePath(path)),
      ...checkExpression(['headers'], () => compileTemplate(headers, SINK_VARIABLES)),
      ...Object.keys(headers).flatMap((name) => checkHeader(name)),
    ];
    const start = path.split('${{', 1).join('');
    const isOutside = /^\w+:\/\//.test(start) || !isUnderBase(start === path ? path : `${start}x`);
    if (isOutside)
      findings.push({
        path: ['path'],
        code: 'invalid_value',
        message: "must be a path under the connection's URL",
      });
    return findings;
  },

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
      return 'status' in request ? request : classify(client, await client.send(request, call));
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
  const pathOf = compilePath(config.path);
  const headersOf = compileTemplate(config.headers ?? {}, SINK_VARIABLES);
  return ({ body, source, ref, deliveryKey }) => {
    const scope =
      source === null ? {} : { ...(parseJson(source) as JsonObject), record: parseJson(body), ref };
    try {
      const headers: Record<string, string> = {};
      for (const [name, value] of Object.entries(headersOf(scope) as JsonObject)) {
        if (value === null) continue;
        const text = (headers[name.toLowerCase()] = headerText(value));
        if (!isHeaderValue(text))
          return refused('invalid_header', `Header "${name}" cannot carry ${quote(text)}`);
      }
      const path = pathOf(scope) as string;
      if (path.split('?', 1)[0]!.split('/').includes(EMPTY)) {
        return refused(
          'invalid_path',
          'A segment of the path is empty, so the request would reach the level above',
        );
      }
      return { method, path: path.replaceAll(EMPTY, ''), headers, body, idempotencyKey: deliveryKey };
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      return refused(
        error.code,
        `sink.config.${error.path.length > 0 ? `headers.${error.path[0]}` : 'path'}: ${error.message}`,
      );
    }
  };
}

function headerText(value: Json): string {
  return typeof value === 'string' ? value : stringifyJson(value);
}

function classify(client: HttpClient, result: HttpResult): Outcome {
  switch (result.kind) {
    case 'not_sent':
      return NOT_SENT;
    case 'outside_base':
      return OUTSIDE_BASE;
    case 'unanswered': {
      const code = result.timedOut ? 'timeout' : 'reply_lost';
      const message = `The request was sent, but its outcome is unknown: ${result.cause}`;
      return { status: 'uncertain', error: { code, message }, outage: true };
    }
    case 'answered': {
      const { status, headers } = result;
      const body = () => client.scrub(result.body);
      return httpOutcome(
        { connection: client.name, status, retryAfter: headers['retry-after']?.toString(), body },
        Date.now(),
      );
    }
  }
}
