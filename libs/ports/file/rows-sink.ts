import { basename, dirname } from 'node:path';
import type { Directory, DirectoryClient } from '#connections/directory-client';
import { statement } from '#database/statement';
import { closedObject } from '#documents/domain/schema';
import { DELIVERED, isNotSent, NOT_SENT, type Outcome, refused } from '#plugin/outcome';
import type { SinkContext, SinkPort, Writable, WriteCall, WriteItem } from '#plugin/sink';
import type { Threads } from '#threads/threads';
import { digest, numberOf } from '../digest.js';
import { appendWhole } from './append-whole.js';
import { type Composed, csvRows, jsonRows } from './compose-rows.js';
import { pathMaker } from './domain/paths.js';
import { readBytes } from './open-file.js';
import { type PathConfig, pathProperties, refusalOf, writesFiles } from './writing.js';

type RowsConfig = PathConfig & { format: 'csv' | 'jsonl'; bom?: boolean };
type Context = SinkContext & { threads: Threads };

/** Node has no file locks, and this one also ends with the process that holds it. */
const LOCK_FILE = statement('lock-rows-file', 'select pg_advisory_xact_lock($1::bigint)');
const NO_OBJECT = refused('invalid_record', 'A record for a row must be an object with fields');

export const rowsSink: SinkPort<RowsConfig, Context> = {
  ...writesFiles,
  name: 'file.rows',
  description: 'Appends a row for each change to a JSON Lines or CSV file.',
  input_shape: 'record',
  operations: ['upsert'],
  configSchema: closedObject(
    {
      ...pathProperties,
      format: { enum: ['csv', 'jsonl'] },
      bom: {
        type: 'boolean',
        description: 'Starts a new CSV file with the mark by which Excel knows UTF-8.',
      },
    },
    ['connection', 'path', 'format'],
  ),

  open: (config, context) => new RowsWriter(config, context),
};

class RowsWriter implements Writable {
  readonly #client: DirectoryClient;
  readonly #pathOf: (item: WriteItem) => string | Outcome;

  constructor(
    private readonly config: RowsConfig,
    private readonly context: Context,
  ) {
    this.#client = context.connection(config.connection);
    this.#pathOf = pathMaker(config.path);
  }

  write(items: readonly WriteItem[], call: WriteCall): Promise<Outcome[]> {
    return this.#client.use(async (directory) => {
      const byPath = new Map<string, number[]>();
      const outcomes = items.map((item, index) => {
        const path = item.fields?.length ? this.#pathOf(item) : NO_OBJECT;
        if (typeof path !== 'string') return path;
        byPath.getOrInsertComputed(path, () => []).push(index);
        return NOT_SENT;
      });
      for (const [path, indexes] of byPath) {
        if (call.stop.aborted || call.timeLeftMs() <= 0) break;
        const rows = indexes.map((index) => items[index]!);
        try {
          const answers = await this.#append(directory, path, rows, call).catch((error: unknown) =>
            rows.map(() => refusalOf(error, path)),
          );
          indexes.forEach((index, at) => (outcomes[index] = answers[at]!));
        } catch (error) {
          // Throwing would have the rows of the earlier files appended again at every retry.
          if (!outcomes.includes(DELIVERED)) throw error;
          break;
        }
      }
      const held = new Set<string>();
      return outcomes.map((outcome, index) => {
        if (isNotSent(outcome)) held.add(items[index]!.key);
        return held.has(items[index]!.key) ? NOT_SENT : outcome;
      });
    });
  }

  async #append(directory: Directory, path: string, rows: WriteItem[], call: WriteCall): Promise<Outcome[]> {
    const { format, bom } = this.config;
    const { threads, fields } = this.context;
    const [folder, name] = [await directory.makeFolder(dirname(path)), basename(path)];
    let composed!: Composed;
    await threads.database.transaction(async (transaction) => {
      await transaction.query(LOCK_FILE, [numberOf(digest(`${folder}/${name}`))]);
      await call.fence();
      await appendWhole(folder, name, async (file, size) => {
        composed = format === 'csv' ? await csvRows(file, path, rows, fields, bom) : jsonRows(rows);
        const isOpenEnded = size > 0 && !/[\r\n]/.test(await readBytes(file, size - 1, 1));
        return isOpenEnded && composed.text ? `\n${composed.text}` : composed.text;
      });
    });
    return composed.outcomes;
  }
}
