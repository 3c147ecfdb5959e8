import { LRUCache } from 'lru-cache';
import type { Directory, DirectoryClient } from '#connections/directory-client';
import { canonicalJson, type Json } from '#expression/json';
import type { KeyPage, Page, PageItem, Pull, Pullable, SourceItem } from '#plugin/source';
import { digest } from '../digest.js';
import type { FormatConfig } from './domain/formats.js';
import { compileKey, entryOf, type KeyConfig, type KeyOf, type Row } from './domain/items.js';
import { type KnownFiles, knownOf, NONE_KNOWN, readAmong } from './domain/known-files.js';
import { Repeats } from './domain/repeats.js';
import { Unreadable } from './domain/text.js';
import { KeyLister } from './key-lister.js';
import { type FoundFile, listFiles } from './listing.js';
import { isAtRest, OpenFile, type Position, Replaced, untilAged } from './open-file.js';

export type ReadConfig = FormatConfig & { path: string; key?: KeyConfig };

type FileCursor = {
  /** How many readings of a file have ended. It tells a change from an equal one before it. */
  pass: number;
  known: KnownFiles;
  /** The file that is partly read, and the version that it had at the start. */
  reading: { path: string; version: string; at: Position } | null;
};

/** One poll's files. It lasts from page to page, so that the folder is listed once. */
interface Poll {
  files: FoundFile[];
  read: Set<FoundFile>;
  /** The next is the last. */
  waiting: FoundFile[];
  /** The cursor at which it stands. */
  cursor: string;
}

interface Filling {
  pull: Pull;
  cursor: FileCursor;
  items: PageItem[];
  bytes: number;
  endsAt: number;
}

const PAGE_MS = 2000;

/** Kept beyond one open source, since counting a file's repeats again means reading it from the top. */
const REPEATS = new LRUCache<string, Repeats>({
  max: 3,
  ttl: 60_000,
  updateAgeOnGet: true,
  ttlAutopurge: true,
});

export class FileReader implements Pullable {
  readonly #keyOf: KeyOf | undefined;
  readonly #lister: KeyLister;
  #poll: Poll | undefined;

  constructor(
    private readonly client: DirectoryClient,
    private readonly config: ReadConfig,
  ) {
    this.#keyOf = compileKey(config.key);
    this.#lister = new KeyLister(config, this.#keyOf);
  }

  pull(pull: Pull): Promise<Page> {
    return this.client.use(async (directory) => {
      const cursor = {
        pass: 0,
        known: NONE_KNOWN,
        reading: null,
        ...(pull.cursor as object | null),
      } as FileCursor;
      const poll =
        this.#poll?.cursor === canonicalJson(cursor) ? this.#poll : await this.#list(directory, cursor);
      this.#poll = undefined;
      const page: Filling = { pull, cursor, items: [], bytes: 0, endsAt: performance.now() + PAGE_MS };
      let isStale = false;
      while (poll.waiting.length > 0 && hasRoom(page)) {
        const file = poll.waiting.at(-1)!;
        const version = cursor.reading?.version ?? file.version;
        const ending = await this.#readInto(page, directory, file);
        if (ending === 'paused') break;
        cursor.pass++;
        cursor.reading = null;
        if ((isStale = ending === 'replaced')) break;
        if (poll.waiting.pop()!.version === version && ending === 'read') poll.read.add(file);
        if (ending === 'changed') poll.files.splice(poll.files.indexOf(file), 1);
      }
      // A folder that is empty may only be unmounted, and its files come back as they were.
      if (poll.files.length > 0) cursor.known = knownOf(poll.files, poll.read);
      const more = poll.waiting.length > 0;
      if (more && !isStale) this.#poll = { ...poll, cursor: canonicalJson(cursor) };
      return { items: page.items, cursor, more };
    });
  }

