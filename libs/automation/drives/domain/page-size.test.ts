import { expect, it } from 'vitest';
import { nextPageSize } from './page-size.js';

const sink = { batching: 'page', delivery: 'exactly_once' };

it.each([10, 400, 800])('grows a page that has shrunk, where each write takes %i ms more', (fixedMs) => {
  let size = 1;
  for (let round = 0; round < 20; round++) {
    const pace = { offered: size, started: size, elapsedMs: fixedMs + size / 50 };
    size = nextPageSize(size, { ...pace, more: true, ledgerRows: 0, backlogged: 1 }, sink, 4000);
  }
  expect(size).toBe(4000);
});
