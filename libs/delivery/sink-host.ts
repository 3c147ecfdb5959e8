import type { Msg } from '@nats-io/transport-node';
import { answer, type Bus } from '#bus/bus';
import { subjects } from '#bus/subjects';
import type { Catalog } from '#plugin/catalog';
import { pause } from '#host/repeat';
import { DriveFault, isInFlight } from '#plugin/outcome';
import { assertOrigin, decodeWrite, type Fence, type FirstReport, type WriteReport } from './domain/wire.js';
import type { Sinks } from './sinks.js';
import { Write } from './write.js';

/** What a worker may send to a write's ticket subject. */
export type TicketRequest = 'wait' | 'collect' | 'forget';

/** How long past its deadline a write's answers can still be collected. */
const KEPT_MS = 60_000;
const STOP_MS = 10_000;

/** Runs writes, and keeps the answers that a worker may come back for. */
export class SinkHost {
  readonly #running = new Set<Write>();
  /** Writes that have answers which no worker has seen. */
  readonly #uncollected = new Set<Write>();

  constructor(
    private readonly bus: Bus,
    private readonly catalog: Catalog,
    private readonly sinks: Sinks,
    private readonly isCurrent: (fence: Fence) => Promise<boolean>,
  ) {}

  async write(bytes: Buffer): Promise<FirstReport> {
    const receivedAt = performance.now();
    const { header, items } = decodeWrite(bytes);
    assertOrigin(header);
    const port = this.catalog.sink(header.sink.port);
    const timeLeftMs = () => header.timeLeftMs - (performance.now() - receivedAt);
    const fence = async () => {
      if (timeLeftMs() > 0 && (await this.isCurrent(header.fence))) return;
      throw new DriveFault(
        'degraded',
        'fenced',
        'The round had expired or been overtaken, so nothing was written.',
      );
    };
    const isOnce = port.delivery === 'at_most_once';
    const write = new Write(
      header.id,
      items,
      {
        origin: header.origin,
        principal: header.principal,
        lane: header.fence.drive,
        timeLeftMs,
        fence,
      },
      !isOnce,
    );
    // If the worker dies, its successor collects these answers instead of calling every item uncertain.
    if (isOnce) this.#keep(header.id, write, timeLeftMs());
    this.#running.add(write);
    void write
      .start(() =>
        this.sinks.use(header, async (sink) => {
          if (!sink.checksFence) await fence();
          await (port.batching === 'page' ? write.asPage(sink) : write.byItem(sink));
        }),
      )
      .then(() => this.#running.delete(write));
    await write.ripen();
    if (!isOnce && !write.isDone) this.#keep(header.id, write, timeLeftMs());
    return { ...this.#report(write), isKept: isOnce || !write.isDone };
  }

  /** A command has overtaken these drives. */
  fenced(drives: readonly string[]): void {
    for (const write of this.#running) if (drives.includes(write.lane)) write.stop();
  }

  /** Waits, within bounds, until what was started has finished and its answers have been fetched. */
  async stop(): Promise<void> {
    for (const write of this.#running) write.stop();
    const until = performance.now() + STOP_MS;
    while (this.#running.size + this.#uncollected.size > 0 && performance.now() < until) await pause(20);
  }

  #report(write: Write): WriteReport {
    const report = write.report();
    if (!report.running && !report.exceptions.some(([, outcome]) => isInFlight(outcome)))
      this.#uncollected.delete(write);
    return report;
  }

  /** A subject of its own lets NATS itself tell a worker when no host has the write any more. */
  #keep(id: string, write: Write, timeLeftMs: number): void {
    const forget = () => {
      clearTimeout(timer);
      subscription.unsubscribe();
      this.#uncollected.delete(write);
    };
    const serve = async (message: Msg) => {
      const request = message.string() as TicketRequest;
      if (request === 'forget') return forget();
      if (request === 'wait') await write.ripen();
      answer(message, this.#report(write));
    };
    const timer = setTimeout(forget, timeLeftMs + KEPT_MS);
    const subscription = this.bus.nats.subscribe(subjects.sinkTicket(id), {
      // A worker that gets no answer asks again.
      callback: (error, message) => (error ? undefined : void serve(message).catch(() => {})),
    });
    this.#uncollected.add(write);
  }
}
