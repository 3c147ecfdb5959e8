import { LRUCache } from 'lru-cache';
import { Batcher } from '#database/batcher';
import type { SinkClient } from '#delivery/sink-client';
import type { Logger } from '#host/logger';
import type { Catalog } from '#plugin/catalog';
import type { Trouble } from '#plugin/outcome';
import type { Pullable } from '#plugin/source';
import { Fenced, type Lease } from '#slots/lease';
import { fencedCommits } from '#telemetry/metrics';
import type { Threads } from '#threads/threads';
import { automationsById } from '../commands/store/automations.js';
import { conditionAfter } from '../drives/domain/condition.js';
import { type Drive, isHalted, MAIN_DRIVE, RECONCILE_DRIVE, ROUNDS_ROLE } from '../drives/domain/drive.js';
import { driveTaker } from '../drives/store/drives.js';
import { missingRights } from '../drives/store/subject.js';
import { NOTHING } from '../kinds/domain/no-source.js';
import { OpenKeys } from '../ledger/store/open-keys.js';
import { Reconciler } from '../receipts/reconciler.js';
import { runRetirement } from '../sources/retirement.js';
import type { Sources } from '../sources/sources.js';
import { Timer } from '../timers/domain/timer.js';
import type { Calls } from './calls.js';
import { emptyCommit } from './domain/commit.js';
import { troubleOf } from './domain/trouble.js';
import { PageFeed } from './page-feed.js';
import { compileProgram, type Program } from './program.js';
import { Commits } from './store/commit-round.js';
import { type OnRound, takeRounds } from './take-rounds.js';

export interface DriveServices {
  threads: Threads;
  catalog: Catalog;
  sources: Sources;
  sinks: SinkClient;
  calls: Calls;
  log: Logger;
}

type Compiled = { program: Program; subject: string; generation: number };

/** The work of a slot in the `rounds` role: it opens the drive's source, and takes one turn. */
export class DriveRunner {
  readonly #compiled = new LRUCache<string, Compiled>({ max: 1000 });
  readonly #backlogged = new Set<Lease>();
  /* Drives that start or commit at the same time share their statements. */
  readonly #take;
  readonly #rights;
  readonly #automations;
  readonly #commits;

  constructor(private readonly services: DriveServices) {
    const { database } = services.threads;
    this.#take = driveTaker(database);
    this.#rights = new Batcher((ids: string[]) => missingRights(database, ids));
    this.#automations = new Batcher((ids: string[]) => automationsById(database, ids));
    this.#commits = new Commits(database);
  }

  /** Answers with when the drive is next due. */
  async run(lease: Lease): Promise<number | null> {
    const { threads, log } = this.services;
    const { database } = threads;
    // Starting a turn costs more than a round, so it is not asked to make room before its first has ended.
    lease.isStarting = true;
    const drive = await this.#take(lease.claim);
    if (!drive) {
      const warn = (err: unknown) =>
        log.warn({ err }, 'What a sync left in its source could not be removed yet');
      return runRetirement({ ...this.services, database }, lease, warn);
    }
    if (!isHalted(drive) && drive.retryAt !== null && drive.retryAt > lease.now()) return drive.retryAt;
    try {
      const dueAt = await this.#turn(drive, lease);
      return dueAt < Infinity ? dueAt : null;
    } catch (error) {
      if (!(error instanceof Fenced)) throw error;
      fencedCommits.inc({ role: ROUNDS_ROLE });
      log.info(
        { automation_id: drive.automationId, drive: drive.name, epoch: drive.epoch },
        'A round was fenced',
      );
      return lease.now();
    } finally {
      this.#backlogged.delete(lease);
    }
  }

