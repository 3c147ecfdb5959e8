import { hostname } from 'node:os';
import type { Msg, Subscription } from '@nats-io/transport-node';
import { type CustomTransportStrategy, MessagePattern, Server } from '@nestjs/microservices';
import { lastValueFrom } from 'rxjs';
import { answer, type Bus } from '#bus/bus';
import { subjects } from '#bus/subjects';
import type { ServiceReplica } from '#client/watch-answers';
import { stringifyJson } from '#expression/json';
import { asProblem } from './as-problem.js';
import type { Logger } from './logger.js';

/** One replica of the service gets each message. The handler's result answers it, if it is a request. */
export const OnBus = (subject: string) => MessagePattern(subject, { queue: true });
/** As `OnBus`, for clients: the answer is the plain result or problem, as over HTTP. */
export const OnPublicBus = (subject: string) => MessagePattern(subject, { queue: true, isPublic: true });
/** Every replica gets each message. */
export const OnBroadcast = (subject: string) => MessagePattern(subject, { queue: false });

/** Hands plain NATS messages to controllers. Nest's own NATS transport would wrap each in an envelope. */
export class BusTransport extends Server implements CustomTransportStrategy {
  readonly #subscriptions: Subscription[] = [];
  readonly #running = new Set<Promise<void>>();

  constructor(
    private readonly bus: Bus,
    private readonly service: string,
    private readonly log: Logger,
  ) {
    super();
  }

  async listen(ready: () => void): Promise<void> {
    this.addHandler(subjects.ping(this.service), () => Promise.resolve(true), false, { queue: true });
    const replica: ServiceReplica = {
      service: this.service,
      instance: `${hostname()}:${process.pid}`,
      started_at: new Date(performance.timeOrigin).toISOString(),
    };
    this.addHandler(subjects.rollCall, () => Promise.resolve(replica), false, { queue: false });
    for (const [subject, handler] of this.getHandlers()) {
      const handle = async (message: Msg) => {
        const result = this.transformToObservable<unknown>(await handler(message));
        return lastValueFrom(result, { defaultValue: undefined });
      };
      this.#subscriptions.push(
        this.bus.nats.subscribe(subject, {
          queue: handler.extras?.queue ? this.service : undefined,
          callback: (error, message) =>
            error ? undefined : this.#track(message, handle(message), handler.extras?.isPublic === true),
        }),
      );
    }
    // If the connection breaks just now, the next one subscribes again.
    await this.bus.nats.flush().catch(() => {});
    ready();
  }

  /** Stops taking messages, and finishes those that were taken. */
  async close(): Promise<void> {
    const subscriptions = this.#subscriptions.splice(0);
    if (this.bus.connected) await Promise.allSettled(subscriptions.map((each) => each.drain()));
    await Promise.all(this.#running);
  }

  on(): never {
    throw new Error('The bus transport emits no events.');
  }

  unwrap<T>(): T {
    return this.bus as T;
  }

  #track(message: Msg, work: Promise<unknown>, isPublic: boolean): void {
    const respond = (result: unknown) =>
      isPublic ? void message.respond(stringifyJson(result)) : answer(message, result);
    const running: Promise<void> = work
      .catch((error: unknown) => asProblem(error, this.log))
      .then((result) => (message.reply ? respond(result) : undefined))
      .catch((error: unknown) => this.log.warn({ err: error }, 'Could not answer a request'))
      .finally(() => this.#running.delete(running));
    this.#running.add(running);
  }
}
