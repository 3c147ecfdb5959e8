import type { PostgresClient } from '#connections/postgres';
import { closedObject, nameSchema } from '#documents/domain/schema';
import { DriveFault } from '#plugin/outcome';
import type { SinkPort } from '#plugin/sink';
import { checkFit } from './fit.js';
import { rehearse } from './rehearse.js';
import { TableWriter } from './table-writer.js';
import { describeTable } from './table.js';

export type TableSinkConfig = { connection: string; table: string; key: string | string[]; mode?: 'upsert' };

const CHECK_MS = 10_000;
const identifier = { type: 'string', minLength: 1, maxLength: 200, pattern: '^[^\\x00]*$' };

export const tableSink: SinkPort<TableSinkConfig> = {
  name: 'postgres.table',
  description: 'Upserts and deletes rows by key. Unmapped columns keep their values.',
  delivery: 'exactly_once',
  input_shape: 'record',
  operations: ['upsert', 'delete'],
  batching: 'page',
  configSchema: closedObject(
    {
      connection: nameSchema,
      table: { ...identifier, description: 'A table, optionally after its schema and a dot.' },
      key: {
        ...identifier,
        type: ['array', 'string'],
        items: identifier,
        minItems: 1,
        uniqueItems: true,
        description: 'The columns of a unique index.',
      },
      mode: { enum: ['upsert'] },
    },
    ['connection', 'table', 'key'],
  ),

  validate: ({ table }) =>
    /^(?:"(?:[^"]|"")+"|[^.]+)(?:\.(?:"(?:[^"]|"")+"|[^.]+))?$/.test(table)
      ? []
      : [
          {
            path: ['table'],
            code: 'invalid_value',
            message: 'must be a table, or a schema and a table with a dot between',
          },
        ],

  describe: ({ connection, key }) => ({
    references: [{ collection: 'connections', name: connection, type: 'postgres', path: ['connection'] }],
    // Receipts hold rows' keys, which stay true when the table is renamed or reached another way.
    identity: JSON.stringify([key].flat()),
    keyFields: [key].flat(),
  }),

  async check({ connection, table, key }, context) {
    const client = context.connection<PostgresClient>(connection);
    try {
      const found = await client.session(CHECK_MS, (session) => describeTable(session, table, connection));
      return checkFit(found, [key].flat(), context.fields);
    } catch (error) {
      if (!(error instanceof DriveFault)) throw error;
      const { code, message } = error;
      if (code === 'table_missing') return [{ path: ['table'], code, message }];
      if (!code.startsWith('destination_')) return [{ path: ['connection'], code, message }];
      const unchecked = `${message}. The table could not be checked; the sync waits until the database answers`;
      return [{ path: ['connection'], code, message: unchecked, warning: true }];
    }
  },

  rehearse({ connection, table, key }, context, items) {
    return context.connection<PostgresClient>(connection).session(CHECK_MS, async (session) => {
      return rehearse(session, await describeTable(session, table, connection), [key].flat(), items);
    });
  },

  open: ({ connection, table, key }, context) =>
    new TableWriter(context.connection(connection), table, [key].flat(), context.fields),
};
