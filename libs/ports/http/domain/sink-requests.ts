import { compileRequestTemplate, type RequestTarget } from '#connections/domain/request-template';
import { describePath, type Path } from '#documents/domain/finding';
import { ExpressionError } from '#expression/compile';
import { type JsonObject, memberOf, parseJson } from '#expression/json';
import { type Outcome, refused, SKIPPED } from '#plugin/outcome';
import { SINK_VARIABLES, type WriteItem } from '#plugin/sink';
import type { Refs } from './refs.js';
import { type HttpSinkConfig, type Route, uses } from './sink-config.js';

interface SinkRequest extends RequestTarget {
  purpose: 'create' | 'update' | 'delete';
  method: string;
  body: string | null;
  idempotencyKey: string;
  traceparent: string | undefined;
  /** The record's id in the destination. */
  ref: string | null;
}

/** Gives the request that an item needs, or its outcome if none can be sent. */
export function requestMaker(
  config: HttpSinkConfig,
  refs: Refs | undefined,
): (item: WriteItem) => SinkRequest | Outcome {
  const inheriting = (route: Route) => ({ ...route, headers: route.headers ?? config.headers });
  const create = compileRoute('create', config, 'POST');
  const update = config.update ? compileRoute('update', inheriting(config.update), 'PATCH') : create;
  const remove = config.delete && compileRoute('delete', inheriting(config.delete), 'DELETE');
  const deletesByRef = config.delete && uses(config.delete, 'ref');
  return (item) => {
    const isDelete = item.op === 'delete';
    if (isDelete && (!remove || (deletesByRef && item.ref === null))) return SKIPPED;
    // Without a ref, the route names the whole record, which must outlive one of its elements.
    if (isDelete && !refs && item.ref !== null && !isOfDelete(item)) return SKIPPED;
    const found = refs && item.ref !== null ? refs.resolve(item.ref) : null;
    const ref = typeof found === 'string' ? found : null;
    if (found !== null && typeof found !== 'string' && (!isDelete || deletesByRef)) return found;
    return (isDelete ? remove! : ref === null ? create : update)(item, ref);
  };
}

function isOfDelete({ source }: WriteItem): boolean {
  return memberOf(memberOf(parseJson(source ?? 'null'), 'item'), 'op') === 'delete';
}

function compileRoute(purpose: SinkRequest['purpose'], route: Route, defaultMethod: string) {
  const { method = defaultMethod } = route;
  const render = compileRequestTemplate(route, SINK_VARIABLES);
  const place: Path = ['sink', 'config', ...(purpose === 'create' ? [] : [purpose])];
  return (
    { key, op, body, source, deliveryKey, traceparent }: WriteItem,
    ref: string | null,
  ): SinkRequest | Outcome => {
    const seen =
      source === null
        ? { item: { key, op } }
        : { ...(parseJson(source) as JsonObject), record: parseJson(body) };
    try {
      const target = render({ element: null, ...seen, ref });
      if ('status' in target) return target;
      return {
        ...target,
        purpose,
        method,
        body: op === 'delete' ? null : body,
        idempotencyKey: deliveryKey,
        traceparent,
        ref,
      };
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      return refused(error.code, `${describePath([...place, ...error.path])}: ${error.message}`);
    }
  };
}
