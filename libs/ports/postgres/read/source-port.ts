import type pg from 'pg';
import type { PostgresClient } from '#connections/postgres';
import type { Finding } from '#documents/domain/finding';
import { DriveFault } from '#plugin/outcome';
import type { SourceContext, SourcePort } from '#plugin/source';
import { CHECK_MS, columnList, uncheckable, validateTableName } from '../config.js';
import { payloadSchema, select, type Selection, type SourceConfig } from './selection.js';
import { TableReader } from './table-reader.js';

/** The cursor of a drive that is not to start with the rows that exist. Its first pull finds the place. */
export type LateStart = { from: 'now' | number };

export const columnsProperty = columnList('The columns to read, beside the key. All by default.');

export function readerOf(config: SourceConfig, context: SourceContext): TableReader {
  return new TableReader(context.connection(config.connection), config);
}

/** The methods that both sources have alike. */
export const sourceMethods = {
  validate: validateTableName,
  start: (_config, _context, from = 'start') => Promise.resolve(from === 'start' ? null : { from }),
  outputSchema: (config, context) =>
    readerOf(config, context).read(AbortSignal.timeout(CHECK_MS), (reading) =>
      Promise.resolve(payloadSchema(reading)),
    ),
} satisfies Partial<SourcePort<SourceConfig>>;

export function checkSource(
  client: PostgresClient,
  config: SourceConfig,
  checkMore: (selection: Selection & { findings: Finding[] }, session: pg.ClientBase) => Promise<Finding[]>,
): Promise<Finding[]> {
  return client
    .reading(AbortSignal.timeout(CHECK_MS), async (session) =>
      checkMore(await select(session, config), session),
    )
    .catch(uncheckable);
}

export function unsupportedStart(reason: string): DriveFault {
  return new DriveFault('blocked', 'start_unsupported', `${reason}. Resync from "start" instead.`);
}
