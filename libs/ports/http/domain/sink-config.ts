import { withoutParameters } from '#connections/domain/request-path';
import { checkRequestTemplate } from '#connections/domain/request-template';
import { checkExpression } from '#documents/domain/check-expression';
import { type Finding, within } from '#documents/domain/finding';
import { closedObject, nameSchema } from '#documents/domain/schema';
import { compileExpression } from '#expression/compile';
import { SINK_VARIABLES, type SinkTraits } from '#plugin/sink';
import { usesConnection } from '../../references.js';

export type Route = { path: string; method?: string; headers?: Record<string, string> };
export type HttpSinkConfig = Route & { connection: string; ref?: string; update?: Route; delete?: Route };

export const ANSWER_VARIABLES = ['body', 'headers'];
const METHODS = ['POST', 'PUT', 'PATCH'];

const routeOf = (methods: string[]) => ({
  path: { type: 'string', description: "Under the connection's URL. Values of expressions are encoded." },
  method: { enum: methods },
  headers: { type: 'object', additionalProperties: { type: 'string' } },
});

export const sinkSchema = closedObject(
  {
    connection: nameSchema,
    ...routeOf(METHODS),
    ref: {
      type: 'string',
      description: "The destination's id for a new record: an expression over body and headers.",
    },
    update: closedObject(routeOf(METHODS), ['path']),
    delete: closedObject(routeOf(['DELETE', ...METHODS]), ['path']),
  },
  ['connection', 'path'],
);

/** Whether a route that is valid reads a variable. */
export function uses(route: Route, variable: string): boolean {
  return (
    checkRequestTemplate(
      route,
      SINK_VARIABLES.filter((name) => name !== variable),
    ).length > 0
  );
}

export function checkSink(config: HttpSinkConfig): Finding[] {
  const { ref, update, delete: remove, method = 'POST' } = config;
  const findings = [
    ...checkRequestTemplate(config, SINK_VARIABLES),
    ...(ref === undefined ? [] : checkExpression(['ref'], () => compileExpression(ref, ANSWER_VARIABLES))),
    ...(update ? within(['update'], checkRequestTemplate(update, SINK_VARIABLES)) : []),
    ...(remove ? within(['delete'], checkRequestTemplate(remove, SINK_VARIABLES)) : []),
  ];
  if (findings.length > 0) return findings;
  const needsRef = 'needs "ref", which says where the answer to a new record has its id, such as body.id';
  if (ref === undefined && update)
    findings.push({ path: ['update'], code: 'invalid_value', message: needsRef });
  if (ref === undefined && remove && uses(remove, 'ref'))
    findings.push({ path: ['delete'], code: 'invalid_value', message: needsRef });
  const absent =
    remove && ['record', 'element'].find((name) => uses({ headers: config.headers, ...remove }, name));
  if (absent) {
    const message = `reads "${absent}", which is null for a delete. Name its target by ref or item.key`;
    findings.push({ path: ['delete'], code: 'no_record', message, warning: true });
  }
  if (ref !== undefined && !update && method === 'POST' && !uses(config, 'ref')) {
    const message = 'without "update", each later change of a record is POSTed again';
    findings.push({ path: ['ref'], code: 'no_update', message, warning: true });
  }
  return findings;
}

export function describeSink(config: HttpSinkConfig): SinkTraits {
  const { connection, path, headers, ref, update, delete: remove } = config;
  return {
    references: usesConnection('http', connection),
    identity: `${connection} ${collectionOf(config)}`,
    seesSource: JSON.stringify([path, headers, update, remove]).includes('${{'),
    givesRefs: ref !== undefined,
    keepsOnePerKey: ref !== undefined || remove !== undefined || (config.method ?? 'POST') !== 'POST',
    operations: remove ? ['upsert', 'delete'] : ['upsert'],
  };
}

/**
 * What a ref is an id within. An id from one collection would name a stranger's record in another, while a receipt
 * that is dropped makes a duplicate. So this is the path that creates records, less what leaves ids as they are: an
 * API's version, spelling, and parameters that requests for one record do not repeat.
 */
function collectionOf({ path, update, delete: remove }: HttpSinkConfig): string {
  const plain = (text = '') =>
    text.replaceAll(/\$\{\{.*?\}\}/gs, (source) => encodeURIComponent(source.replaceAll(/\s/g, '')));
  const repeated = [update, remove].flatMap((route) => [
    ...new URLSearchParams(plain(route?.path).split('?')[1]).keys(),
  ]);
  const [route, query] = withoutParameters(plain(path), (name) => !repeated.includes(name)).split('?');
  const segments = route!.split('/').filter((segment) => !/^(v\d+(\.\d+)*)?$/.test(segment));
  return `${segments.join('/')}?${query?.split('&').sort().join('&') ?? ''}`;
}
