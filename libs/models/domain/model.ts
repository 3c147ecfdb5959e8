import type { RequestTemplate } from '#connections/domain/request-template';
import { closedObject, documentSchema, nameSchema } from '#documents/domain/schema';
import type { Json, JsonObject } from '#expression/json';

export type WriteDocument = string | number | { name: string | number; attributes?: Json };

export type MethodDocument = {
  description?: string;
  inputs?: JsonObject;
  http?: RequestTemplate & { connection: string; method?: string; body?: Json };
  sql?: { connection: string; query: string; params?: Json[] };
  value?: Json;
  writes?: WriteDocument | WriteDocument[];
  delivery?: 'at_least_once' | 'at_most_once';
  rollbackOnFailure?: boolean;
};

export type ModelDocument = {
  kind: 'model';
  name: string;
  type?: string;
  config?: JsonObject;
  methods?: Record<string, MethodDocument>;
};

/** What every expression of a workflow or a model may call. */
export const DATA_FUNCTIONS = [
  'data.latest(model, name)',
  'data.version(model, name, version)',
  'data.list(model)',
  'now()',
];
export const METHOD_FUNCTIONS = ['model.method(model, method)', 'model.method(model, method, inputs)'];
export const METHOD_VARIABLES = ['inputs', 'self', 'run', 'idempotencyKey', ...DATA_FUNCTIONS];
export const WRITE_VARIABLES = ['output', ...METHOD_VARIABLES];

const recordName = ['string', 'number'];
const write = {
  ...closedObject({ name: { type: recordName }, attributes: { description: 'The output by default.' } }, [
    'name',
  ]),
  type: [...recordName, 'object'],
};

const method = closedObject({
  description: { type: 'string' },
  inputs: { type: 'object', description: 'A JSON Schema.' },
  http: closedObject(
    {
      connection: nameSchema,
      method: { enum: ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'], description: 'POST with a body, else GET.' },
      path: { type: 'string' },
      query: { type: 'object' },
      headers: { type: 'object', additionalProperties: { type: 'string' } },
      body: {},
    },
    ['connection', 'path'],
  ),
  sql: closedObject(
    {
      connection: nameSchema,
      query: { type: 'string', minLength: 1 },
      params: { type: 'array', description: 'The values of $1, $2 and so on.' },
    },
    ['connection', 'query'],
  ),
  value: { description: 'An expression, or an object or a list that holds ${{ … }}.' },
  writes: {
    ...write,
    type: [...write.type, 'array'],
    items: write,
    maxItems: 100,
    description: 'The records to write once it has succeeded.',
  },
  delivery: {
    enum: ['at_least_once', 'at_most_once'],
    description: 'at_most_once is never repeated unasked.',
  },
  rollbackOnFailure: { type: 'boolean', description: 'Its writes appear together, or not at all.' },
});

export const modelSchema = documentSchema('model', {
  type: { type: 'string', description: "A plugin's model type." },
  config: { type: 'object' },
  methods: { type: 'object', additionalProperties: method, propertyNames: nameSchema },
});
