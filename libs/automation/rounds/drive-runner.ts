import { LRUCache } from 'lru-cache';
import { messageOf } from '#documents/domain/wording';
import type { Catalog } from '#plugin/catalog';
import type { SinkClient } from '#delivery/sink-client';
import type { Logger } from '#host/logger';
import type { Trouble } from '#plugin/outcome';
import { Fenced, type Lease } from '#slots/lease';
import type { Threads } from '#threads/threads';
import { automationById } from '../commands/store/automations.js';
import { nextCondition } from '../drives/domain/condition.js';
import { type Drive, isHalted, unresolved } from '../drives/domain/drive.js';
import { takeDrive } from '../drives/store/drives.js';
import { missingRight } from '../drives/store/subject.js';
import { nextDueAt } from '../ledger/store/due-chains.js';
import { OpenKeys } from '../ledger/store/open-keys.js';
import { emptyCommit } from './domain/commit.js';
import { PageFeed } from './page-feed.js';
import { compileProgram, type Program } from './program.js';
import { Round, type Turn } from './round.js';
import { commitRound } from './store/commit-round.js';

/** After work, a drive keeps its slot and listens this long, so a steady trickle needs no wake-ups. */
const LINGER_MS = 1000;
/** Keeps a drive that can get nothing done from spinning. */
const STALLED_MS = 100;

/** The work of a slot in the `rounds` role: round after round, until the drive is idle or its turn is over. */
export class DriveRunner {
  readonly #programs = new LRUCache<string, Program>({ max: 1000 });
  readonly #backlogged = new Set<Lease>();

  constructor(
    private readonly threads: Threads,
    private readonly catalog: Catalog,
    private readonly sinks: SinkClient,
    private readonly log: Logger,
  ) {}

  /** Answers with when the drive is next due. */
  async run(lease: Lease): Promise<number | null> {
    const drive = await takeDrive(this.threads.database, lease.claim);
    if (!drive) return null;
    if (!isHalted(drive) && drive.retryAt !== null && drive.retryAt > lease.now()) return drive.retryAt;
    try {
      return await this.#turn(drive, lease);
    } catch (error) {
      if (!(error instanceof Fenced)) throw error;
      this.log.info(
        { automation_id: drive.automationId, drive: drive.name, epoch: drive.epoch },
        'A round was fenced',
      );
      return lease.now();
    } finally {
      this.#backlogged.delete(lease);
    }
  }

  async #turn(taken: Drive, lease: Lease): Promise<number | null> {
    const { database } = this.threads;
    const unmet = taken.phase !== 'blocked' && (await missingRight(database, taken.automationId));
    const drive = unmet ? await this.#setBack(taken, unmet, lease) : taken;
    const opened = await this.#open(drive);
    if ('phase' in opened) return (await this.#setBack(drive, opened, lease)).retryAt;
    const shared = {
      database,
      sinks: this.sinks,
      lease,
      openKeys: new OpenKeys(database),
      backlogged: () => this.#backlogged.size,
    };
    return this.#rounds({ ...shared, ...opened }, drive).finally(() => opened.feed.close());
  }

  /** The document that it reads may be newer than the drive's generation. Then the round is fenced before it writes. */
  async #open({ id, generation, automationId }: Drive): Promise<Pick<Turn, 'program' | 'feed'> | Trouble> {
    const version = `${id}@${generation}`;
    const cached = this.#programs.get(version);
    const document =
      cached?.document ?? (await automationById(this.threads.database, automationId))?.document;
    if (!document) throw new Fenced();
    try {
      const program = cached ?? compileProgram(this.catalog, document);
      this.#programs.set(version, program);
      const { port, config } = program.source;
      return { program, feed: new PageFeed(port.open(config, this.threads.context), program.prepare) };
    } catch (error) {
      const message = `A worker cannot run this automation; it may lack a plugin. ${messageOf(error)}`;
      return { phase: 'degraded', code: 'not_runnable', message };
    }
  }

  async #rounds(turn: Turn, drive: Drive): Promise<number | null> {
    const { database, lease } = turn;
    const rowsDueAt = async () =>
      unresolved(drive.ledger) > 0 ? nextDueAt(database, drive.id, isHalted(drive)) : null;
    let dueAt = await rowsDueAt();
    let waitMs = 0;
    for (;;) {
      const end = await new Round(turn, drive).run(dueAt !== null && dueAt <= lease.now(), waitMs);
      this.#logChange(drive, end.drive);
      drive = end.drive;
      dueAt = await rowsDueAt();
      const now = lease.now();
      if (isHalted(drive)) return dueAt;
      if (drive.retryAt !== null) return drive.retryAt;
      if (lease.yielding.aborted) return now;
      const hasMore = end.more && drive.phase === 'active';
      const isDue = hasMore || (dueAt !== null && dueAt <= now);
      if (!isDue && end.againInMs !== undefined)
        return Math.min(dueAt ?? Infinity, now + Math.max(1, end.againInMs));
      if (!end.progressed && (waitMs === 0 || !isDue)) return isDue ? now + STALLED_MS : dueAt;
      this.#backlogged[hasMore ? 'add' : 'delete'](lease);
      waitMs = isDue ? 0 : Math.min(LINGER_MS, (dueAt ?? Infinity) - now);
    }
  }

  /** Commits a trouble that keeps any round from starting. */
  async #setBack(drive: Drive, setback: Trouble, lease: Lease): Promise<Drive> {
    const { suspicion, ledger } = drive;
    const situation = {
      setback,
      suspicion,
      ledger,
      maxUnresolved: Infinity,
      isOnce: false,
      now: lease.now(),
      random: Math.random(),
    };
    const next = await commitRound(
      this.threads.database,
      emptyCommit({ ...drive, ...nextCondition(drive, situation) }),
    );
    this.#logChange(drive, next);
    return next;
  }

  #logChange(before: Drive, { automationId, name, phase, lastError }: Drive): void {
    if (phase === before.phase) return;
    const context = { automation_id: automationId, drive: name, phase, code: lastError?.code };
    this.log[phase === 'active' ? 'info' : 'warn'](context, `A drive is now ${phase}`);
  }
}
