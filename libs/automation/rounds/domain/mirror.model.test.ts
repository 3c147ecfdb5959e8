import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { DELIVERED, isFinal, NOT_SENT } from '#plugin/outcome';
import { MemoryLedger } from '../../../../test/support/memory-ledger.js';
import { NO_ADDRESSES } from '../../receipts/domain/addresses.js';
import { answerEntries } from './entry.js';
import { expectDeliveries, withdrawRefused } from './note-delivery.js';
import { planRound } from './plan-round.js';
import { preparer } from './prepare.js';
import { settleRound } from './settle-round.js';
import { dropUnchanged, outdatedBy } from './unchanged.js';

const error = { code: 'c', message: 'm' };
const RULES = {
  isKeyed: true,
  hasKeyFields: true,
  canDelete: true,
  hasEach: true,
  givesRefs: false,
  keepsReceipts: true,
};

const prepare = preparer({
  transform: {
    accepts: () => true,
    each: { variable: 'line', list: ({ payload }) => payload },
    map: ({ line }) => line,
  },
  keyFields: ['id'],
  operations: ['upsert', 'delete'],
  isPolled: true,
});

/** A polled source whose records are lists, mirrored with `each` into a table, with receipts and fingerprints in memory. */
class Mirror extends MemoryLedger {
  source = new Map();
  table = new Map();
  receipts = new Map();
  fingerprints = new Map();
  polls = 0;

  /** Every record as it is now, and as a reconcile pass would, a delete for each that has only receipts. */
  poll() {
    const gone = [...this.receipts.keys()].filter((key) => !this.source.has(key));
    this.polls += 1;
    return [...this.source.keys(), ...gone].map((key) => {
      const [change, payload] = [`${this.polls}${key}`, this.source.get(key) ?? null];
      const op = payload ? 'upsert' : 'delete';
      return { change, load: () => ({ change, key, op, payload, fingerprint: JSON.stringify(payload) }) };
    });
  }

  addresses() {
    const claims = new Map();
    for (const [key, slots] of this.receipts)
      for (const place of slots.values()) claims.set(place, [...(claims.get(place) ?? []), key]);
    return { ...NO_ADDRESSES, ...this.drive, receipts: structuredClone(this.receipts), claims };
  }

  round({ answers, crash }) {
    const items = this.poll();
    const { fresh, unchanged } = dropUnchanged(items.map(prepare), this.fingerprints, this.drive.salt);
    const acquired = { ...this.acquired(fresh, 99, prepare), unchanged, addresses: this.addresses() };
    const { revision } = this.drive;
    const plan = planRound(this.drive, acquired, { ...RULES, probes: null });
    const expected = expectDeliveries(this.drive, plan.sendable);
    for (const key of outdatedBy(plan.sendable, this.fingerprints)) expected.fingerprints.set(key, null);
    this.commit(expected);
    answerEntries(plan.sendable, this.write(plan.writes, answers), 0);
    const wholePage = { items, cursor: this.polls, more: false };
    const result = {
      ...this.attempt('at_least_once'),
      ...RULES,
      wholePage,
      trouble: null,
      maxUnresolved: 1000,
    };
    const { commit } = settleRound(this.drive, acquired, plan, result);
    withdrawRefused(commit, plan.sendable, revision);
    if (!crash) this.commit(commit);
    this.now += 700;
  }

  write(writes, answers) {
    const stopped = new Set();
    return writes.map(({ key, op, ref, body }, index) => {
      const word = stopped.has(key) ? 'cut' : (answers[index] ?? 'ok');
      if (word === 'ok' || word === 'lost') {
        if (op === 'delete') this.table.delete(ref);
        else this.table.set(ref, JSON.parse(body).v);
      }
      const outcome = {
        ok: DELIVERED,
        cut: NOT_SENT,
        lost: { status: 'uncertain', error },
        busy: { status: 'failed', retry: true, error },
      }[word];
      if (!isFinal(outcome)) stopped.add(key);
      return outcome;
    });
  }

  commit(commit) {
    super.commit(commit);
    for (const [key, value] of commit.fingerprints)
      if (value === null) this.fingerprints.delete(key);
      else this.fingerprints.set(key, value);
    for (const { key, slot, destination } of commit.receipts.values()) {
      const slots = this.receipts.get(key) ?? new Map();
      if (destination === undefined) slots.delete(slot);
      else slots.set(slot, destination);
      if (slots.size > 0) this.receipts.set(key, slots);
      else this.receipts.delete(key);
    }
  }
}

const line = fc.record({ n: fc.nat(2), v: fc.nat(1) });
const script = fc.array(
  fc.record({
    edits: fc.array(
      fc.tuple(fc.constantFrom('a', 'b'), fc.option(fc.uniqueArray(line, { selector: ({ n }) => n }))),
      { maxLength: 2 },
    ),
    answers: fc.array(fc.constantFrom('ok', 'ok', 'ok', 'cut', 'lost', 'busy')),
    crash: fc.boolean(),
  }),
  { maxLength: 12, size: 'max' },
);

it('a mirror ends equal to its source, whatever changes between a crash and the next poll', async () => {
  await fc.assert(
    fc.property(script, (rounds) => {
      const mirror = new Mirror();
      for (const round of rounds) {
        for (const [key, lines] of round.edits)
          if (lines)
            mirror.source.set(
              key,
              lines.map(({ n, v }) => ({ id: key + n, v })),
            );
          else mirror.source.delete(key);
        mirror.round(round);
      }
      for (let n = 0; n < 30; n++) mirror.round({ answers: [], crash: false });

      const wanted = new Map([...mirror.source.values()].flat().map(({ id, v }) => [id, v]));
      expect(mirror.table).toEqual(wanted);
      const receipted = [...mirror.receipts.values()].flatMap((slots) => [...slots.values()]);
      expect(new Set(receipted)).toEqual(new Set(wanted.keys()));
      expect(mirror.drive.ledger).toEqual({ retrying: 0, waiting: 0, uncertain: 0, dead: 0 });
    }),
    { numRuns: 500 },
  );
});
