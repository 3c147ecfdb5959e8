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

/** The call for the item at `index`. Its `id` is the same at every attempt. */
interface Call {
  id: string;
  index: number;
  deliveryKey: string;
  item: Prepared;
}

interface Finished {
  items: Prepared[];
  trouble: Trouble | null;
}

export interface CallRound {
  drive: Drive;
  program: Program;
  subject: string;
  now: () => number;
}

/** Makes the calls of `transform.call`. An answer is stored before it is used, and every later attempt reuses it. */
export class Calls {
  /** By drive. A call outlives the round, and the turn, that started it. */
  readonly #running = new Map<string, Set<string>>();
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
  async finish(round: CallRound, items: Prepared[], keyOf: (index: number) => string): Promise<Finished> {
    const { model, method } = round.program.declaration.call!;
    const calls = items.flatMap((item, index): Call[] => {
      if (!item.call) return [];
      const deliveryKey = keyOf(index);
      const id = hash('sha256', canonicalJson([deliveryKey, model, method, item.call.inputs]), 'base64url');
      return [{ id, index, deliveryKey, item }];
    });
    if (calls.length === 0) return { items, trouble: null };
    const stored = await findPrepared(
      this.database,
      calls.map(({ id }) => id),
    );
    const running = this.#running.get(round.drive.id) ?? new Set<string>();
    const unanswered = calls.filter(({ id }) => !stored.has(id) && !this.#ended.has(id) && !running.has(id));
    let trouble = await this.#startSome(round, running, unanswered);

    const finished = [...items];
    const mapBy = performance.now() + STARTING_MS;
    for (const [count, { id, index, item }] of calls.entries()) {
      const answer = stored.get(id);
      const end = this.#ended.get(id) ?? (answer ? { answer } : undefined);
      if (!end || performance.now() > mapBy) {
        if (running.has(id)) finished[index] = { ...item, call: null, outcome: STILL_CALLING };
        continue;
      }
      this.#ended.delete(id);
      if ('answer' in end) finished[index] = item.call!.finish(parseJson(end.answer));
      else if ('outcome' in end) finished[index] = { ...item, call: null, outcome: end.outcome };
      else trouble = end.trouble;
      if (count % 64 === 63) await setImmediate();
    }
    return { items: finished, trouble };
  }

  /** Answers with why none could be started, if that is so. */
  async #startSome(round: CallRound, running: Set<string>, calls: Call[]): Promise<Trouble | null> {
    if (calls.length === 0) return null;
    const { drive, program, subject } = round;
    const { model, method: name } = program.declaration.call!;
    let method: FoundMethod;
    try {
      method = await this.methods.find(subject, model, name, true);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      return { phase: 'degraded', code: error.code, message: `transform.call: ${error.message}` };
    }
    const startBy = performance.now() + STARTING_MS;
    const queue = calls.values();
    let isDown = false;
    const work = async () => {
      for (const call of queue) {
        if (isDown || performance.now() > startBy) return;
        this.#running.set(drive.id, running.add(call.id));
        const end = await this.#call(round, method, call);
        isDown ||= 'trouble' in end;
        this.#ended.set(call.id, end);
        if (running.delete(call.id) && running.size === 0) this.#running.delete(drive.id);
      }
    };
    const waited = new AbortController();
    const workers = Array.from({ length: Math.max(0, AT_ONCE - running.size) }, work);
    await Promise.race([Promise.all(workers), pause(WAITING_MS, waited.signal)]);
    waited.abort();
    return null;
  }

  async #call(
    { drive, program, subject, now }: CallRound,
    method: FoundMethod,
    { id, deliveryKey, item: { call, traceparent } }: Call,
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
