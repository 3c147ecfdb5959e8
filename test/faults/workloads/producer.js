import { Random } from '../random.js';

const TICK_MS = 100;
const LARGEST_BATCH = 2000;

/** Calls `send` with how many are due, as far as `load` has got, until all of `total` are sent. */
export async function paced({ rig, load }, total, send) {
  for (let sent = 0; sent < total;) {
    const count = Math.min(LARGEST_BATCH, Math.floor(total * load.progress()) - sent);
    if (count > 0) await send(count);
    sent += Math.max(0, count);
    if (count < LARGEST_BATCH) await rig.sleep(TICK_MS);
  }
}

/**
 * Appends events, numbered from 1, to a thread. Each record belongs to one lane, and a lane sends a batch until it
 * is acknowledged, so a record's true order is that of its numbers. `acked` is the history.
 */
export class Producer {
  acked = [];

  constructor(context, thread, { total, records, lanes = 2, deletes = 0, bad = 0 }) {
    Object.assign(this, { context, thread, total, records, lanes, deletes, bad });
  }

  run() {
    return Promise.all(Array.from({ length: this.lanes }, (_, lane) => this.#runLane(lane)));
  }

  #runLane(lane) {
    const { rig, seed, retention } = this.context;
    const random = new Random(seed, `${this.thread} ${lane}`);
    let count = 0;
    const next = () => {
      // Squared, so that a few records change in nearly every page.
      const key = Math.floor((random.next() ** 2 * this.records) / this.lanes) * this.lanes + lane;
      const op = random.chance(this.deletes) ? 'delete' : 'upsert';
      return {
        n: count++ * this.lanes + lane + 1,
        key,
        op,
        isBad: op === 'upsert' && !retention && random.chance(this.bad),
      };
    };
    return paced(this.context, Math.ceil(this.total / this.lanes), async (size) => {
      const changes = Array.from({ length: size }, next);
      const events = changes.map(({ n, key, op, isBad }) => ({
        id: `${n}`,
        key,
        op,
        ...(op === 'upsert' && { data: { id: key, n, bad: isBad } }),
      }));
      await rig.api.call((client) => client.append(this.thread, events));
      this.acked.push(...changes);
    });
  }
}
