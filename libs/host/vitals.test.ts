import { expect, it } from 'vitest';
import { Repeater } from './repeat.js';
import { Vitals } from './vitals.js';

it('calls a job stuck only once it has hung for minutes while Postgres and NATS answered', async () => {
  let [minutes, isUp, finish] = [0, true, null];
  const database = {
    hasKnownSchema: () => (isUp ? Promise.resolve(true) : Promise.reject(new Error('down'))),
  };
  const vitals = new Vitals(
    database,
    { nats: { rtt: async () => 1 } },
    () => performance.now() + minutes * 60_000,
  );
  const hangs = new Promise((resolve) => (finish = resolve));
  const jobs = new Repeater(console);
  jobs.every(1, 'claim slots', () => hangs);
  jobs.every(1, 'prune', () => hangs, { mayTakeLong: true });

  const stuck = [];
  for ([minutes, isUp] of [
    [2, true],
    [4, false],
    [5, true],
    [8, true],
  ])
    stuck.push(await vitals.stuckJobs());
  expect(stuck).toEqual([[], [], [], ['claim slots']]);
  finish();
  await jobs.stop();
  expect(await vitals.stuckJobs()).toEqual([]);
});
