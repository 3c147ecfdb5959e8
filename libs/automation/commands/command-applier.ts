import { notFound } from '#access/domain/level';
import { subjects } from '#bus/subjects';
import { excerpt, messageOf } from '#documents/domain/wording';
import { holdResources } from '#documents/store/uses';
import { isOutage } from '#host/as-problem';
import { pause } from '#host/repeat';
import type { Catalog } from '#plugin/catalog';
import { Problem } from '#client/problem';
import { databaseTime, type Queryable, replanned, WITHOUT_TIME_LIMIT } from '#database/statement';
import type { StartPoint } from '#plugin/source';
import type { Threads } from '#threads/threads';
import { ROUNDS_ROLE } from '../drives/domain/drive.js';
import { traceDrives } from '../drives/store/lifecycle.js';
import { blueprintOf } from '../kinds/domain/blueprint.js';
import { retireSource } from '../sources/retirement.js';
import { Admission } from './admission.js';
import { applyEvents } from './domain/automation.js';
import type { Command } from './domain/command.js';
import { decide } from './domain/decide.js';
import { automationByName } from './store/automations.js';
import { project } from './store/project.js';
import {
  type CommandRecord,
  overdueRecords,
  pendingRecord,
  retireRecords,
  settleRecord,
  type Verdict,
} from './store/records.js';
import { appendCommand, lockHead, moveHead, nextCommand } from './store/stream.js';

interface Applied {
  verdict: Verdict;
  /** The drives that were fenced. */
  drives?: string[];
}

/** By then the intake that reserved a command has appended it, or never will. */
const OVERDUE_MS = 2000;
/** How long the recovery of one command keeps the next waiting. */
const PATIENCE_MS = 1000;

/** Applies each automation's commands in stream order, one transaction each. Any number may run at once. */
export class CommandApplier {
  /** The last drain that was asked for, by automation. Queueing here keeps waiters off the database's pool. */
  readonly #drains = new Map<string, Promise<void>>();
  readonly #failures: unknown[] = [];

  constructor(
    private readonly threads: Threads,
    private readonly catalog: Catalog,
  ) {}

  /** Resolves once every command that was in the automation's stream has been applied. */
  drain(automation: string): Promise<void> {
    const run = async () => {
      while (await this.#applyNext(automation));
    };
    const drain: Promise<void> = (this.#drains.get(automation)?.then(run, run) ?? run()).finally(() => {
      if (this.#drains.get(automation) === drain) this.#drains.delete(automation);
    });
    this.#drains.set(automation, drain);
    return drain;
  }

  /**
   * Finishes commands that a crash left pending, whether before or after their append. One over a large ledger takes
   * minutes, and is left to go on by itself. If it fails, a later call says so.
   */
  async recover(): Promise<void> {
    for (const record of await overdueRecords(this.threads.database, OVERDUE_MS)) {
      if (this.#drains.has(record.automation)) continue;
      const finished = this.#finish(record).catch((error: unknown) => this.#failures.push(error));
      await Promise.race([finished, pause(PATIENCE_MS)]);
    }
    if (this.#failures.length > 0) throw new AggregateError(this.#failures.splice(0));
  }

  async #finish(record: CommandRecord): Promise<void> {
    const { database, bus } = this.threads;
    await this.drain(record.automation);
    if (!(await pendingRecord(database, record.id))) return;
    await appendCommand(bus, record);
    // A stream that was recreated counts from 1 again. Reading it anew skips what has been applied.
    await moveHead(database, record.automation, 0);
    await this.drain(record.automation);
  }

  /** Says whether more are waiting. */
  async #applyNext(automation: string): Promise<boolean> {
    const { database, bus } = this.threads;
    const applied = await database.transaction(async (transaction) => {
      const next = await nextCommand(bus, automation, await lockHead(transaction, automation));
      if (!next) return null;
      await moveHead(transaction, automation, next.seq);
      const record = await pendingRecord(transaction, next.command.id);
      if (!record) return { seq: next.seq, drives: [] };
      const { verdict, drives = [] } = await this.#applyOrRefuse(
        transaction,
        next.command,
        record.automation_id,
      );
      await settleRecord(transaction, record.id, verdict);
      if ('problem' in verdict || next.command.command === 'delete')
        await retireRecords(transaction, automation);
      return { seq: next.seq, drives };
    });
    if (!applied) return false;
    if (applied.drives.length > 0) {
      bus.hint(subjects.slotsFenced, JSON.stringify(applied.drives));
      bus.hint(subjects.slotsDue(ROUNDS_ROLE));
    }
    return (await nextCommand(bus, automation, applied.seq)) !== null;
  }

  /** Only an outage leaves a command pending. Any other failure refuses it, so that it cannot hold up later ones. */
  async #applyOrRefuse(transaction: Queryable, command: Command, meantFor: string | null): Promise<Applied> {
    await transaction.query(replanned(`${WITHOUT_TIME_LIMIT.text}; savepoint command`));
    try {
      return await this.#apply(transaction, command, meantFor);
    } catch (error) {
      if (isOutage(error)) throw error;
      await transaction.query(replanned('rollback to command'));
      const detail = `The command failed, and changed nothing: ${excerpt(messageOf(error), 1000)}`;
      return {
        verdict: { problem: error instanceof Problem ? error : new Problem(500, 'command_failed', detail) },
      };
    }
  }

  async #apply(transaction: Queryable, command: Command, meantFor: string | null): Promise<Applied> {
    const { catalog, threads } = this;
    const stored = await automationByName(transaction, command.automation);
    // A command that waited behind a delete and an install is not for the new automation.
    if (command.command !== 'install' && meantFor !== stored?.id)
      throw notFound('automations', command.automation);
    const admission = new Admission(transaction, catalog);
    await admission.command(command.principal, command.automation, command, stored);
    const before = stored ?? null;
    const events = decide(before, command, await databaseTime(transaction), catalog);
    for (const event of events) {
      if (!('wiring' in event)) continue;
      await holdResources(transaction, event.wiring.references);
      await admission.requireDocument(command.principal, event.document, stored);
    }
    const automation = applyEvents(before, events) ?? { ...before!, generation: before!.generation + 1 };
    const settled = { automationId: automation.id, generation: automation.generation, events };
    if (events.length === 0) return { verdict: { ...settled, outcome: { result: 'unchanged' } } };
    const startCursor = async (from?: StartPoint) => {
      const { port, config } = blueprintOf(catalog, automation.document).source;
      return (
        (await port.start?.(config, { ...threads.context, principal: automation.subject }, from)) ?? null
      );
    };
    const retire = () => retireSource(transaction, catalog, before!);
    const { outcome, fenced } = await project(
      { transaction, automation, startCursor, retireSource: retire },
      events,
    );
    if (command.traceparent) await traceDrives(transaction, fenced, command.traceparent);
    return { verdict: { ...settled, outcome }, drives: fenced };
  }
}
