import { hash } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { Problem } from '#client/problem';
import { Batcher } from '#database/batcher';
import type { Queryable } from '#database/statement';
import { messageOf } from '#documents/domain/wording';
import { canonicalJson, parseJson, stringifyJson } from '#expression/json';
import { pause } from '#host/repeat';
import type { FoundMethod, Methods } from '#models/methods';
import { writeRecords } from '#models/store/write-records';
import { isNotSent, type Outcome, type Trouble } from '#plugin/outcome';
import type { Drive } from '../drives/domain/drive.js';
import type { Prepared } from './domain/prepare.js';
import type { Program } from './program.js';
import { findPrepared, type PreparedAnswer, storePrepared } from './store/prepared.js';

/** A round starts calls for this long, and waits for them that long. The rest stay in the page, or wait in the ledger. */
const STARTING_MS = 500;
const WAITING_MS = 1500;
const AT_ONCE = 64;

const STILL_CALLING: Outcome = { status: 'waiting', reason: 'calling' };
const NO_SINK: Trouble = {
  phase: 'degraded',
  code: 'sink_unavailable',
  message: 'No sink service took the call of transform.call.',
};

type Ended = { answer: string } | { outcome: Outcome } | { trouble: Trouble };

export interface CallRound {
  drive: Drive;
  program: Program;
  subject: string;
  now: () => number;
}

/** Makes the calls of `transform.call`. An answer is stored before it is used, and every later attempt reuses it. */
export class Calls {
  /** By drive. A call outlives the round, and the turn, that started it. */
  readonly #running = new Map<string, Map<string, Promise<void>>>();
  readonly #ended = new LRUCache<string, Ended>({
    maxSize: 32_000_000,
    sizeCalculation: (end) => 500 + ('answer' in end ? end.answer.length : 0),
  });
  readonly #store = new Batcher(
    (answers: PreparedAnswer[]) => storePrepared(this.database, answers),
    ({ answer }) => answer.length,
  );

  constructor(
    private readonly database: Queryable,
    private readonly methods: Methods,
  ) {}

  /** The items, with as many mapped as there was time for. One that still has its `call` was not started. */
  async finish(
    round: CallRound,
    items: Prepared[],
    keyOf: (index: number) => string,
  ): Promise<{ items: Prepared[]; trouble: Trouble | null }> {
    const { model, method: name } = round.program.declaration.call!;
    const idOf = ({ call }: Prepared, index: number) =>
      call && hash('sha256', canonicalJson([keyOf(index), model, name, call.inputs]), 'base64url');
    const ids = items.map(idOf);
    if (!ids.some(Boolean)) return { items, trouble: null };
    const stored = await findPrepared(
      this.database,
      ids.filter((id) => id !== null),
    );
    const running = this.#running.get(round.drive.id) ?? new Map<string, Promise<void>>();
    const unanswered = [...ids.entries()].filter(
      ([, id]) => id !== null && !stored.has(id) && !this.#ended.has(id) && !running.has(id),
    );
    let trouble: Trouble | null = null;
    try {
      const method = unanswered.length > 0 && (await this.methods.find(round.subject, model, name, true));
      const start = ([index, id]: [number, string | null]) =>
        this.#call(round, method as FoundMethod, id!, keyOf(index), items[index]!);
      await this.#startSome(round.drive.id, running, unanswered, start);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      trouble = { phase: 'degraded', code: error.code, message: `transform.call: ${error.message}` };
    }
    const finished: Prepared[] = [];
    const mapBy = performance.now() + STARTING_MS;
    for (const [index, item] of items.entries()) {
      const id = ids[index];
      const end = id
        ? (this.#ended.get(id) ?? (stored.get(id) ? { answer: stored.get(id)! } : undefined))
        : undefined;
      if (!end || performance.now() > mapBy)
        finished.push(id && running.has(id) ? { ...item, call: null, outcome: STILL_CALLING } : item);
      else {
        this.#ended.delete(id!);
        if ('trouble' in end) trouble = end.trouble;
        finished.push(
          'answer' in end
            ? item.call!.finish(parseJson(end.answer))
            : 'outcome' in end
              ? { ...item, call: null, outcome: end.outcome }
              : item,
        );
        if (index % 64 === 63) await setImmediate();
      }
    }
    return { items: finished, trouble };
  }

  async #startSome(
    drive: string,
    running: Map<string, Promise<void>>,
    wanted: [number, string | null][],
    call: (entry: [number, string | null]) => Promise<Ended>,
  ): Promise<void> {
    const startBy = performance.now() + STARTING_MS;
    const queue = wanted.values();
    let isDown = false;
    const work = async () => {
      for (const entry of queue) {
        if (isDown || performance.now() > startBy) return;
        const id = entry[1]!;
        const done = call(entry).then((end) => {
          isDown ||= 'trouble' in end;
          this.#ended.set(id, end);
          if (running.delete(id) && running.size === 0) this.#running.delete(drive);
        });
        this.#running.set(drive, running.set(id, done));
        await done;
      }
    };
    const waited = new AbortController();
    const workers = Array.from({ length: Math.max(0, AT_ONCE - running.size) }, work);
    await Promise.race([Promise.all(workers), pause(WAITING_MS, waited.signal)]);
    waited.abort();
  }

  async #call(
    { drive, program, subject, now }: CallRound,
    method: FoundMethod,
    id: string,
    deliveryKey: string,
    { call, traceparent }: Prepared,
  ): Promise<Ended> {
    try {
      const author = { run: null, step: null };
      const { outcome, output, writes, trouble } = await this.methods.call(method, {
        principal: subject,
        inputs: call!.inputs,
        self: {},
        run: null,
        now,
        author,
        fence: null,
        idempotencyKey: id,
        origin: drive.automationId,
        traceparent,
        timeoutMs: program.round.workMs,
      });
      if (trouble || isNotSent(outcome)) return { trouble: trouble ?? NO_SINK };
      if (outcome.status === 'delivered') {
        return {
          answer: await this.#store.add({
            id,
            drive: drive.id,
            deliveryKey,
            answer: stringifyJson(output),
            writes,
          }),
        };
      }
      await writeRecords(
        this.database,
        writes.map((write) => ({ ...write, ...author })),
      );
      return { outcome: asFailure(outcome) };
    } catch (error) {
      return {
        trouble: { phase: 'degraded', code: 'call_failed', message: `transform.call: ${messageOf(error)}` },
      };
    }
  }
}

/** Nothing has gone to the sink yet, so a call of unknown outcome is simply made again, whatever the sink's delivery. */
function asFailure(outcome: Outcome): Outcome {
  if (!('error' in outcome)) return outcome;
  const error = { ...outcome.error, message: `transform.call: ${outcome.error.message}` };
  return outcome.status === 'uncertain' ? { status: 'failed', retry: true, error } : { ...outcome, error };
}
