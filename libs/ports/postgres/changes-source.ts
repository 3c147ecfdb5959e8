import { closedObject } from '#documents/domain/schema';
import type { Pullable, SourceContext, SourcePort } from '#plugin/source';
import { usesConnection } from '../references.js';
import { checkCapture } from './capture/capture-fit.js';
import { ChangeReader } from './capture/change-reader.js';
import { type Copy, copyPage, WHOLE_COPY } from './capture/copy.js';
import { Slot } from './capture/slot.js';
import { CHECK_MS, tableProperties } from './config.js';
import { listKeys } from './read/scan.js';
import type { SourceConfig } from './read/selection.js';
import { checkSource, columnsProperty, readerOf, sourceMethods } from './read/source-port.js';
import type { TableReader } from './read/table-reader.js';

type ChangesConfig = Omit<SourceConfig, 'key' | 'cursor'>;

export const changesSource: SourcePort<ChangesConfig> = {
  name: 'postgres.changes',
  description: "Copies a table, then follows its inserts, updates and deletes in the server's log.",
  configSchema: closedObject({ ...tableProperties, columns: columnsProperty }, ['connection', 'table']),
  ...sourceMethods,

  describe: ({ connection, table }) => ({
    references: usesConnection('postgres', connection),
    identity: JSON.stringify([connection, table]),
    pace: 'listening',
    listsKeys: true,
  }),

  check: (config, context) =>
    checkSource(context.connection(config.connection), config, async (selection, session) => {
      const { relation, findings, key } = selection;
      if (relation.isTable && key.length === 0) return findings;
      return [...(relation.isTable ? findings : []), ...(await checkCapture(session, selection))];
    }),

  open(config, context) {
    const table = readerOf(config, context);
    return context.reader === null ? withoutSlot(table) : new ChangeReader(table, slotOf(config, context));
  },

  retire: (config, context) => slotOf(config, context).drop(AbortSignal.timeout(CHECK_MS)),
};

function slotOf(config: ChangesConfig, context: SourceContext): Slot {
  return new Slot(context.connection(config.connection), config, context.reader!);
}

/** For samples and listings: the rows as they are. */
function withoutSlot(table: TableReader): Pullable {
  return {
    async pull(pull) {
      const copy = (pull.cursor as Copy | null) ?? WHOLE_COPY;
      const { items, rest } = await table.read(pull.signal, (reading) => copyPage(reading, copy, pull));
      return { items, cursor: rest, more: rest !== null };
    },
    pullKeys: (pull) => listKeys(table, pull),
    close: () => Promise.resolve(),
  };
}
