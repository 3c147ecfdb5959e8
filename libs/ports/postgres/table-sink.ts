import type { PostgresClient } from '#connections/postgres';
import { closedObject } from '#documents/domain/schema';
import type { SinkPort } from '#plugin/sink';
import { usesConnection } from '../references.js';
import { CHECK_MS, columnList, tableProperties, uncheckable, validateTableName } from './config.js';
import { checkFit } from './fit.js';
import { rehearse } from './rehearse.js';
import { TableWriter } from './table-writer.js';
import { describeTable, type Mode } from './table.js';

type TableSinkConfig = { connection: string; table: string; key: string | string[]; mode?: Mode };

export const tableSink: SinkPort<TableSinkConfig> = {
  name: 'postgres.table',
  description: 'Upserts and deletes rows by key. Unmapped columns keep their values.',
  delivery: 'exactly_once',
  input_shape: 'record',
  operations: ['upsert', 'delete'],
  batching: 'page',
  configSchema: closedObject(
    {
      ...tableProperties,
      key: columnList('The columns of a unique index.'),
      mode: {
        enum: ['upsert', 'append'],
        description: 'With append, each key is inserted once, and no row is changed or deleted.',
      },
    },
    ['connection', 'table', 'key'],
  ),

  validate: validateTableName,

  describe: ({ connection, key, mode }) => ({
    references: usesConnection('postgres', connection),
    // Receipts hold rows' keys, which stay true when the table is renamed or reached another way.
    identity: JSON.stringify([key].flat()),
    ...(mode === 'append' ? { operations: ['upsert'] } : { keyFields: [key].flat() }),
  }),

  check({ connection, table, key, mode = 'upsert' }, context) {
    const client = context.connection<PostgresClient>(connection);
    return client
      .session(CHECK_MS, (session) => describeTable(client, session, table))
      .then((found) => checkFit(found, [key].flat(), context.fields, mode), uncheckable);
  },

  rehearse({ connection, table, key, mode = 'upsert' }, context, items) {
    const client = context.connection<PostgresClient>(connection);
    return client.session(CHECK_MS, async (session) => {
      return rehearse(session, await describeTable(client, session, table), [key].flat(), mode, items);
    });
  },

  open: ({ connection, table, key, mode = 'upsert' }, context) =>
    new TableWriter(context.connection(connection), table, [key].flat(), context.fields, mode),
};
