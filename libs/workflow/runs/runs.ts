import { notFound } from '#access/domain/level';
import type { Principal } from '#access/entities';
import { assertRank, requireLevel } from '#access/rights';
import { askWorker } from '#bus/ask-worker';
import { subjects } from '#bus/subjects';
import type { Level, List } from '#client/answers';
import { Problem } from '#client/problem';
import type { DryRun, Run, RunEvent, RunSummary, StartedRun } from '#client/run-answers';
import { quote } from '#documents/domain/wording';
import type { JsonObject } from '#expression/json';
import { asTraceparent } from '#telemetry/traceparent';
import type { RunCommand } from './domain/decide.js';
import { summaryOf, viewOf } from './domain/views.js';
import { type DryRunJob, expandPlans, type StepPlans } from './dry-run.js';
import { fingerprintOf, type RunLog } from './run-log.js';
import { listEvents, listRuns, type RunQuery, type RunRow, workflowStanding } from './store/read-runs.js';

const RUN_ID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

/** Runs as callers start, read and steer them. A run takes the grants of its workflow. */
export class Runs {
  constructor(private readonly log: RunLog) {}

  async start(
    { name: principal }: Principal,
    workflow: string,
    inputs: JsonObject,
    requestId?: string,
    traceparent?: string,
  ): Promise<StartedRun> {
    const found = await this.log.graphs.current(principal, workflow);
    const run = await this.log.start(found, {
      principal,
      inputs,
      requestId: requestId ?? null,
      traceparent: asTraceparent(traceparent),
    });
    if (
      requestId !== undefined &&
      (run.principal !== principal || run.fingerprint !== fingerprintOf(inputs))
    ) {
      throw new Problem(
        409,
        'request_conflict',
        `The request_id ${quote(requestId)} was used for another run.`,
      );
    }
    return { id: run.id };
  }

  async dryRun({ name: principal }: Principal, workflow: string, inputs: JsonObject): Promise<DryRun> {
    await this.log.graphs.current(principal, workflow);
    const job: DryRunJob = { principal, workflow, inputs };
    return expandPlans(await askWorker<StepPlans[]>(this.log.bus, subjects.workerDryRun, job));
  }

  async list(
    { name: principal }: Principal,
    workflow: string | null,
    query: RunQuery,
  ): Promise<List<RunSummary>> {
    const { database } = this.log;
    const standing =
      workflow === null
        ? null
        : await requireLevel(database, principal, 'read', { collection: 'workflows', name: workflow });
    return listRuns(database, principal, standing?.id ?? null, query);
  }

  async get(principal: Principal, id: string, withOutputs: boolean): Promise<Run> {
    const run = await this.log.look(await this.#require(principal, id, 'read', true));
    if (!run) throw notFound('runs', id);
    return viewOf(run, withOutputs);
  }

  async events(principal: Principal, id: string, after: number, limit: number): Promise<List<RunEvent>> {
    return listEvents(this.log.database, await this.#require(principal, id, 'read'), after, limit);
  }

  async command(id: string, caller: Principal, command: RunCommand): Promise<RunSummary> {
    await this.#require(caller, id, 'write');
    return summaryOf(await this.log.command(id, command));
  }

  async #require(
    { name: principal }: Principal,
    id: string,
    level: Level,
    withEvents = false,
  ): Promise<RunRow> {
    const row = RUN_ID.test(id) ? await this.log.find(id, { withEvents }) : undefined;
    const standing = row && (await workflowStanding(this.log.database, principal, row.workflowId));
    if (!standing?.rank) throw notFound('runs', id);
    assertRank(standing.rank, principal, level, { collection: 'workflows', name: standing.name });
    return row!;
  }
}
