import { readFile } from 'node:fs/promises';
import { STATUS_CODES } from 'node:http';
import type { ModulesContainer } from '@nestjs/core';
import { documentSchemas } from '#catalog/document-schema';
import type { Schema } from '#documents/domain/schema';
import type { Catalog } from '#plugin/catalog';
import { COMPONENTS, ref } from './components.js';
import { type Operation, OPERATIONS } from './operations.js';
import { requestSchema } from './request-schema.js';
import { discoverRoutes, type Route } from './routes.js';

/** What `scripts/build-types.js` leaves beside this module. */
interface Generated {
  info: { version: string; description: string };
  schemas: Record<string, Schema>;
}

const PROBLEM = {
  description: 'An RFC 9457 problem. Its `code` is stable, and its `detail` says what to do.',
  content: { 'application/problem+json': { schema: ref('ProblemBody') } },
};

/** The OpenAPI 3.1 description of the routes that this service really has. */
export async function describeApi(modules: ModulesContainer, catalog: Catalog): Promise<object> {
  const generated = await readFile(new URL('generated.json', import.meta.url), 'utf8');
  const { info, schemas } = JSON.parse(generated) as Generated;
  const paths: Record<string, Record<string, object>> = {};
  for (const route of discoverRoutes(modules)) {
    const { path, operation } = lookUp(route);
    (paths[path] ??= {})[route.method.toLowerCase()] = {
      parameters: [...pathParameters(path), ...queryParameters(operation)],
      ...(operation && describeOperation(route, operation)),
    };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Pawl', ...info },
    security: [{ bearer: [] }],
    paths,
    components: {
      securitySchemes: { bearer: { type: 'http', scheme: 'bearer', description: "A principal's token." } },
      responses: {
        Problem: PROBLEM,
        Unauthenticated: { ...PROBLEM, description: 'The token is missing, unknown or revoked.' },
      },
      schemas: { ...schemas, ...requestSchemas(), ...documentSchemas(catalog, COMPONENTS) },
    },
  };
}

/** A route that has no entry is still listed, bare, which is how the tests find it. */
function lookUp({ method, path }: Route): { path: string; operation?: Operation } {
  const shapeOf = (route: string) => route.replace(/\{\w+\}/g, '{}');
  const key = Object.keys(OPERATIONS).find((each) => shapeOf(each) === shapeOf(`${method} ${path}`));
  return key ? { path: key.slice(method.length + 1), operation: OPERATIONS[key] } : { path };
}

function pathParameters(path: string): object[] {
  return [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
    name,
    in: 'path',
    required: true,
    schema: name === 'collection' ? ref('Collection') : { type: 'string' },
  }));
}

function queryParameters(operation: Operation | undefined): object[] {
  if (!operation?.query) return [];
  const { properties, required } = requestSchema(operation.query);
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    in: 'query',
    required: required.includes(name),
    schema,
  }));
}

function describeOperation(route: Route, operation: Operation): object {
  const { id, summary, body, content, answer, status = route.status, also, open } = operation;
  const accepted = body ? { 'application/json': ref(body.name) } : content;
  const answers = Object.entries({ [status]: STATUS_CODES[status], ...also }).map(
    ([code, description]) => [code, { description, content: media({ 'application/json': answer }) }] as const,
  );
  return {
    operationId: id,
    summary,
    ...(open && { security: [] }),
    ...(accepted && { requestBody: { required: true, content: media(accepted) } }),
    responses: {
      ...Object.fromEntries(answers),
      ...(!open && { 401: { $ref: '#/components/responses/Unauthenticated' } }),
      default: { $ref: '#/components/responses/Problem' },
    },
  };
}

function media(schemas: Record<string, Schema>): object {
  return Object.fromEntries(Object.entries(schemas).map(([type, schema]) => [type, { schema }]));
}

function requestSchemas(): Record<string, Schema> {
  const schemas: Record<string, Schema> = {};
  for (const { body, refines = {} } of Object.values(OPERATIONS)) {
    if (!body) continue;
    const { properties } = (schemas[body.name] = requestSchema(body));
    for (const [key, more] of Object.entries(refines)) properties[key] = { ...properties[key], ...more };
  }
  return schemas;
}