  pullKeys(pull: Pull): Promise<KeyPage> {
    return this.client.use((directory) => this.#lister.pull(directory, pull));
  }

  reread(cursor: Json): Json {
    return { ...(cursor as FileCursor), known: NONE_KNOWN };
  }

  close(): Promise<void> {
    return Promise.resolve();
  }

  async #list(directory: Directory, cursor: FileCursor): Promise<Poll> {
    const files = await listFiles(directory, this.config);
    const read = readAmong(files, cursor.known);
    const begun = files.find((file) => file.path === cursor.reading?.path);
    if (cursor.reading && !begun) Object.assign(cursor, { pass: cursor.pass + 1, reading: null });
    const waiting = files.filter((file) => !read.has(file) && file !== begun).reverse();
    return { files, read, waiting: begun ? [...waiting, begun] : waiting, cursor: '' };
  }

  /** A file that only grows is read on to its end, and so is not kept from it by its writer. */
  async #readInto(
    page: Filling,
    directory: Directory,
    file: FoundFile,
  ): Promise<'read' | 'paused' | 'replaced' | 'changed'> {
    const { cursor, pull } = page;
    const version = cursor.reading?.version ?? file.version;
    await untilAged(file, file.tickMs, pull.signal);
    try {
      await using open = await OpenFile.open(directory, file, this.config);
      if (!open) return 'changed';
      let at = cursor.reading?.at ?? null;
      const repeats = this.#keyOf ? undefined : await this.#repeatsBefore(open, version, at, pull.signal);
      do {
        const { rows, next } = await open.read(
          at,
          pull.limit - page.items.length,
          pull.maxBytes - page.bytes,
          pull.signal,
        );
        for (const row of rows) this.#add(page, file, row, repeats);
        at = next;
      } while (at && hasRoom(page));
      if (!at) return 'read';
      if (repeats) REPEATS.set(version, repeats.reach(at.offset));
      cursor.reading = { path: file.path, version, at };
      return 'paused';
    } catch (error) {
      if (error instanceof Replaced) return 'replaced';
      if (!(error instanceof Unreadable)) throw error;
      // Its header may be only half written.
      if (file.isFile && !(await isAtRest(directory, file, pull.signal))) return 'changed';
      this.#add(page, file, {
        fault: error.message,
        code: 'unreadable_file',
        text: error.message,
        guesses: [],
        line: 0,
        start: 0,
        end: 0,
      });
      return 'read';
    }
  }

  async #repeatsBefore(
    open: OpenFile,
    version: string,
    at: Position | null,
    signal: AbortSignal,
  ): Promise<Repeats> {
    const repeats = REPEATS.get(version) ?? new Repeats();
    for (let from: Position | null = null; !repeats.hasSeen(at?.offset ?? 0);) {
      signal.throwIfAborted();
      const { rows, next }: { rows: Row[]; next: Position | null } = await open.read(
        from,
        Infinity,
        at!.offset - (from?.offset ?? 0),
        signal,
      );
      for (const row of rows) repeats.suffixOf(digest(row.text), row.start, row.end);
      if (!(from = next) || from.offset >= at!.offset) break;
    }
    return repeats;
  }

  #add(page: Filling, { path, modifiedAt }: FoundFile, row: Row, repeats?: Repeats): void {
    const { key, fingerprint, payload, fault } = entryOf(row, path, this.#keyOf);
    const change = `${page.cursor.pass}-${row.start}-${fingerprint}`;
    const item: SourceItem = {
      change,
      id: null,
      key: key + (repeats?.suffixOf(fingerprint, row.start, row.end) ?? ''),
      isKeyedByContent: !this.#keyOf && !fault,
      op: 'upsert',
      type: null,
      occurredAt: modifiedAt,
      payload,
      fingerprint,
      fault,
    };
    page.items.push({ change, load: () => item });
    page.bytes += row.end - row.start;
  }
}

function hasRoom({ items, bytes, pull, endsAt }: Filling): boolean {
  return items.length < pull.limit && bytes < pull.maxBytes && performance.now() < endsAt;
}
