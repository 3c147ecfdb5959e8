import { hash, randomUUID } from 'node:crypto';
import { notFound } from '#access/domain/level';
import type { Bus } from '#bus/bus';
import { subjects } from '#bus/subjects';
import { Problem } from '#client/problem';
import { Batcher } from '#database/batcher';
import type { Database } from '#database/database';
import type { Queryable } from '#database/statement';
import type { Callable } from '#documents/callables';
import { canonicalJson, type Json, stringifyJson } from '#expression/json';
import { areCurrent } from '#slots/store';
import type { Graph } from '../graph/domain/graph.js';
import { Graphs } from '../graph/graphs.js';
import { decide, type RunCommand } from './domain/decide.js';
import { evolve, type Logged } from './domain/evolve.js';
import { initialRun, isFinished, RUNS_ROLE, type RunState } from './domain/run.js';
import { runsFinished, runsStarted } from './run-metrics.js';
import { commitRuns, type RunCommit } from './store/commit-runs.js';
import { insertRuns, type NewRun, type Requested } from './store/insert-runs.js';
import { eventLines, findRuns, lockRun, parseEvent, type RunRow } from './store/read-runs.js';

export interface Start {
  principal: string;
  inputs: Json;
  requestId: string | null;
  ancestors?: string[];
}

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
  readonly #heads = new Batcher((ids: string[]) => findRuns(this.database, ids, false));

  constructor(
    readonly database: Database,
    readonly bus: Bus,
  ) {
    this.graphs = new Graphs(database);
  }

  /** Throws a `Problem` for inputs that do not fit. With a request id that has been used, it gives that run. */
  async start({ id: workflowId, revision, compiled }: Callable<Graph>, start: Start): Promise<Requested> {
    const { principal, requestId, ancestors = [] } = start;
    const inputs = compiled.readInputs(start.inputs);
    if (typeof inputs === 'string')
      throw new Problem(422, 'invalid_inputs', `For the workflow "${compiled.document.name}", ${inputs}`);
    const at = new Date().toISOString();
    const event = stringifyJson({ type: 'run_started', inputs, principal, ancestors, at } satisfies Logged);
    const fingerprint = requestId === null ? null : fingerprintOf(start.inputs);
    const parent = ancestors.at(-1) ?? null;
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
    const run = await this.load(id);
    if (!run) throw notFound('runs', id);
    const commits = await this.database.transaction(async (transaction) => {
      const seq = await lockRun(transaction, id);
      if (seq === undefined || !(await readOn(transaction, run, seq))) throw notFound('runs', id);
      const [{ status }, at] = [run, new Date().toISOString()];
      const events = decide(run, command).map((fact) => ({ ...fact, at }));
      if (events.length === 0) return [];
      events.reduce(evolve, run);
      const commit: RunCommit = {
        id,
        seq,
        epoch: null,
        events: events.map(stringifyJson),
        status: run.status,
        ending: isFinished(run.status) ? run.seq : null,
        tells: run.status === status ? null : (run.ancestors.at(-1) ?? null),
        closes: false,
        writes: [],
        releases: [],
      };
      await commitRuns(transaction, [commit]);
      return [commit];
    });
    this.#announce(commits);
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
    const lines = await eventLines(on, run.id, run.seq, seq);
    if (lines.length === 0) return false;
    for (const line of lines) evolve(run, parseEvent(line));
  }
  return true;
}

function bytesOf({ events, writes }: RunCommit): number {
  return (
    events.reduce((sum, { length }) => sum + length, 0) +
    writes.reduce((sum, { attributes }) => sum + attributes.length, 0)
  );
}
