import { hash, randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { notFound } from '#access/domain/level';
import type { Bus } from '#bus/bus';
import { subjects } from '#bus/subjects';
import { Batcher } from '#database/batcher';
import type { Database } from '#database/database';
import type { Queryable } from '#database/statement';
import type { Callable } from '#documents/callables';
import { canonicalJson, type Json, stringifyJson } from '#expression/json';
import { areCurrent } from '#slots/store';
import { type Graph, requireInputs } from '../graph/domain/graph.js';
import { Graphs } from '../graph/graphs.js';
import { decide, type RunCommand } from './domain/decide.js';
import { evolve, type Logged } from './domain/evolve.js';
import { initialRun, isFinished, parentOf, RUN_BYTES, RUNS_ROLE, type RunState } from './domain/run.js';
import { runsFinished, runsStarted } from './run-metrics.js';
import { commitRuns, type RunCommit } from './store/commit-runs.js';
import { insertRuns, type NewRun, type Requested } from './store/insert-runs.js';
import { eventLines, findRuns, lockRun, parseEvent, type RunRow } from './store/read-runs.js';

export interface Start {
  principal: string;
  inputs: Json;
  requestId: string | null;
  ancestors?: string[];
  traceparent?: string;
}

const WATCHED_MS = 5000;

export const fingerprintOf = (inputs: Json) => hash('sha256', canonicalJson(inputs), 'base64url');

/** Every service's way to runs' logs. What many callers ask at the same time takes one statement. */
export class RunLog {
  readonly graphs: Graphs;
  readonly #inserts = new Batcher(
    (runs: NewRun[]) => this.#insert(runs),
    ({ event }) => event.length,
  );
  readonly #commits = new Batcher((commits: RunCommit[]) => this.#commit(commits), bytesOf);
  readonly #rows = new Batcher((ids: string[]) => findRuns(this.database, ids, true));
  readonly #watched = new LRUCache<string, Promise<RunState | undefined>>({
    maxSize: RUN_BYTES,
    ttl: WATCHED_MS,
    ttlAutopurge: true,
  });
  readonly #heads = new Batcher((ids: string[]) => findRuns(this.database, ids, false));

  constructor(
    readonly database: Database,
    readonly bus: Bus,
  ) {
    this.graphs = new Graphs(database);
  }

  /** Throws a `Problem` for inputs that do not fit. With a request id that has been used, it gives that run. */
  async start({ id: workflowId, revision, compiled }: Callable<Graph>, start: Start): Promise<Requested> {
    const { principal, requestId, ancestors = [], traceparent } = start;
    const inputs = requireInputs(compiled, start.inputs);
    const at = new Date().toISOString();
    const event = stringifyJson({
      type: 'run_started',
      inputs,
      principal,
      ancestors,
      traceparent,
      at,
    } satisfies Logged);
    const fingerprint = requestId === null ? null : fingerprintOf(start.inputs);
    const parent = parentOf({ ancestors });
    const run = {
      id: randomUUID(),
      workflowId,
      revision,
      principal,
      requestId,
      fingerprint,
      parent,
      startedAt: at,
      event,
    };
    const requested = await this.#inserts.add(run);
    if (!requested) throw notFound('workflows', compiled.document.name);
    return requested;
  }

  find(id: string, { withEvents = true } = {}): Promise<RunRow | undefined> {
    return (withEvents ? this.#rows : this.#heads).add(id);
  }

  /** The state after event `seq`. Undefined if the run has been deleted meanwhile. */
  async fold(row: RunRow, seq = row.seq): Promise<RunState | undefined> {
    const graph = await this.graphs.revision(row.workflowId, row.revision);
    if (!graph) return undefined;
    const run = initialRun(row.id, graph);
    for (const line of row.events?.split('\n', seq) ?? []) evolve(run, parseEvent(line));
    return (await readOn(this.database, run, seq)) ? run : undefined;
  }

  /** As `fold`, for reading only. Someone who watches a long run, or resolves its iterations, costs only its new events. */
  async look(row: RunRow): Promise<RunState | undefined> {
    if (row.events !== null) return this.fold(row);
    const folding = this.#watched.get(row.id) ?? this.fold(row);
    this.#watched.set(row.id, folding, { size: Math.min(row.bytes, RUN_BYTES) });
    const run = await folding.catch((error: unknown) => {
      this.#watched.delete(row.id);
      throw error;
    });
    return run && (await readOn(this.database, run, row.seq)) ? run : undefined;
  }

  async load(id: string): Promise<RunState | undefined> {
    const row = await this.find(id);
    return row && this.fold(row);
  }

  async isCurrent(claim: { id: string; epoch: number }): Promise<boolean> {
    return (await areCurrent(this.database, [claim]))[0]!;
  }

  commit(commit: RunCommit): Promise<boolean> {
    return this.#commits.add(commit);
  }

  /**
   * Adds a command's events to the log, whoever holds the run's slot. That worker finds its next commit refused, and
   * reads on. The run is locked only for the last few events, and so a busy one cannot keep a command out.
   */
  async command(id: string, command: RunCommand): Promise<RunState> {
    const row = await this.find(id);
    const run = row && (await this.look(row));
    if (!run) throw notFound('runs', id);
    const commits = await this.database.transaction(async (transaction) => {
      const seq = await lockRun(transaction, id);
      if (seq === undefined || !(await readOn(transaction, run, seq))) throw notFound('runs', id);
      const at = new Date().toISOString();
      const events = decide(run, command).map((fact) => stringifyJson({ ...fact, at }));
      if (events.length === 0) return [];
      const status = command.command === 'cancel' ? 'cancelled' : 'running';
      const commit: RunCommit = {
        id,
        seq,
        epoch: null,
        events,
        status,
        ending: isFinished(status) ? seq + events.length : null,
        tells: run.status === status ? null : parentOf(run),
        closes: false,
        writes: [],
        releases: [],
      };
      await commitRuns(transaction, [commit]);
      return [commit];
    });
    this.#announce(commits);
    for (const { seq, events } of commits) foldOn(run, seq, events);
    return run;
  }

  async #insert(runs: NewRun[]) {
    const requested = await insertRuns(this.database, runs);
    runsStarted.inc(runs.filter(({ id }, index) => requested[index]?.id === id).length);
    this.bus.hint(subjects.slotsDue(RUNS_ROLE));
    return requested;
  }

  async #commit(commits: RunCommit[]): Promise<boolean[]> {
    const passed = await commitRuns(this.database, commits);
    this.#announce(commits.filter((_, index) => passed[index]));
    return passed;
  }

  #announce(done: RunCommit[]): void {
    const commanded = done.filter(({ epoch }) => epoch === null).map(({ id }) => id);
    const parents = [...new Set(done.flatMap(({ tells }) => tells ?? []))];
    if (commanded.length + parents.length > 0) {
      this.bus.hint(subjects.runsChanged, JSON.stringify({ commanded, parents }));
      this.bus.hint(subjects.slotsDue(RUNS_ROLE));
    }
    for (const { ending, status } of done) if (ending !== null) runsFinished.inc({ status });
    if (done.some(({ ending }) => ending !== null)) this.bus.hint(subjects.runsEnded);
  }
}

/** False if the log ends before `seq`. */
async function readOn(on: Queryable, run: RunState, seq: number): Promise<boolean> {
  while (run.seq < seq) {
    const after = run.seq;
    const lines = await eventLines(on, run.id, after, seq);
    if (lines.length === 0) return false;
    foldOn(run, after, lines);
  }
  return true;
}

/** Another reader of the same state may have got there first. */
function foldOn(run: RunState, after: number, lines: string[]): void {
  for (const line of lines.slice(run.seq - after)) evolve(run, parseEvent(line));
}

function bytesOf({ events, writes }: RunCommit): number {
  return (
    events.reduce((sum, { length }) => sum + length, 0) +
    writes.reduce((sum, { attributes }) => sum + attributes.length, 0)
  );
}
