import type { Client } from '#client/client';
import { Problem } from '#client/problem';
import { pause } from '#host/repeat';
import { orderEvent, type Quirk } from '../orders.js';
import type { Stage } from '../story.js';
import { SHIPMENTS_TABLE, shopDocuments } from './documents.js';
import { startPartners } from './partners.js';

const TICK_MS = 500;

/**
 * Keeps a shop going until the signal: orders after `lastOrder`, customers, failures of every kind, a timer and
 * workflow runs. `onLive` is called once there is something to see.
 */
export async function liveOn(
  { client, database, signal }: Stage,
  lastOrder: number,
  onLive: () => void,
): Promise<void> {
  const partners = await startPartners();
  const ended = new AbortController();
  try {
    await database.query(SHIPMENTS_TABLE);
    await client.apply(shopDocuments(partners.url));
    const traffic = sendTraffic(client, lastOrder, AbortSignal.any([signal, ended.signal]));
    await Promise.all([traffic, closeMonths(client, signal).then(() => signal.aborted || onLive())]);
  } finally {
    ended.abort();
    partners.close();
  }
}

/** Leaves a run that has succeeded, one that has failed, one whose guards found most work done, and so an approval. */
async function closeMonths(client: Client, signal: AbortSignal): Promise<void> {
  const run = async (month: string) => {
    const { id } = await client.startRun('month-end', { month });
    while (!signal.aborted && (await client.run(id, { outputs: false })).status === 'running')
      await pause(100, signal);
    return id;
  };
  const first = await run('2026-01');
  if (signal.aborted) return;
  await client.resolveStep(first, 'sign-off', { outcome: 'succeeded' });
  await run('2026-02');
  await run('2026-02');
}

async function sendTraffic(client: Client, lastOrder: number, signal: AbortSignal): Promise<void> {
  for (let tick = 0, sent = 0; !signal.aborted; tick++) {
    const size = Math.round(12 + 5 * Math.sin(tick / 55) + 3 * Math.sin(tick / 13) + 4 * Math.random());
    const orders = Array.from({ length: size }, () => orderEvent(lastOrder + ++sent, quirkOf(sent)));
    // Whoever explores the demo may stop a service or change a thread, which must not end it.
    await Promise.all([
      client.append('orders', orders.join('\n')),
      client.append('customers', [customerEvent(tick)]),
    ]).catch((error: unknown) => (error instanceof Problem ? undefined : Promise.reject(error)));
    await pause(TICK_MS, signal);
  }
}

function quirkOf(nth: number): Quirk | undefined {
  if (nth % 350 === 3) return 'picked_up';
  return nth % 900 === 7 ? 'lower_case_currency' : undefined;
}

function customerEvent(tick: number) {
  const id = `cus_${10_000 + (tick < 12 ? tick % 4 : tick % 5000)}`;
  const data = {
    id,
    email: tick % 240 === 13 ? null : `${id}@example.com`,
    tier: tick % 10 === 0 ? 'gold' : 'standard',
    visits: 1 + (tick % 17),
  };
  return { type: 'customer.updated', key: id, data };
}
