import assert from 'node:assert/strict';
import type { Json, JsonObject } from '#expression/json';
import type { KeyPage, Page, Pull, Pullable, SourceContext, SourceItem, SourcePort } from '#plugin/source';

/** A source that has no items yet. */
export interface EmptySource<Context> {
  config: JsonObject;
  /** As much of it as the source uses. */
  context: Partial<Context>;
  /** Set if the source, not the pull's limits, decides how large a page is, as an API does. */
  hasOwnPages?: boolean;
  close(): Promise<void>;
}

export type LoadedPage = Omit<Page, 'items'> & { items: SourceItem[] };

const MOST_PAGES = 100;

/** Pulls from a fixture as the engine would, and checks what must hold of every page. */
export class Puller {
  readonly port: SourcePort;
  readonly #config: JsonObject;
  readonly #hasOwnPages: boolean;
  readonly #context: SourceContext;
  readonly #fingerprints = new Map<string | null, string | undefined>();

  constructor(
    port: SourcePort<never, never>,
    { config, context, hasOwnPages = false }: EmptySource<unknown>,
  ) {
    this.#hasOwnPages = hasOwnPages;
    this.port = port as SourcePort;
    this.#config = config;
    this.#context = context as SourceContext;
  }

  /** The cursor of a new drive. */
  async start(): Promise<Json> {
    return (await this.port.start?.(this.#config, this.#context)) ?? null;
  }

  /** Lends one open source to several pulls. */
  async whileOpen<T>(
    work: (pull: (options: Partial<Pull>) => Promise<LoadedPage>) => Promise<T>,
  ): Promise<T> {
    const open = this.port.open(this.#config, this.#context);
    return work((options) => pullPage(open, options, this.#hasOwnPages)).finally(() => open.close());
  }

  /** Opens the source anew, as when a drive moves between workers. */
  afresh(options: Partial<Pull> = {}): Promise<LoadedPage> {
    return this.whileOpen((pull) => pull(options));
  }

  /** Pulls until the source has no more. Each page comes with the cursor that it was pulled `from`. */
  async drain(cursor: Json, options: Partial<Pull> = {}) {
    const pages: (LoadedPage & { from: Json })[] = [];
    for (let more = true; more;) {
      assert.ok(pages.length < MOST_PAGES, `The source still has "more" after ${MOST_PAGES} pages.`);
      const page = await this.afresh({ ...options, cursor });
      pages.push({ ...page, items: page.items.filter((item) => this.#isNews(item)), from: cursor });
      ({ cursor, more } = page);
    }
    return { pages, cursor, items: pages.flatMap(({ items }) => items) };
  }

  /** A whole listing, in small parts, each from a source that is opened anew. */
  async listKeys(): Promise<string[]> {
    const keys: string[] = [];
    for (let cursor: Json = null, parts = 0; parts < MOST_PAGES; parts++) {
      const open = this.port.open(this.#config, { ...this.#context, reader: null });
      const part: KeyPage = await open.pullKeys!(pullOf({ cursor, limit: 4 })).finally(() => open.close());
      keys.push(...part.keys);
      if (part.done) return keys;
      cursor = asStored(part.cursor);
    }
    return assert.fail(`The listing is not done after ${MOST_PAGES} parts.`);
  }

  #isNews({ key, fingerprint }: SourceItem): boolean {
    if (fingerprint !== undefined && this.#fingerprints.get(key) === fingerprint) return false;
    this.#fingerprints.set(key, fingerprint);
    return true;
  }
}

async function pullPage(open: Pullable, options: Partial<Pull>, hasOwnPages: boolean): Promise<LoadedPage> {
  const pull = pullOf(options);
  const page = await open.pull(pull);
  assert.equal(
    new Set(page.items.map(({ change }) => change)).size,
    page.items.length,
    'A page names two changes alike.',
  );
  assert.ok(hasOwnPages || page.items.length <= pull.limit, 'A page has more items than its limit.');
  assert.ok((page.againInMs ?? 0) >= 0, 'againInMs must not be negative.');
  const items = page.items.flatMap((entry) => {
    const item = entry.load();
    assert.match(entry.change, /^[\w-]{1,128}$/);
    assert.deepEqual(entry.load(), item, 'An item must load the same each time.');
    if (item) assert.equal(item.change, entry.change);
    return item ?? [];
  });
  return { ...page, items, cursor: asStored(page.cursor) };
}

function pullOf(options: Partial<Pull>): Pull {
  const signal = AbortSignal.timeout(20_000);
  return { cursor: null, limit: 1000, maxBytes: 1 << 20, waitMs: 0, signal, ...options };
}

/** The engine stores a cursor as JSON. */
function asStored(cursor: Json): Json {
  return JSON.parse(JSON.stringify(cursor)) as Json;
}

/** A source that knows no time for a change gives that of the read, so reads are compared without it. */
export function timeless(item: SourceItem | undefined) {
  return { ...item, occurredAt: null };
}
