import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { Catalog } from '#plugin/catalog';
import { outcomesOf } from '#delivery/domain/wire';
import { Write } from '#delivery/write';
import { checkSchema } from '#documents/domain/schema';
import { ExactNumber, type Json, type JsonObject, stringifyJson } from '#expression/json';
import { DriveFault } from '#plugin/outcome';
import type { SinkContext, SinkPort, WriteItem } from '#plugin/sink';
import { casesOf, type ConformanceCase } from './conformance.js';

/** An empty destination for records of the form `{ id, value }`, both of which it keeps as text. */
export interface SinkFixture {
  /** With `id` as the key, if the sink has one. */
  config: JsonObject;
  context: SinkContext;
  /** A `value` that the destination refuses for good. */
  refusedValue: Json;
  /** For each `id` that the destination holds, its latest `value`. */
  read(): Promise<Record<string, string>>;
  /** Makes the destination unreachable, or reachable again. */
  setDown(isDown: boolean): Promise<void>;
  close(): Promise<void>;
}

const AWKWARD = `'"; -- \\ \t %2e%2e/ $1 \${{ 1 }} é 😀`;

function upsert(id: string, value: Json): WriteItem {
  return {
    deliveryKey: randomUUID(),
    key: id,
    op: 'upsert',
    fields: ['id', 'value'],
    body: stringifyJson({ id, value }),
    ref: null,
    source: null,
  };
}

/** The checks that every sink must pass. It is driven as the sink host drives it. */
export function sinkConformance(port: SinkPort<never>, setUp: () => Promise<SinkFixture>): ConformanceCase[] {
  const sink = port as SinkPort;
  const sendOnce = async (
    { config, context }: SinkFixture,
    items: WriteItem[],
    fence = () => Promise.resolve(),
  ) => {
    const writable = sink.open(config, context);
    const write = new Write(randomUUID(), items, {
      origin: 'conformance',
      principal: 'operator',
      lane: 'conformance',
      timeLeftMs: () => 20_000,
      fence,
    });
    await write.start(() => (sink.batching === 'page' ? write.asPage(writable) : write.byItem(writable)));
    const report = write.report();
    return { trouble: report.trouble, outcomes: outcomesOf(report, items.length) };
  };

  /** As the engine does, gives a sink that answers with refs a record's next change only with its last ref. */
  const sendWithRefs = async (fixture: SinkFixture, items: WriteItem[], fence?: () => Promise<void>) => {
    const refs = new Map<string, string>();
    const all: Awaited<ReturnType<typeof sendOnce>> = { trouble: null, outcomes: [] };
    for (const item of items) {
      const { trouble, outcomes } = await sendOnce(
        fixture,
        [{ ...item, ref: refs.get(item.key) ?? null }],
        fence,
      );
      const outcome = outcomes[0]!;
      if (outcome.status === 'delivered' && outcome.ref !== undefined) refs.set(item.key, outcome.ref);
      all.trouble ??= trouble;
      all.outcomes.push(outcome);
    }
    return all;
  };

  const send = async (fixture: SinkFixture, items: WriteItem[], fence?: () => Promise<void>) => {
    const sent = await (sink.describe(fixture.config).givesRefs ? sendWithRefs : sendOnce)(
      fixture,
      items,
      fence,
    );
    return { ...sent, statuses: sent.outcomes.map(({ status }) => status) };
  };

  return casesOf(setUp, {
    async 'declares itself, and accepts a fitting config'({ config, context }) {
      assert.ok(new Catalog({ sources: [], sinks: [port], kinds: [] }).sinks.has(port.name));
      assert.deepEqual([...checkSchema(sink.configSchema, config), ...(sink.validate?.(config) ?? [])], []);
      assert.notDeepEqual(checkSchema(sink.configSchema, { ...config, no_such_key: 1 }), []);
      assert.deepEqual((await sink.check?.(config, context)) ?? [], []);
    },

    async "answers each item, and keeps each record's changes in order"(fixture) {
      const items = Array.from({ length: 30 }, (_, n) => upsert(`r${n % 3}`, `v${n}`));
      assert.deepEqual(
        (await send(fixture, items)).statuses,
        items.map(() => 'delivered'),
      );
      assert.deepEqual(await fixture.read(), { r0: 'v27', r1: 'v28', r2: 'v29' });
    },

    async 'carries text and long numbers unchanged'(fixture) {
      const long = '12345678901234567890.123456789010';
      await send(fixture, [upsert(AWKWARD, AWKWARD), upsert('long', new ExactNumber(long))]);
      assert.deepEqual(await fixture.read(), { [AWKWARD]: AWKWARD, long });
    },

    async 'refuses a bad item alone, and says why'(fixture) {
      const { outcomes, statuses } = await send(fixture, [
        upsert('a', '1'),
        upsert('bad', fixture.refusedValue),
        upsert('b', '2'),
      ]);
      assert.deepEqual(statuses, ['delivered', 'failed', 'delivered']);
      const [, refusal] = outcomes;
      assert.ok(
        refusal?.status === 'failed' && !refusal.retry && refusal.error.code && refusal.error.message,
      );
      assert.deepEqual(await fixture.read(), { a: '1', b: '2' });
    },

    async 'blames an outage on the drive, not on items, and recovers'(fixture) {
      const items = [upsert('a', '1'), upsert('b', '2')];
      await fixture.setDown(true);
      const { trouble, statuses } = await send(fixture, items);
      assert.deepEqual([trouble?.phase, ...statuses], ['degraded', 'waiting', 'waiting']);
      await fixture.setDown(false);
      assert.deepEqual((await send(fixture, items)).statuses, ['delivered', 'delivered']);
    },

    ...(sink.operations.includes('delete') && {
      async 'deletes a record, also one that is not there'(fixture: SinkFixture) {
        const remove = (id: string): WriteItem => ({
          ...upsert(id, null),
          op: 'delete',
          body: 'null',
          fields: null,
        });
        const { statuses } = await send(fixture, [
          upsert('a', '1'),
          upsert('b', '2'),
          remove('a'),
          remove('c'),
        ]);
        assert.ok(statuses.every((status) => status === 'delivered' || status === 'skipped'));
        assert.deepEqual(await fixture.read(), { b: '2' });
      },
    }),

    ...(sink.delivery === 'exactly_once' && {
      async 'takes a repeated write, and nothing from an overtaken one'(fixture: SinkFixture) {
        const items = [upsert('a', '1'), upsert('a', '2')];
        await send(fixture, items);
        assert.deepEqual((await send(fixture, items)).statuses, ['delivered', 'delivered']);
        await send(fixture, [upsert('a', 'stale')], () =>
          Promise.reject(new DriveFault('degraded', 'fenced', 'Overtaken.')),
        );
        assert.deepEqual(await fixture.read(), { a: '2' });
      },
    }),
  });
}
