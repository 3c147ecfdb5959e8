import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { DELIVERED, isFinal, NOT_SENT, refused, SKIPPED } from '#plugin/outcome';
import { MemoryLedger } from '../../../../test/support/memory-ledger.js';
import { isOpen } from '../../ledger/domain/row.js';
import { planRound } from './plan-round.js';
import { recordIntents, settleRound } from './settle-round.js';

const error = { code: 'c', message: 'm' };

/** The pure round over a ledger in memory, against a sink that misbehaves as a script says. */
class Model extends MemoryLedger {
  /** The indexes of the changes that took effect, in order. */
  effects = [];
  writes = 0;

  constructor(
    readonly delivery,
    readonly changes,
  ) {
    super();
  }

  prepare(index) {
    const { key, fate } = this.changes[index];
    const outcome = { filtered: SKIPPED, bad: refused('c', 'm') }[fate] ?? null;
    return {
      item: { change: `${index}` },
      op: 'upsert',
      key,
      unkeyed: false,
      outcome,
      body: `${index}`,
      fields: null,
      source: null,
      destination: null,
    };
  }

  acquire(size) {
    const page = [...this.changes.keys()].slice(this.drive.cursor, this.drive.cursor + size);
    const fresh = page
      .filter((index) => !this.drive.ahead.includes(`${index}`))
      .map((index) => this.prepare(index));
    const cursor = this.drive.cursor + page.length;
    return {
      acquired: this.acquired(fresh, size, ({ change }) => this.prepare(Number(change))),
      wholePage: {
        items: page.map((index) => ({ change: `${index}` })),
        cursor,
        more: cursor < this.changes.length,
      },
    };
  }

  round({ size, answers, crash }) {
    const { acquired, wholePage } = this.acquire(size);
    const before = this.drive;
    const attempt = this.attempt(this.delivery);
    const plan = planRound(before, acquired, {
      isKeyed: false,
      probes: before.suspicion >= 128 ? 2 : null,
      random: () => 0,
    });
    const write = `w${++this.writes}`;
    if (this.delivery === 'at_most_once')
      this.commit(recordIntents(before, acquired, plan, write, this.now + 5000, attempt));
    const stopped = new Set();
    plan.sendable.forEach((entry, index) => {
      const word = stopped.has(entry.key)
        ? 'cut'
        : (answers[index] ?? (this.changes[entry.writes[0].body].fate === 'jammed' ? 'busy' : 'ok'));
      const ticket = `${write}/${index}`;
      if (['ok', 'lost', 'hang'].includes(word)) this.effects.push(Number(entry.writes[0].body));
      entry.deadlineAt = this.now + 5000;
      entry.answer = {
        ok: DELIVERED,
        cut: NOT_SENT,
        lost: { status: 'uncertain', error, outage: true },
        hang: { status: 'waiting', reason: 'in_flight', ticket },
        busy: { status: 'failed', retry: true, error, outage: true },
        limited: { status: 'waiting', reason: 'rate_limited', delayMs: 2000, error },
      }[word];
      if (crash !== 'host') this.tickets.set(ticket, word === 'hang' ? DELIVERED : entry.answer);
      if (!isFinal(entry.answer)) stopped.add(entry.key);
    });
    const result = { ...attempt, wholePage, trouble: null, maxUnresolved: 1000, isKeyed: false };
    if (!crash) this.commit(settleRound(before, acquired, plan, result).commit);
    this.now += 700;
  }
}

const changes = fc.array(
  fc.record({
    key: fc.constantFrom('a', 'b', 'c', 'd'),
    fate: fc.constantFrom('send', 'send', 'send', 'send', 'filtered', 'bad'),
  }),
  { maxLength: 40, size: 'max' },
);
const script = fc.array(
  fc.record({
    size: fc.integer({ min: 1, max: 12 }),
    answers: fc.array(fc.constantFrom('ok', 'ok', 'cut', 'lost', 'hang', 'busy', 'limited')),
    crash: fc.constantFrom(null, null, null, 'worker', 'host'),
  }),
  { maxLength: 25, size: 'max' },
);

describe.each(['at_least_once', 'at_most_once'])(
  'rounds into an %s sink, with failures and crashes',
  (delivery) => {
    it('lose nothing, keep each record in order, and repeat only what may be repeated', async () => {
      await fc.assert(
        fc.property(changes, script, (list, rounds) => {
          const model = new Model(delivery, list);
          for (const round of rounds) model.round(round);
          for (let n = 0; n < 80; n++) model.round({ size: 8, answers: [], crash: null });

          expect(model.drive).toMatchObject({ cursor: list.length, ahead: [] });
          const open = [...model.rows.values()].filter(({ state }) => isOpen(state));
          const inLedger = open.map(({ position }) => Number(model.items.get(position).change));
          expect(new Set(inLedger).size).toBe(inLedger.length);
          list.forEach(({ fate }, index) =>
            expect(fate === 'filtered' || model.effects.includes(index) || inLedger.includes(index)).toBe(
              true,
            ),
          );
          const firsts = [...new Set(model.effects)];
          if (delivery === 'at_most_once') expect(model.effects).toEqual(firsts);
          for (const key of 'abcd') {
            const order = firsts.filter((index) => list[index].key === key);
            expect(order).toEqual(order.toSorted((a, b) => a - b));
            // Only an uncertain change may leave anything unresolved.
            const [head] = model.chain(key);
            expect(head === undefined || (delivery === 'at_most_once' && head.state === 'uncertain')).toBe(
              true,
            );
          }
        }),
        { numRuns: 400 },
      );
    });

    it('get past pages of records that all fail like an outage, yet set few aside in a long real one', () => {
      const jammed = (count, probes) => {
        const list = Array.from({ length: count + 1 }, (_, n) => ({
          key: `k${n}`,
          fate: n < count ? 'jammed' : 'send',
        }));
        const model = new Model(delivery, list);
        for (let n = 0; n < probes; n++) model.round({ size: 20, answers: [], crash: null });
        return [model.effects, model.drive.ledger.retrying + model.drive.ledger.waiting];
      };
      expect(jammed(60, 20)).toEqual([[], 0]);
      expect(jammed(60, 120)).toEqual([[60], 60]);
      expect(jammed(1000, 300)).toEqual([[], 80]);
    });
  },
);
