import assert from 'node:assert/strict';
import { ExactNumber, type Json, type JsonObject, stringifyJson } from '#expression/json';
import type { SourceContext, SourceItem, SourcePort } from '#plugin/source';
import { casesOf, type ConformanceCase } from './conformance.js';
import { type EmptySource, Puller } from './pulling.js';
import { signalSourceConformance } from './signal-conformance.js';

/** An empty source of records of the form `{ id, value }`. */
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
    const { config, context } = fixture;
    let added = 0;
    return { config, context, trigger: () => fixture.add(records(added++, 1)), close: () => fixture.close() };
  });

  const ofRecords = casesOf(setUp, {
    async 'gives each item once and in order, resuming from any cursor'(fixture) {
      const source = new Puller(port, fixture);
      for (const batch of [records(0, 10), records(10, 1), records(11, 12)]) await fixture.add(batch);
      const { pages, items, cursor } = await source.drain(null, { limit: 4 });
      for (const page of pages.slice(0, -1)) assert.equal(page.items.length, 4);
      assert.deepEqual(ids(items), upTo(23));
      assert.equal(new Set(items.map(({ change }) => change)).size, 23);
      assert.deepEqual((await source.afresh({ cursor })).items, []);
      await fixture.add(records(23, 1));
      assert.deepEqual(ids((await source.afresh({ cursor })).items), [23]);
    },

    async 'gives the same items again for the same cursor, while it stays open'(fixture) {
      await fixture.add(records(0, 6));
      await new Puller(port, fixture).whileOpen(async (pull) => {
        const { cursor } = await pull({ limit: 2 });
        const first = await pull({ cursor });
        assert.deepEqual(ids(first.items), [2, 3, 4, 5]);
        assert.deepEqual((await pull({ cursor })).items, first.items);
      });
    },

    async 'bounds a page by bytes, yet always makes progress'(fixture) {
      await fixture.add(records(0, 5, 'x'.repeat(10_000)));
      const { items, more } = await new Puller(port, fixture).afresh({ maxBytes: 100 });
      assert.deepEqual({ ids: ids(items), more }, { ids: [0], more: true });
    },

    async 'keeps long numbers exact'(fixture) {
      await fixture.add(records(0, 1, new ExactNumber('9223372036854775807')));
      const [item] = (await new Puller(port, fixture).afresh()).items;
      assert.equal(stringifyJson((item!.payload as JsonObject).value), '9223372036854775807');
    },
  });
  return [...general, ...ofRecords];
}
