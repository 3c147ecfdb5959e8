import type { Finding } from '#documents/domain/finding';
import { closedObject } from '#documents/domain/schema';
import type { SourcePort } from '#plugin/source';
import { usesConnection } from '../references.js';
import { columnList, identifier, tableProperties } from './config.js';
import { TablePoller } from './poll/table-poller.js';
import { columnSql, type Selection, type SourceConfig } from './read/selection.js';
import { checkSource, columnsProperty, readerOf, sourceMethods } from './read/source-port.js';

export const tableSource: SourcePort<SourceConfig> = {
  name: 'postgres.table',
  description: 'Polls a table or view: all its rows, then those that have changed.',
  configSchema: closedObject(
    {
      ...tableProperties,
      key: columnList('The columns of a unique index. The primary key by default.'),
      cursor: {
        ...identifier,
        description: 'An indexed column that grows when a row changes. It spares a large table most scans.',
      },
      columns: columnsProperty,
    },
    ['connection', 'table'],
  ),
  ...sourceMethods,

  describe: ({ connection, table, key = [] }) => ({
    references: usesConnection('postgres', connection),
    identity: JSON.stringify([connection, table, [key].flat()]),
    pace: 'polled',
    listsKeys: true,
  }),

  check: (config, context) =>
    checkSource(context.connection(config.connection), config, (selection) =>
      Promise.resolve([...selection.findings, ...checkCursor(selection)]),
    ),

  open: (config, context) => new TablePoller(readerOf(config, context)),
};

function checkCursor({ relation: { sql, isTable }, cursor }: Selection): Finding[] {
  if (!cursor || cursor.startsIndex || !isTable) return [];
  const message = `Without an index on this column, every poll scans ${sql}. For a large table, run: CREATE INDEX ON ${sql} (${columnSql(cursor)});`;
  return [{ path: ['cursor'], code: 'index_missing', message, warning: true }];
}
