import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { DELIVERED, isFinal, NOT_SENT, refused, SKIPPED } from '#plugin/outcome';
import { collectedOutcomes } from '../../ledger/domain/collected.js';
import { isOpen, isUnresolved, OPEN_STATES, runnableRows } from '../../ledger/domain/row.js';
import { planRound } from './plan-round.js';
import { recordIntents, settleRound } from './settle-round.js';

const CHAIN_ROWS = 4;
const error = { code: 'c', message: 'm' };

/** The pure round over a ledger in memory, against a sink that misbehaves as a script says. */
class Model {
  now = 0;
  rows = new Map();
  items = new Map();
  /** The indexes of the changes that took effect, in order. */
  effects = [];
  tickets = new Map();
  writes = 0;
  drive = {
    salt: 's',
    cursor: 0,
    ahead: [],
    nextPosition: 1,
    unkeyed: 0,
    delivered: 0,
    phase: 'active',
    failures: 0,
    suspicion: 0,
    ledger: { retrying: 0, waiting: 0, uncertain: 0, dead: 0 },
  };

  constructor(
    readonly delivery,
    readonly changes,
  ) {}

  chain(key) {
    return [...this.rows.values()]
      .filter((row) => row.key === key && isUnresolved(row.state))
      .sort((a, b) => a.position - b.position);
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
    const due = [...this.rows.values()].filter(
      ({ nextAttemptAt }) => nextAttemptAt !== null && nextAttemptAt <= this.now,
    );
    const chains = [...new Set(due.map(({ key }) => key))].map((key) => {
      const rows = this.chain(key).slice(0, CHAIN_ROWS);
      return { key, rows: rows.map((row) => ({ ...row, bytes: 1 })), isCut: rows.length === CHAIN_ROWS };
    });
    const inFlight = chains.flatMap(({ rows }) => rows).filter(({ reason }) => reason === 'in_flight');
    const page = [...this.changes.keys()].slice(this.drive.cursor, this.drive.cursor + size);
    const fresh = page
      .filter((index) => !this.drive.ahead.includes(`${index}`))
      .map((index) => this.prepare(index));
    const cursor = this.drive.cursor + page.length;
    const acquired = {
      chains,
      runnable: new Map(
        runnableRows(chains, this.now, size, 99).map(({ position }) => [
          position,
          this.prepare(this.items.get(position)),
        ]),
      ),
      collected: new Map(
        inFlight.map((row) => [
          row.position,
          collectedOutcomes(row, { get: (ticket) => this.tickets.get(ticket) ?? 'gone' }, this.now),
        ]),
      ),
      fresh,
      holding: new Set(fresh.map(({ key }) => key).filter((key) => this.chain(key).length > 0)),
      withDead: new Set(fresh.map(({ key }) => key)),
      unchanged: [],
      addresses: null,
    };
    return {
      acquired,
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
    const attempt = {
      delivery: this.delivery,
      retry: { baseMs: 1000, capMs: 3000, maxAttempts: Infinity },
      now: this.now,
      random: () => 0,
    };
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
      const word = stopped.has(entry.key) ? 'cut' : (answers[index] ?? 'ok');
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

  commit({ drive, rows, removed, parked }) {
    for (const { key, position } of parked)
      for (const row of this.chain(key))
        if (row.position > position && !rows.some((each) => each.row.position === row.position))
          row.nextAttemptAt = null;
    for (const { row, item } of rows) {
      expect(item === null).toBe(this.rows.has(row.position));
      if (item) this.items.set(row.position, Number(item.change));
      this.rows.set(row.position, { ...row });
    }
    for (const position of removed) expect(this.rows.delete(position)).toBe(true);
    this.drive = drive;
    const count = (state) => [...this.rows.values()].filter((row) => row.state === state).length;
    expect(drive.ledger).toEqual(Object.fromEntries(OPEN_STATES.map((state) => [state, count(state)])));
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
    it('lose nothing, keep each record in order, and repeat only what may be repeated', () => {
      fc.assert(
        fc.property(changes, script, (list, rounds) => {
          const model = new Model(delivery, list);
          for (const round of rounds) model.round(round);
          for (let n = 0; n < 80; n++) model.round({ size: 8, answers: [], crash: null });

          expect(model.drive).toMatchObject({ cursor: list.length, ahead: [] });
          const open = [...model.rows.values()].filter(({ state }) => isOpen(state));
          const inLedger = open.map(({ position }) => model.items.get(position));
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
  },
);
