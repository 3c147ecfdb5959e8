// What a system with much in it costs, and how promptly it still answers.
import { deepStrictEqual, ok } from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { expectRequests } from '../harness/endpoint.js';
import { batches, timeRequests, until, upTo } from '../harness/loops.js';
import { connectTo, fromThread, intoTable, PAWL, runOf } from '../harness/shapes.js';
import { percentiles, total } from '../harness/statistics.js';
import { figure, largestService } from '../harness/verdicts.js';
import { pawl } from '../workloads/events/pawl.js';
import { live } from '../workloads/events/timing.js';
import { deadLedger } from './tenfold.js';

/** Percent of a core for each of the system's processes, while nothing is asked of it. */
async function restingCpu(rig, ms) {
  const { seconds, cpu } = await rig.timed(PAWL, () => delay(ms, undefined, { signal: rig.signal }));
  const own = Object.entries(cpu).filter(([group]) => group !== 'benchmark');
  return Object.fromEntries(own.map(([group, spent]) => [group, (spent / seconds) * 100]));
}

export const idle = {
  name: 'idle',
  title: 'Idle automations, ten to a thread',
  size: 10_000,
  measure: (onSystem, size) =>
    onSystem(async (rig) => {
      const latency = async () => percentiles((await live(rig, pawl, {}, 500)).latencies);
      await latency();
      const alone = await latency();
      const sink = await intoTable(rig, 'idle');
      for (const ids of batches(size, 500)) {
        const threadOf = (id) => `idle_${Math.ceil(id / 10)}`;
        await rig.client.apply([
          ...[...new Set(ids.map(threadOf))].map((name) => ({ kind: 'thread', name })),
          ...ids.map((id) => ({ kind: 'sync', name: `idle_${id}`, source: fromThread(threadOf(id)), sink })),
        ]);
      }
      // Their first rounds are no idling. A system that never calms down is measured after a minute all the same.
      for (let look = 0; look < 30 && total(await restingCpu(rig, 2000)) > 10; look++);
      // A minute holds one round of every periodic job, autovacuum included.
      const cpu = await restingCpu(rig, 60_000);
      const beside = await latency();
      const kept = (at, bound) =>
        figure(
          `an active one's ${at}, ${alone[at]} ms alone and ${beside[at]} ms beside them`,
          beside[at] / alone[at],
          '×',
          bound,
        );
      return [
        figure(`CPU with ${size} of them`, total(cpu), '% of a core', { most: 5 }),
        ...Object.entries(cpu).map(([group, share]) => figure(`CPU of ${group}`, share, '% of a core')),
        kept('p50', { most: 1.25 }),
        kept('p99'),
        ...largestService(rig.peakMemory()),
      ];
    }),
};

const TIMER = { leadMs: 8000, apartMs: 37, perSync: 10 };

/** By Postgres's clock, from when a timer is due until its row is written. */
export const timers = {
  name: 'timers',
  title: 'Timers',
  size: 300,
  measure: (onSystem, size) =>
    onSystem(async (rig) => {
      const sink = await intoTable(
        rig,
        'fired',
        'id int PRIMARY KEY, due timestamptz, at timestamptz DEFAULT clock_timestamp()',
      );
      const first = Date.now() + TIMER.leadMs;
      const dueOf = (id) => new Date(first + id * TIMER.apartMs);
      await rig.client.apply(
        [...batches(size, TIMER.perSync)].map((ids) => ({
          kind: 'sync',
          name: `timers_${ids[0]}`,
          schedules: ids.map((id) => ({ name: `t${id}`, once: dueOf(id).toISOString(), payload: { id } })),
          transform: { map: { id: 'payload.id', due: 'payload.due_at' } },
          sink,
        })),
      );
      ok(Date.now() < first, 'The first timer was due before all were installed.');
      const query = 'SELECT due, extract(epoch FROM at - due)::float8 * 1000 AS late FROM fired ORDER BY id';
      const fired = async () => (await rig.database.query(query)).rows;
      await until(rig, 'the timers', async () => (await fired()).length === size, 1000);
      const rows = await fired();
      deepStrictEqual(
        rows.map(({ due }) => due),
        upTo(size).map(dueOf),
      );
      ok(
        rows.every(({ late }) => late >= 0),
        'A timer fired early.',
      );
      const { p50, p99 } = percentiles(rows.map(({ late }) => late));
      return [
        figure('due to row written, p50', p50, ' ms'),
        figure('due to row written, p99', p99, ' ms', { most: 50 }),
      ];
    }),
};

export const status = {
  name: 'status',
  title: 'A large ledger',
  size: 1_000_000,
  measure: (onSystem, size) =>
    onSystem(async (rig) => {
      const { client } = rig;
      await (await deadLedger(rig, size, 'failing')).work();
      const timesOf = async (request, send, bound) => {
        const { p50, p99 } = await timeRequests(send);
        return [figure(`${request}, p50`, p50, ' ms'), figure(`${request}, p99`, p99, ' ms', bound)];
      };
      return [
        ...(await timesOf(`\`status\` over ${size} rows`, () => client.status('failing'), { most: 20 })),
        ...(await timesOf('`health`', () => client.health())),
        ...(await timesOf('a page of 100', () => client.ledger('failing'))),
        ...largestService(rig.peakMemory()),
      ];
    }),
};

const SLOW = { changes: 10, delayMs: 200 };

/** Every drive reads the same few changes of one record, which it must send one after another. */
async function slowDrives(rig, drives, name) {
  const endpoint = await expectRequests(rig, drives * SLOW.changes, SLOW.delayMs);
  // The connection's own limit would otherwise hold back all workers alike.
  const sink = { port: 'http', config: await connectTo(rig, name, endpoint, { concurrency: 1000 }) };
  const syncOf = (drive) => ({
    kind: 'sync',
    name: `${name}_${drive}`,
    source: fromThread(name),
    transform: { map: { drive: String(drive), n: 'payload.n' } },
    sink,
  });
  await rig.client.apply([{ kind: 'thread', name }, ...upTo(drives).map(syncOf)]);
  return {
    work: () =>
      rig.client
        .append(
          name,
          upTo(SLOW.changes).map((n) => ({ key: 'one', data: { n } })),
        )
        .then(endpoint.complete),
    check: async () =>
      deepStrictEqual(
        (await endpoint.received()).bodies.sort((a, b) => a.drive - b.drive),
        upTo(drives).flatMap((drive) => upTo(SLOW.changes).map((n) => ({ drive, n }))),
      ),
  };
}

export const workers = {
  name: 'workers',
  title: 'Many drives into a slow endpoint',
  size: 256,
  async measure(onSystem, size) {
    const secondsWith = (count) =>
      onSystem(
        async (rig) => {
          await runOf(slowDrives)(rig, Math.ceil((size * count) / 8));
          return (await runOf(slowDrives)(rig, size)).seconds;
        },
        { workers: count },
      );
    const [one, four] = [await secondsWith(1), await secondsWith(4)];
    return [
      figure(`one worker takes ${one.toFixed(1)} s, and four ${four.toFixed(1)} s`, one / four, '×', {
        least: 3.5,
      }),
    ];
  },
};