  async #turn(taken: Drive, lease: Lease): Promise<number> {
    const unmet = taken.phase !== 'blocked' && (await this.#rights.add(taken.automationId));
    const drive = unmet ? await this.#setBack(taken, unmet, lease) : taken;
    let isOpen = false;
    try {
      const compiled = await this.#compile(drive);
      return await this.#withSource(drive, compiled, lease, (source) => {
        isOpen = true;
        return drive.name === RECONCILE_DRIVE
          ? this.#reconcile(drive, compiled.program, source, lease)
          : this.#rounds(drive, compiled, source, lease);
      });
    } catch (error) {
      if (isOpen || error instanceof Fenced) throw error;
      const trouble = troubleOf(
        error,
        'not_runnable',
        'A worker cannot run this automation; it may lack a plugin',
      );
      return (await this.#setBack(drive, trouble, lease)).retryAt ?? Infinity;
    }
  }

  /** The document that it reads may be newer than the drive's generation. Then the round is fenced before it writes. */
  async #compile({ id, name, generation, automationId }: Drive): Promise<Compiled> {
    const cached = this.#compiled.get(id);
    if (cached?.generation === generation) return cached;
    const automation = await this.#automations.add(automationId);
    if (!automation) throw new Fenced();
    const program = compileProgram(this.services.catalog, automation.document, name);
    const compiled = { program, subject: automation.subject, generation };
    this.#compiled.set(id, compiled);
    return compiled;
  }

  #withSource<T>(
    drive: Drive,
    { program, subject }: Compiled,
    lease: Lease,
    work: (source: Pullable) => Promise<T>,
  ) {
    if (isHalted(drive)) return work(NOTHING);
    if (drive.name !== MAIN_DRIVE && drive.name !== RECONCILE_DRIVE) {
      // A drive outlives its schedule while its ledger has open rows.
      const schedule = program.declaration.schedules?.find(({ name }) => name === drive.name);
      return work(schedule ? new Timer(schedule, () => lease.now()) : NOTHING);
    }
    const { port, config } = program.source;
    const reading = { reader: drive.name === MAIN_DRIVE ? drive.salt : null, principal: subject };
    return this.services.sources.use(program.source, reading, (context) => work(port.open(config, context)));
  }

  #rounds(drive: Drive, { program, subject }: Compiled, source: Pullable, lease: Lease): Promise<number> {
    const { database, bus } = this.services.threads;
    const feed = new PageFeed(source, program.prepare);
    const backlogged = () => this.#backlogged.size;
    const turn = {
      ...this.services,
      database,
      bus,
      lease,
      program,
      subject,
      feed,
      commits: this.#commits,
      backlogged,
      openKeys: new OpenKeys(database),
    };
    const onRound: OnRound = (before, after, hasBacklog) => {
      lease.isStarting = false;
      this.#logChange(before, after);
      this.#backlogged[hasBacklog ? 'add' : 'delete'](lease);
    };
    return takeRounds(turn, drive, onRound).finally(() => feed.close());
  }

  async #reconcile(drive: Drive, { reconcile, round }: Program, source: Pullable, lease: Lease) {
    const { database, bus } = this.services.threads;
    try {
      if (!reconcile || isHalted(drive)) return Infinity;
      const turn = {
        database,
        bus,
        lease,
        source,
        commits: this.#commits,
        settings: reconcile,
        workMs: round.workMs,
      };
      return await new Reconciler(turn).run(drive, (before, after) => this.#logChange(before, after));
    } finally {
      await source.close();
    }
  }

  /** Commits a trouble that keeps any round from starting. */
  async #setBack(drive: Drive, trouble: Trouble, lease: Lease): Promise<Drive> {
    const condition = conditionAfter(drive, trouble, lease.now(), Math.random());
    const next = await this.#commits.commit(emptyCommit({ ...drive, ...condition }));
    this.#logChange(drive, next);
    return next;
  }

  #logChange(before: Drive, { automationId, name, phase, lastError }: Drive): void {
    if (phase === before.phase) return;
    const context = { automation_id: automationId, drive: name, phase, code: lastError?.code };
    this.services.log[phase === 'active' ? 'info' : 'warn'](context, `A drive is now ${phase}`);
  }
}
