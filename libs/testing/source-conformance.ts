import assert from 'node:assert/strict';
import { checkSchema } from '#documents/domain/schema';
import { ExactNumber, type Json, type JsonObject, stringifyJson } from '#expression/json';
import type { Pull, Pullable, SourceItem, SourcePort } from '#plugin/source';
import { casesOf, type ConformanceCase } from './conformance.js';

/** An empty source of records of the form `{ id, value }`. */
export interface SourceFixture {
  config: JsonObject;
  context: unknown;
  /** Adds new records, to be read in this order. */
  add(records: { id: number; value: Json }[]): Promise<void>;
  close(): Promise<void>;
}

const records = (from: number, count: number, value: Json = 'v') =>
  Array.from({ length: count }, (_, n) => ({ id: from + n, value }));
const ids = (items: SourceItem[]) => items.map(({ payload }) => (payload as JsonObject).id);
const upTo = (count: number) => [...Array.from({ length: count }).keys()];

/** The checks that every source must pass. */
export function sourceConformance(
  port: SourcePort<never, never>,
  setUp: () => Promise<SourceFixture>,
): ConformanceCase[] {
  const source = port as SourcePort;
  const pull = async (open: Pullable, options: Partial<Pull>) => {
    const page = await open.pull({
      cursor: null,
      limit: 1000,
      maxBytes: 1 << 20,
      waitMs: 0,
      signal: AbortSignal.timeout(20_000),
      ...options,
    });
    const items = page.items.flatMap((item) => item.load() ?? []);
    assert.deepEqual(
      items.map(({ change }) => change),
      page.items.map(({ change }) => change),
    );
    return { ...page, items };
  };
  /** Opens the source anew, and stores the cursor as JSON, as when a drive moves between workers. */
  const pullAfresh = async ({ config, context }: SourceFixture, options: Partial<Pull> = {}) => {
    const open = source.open(config, context);
    const page = await pull(open, options).finally(() => open.close());
    return { ...page, cursor: JSON.parse(JSON.stringify(page.cursor)) as Json };
  };

  return casesOf(setUp, {
    async 'accepts a fitting config, and gives nothing while empty'(fixture) {
      const { config } = fixture;
      assert.deepEqual(
        [...checkSchema(source.configSchema, config), ...(source.validate?.(config) ?? [])],
        [],
      );
      const { items, more } = await pullAfresh(fixture);
      assert.deepEqual({ items, more }, { items: [], more: false });
    },

    async 'gives each item once and in order, resuming from any cursor'(fixture) {
      for (const [from, count] of [
        [0, 10],
        [10, 1],
        [11, 12],
      ] as const)
        await fixture.add(records(from, count));
      const items: SourceItem[] = [];
      let page = await pullAfresh(fixture, { limit: 4 });
      for (; page.more; page = await pullAfresh(fixture, { limit: 4, cursor: page.cursor })) {
        assert.equal(page.items.length, 4);
        items.push(...page.items);
      }
      items.push(...page.items);
      assert.deepEqual(ids(items), upTo(23));
      assert.equal(new Set(items.map(({ change }) => change)).size, 23);
      for (const { change } of items) assert.match(change, /^[\w-]{1,128}$/);
      assert.deepEqual((await pullAfresh(fixture, { cursor: page.cursor })).items, []);
      await fixture.add(records(23, 1));
      assert.deepEqual(ids((await pullAfresh(fixture, { cursor: page.cursor })).items), [23]);
    },

    async 'gives the same items again for the same cursor'(fixture) {
      await fixture.add(records(0, 6));
      const open = source.open(fixture.config, fixture.context);
      const { cursor } = await pull(open, { limit: 2 });
      const first = await pull(open, { cursor });
      const again = await pull(open, { cursor });
      await open.close();
      assert.deepEqual(ids(first.items), [2, 3, 4, 5]);
      assert.deepEqual(again.items, first.items);
    },

    async 'bounds a page by bytes, yet always makes progress'(fixture) {
      await fixture.add(records(0, 5, 'x'.repeat(10_000)));
      const { items, more } = await pullAfresh(fixture, { maxBytes: 100 });
      assert.deepEqual({ ids: ids(items), more }, { ids: [0], more: true });
    },

    async 'keeps long numbers exact'(fixture) {
      await fixture.add(records(0, 1, new ExactNumber('9223372036854775807')));
      const [item] = (await pullAfresh(fixture)).items;
      assert.equal(stringifyJson((item!.payload as JsonObject).value), '9223372036854775807');
    },

    async 'stops waiting when its signal aborts'(fixture) {
      const startedAt = performance.now();
      await pullAfresh(fixture, { waitMs: 20_000, signal: AbortSignal.timeout(100) }).catch(() => {});
      assert.ok(performance.now() - startedAt < 20_000);
    },
  });
}
