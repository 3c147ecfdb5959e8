import { execFileSync } from 'node:child_process';
import { expect, it } from 'vitest';

it('lets the young space grow, but no further than two halves of 16 MiB', () => {
  const churn = `
    import { setImmediate } from 'node:timers/promises';
    import { getHeapSpaceStatistics } from 'node:v8';
    import { keepHeapSmall } from ${JSON.stringify(new URL('heap.ts', import.meta.url))};
    keepHeapSmall();
    const pages = [];
    let most = 0;
    for (let turn = 0; turn < 3000; turn++) {
      pages[turn % 20] = Array.from({ length: 2000 }, (_, id) => ({ id, tags: [turn] }));
      await setImmediate();
      most = Math.max(most, getHeapSpaceStatistics().find((each) => each.space_name === 'new_space').space_size);
    }
    console.log(String(most / 2 ** 20));`;
  const mib = Number(execFileSync(process.execPath, ['--input-type=module', '--eval', churn]));
  expect(mib).toBeGreaterThan(16);
  expect(mib).toBeLessThanOrEqual(32);
});
