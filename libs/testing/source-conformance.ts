import assert from 'node:assert/strict';
import { ExactNumber, type Json, type JsonObject, stringifyJson } from '#expression/json';
import type { SourceContext, SourceItem, SourcePort } from '#plugin/source';
import { casesOf, type ConformanceCase } from './conformance.js';
import { type EmptySource, Puller, timeless } from './pulling.js';
import { signalSourceConformance } from './signal-conformance.js';

/** An empty source of records of the form `{ id, value }`. One that has its own pages puts two in each. */
export interface SourceFixture<Context = SourceContext> extends EmptySource<Context> {
  /** Adds new records, to be read in this order. */
  add(records: { id: number; value: Json }[]): Promise<void>;
}

const records = (from: number, count: number, value: Json = 'v') =>
  Array.from({ length: count }, (_, n) => ({ id: from + n, value }));
const ids = (items: SourceItem[]) => items.map(({ payload }) => (payload as JsonObject).id);
const upTo = (count: number) => [...Array.from({ length: count }).keys()];

/** The checks of every source, and those of one that carries the records it is given. */
export function sourceConformance<Context>(
  port: SourcePort<never, Context>,
  setUp: () => Promise<SourceFixture<Context>>,
): ConformanceCase[] {
  const general = signalSourceConformance(port, async () => {
    const fixture = await setUp();
    const { config, context, hasOwnPages } = fixture;
    let added = 0;
    return {
      config,
      context,
      hasOwnPages,
      trigger: () => fixture.add(records(added++, 1)),
      close: () => fixture.close(),
    };
  });

  const ofRecords = casesOf(setUp, {
    async 'gives each item once and in order, resuming from any cursor'(fixture) {
      const source = new Puller(port, fixture);
      for (const batch of [records(0, 10), records(10, 1), records(11, 12)]) await fixture.add(batch);
      const { pages, items, cursor } = await source.drain(null, { limit: 4 });
      assert.ok(fixture.hasOwnPages || pages.length <= 10, 'Pages must be as full as their limit allows.');
      assert.deepEqual(ids(items), upTo(23));
      assert.equal(new Set(items.map(({ change }) => change)).size, 23);
      assert.deepEqual((await source.drain(cursor)).items, []);
      await fixture.add(records(23, 1));
      assert.deepEqual(ids((await source.drain(cursor)).items), [23]);
    },

    async 'gives the same items again for the same cursor, while it stays open'(fixture) {
      await fixture.add(records(0, 6));
      const source = new Puller(port, fixture);
      const { pages } = await source.drain(null, { limit: 2 });
      const { from: cursor } = pages.filter(({ items }) => items.length > 0)[1]!;
      await source.whileOpen(async (pull) => {
        const first = await pull({ cursor, limit: 2 });
        assert.deepEqual(ids(first.items), [2, 3]);
        assert.deepEqual((await pull({ cursor, limit: 2 })).items.map(timeless), first.items.map(timeless));
      });
    },

    async 'bounds a page by bytes, yet always makes progress'(fixture) {
      await fixture.add(records(0, 5, 'x'.repeat(10_000)));
      const { pages, items } = await new Puller(port, fixture).drain(null, { maxBytes: 100 });
      assert.deepEqual(ids(items), upTo(5));
      assert.ok(fixture.hasOwnPages || pages.every((page) => page.items.length <= 1));
    },

    async 'lists the keys that its items have, if it says so'(fixture) {
      const source = new Puller(port, fixture);
      if (!source.port.describe(fixture.config).listsKeys) return;
      await fixture.add(records(0, 9));
      const { items } = await source.drain(null);
      assert.deepEqual(new Set(await source.listKeys()), new Set(items.map(({ key }) => key)));
    },

    async 'keeps long numbers exact'(fixture) {
      await fixture.add(records(0, 1, new ExactNumber('9223372036854775807')));
      const [item] = (await new Puller(port, fixture).drain(null)).items;
      assert.equal(stringifyJson((item!.payload as JsonObject).value), '9223372036854775807');
    },
  });
  return [...general, ...ofRecords];
}
