import { httpSink, tableSink, threadSync } from './syncs.js';

/** A quiet sync whose events are timed from just before their append to their arrival. Record 0 can be made to hang. */
export class Trickle {
  #rig;
  #lastId = 0;
  /** Of the events that `latency` has yet to report. */
  #sentAt = new Map();
  #arrivedAt = new Map();

  constructor(rig, name, port = 'http') {
    this.#rig = rig;
    Object.assign(this, { name, port });
  }

  async install() {
    const [rig, name] = [this.#rig, this.name];
    const isTable = this.port === 'postgres.table';
    if (isTable)
      await rig.sql(`create table ${name} (id int primary key, at timestamptz default clock_timestamp())`);
    rig.receiver.routes.set(`/${name}`, ({ id }) => {
      if (id === 0) return 'hang';
      if (!this.#arrivedAt.has(id)) this.#arrivedAt.set(id, Date.now());
      return 200;
    });
    const sink = isTable ? tableSink(name) : httpSink(`/${name}`, this.port);
    await rig.api.apply([{ kind: 'thread', name }, threadSync(name, name, sink)]);
    return this;
  }

  /** Five records every 50 ms, each time with a change of record 0 if it `hangs`. */
  async feed(goesOn, { hangs = false } = {}) {
    const appends = [];
    for (; goesOn(); await this.#rig.sleep(50)) {
      const ids = Array.from({ length: 5 }, () => ++this.#lastId);
      for (const id of ids) this.#sentAt.set(id, Date.now());
      const events = [...(hangs ? [0] : []), ...ids].map((id) => ({ key: id, data: { id } }));
      appends.push(this.#rig.api.call((client) => client.append(this.name, events)));
    }
    await Promise.all(appends);
  }

  /** Of the events since the last call. One that has not come within `withinMs` counts as infinitely late. */
  async latency(withinMs = 20_000) {
    const ids = [...this.#sentAt.keys()];
    await this.#rig.until(async () => {
      if (this.port === 'postgres.table')
        for (const { id, at } of await this.#rig.sql(`table ${this.name}`))
          this.#arrivedAt.set(id, at.getTime());
      return ids.every((id) => this.#arrivedAt.has(id));
    }, withinMs);
    const times = ids
      .map((id) => (this.#arrivedAt.get(id) ?? Infinity) - this.#sentAt.get(id))
      .sort((a, b) => a - b);
    for (const id of ids) this.#sentAt.delete(id);
    const at = (share) => times[Math.ceil(share * times.length) - 1];
    return { events: times.length, p50_ms: at(0.5), p99_ms: at(0.99), max_ms: at(1) };
  }
}

/** For `feed`. */
export function forMs(ms) {
  const until = performance.now() + ms;
  return () => performance.now() < until;
}
