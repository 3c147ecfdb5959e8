import { expect } from 'vitest';
import { collectedOutcomes } from '#automation/ledger/domain/collected';
import { isUnresolved, OPEN_STATES, runnableRows } from '#automation/ledger/domain/row';

const CHAIN_ROWS = 4;

/** A drive and its ledger in memory, for models that run the pure round. */
export class MemoryLedger {
  now = 0;
  rows = new Map();
  /** By position, what each row holds. */
  items = new Map();
  /** What the sink host would say of writes that are in flight. */
  tickets = new Map();
  drive = {
    salt: 's',
    cursor: 0,
    revision: 0,
    ahead: [],
    nextPosition: 1,
    unkeyed: 0,
    delivered: 0,
    phase: 'active',
    failures: 0,
    suspicion: 0,
    ledger: { retrying: 0, waiting: 0, uncertain: 0, dead: 0 },
  };

  chain(key) {
    return [...this.rows.values()]
      .filter((row) => row.key === key && isUnresolved(row.state))
      .sort((a, b) => a.position - b.position);
  }

  /** What a round finds in the ledger, beside these fresh items. */
  acquired(fresh, size, prepare) {
    const due = [...this.rows.values()].filter(
      ({ nextAttemptAt }) => nextAttemptAt !== null && nextAttemptAt <= this.now,
    );
    const chains = [...new Set(due.map(({ key }) => key))].map((key) => {
      const rows = this.chain(key).slice(0, CHAIN_ROWS);
      return { key, rows: rows.map((row) => ({ ...row, bytes: 1 })), isCut: rows.length === CHAIN_ROWS };
    });
    const inFlight = chains.flatMap(({ rows }) => rows).filter(({ reason }) => reason === 'in_flight');
    const runnable = runnableRows(chains, this.now, size, 99);
    const words = { get: (ticket) => this.tickets.get(ticket) ?? 'gone' };
    return {
      chains,
      runnable: new Map(runnable.map(({ position }) => [position, prepare(this.items.get(position))])),
      collected: new Map(inFlight.map((row) => [row.position, collectedOutcomes(row, words, this.now)])),
      fresh,
      holding: new Set(fresh.map(({ key }) => key).filter((key) => this.chain(key).length > 0)),
      withDead: new Set(fresh.map(({ key }) => key)),
      unchanged: [],
      addresses: null,
    };
  }

  attempt(delivery) {
    const retry = { baseMs: 1000, capMs: 3000, maxAttempts: Infinity };
    return { delivery, retry, now: this.now, random: () => 0 };
  }

  commit({ drive, rows, removed, parked }) {
    for (const { key, position } of parked)
      for (const row of this.chain(key))
        if (row.position > position && !rows.some((each) => each.row.position === row.position))
          row.nextAttemptAt = null;
    for (const { row, item } of rows) {
      expect(item === null).toBe(this.rows.has(row.position));
      if (item) this.items.set(row.position, item);
      this.rows.set(row.position, { ...row });
    }
    for (const position of removed) expect(this.rows.delete(position)).toBe(true);
    this.drive = { ...drive, revision: drive.revision + 1 };
    const count = (state) => [...this.rows.values()].filter((row) => row.state === state).length;
    expect(drive.ledger).toEqual(Object.fromEntries(OPEN_STATES.map((state) => [state, count(state)])));
  }
}
