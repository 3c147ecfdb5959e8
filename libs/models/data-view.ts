import { notFound } from '#access/domain/level';
import { requireLevel } from '#access/rights';
import { Problem } from '#client/problem';
import { Batcher } from '#database/batcher';
import type { Queryable } from '#database/statement';
import { isName } from '#documents/domain/schema';
import { type Evaluate, ExpressionError, type Scope } from '#expression/compile';
import { Failure } from '#expression/error';
import type { HostFunction } from '#expression/host';
import { approximate, canonicalJson, type Json, stringifyJson } from '#expression/json';
import { NAME_RULE, recordName } from './domain/record.js';
import { findRecords, listRecords, type RecordQuestion } from './store/read-records.js';

const MOST_RECORDS = 10_000;
const MOST_BYTES = 32 * 1024 * 1024;
const MOST_PASSES = 200;
const NOT_LOADED = new Failure('', '');

const tooMuch = () =>
  new Problem(
    422,
    'too_much_data',
    `An expression may read ${MOST_RECORDS} records or 32 MiB, in ${MOST_PASSES} rounds of lookups.`,
  );

interface Loaded {
  value: Json;
  bytes: number;
}

const measured = (value: Json): Loaded => ({ value, bytes: stringifyJson(value).length });

/** Reads records for many expressions at once. */
export class DataReader {
  readonly #records = new Batcher((questions: RecordQuestion[]) => findRecords(this.database, questions));

  constructor(private readonly database: Queryable) {}

  async record(question: RecordQuestion): Promise<Loaded> {
    const found = isName(question.model) ? await this.#records.add(question) : undefined;
    if (found === 'later') return this.record(question);
    if (!found) throw notFound('models', question.model);
    return { value: found.record && { ...found.record }, bytes: found.bytes };
  }

  async list(principal: string, name: string): Promise<Loaded> {
    const { id } = await requireLevel(this.database, principal, 'read', { collection: 'models', name });
    const { items, next } = await listRecords(this.database, id, { limit: MOST_RECORDS });
    if (next !== null)
      throw new Problem(422, 'too_much_data', `data.list() gives at most ${MOST_RECORDS} records or 8 MiB.`);
    return measured(items.map((record) => ({ ...record })));
  }
}

export interface Viewer {
  principal: string;
  now: () => number;
  /** For `model.method`. */
  ask?: (model: string, method: string, inputs: Json) => Promise<Json>;
}

/**
 * Evaluates expressions that read data. Evaluation cannot wait, so a pass notes what it lacks, that is loaded, and the
 * expression runs again. A view reads each record once, and so gives all its expressions the same answer.
 */
export class DataView {
  /** What the last evaluation read, and whether that included a record which does not exist. */
  reads = new Set<string>();
  sawMissing = false;
  readonly #loaded = new Map<string, Json>();
  #lacking = new Map<string, () => Promise<Loaded>>();
  #bytes = 0;
  #pass = 0;
  readonly #functions: Record<string, HostFunction>;

  constructor(reader: DataReader, { principal, now, ask }: Viewer) {
    const record = (model: Json, given: Json, version: number | null) => {
      const question = { principal, model: textOf(model), name: nameOf(given), version };
      return this.#read(['record', question.model, question.name, version], () => reader.record(question));
    };
    let instant: Date | undefined;
    this.#functions = {
      now: () => (instant ??= new Date(now())),
      'data.latest': (model, name) => record(model, name, null),
      'data.version': (model, name, version) => record(model, name, versionOf(version)),
      'data.list': (model) => this.#read(['list', model], () => reader.list(principal, textOf(model))),
      'model.method': (model, method, inputs = {}) => {
        const call = async () => measured(await ask!(textOf(model), textOf(method), inputs));
        // A pass that lacks something runs on a guess, and a guess must not reach the outside.
        return this.#read(['method', model, method, inputs], this.#lacking.size === 0 ? call : null);
      },
    };
  }

  /** Throws an `ExpressionError`, or a `Problem` for data that may not be read. */
  async evaluate<T>(evaluate: Evaluate<T>, variables: Scope): Promise<T> {
    const scope = { ...variables, ...this.#functions };
    for (this.#pass = 0; this.#pass < MOST_PASSES; this.#pass++) {
      this.reads = new Set();
      this.#lacking = new Map();
      this.sawMissing = false;
      try {
        const result = evaluate(scope);
        if (this.#lacking.size === 0) return result;
      } catch (error) {
        if (this.#lacking.size === 0 || !(error instanceof ExpressionError)) throw error;
      }
      if (this.#loaded.size + this.#lacking.size > MOST_RECORDS || this.#bytes > MOST_BYTES) break;
      await this.#load();
    }
    throw tooMuch();
  }

  #read(question: Json[], load: (() => Promise<Loaded>) | null): Json {
    const key = canonicalJson(question);
    const value = this.#loaded.get(key);
    this.reads.add(key);
    if (value === null && question[0] === 'record') this.sawMissing = true;
    if (value !== undefined) return value;
    if (load) this.#lacking.set(key, load);
    // `all` and `exists` go on past a failure, and `map` and `filter` past a null. Taking turns gathers all of any loop.
    if (this.#pass % 2 === 0) throw NOT_LOADED;
    return null;
  }

  /** Only the first lack is certain to be needed, so only its failure counts. */
  async #load(): Promise<void> {
    const results = await Promise.allSettled(
      [...this.#lacking].map(async ([key, load]) => {
        const { value, bytes } = await load();
        this.#loaded.set(key, value);
        this.#bytes += bytes;
      }),
    );
    if (results[0]!.status === 'rejected') throw results[0]!.reason;
  }
}

function textOf(value: Json): string {
  if (typeof value === 'string') return value;
  throw new Failure('A model or a method is named by text', 'put its name in quotes');
}

function nameOf(value: Json): string {
  const name = recordName(value);
  if (name === null) throw new Failure('This names no record', NAME_RULE);
  return name;
}

function versionOf(value: Json): number {
  const version = approximate(value);
  if (typeof version === 'number' && Number.isInteger(version))
    return Math.max(0, Math.min(version, 2 ** 31 - 1));
  throw new Failure('A version is a whole number', 'count from 1');
}
