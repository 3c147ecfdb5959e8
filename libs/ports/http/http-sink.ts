import { flatHeaders } from '#connections/domain/headers';
import { isUnderBase, OUTSIDE_BASE } from '#connections/domain/request-template';
import type { HttpClient } from '#connections/http-client';
import { outcomeOfResult } from '#connections/http-result';
import { LIMITS } from '#documents/domain/limits';
import { DELIVERED, type Outcome } from '#plugin/outcome';
import type { SinkPort, WriteCall, WriteItem } from '#plugin/sink';
import { rehearsalOf } from '../item-template.js';
import { Refs } from './domain/refs.js';
import { checkSink, describeSink, type HttpSinkConfig, sinkSchema } from './domain/sink-config.js';
import { requestMaker } from './domain/sink-requests.js';

export const httpSink: SinkPort<HttpSinkConfig> = {
  name: 'http',
  description: 'One request for each change, with the mapped record as its JSON body and an Idempotency-Key.',
  delivery: 'at_least_once',
  input_shape: 'record',
  operations: ['upsert', 'delete'],
  batching: 'item',
  configSchema: sinkSchema,
  validate: checkSink,
  describe: describeSink,

  rehearse(config, _, items) {
    const requests = items
      .map(requestMaker(config, undefined))
      .map((request) => ('status' in request || isUnderBase(request.path) ? request : OUTSIDE_BASE));
    return Promise.resolve(rehearsalOf(requests));
  },

  open(config, context) {
    const client = context.connection<HttpClient>(config.connection);
    const refs = config.ref === undefined ? undefined : new Refs(config.ref, client.scrub);
    const toRequest = requestMaker(config, refs);
    const send = async (item: WriteItem, call: WriteCall): Promise<Outcome> => {
      const request = toRequest(item);
      if ('status' in request) return request;
      const { purpose, ref } = request;
      const readsRef = refs && purpose === 'create';
      // An answer often repeats the whole record.
      const result = await client.send(
        readsRef ? { ...request, maxAnswerBytes: 2 * LIMITS.rowBytes } : request,
        call,
      );
      if (result.kind !== 'answered') return outcomeOfResult(client, result);
      if (purpose === 'delete' && (result.status === 404 || result.status === 410)) return DELIVERED;
      const outcome = outcomeOfResult(client, result);
      if (outcome.status !== 'delivered' || !refs || purpose === 'delete') return outcome;
      if (purpose === 'update') return ref === item.ref ? outcome : { status: 'delivered', ref: ref! };
      const creation = { headers: flatHeaders(result.headers), body: result.cut ? null : result.body };
      return { status: 'delivered', ref: refs.toKeep(creation, item.deliveryKey, ref) };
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
