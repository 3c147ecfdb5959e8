import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { ChangeQueue } from './change-queue.js';

/** Streams transactions of these sizes as a server does: all that commit at or after the position's `lsn`. */
function streamed(sizes, start) {
  const queue = new ChangeQueue(start);
  queue.add({ kind: 'relation', relation: 1, columns: [] }, 0);
  sizes.forEach((size, xid) => {
    const commitLsn = BigInt(10 * xid);
    if (commitLsn < start.lsn) return;
    queue.add({ kind: 'begin', commitLsn, committedAt: 0, xid }, 0);
    queue.pass(commitLsn + 5n);
    for (let n = 0; n < size; n++) queue.add({ kind: 'row', relation: 1, data: `${xid}.${n}` }, 1);
    queue.add({ kind: 'commit', endLsn: commitLsn + 10n }, 0);
  });
  return queue;
}

const rows = ({ entries }) => entries.map(({ row }) => row);
const START = { lsn: 0n, skip: 0 };

it('goes on after any change, whether it seeks there or starts there', async () => {
  const sizes = fc.array(fc.nat(4)).map((list) => [1, ...list]);
  await fc.assert(
    fc.property(sizes, fc.nat(), (transactions, choice) => {
      const whole = streamed(transactions, START);
      const index = choice % whole.entries.length;
      const [position, rest] = [whole.entries[index], rows(whole).slice(index + 1)];
      expect(rows(streamed(transactions, position))).toEqual(rest);
      expect(rows(streamed(transactions, whole.end))).toEqual([]);
      expect(whole.seek(position)).toBe(true);
      expect(rows(whole)).toEqual(rest);
      expect(whole.seek(START)).toBe(false);
    }),
  );
});
