import assert from 'node:assert/strict';
import { checkSchema } from '#documents/domain/schema';
import type { SourceContext, SourcePort } from '#plugin/source';
import { casesOf, type ConformanceCase } from './conformance.js';
import { type EmptySource, Puller, timeless } from './pulling.js';

/** An empty source that makes up its own items, such as a monitor. */
export interface SignalFixture<Context = SourceContext> extends EmptySource<Context> {
  /** Causes exactly one more item. It is called only once the earlier ones have been read. */
  trigger(): Promise<void>;
}

/** The checks that every source must pass, whatever its payloads are. */
export function signalSourceConformance<Context>(
  port: SourcePort<never, Context>,
  setUp: () => Promise<SignalFixture<Context>>,
): ConformanceCase[] {
  return casesOf(setUp, {
    async 'accepts a fitting config, and gives nothing while empty'(fixture) {
      const source = new Puller(port, fixture);
      const { config } = fixture;
      assert.deepEqual(checkSchema(port.configSchema, config), []);
      assert.deepEqual(source.port.validate?.(config) ?? [], []);
      assert.deepEqual(source.port.describe(config), source.port.describe(structuredClone(config)));
      assert.deepEqual((await source.drain(await source.start())).items, []);
    },

    async 'gives each change once, under a name of its own, with no memory but its cursor'(fixture) {
      const source = new Puller(port, fixture);
      const changes = new Set<string>();
      let cursor = await source.start();
      for (let count = 1; count <= 3; count++) {
        await fixture.trigger();
        const read = await source.drain(cursor);
        assert.equal(read.items.length, 1, 'One trigger must give one item.');
        assert.equal(changes.add(read.items[0]!.change).size, count, 'Two changes have one name.');
        const idle = await source.drain(read.cursor);
        assert.deepEqual(idle.items, [], 'An item came again after its cursor.');
        cursor = idle.cursor;
      }
    },

    async 'gives an item again for the same cursor, even after the source has moved on'(fixture) {
      const source = new Puller(port, fixture);
      const start = await source.start();
      await fixture.trigger();
      const page = (await source.drain(start)).pages.find(({ items }) => items.length > 0);
      assert.ok(page, 'One trigger must give one item.');
      await fixture.trigger();
      const [again] = (await source.afresh({ cursor: page.from, limit: 1 })).items;
      assert.deepEqual(timeless(again), timeless(page.items[0]));
    },

    async 'says when to pull again, unless the engine knows'(fixture) {
      const source = new Puller(port, fixture);
      const { thread, pace } = source.port.describe(fixture.config);
      if (thread !== undefined || pace !== undefined) return;
      const empty = await source.drain(await source.start());
      await fixture.trigger();
      for (const { pages } of [empty, await source.drain(empty.cursor)]) {
        assert.ok(Number.isFinite(pages.at(-1)?.againInMs), 'The last page must give againInMs.');
      }
    },

    async 'stops waiting when its signal aborts'(fixture) {
      const source = new Puller(port, fixture);
      const pull = { cursor: await source.start(), waitMs: 20_000, signal: AbortSignal.timeout(100) };
      const startedAt = performance.now();
      await source.afresh(pull).catch(() => {});
      assert.ok(performance.now() - startedAt < pull.waitMs / 2, 'The pull outlasted its signal.');
    },
  });
}
