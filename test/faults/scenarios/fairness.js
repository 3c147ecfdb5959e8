import { Rig } from '../rig/rig.js';
import { tableSink, threadSync } from '../workloads/syncs.js';
import { forMs, Trickle } from '../workloads/trickle.js';

const PROMISED_P99_MS = 2000;
const MEASURED_MS = 7000;
const BACKLOG = 400_000;
/** Each worker has this many, so that four hogs leave none free. */
const SLOTS = 2;

const remove = (rig, names) =>
  Promise.all(names.map((name) => rig.api.call((client) => client.deleteAutomation(name, name))));

async function besideHangingRecord(rig, port) {
  const trickle = await new Trickle(rig, port.replace('.', '_'), port).install();
  const session = await rig.scratch.connect();
  try {
    if (port === 'postgres.table') {
      await session.query(`insert into ${trickle.name} values (0)`);
      await session.query(`begin; select from ${trickle.name} for update`);
    }
    await trickle.feed(forMs(MEASURED_MS), { hangs: true });
    return await trickle.latency();
  } finally {
    session.release(true);
    await remove(rig, [trickle.name]);
  }
}

/** Syncs of one thread that want every slot, for longer than the quiet one is timed. */
async function besideHogs(rig, quiet, thread, transform) {
  const names = Array.from({ length: 2 * SLOTS }, (_, n) => `${thread}_${n}`);
  for (const name of names) await rig.sql(`create table ${name} (id int primary key)`);
  await rig.api.apply(names.map((name) => threadSync(name, thread, tableSink(name), { transform })));
  await quiet.feed(forMs(MEASURED_MS));
  const statuses = await Promise.all(names.map((name) => rig.api.status(name)));
  if (statuses.some(({ drives }) => drives[0].lag === 0))
    rig.violated('blind', `The ${thread} ended too soon to show anything.`);
  const latency = await quiet.latency();
  const sum = (count) => statuses.reduce((total, status) => total + count(status), 0);
  const [dead] = (await rig.api.call((client) => client.ledger(names[0], { limit: 1 }))).items;
  await remove(rig, names);
  return {
    ...latency,
    hogs: { delivered: sum((s) => s.delivered), dead: sum((s) => s.ledger.dead), code: dead?.error.code },
  };
}

async function fill(rig, thread, count, dataOf) {
  await rig.api.apply([{ kind: 'thread', name: thread }]);
  const lines = Array.from({ length: count }, (_, id) => JSON.stringify({ data: dataOf(id) }));
  await rig.api.call((client) => client.append(thread, lines.join('\n')));
}

/** The latency of ordinary records beside one that hangs, beside backfills, and beside expressions built to be expensive. */
export function fairness(options) {
  return Rig.with({ ...options, env: { PAWL_WORKER_SLOTS: SLOTS } }, async (rig) => {
    const figures = {};
    await Promise.all(
      ['http', 'http.once', 'postgres.table'].map(async (port) => {
        figures[`hanging ${port}`] = await besideHangingRecord(rig, port);
      }),
    );
    const quiet = await new Trickle(rig, 'quiet').install();
    await fill(rig, 'backfill', BACKLOG, (id) => ({ id }));
    figures.backfill = await besideHogs(rig, quiet, 'backfill', {});
    await fill(rig, 'costly', 20_000, (id) => ({ id, size: 1000 }));
    const cubic =
      'range(0, payload.size).map(a, range(0, payload.size).map(b, range(0, payload.size).map(c, a + b + c)))';
    figures.expensive = await besideHogs(rig, quiet, 'costly', { map: { id: `size(${cubic})` } });
    const { delivered, dead } = figures.expensive.hogs;
    if (delivered > 0 || dead === 0)
      rig.violated('unbounded', 'The expensive expression did not fail its items.');
    for (const [name, { p99_ms }] of Object.entries(figures))
      if (!(p99_ms < PROMISED_P99_MS)) rig.violated('stalled', `${name}: p99 is ${p99_ms} ms`);
    return figures;
  });
}
