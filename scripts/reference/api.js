import { readFileSync } from 'node:fs';
import { OPERATIONS } from '../../dist/apps/intake/openapi/operations.js';
import { requestSchema } from '../../dist/apps/intake/openapi/request-schema.js';
import { code, prose } from './markdown.js';
import { schemaTable, typeOf } from './schema-table.js';

export function apiPage() {
  const { schemas } = JSON.parse(readFileSync('dist/apps/intake/openapi/generated.json', 'utf8'));
  const link = (name) => (name in schemas ? `[${name}](#${name.toLowerCase()})` : `[${name}](documents.md)`);
  const keys = (label, Request) => Request && [label, schemaTable(requestSchema(Request), { link })];
  const describe = (schema) => {
    const [list, page] = schema.allOf ?? [];
    return page
      ? `${typeOf(list, link)} of ${typeOf(page.properties.items.items, link)}`
      : typeOf(schema, link);
  };
  return [
    '# API reference',
    '[API](../api.md) explains tokens, paging, problems and the NATS subjects. Intake serves the same as OpenAPI, at `/api/v1/openapi.json`.',
    '## Routes',
    Object.entries(OPERATIONS).map(
      ([route, { summary, open, query, body, content = {}, answer, also = {} }]) => [
        `### ${code(route)}`,
        [
          `${prose(summary)}.`,
          open && 'It takes no token.',
          ...Object.entries(content).map(
            ([type, schema]) => `As ${code(type)}, the body is ${describe(schema)}.`,
          ),
          answer && `Answer: ${describe(answer)}.`,
          ...Object.entries(also).map(([status, meaning]) => `With ${status}: ${prose(meaning)}`),
        ]
          .filter(Boolean)
          .join(' '),
        keys('Query:', query),
        keys('Body:', body),
      ],
    ),
    '## Shapes',
    Object.entries(schemas).map(([name, schema]) => [
      `### ${name}`,
      prose(schema.description),
      schemaTable(schema, { link }) || typeOf(schema, link),
    ]),
  ];
}
