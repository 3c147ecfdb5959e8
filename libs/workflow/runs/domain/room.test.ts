import { expect, it } from 'vitest';
import { Room } from './room.js';

const MiB = 1024 * 1024;

it('lets the longest log in and grow without keeping short ones out, but no second as long', () => {
  const [room, short, long, second] = [new Room(), {}, {}, {}];
  expect([room.enter(short, MiB), room.enter(long, 40 * MiB), room.grow(long, 64 * MiB)]).toEqual([
    true,
    true,
    true,
  ]);
  expect(room.enter({}, MiB)).toBe(true);
  expect([room.enter(second, 40 * MiB), room.enter({}, 1000), room.grow(long, 64 * MiB)]).toEqual([
    false,
    true,
    true,
  ]);
  room.leave(long);
  expect(room.enter(second, 40 * MiB)).toBe(true);
});

it('puts out runs that grow together, until the rest fit', () => {
  const room = new Room();
  const staying = new Set(Array.from({ length: 100 }, () => ({})));
  for (let size = 1; size <= 64; size++) {
    for (const run of staying) {
      if (room.grow(run, size * MiB)) continue;
      room.leave(run);
      staying.delete(run);
    }
    expect(staying.size).toBeGreaterThan(0);
    expect((staying.size - 1) * size).toBeLessThanOrEqual(17 + size);
  }
});
