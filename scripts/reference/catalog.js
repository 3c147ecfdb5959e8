import { builtIn } from '#catalog/built-in';
import { describeCatalog } from '#catalog/describe';
import { connectionSchemas } from '#connections/types';
import { modelSchema } from '#models/domain/model';
import { Catalog } from '#plugin/catalog';
import { threadSchema } from '#threads/domain/thread';
import { workflowSchema } from '#workflow/graph/domain/workflow';
import { code, prose } from './markdown.js';
import { schemaTable } from './schema-table.js';

const { kinds, ports } = describeCatalog(new Catalog(builtIn));

export function documentsPage() {
  const section = (heading, schema, description) => [
    `## ${heading}`,
    prose(description),
    schemaTable(schema, { without: ['kind', 'name'] }),
  ];
  return [
    '# Document reference',
    'Every key of every kind, besides `kind` and `name`. [Documents](../documents.md) and the page of each kind explain them. ' +
      'A nested key is required only where its parent is given.',
    section('`thread`', threadSchema),
    connectionSchemas.map((schema) =>
      section(`\`connection\` of type ${code(schema.properties.type.const)}`, schema),
    ),
    kinds.map(({ name, input_schema, description }) => section(code(name), input_schema, description)),
    section('`workflow`', workflowSchema),
    section('`model`', modelSchema),
  ];
}

export function portsPage() {
  return [
    '# Port reference',
    'The `config` of every built-in port. [Ports](../ports.md) says how each behaves, and `pawl catalog` adds those of your plugins.',
    ports.map(({ role, name, description, delivery, config_schema }) => [
      `## ${role === 'source' ? 'Source' : 'Sink'} ${code(name)}`,
      prose(description) + (delivery ? ` Delivery is ${code(delivery)}.` : ''),
      schemaTable(config_schema),
    ]),
  ];
}
