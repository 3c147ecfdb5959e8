import type { Directory } from '#connections/directory-client';
import { quote } from '#documents/domain/wording';
import { DriveFault } from '#plugin/outcome';
import type { KeyPage, Pull } from '#plugin/source';
import { sumOf } from '../digest.js';
import type { FormatConfig } from './domain/formats.js';
import { entryOf, type KeyOf, type Row } from './domain/items.js';
import { Unreadable } from './domain/text.js';
import { type FoundFile, listFiles } from './listing.js';
import { OpenFile, type Position, Replaced, SETTLED_MS, untilAged } from './open-file.js';

/** The sum of the versions of all the files, which of them is being read, and where. */
type ListCursor = { versions: number; index: number; at: Position | null };

const refuse = (cause: string) =>
  new DriveFault(
    'degraded',
    'listing_incomplete',
    `${cause}. Nothing is deleted until all keys can be listed.`,
  );
const changed = () => refuse('The files changed while their keys were listed');
const versionsOf = (files: FoundFile[]) => sumOf(files.map(({ version }) => version));

/** Lists keys only from files that are at rest, and only if every row's key can be told. */
export class KeyLister {
  #listed: { files: FoundFile[]; versions: number } | undefined;

  constructor(
    private readonly config: FormatConfig & { path: string },
    private readonly keyOf: KeyOf | undefined,
  ) {}

  async pull(directory: Directory, { cursor, limit, maxBytes, signal }: Pull): Promise<KeyPage> {
    const from = cursor as ListCursor | null;
    const { files, versions } =
      from && this.#listed?.versions === from.versions ? this.#listed : await this.#list(directory);
    if (from && from.versions !== versions) throw changed();
    await untilAged(files.at(-1)!, SETTLED_MS, signal);
    let { index, at } = from ?? { index: 0, at: null };
    const keys: string[] = [];
    while (index < files.length && keys.length < limit) {
      const file = files[index]!;
      try {
        await using open = await OpenFile.open(directory, file, this.config);
        if (!open) throw changed();
        if (!open.hasHeader) throw new Unreadable('it has no header');
        do {
          const { rows, next } = await open.read(at, limit - keys.length, maxBytes, signal);
          for (const row of rows) keys.push(...this.#keysOf(row, file.path));
          at = next;
        } while (at && keys.length < limit);
      } catch (error) {
        if (error instanceof Unreadable) throw refuse(`In ${file.path}: ${error.message}`);
        throw error instanceof Replaced ? changed() : error;
      }
      if (!at) index++;
    }
    const done = index === files.length;
    if (done && (await this.#list(directory)).versions !== versions) throw changed();
    return { keys, cursor: { versions, index, at }, done };
  }

  async #list(directory: Directory) {
    const files = await listFiles(directory, this.config);
    if (files.length === 0)
      throw refuse(`No file matches ${quote(this.config.path)}, so its folder may not be mounted`);
    return (this.#listed = { files, versions: versionsOf(files) });
  }

  /** For a bad row, every key that it may have been meant to have. */
  #keysOf(row: Row, path: string): string[] {
    const key = 'payload' in row && this.keyOf!(row.payload, path);
    if (typeof key === 'string') return [key];
    const entry = entryOf(row, path, this.keyOf);
    const guesses = 'guesses' in row ? row.guesses.map((payload) => this.keyOf!(payload, path)) : [];
    if (typeof guesses[0] !== 'string') throw refuse(entry.fault!.message);
    return [entry.key, ...guesses.filter((guess) => typeof guess === 'string')];
  }
}
