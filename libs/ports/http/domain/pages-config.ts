import { checkRequestTemplate } from '#connections/domain/request-template';
import { checkExpression } from '#documents/domain/check-expression';
import { durationSchema } from '#documents/domain/duration';
import { type Finding, type Path, within } from '#documents/domain/finding';
import { checkSchema, closedObject, nameSchema } from '#documents/domain/schema';
import { compileExpression, type Evaluate, under } from '#expression/compile';
import type { Json, JsonObject } from '#expression/json';
import { NO_OVERLAP } from './since.js';

export type PagesConfig = {
  connection: string;
  path: string;
  query?: JsonObject;
  items: string;
  key: string;
  next?: { url?: string; param?: string; value?: string };
  since?: { param: string; value: string; initial?: Json; overlap?: string | number };
};

const text = (description: string) => ({ type: 'string', minLength: 1, description });
const scalar = ['string', 'number', 'boolean', 'null'];

export const pagesSchema = closedObject(
  {
    connection: nameSchema,
    path: { type: 'string', description: "The first page, under the connection's URL." },
    query: { type: 'object', additionalProperties: { type: [...scalar, 'array'], items: { type: scalar } } },
    items: text("A page's list of records: an expression over body."),
    key: text('What names a record: an expression over payload.'),
    next: closedObject({
      url: text(
        'The link to the next page: an expression over body, headers and page. Null ends the listing.',
      ),
      param: text('The query parameter that asks for the next page.'),
      value: text('Its value: an expression over body, headers and page. Null ends the listing.'),
    }),
    since: closedObject(
      {
        param: text('The query parameter that asks only for what has changed.'),
        value: text("A record's timestamp or version number: an expression over payload."),
        initial: { type: ['string', 'number', 'null'], description: 'Sent until a listing has been whole.' },
        overlap: {
          type: ['string', 'number'],
          minimum: 0,
          description: 'How far to go back from the latest value: a duration, or a number.',
        },
      },
      ['param', 'value'],
    ),
  },
  ['connection', 'path', 'items', 'key'],
);

const PAGE = ['body', 'headers', 'page'];

function expressionsOf({ items, key, next, since }: PagesConfig) {
  return {
    items: [['items'], items, PAGE],
    key: [['key'], key, ['payload']],
    next: [['next', next?.url === undefined ? 'value' : 'url'], next?.url ?? next?.value, PAGE],
    since: [['since', 'value'], since?.value, ['payload', ...PAGE]],
  } satisfies Record<string, [Path, string | undefined, string[]]>;
}

export function checkPages(config: PagesConfig): Finding[] {
  const findings = Object.values(expressionsOf(config)).flatMap(([path, source, variables]) =>
    source === undefined ? [] : checkExpression(path, () => compileExpression(source, variables)),
  );
  if (config.next && !['url', 'param,value'].includes(Object.keys(config.next).sort().join())) {
    findings.push({
      path: ['next'],
      code: 'invalid_value',
      message: 'takes either "url", or "param" and "value"',
    });
  }
  const overlap = config.since?.overlap;
  if (typeof overlap === 'string' && !NO_OVERLAP.test(overlap))
    findings.push(...within(['since', 'overlap'], checkSchema(durationSchema, overlap)));
  return [...checkRequestTemplate(config, []), ...findings];
}

/** An expression that the config leaves out gives null. */
export function compilePages(config: PagesConfig) {
  const compiled = Object.entries(expressionsOf(config)).map(([name, [path, source = 'null', variables]]) => [
    name,
    under(['source', 'config', ...path], compileExpression(source, variables)),
  ]);
  return Object.fromEntries(compiled) as Record<keyof ReturnType<typeof expressionsOf>, Evaluate>;
}
