import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Bus } from '#bus/bus';
import { subjects } from '#bus/subjects';
import type { Queryable } from '#database/statement';
import type { Attempt } from '#delivery/domain/settle-attempt';
import { isInFlight, type Trouble } from '#plugin/outcome';
import type { Page } from '#plugin/source';
import { isSuspected } from '../drives/domain/condition.js';
import { type Drive, isHalted, ROUNDS_ROLE, unresolved } from '../drives/domain/drive.js';
import { DEFAULT_PAGE_SIZE, nextPageSize, pageSizeOf } from '../drives/domain/page-size.js';
import type { OpenKeys } from '../ledger/store/open-keys.js';
import { restartPass } from '../receipts/store/reconcile.js';
import {
  acquireAddresses,
  acquireLedgerWork,
  type LedgerWork,
  NO_LEDGER_WORK,
  rekeyRows,
  withoutUnchanged,
} from './acquire.js';
import type { Calls } from './calls.js';
import { deliver, type Delivered, NOTHING_DELIVERED, type Sender } from './deliver.js';
import type { Commit } from './domain/commit.js';
import { answerEntries } from './domain/entry.js';
import type { RoundEnd } from './domain/next-move.js';
import { expectDeliveries, withdrawRefused } from './domain/note-delivery.js';
import { type Acquired, deliveryKeyOf, type Plan, planRound } from './domain/plan-round.js';
import type { Prepared } from './domain/prepare.js';
import { recordIntents, settleRound } from './domain/settle-round.js';
import { troubleOf } from './domain/trouble.js';
import { outdatedBy } from './domain/unchanged.js';
import { INTERRUPTED, type PageFeed } from './page-feed.js';
import { countRound } from './round-metrics.js';
import type { Commits } from './store/commit-round.js';

/** What the rounds of one turn on a slot share. */
export interface Turn extends Sender {
  database: Queryable;
  bus: Bus;
  calls: Calls;
  feed: PageFeed;
  commits: Commits;
  openKeys: OpenKeys;
  /** How many of the worker's drives have a backlog. */
  backlogged(): number;
}

/** An answer that is in flight at the round's deadline gets this long to be reported before it is unknown. */
const REPORT_MS = 1000;
/** With more drives than this at work the worker is busy anyway, and reading ahead would only cost memory. */
const MOST_PREFETCHING = 1;

/** One round: acquire, plan, deliver, commit. It throws `Fenced` if it has been overtaken. */
export class Round {
  readonly #write = randomUUID();
  #deadline = 0;
  #trouble: Trouble | null = null;

  constructor(
    private readonly turn: Turn,
    private drive: Drive,
  ) {}

  /** `waitMs` is how long to wait for a first fresh item. */
  async run(hasDueRows: boolean, waitMs: number): Promise<RoundEnd> {
    const { database, program, lease, feed, openKeys, sinks } = this.turn;
    const { rules, round, sink, nextPoll } = program;
    const before = this.drive;
    const pageSize = pageSizeOf(before.pageSize, sink.port, round.pageSize);

    const work = hasDueRows
      ? await acquireLedgerWork(this.turn, before, Math.ceil(pageSize / 2), lease.now())
      : NO_LEDGER_WORK;
    if (program.declaration.call) await this.#callForRows(work);
    const rekeyed = await rekeyRows(database, before, work);
    if (rekeyed) return { drive: await this.#commit(rekeyed), progressed: true, more: true };
    const { fresh: taken, wholePage } = await this.#acquirePage(pageSize, waitMs);
    const startedAt = this.#deadline - round.workMs;
    if (wholePage?.truncated) await this.#afterTruncation();
    const { fresh: changed, unchanged, stored } = await withoutUnchanged(database, before, taken);
    const fresh = program.declaration.call
      ? await this.#call(changed, (index) => deliveryKeyOf(before, changed[index]!))
      : changed;
    const standing = await openKeys.standing(before, fresh);
    const addresses = await acquireAddresses(
      this.turn,
      before,
      work.runnable.size > 0 ? [...work.runnable.values(), ...fresh] : fresh,
    );
    const acquired: Acquired = { ...work, ...standing, fresh, unchanged, addresses };
    const plan = planRound(before, acquired, { ...rules, probes: this.#probes(), random: Math.random });
    const { pace, isKept } =
      plan.sendable.length > 0
        ? await this.#deliver(acquired, plan, outdatedBy(plan.sendable, stored))
        : NOTHING_DELIVERED;

    const result = {
      ...this.#attempt(),
      ...rules,
      wholePage,
      nextPoll,
      trouble: this.#trouble,
      maxUnresolved: round.maxUnresolved,
    };
    const { commit, left, tally } = settleRound(this.drive, acquired, plan, result);
    if (rules.expectsDeliveries) withdrawRefused(commit, plan.sendable, before.revision);
    feed.settle(left, wholePage);
    const more = feed.hasMore || wholePage?.more === true;
    if (!this.#trouble || pace.offered > 0) {
      const load = {
        ...pace,
        more: more || work.runnable.size >= pageSize / 2,
        ledgerRows: commit.rows.length,
        backlogged: this.turn.backlogged(),
      };
      commit.drive.pageSize = nextPageSize(pageSize, load, sink.port, round.pageSize);
    }
    // A command's trace covers the work that it caused, and nothing that comes later.
    if (!more && work.runnable.size < pageSize / 2 && !this.#trouble) commit.drive.traceparent = null;
    const progressed =
      left.length < taken.length ||
      commit.rows.length > 0 ||
      !isDeepStrictEqual(commit.drive.cursor, before.cursor);
    const isIdle =
      !progressed &&
      plan.sendable.length === 0 &&
      commit.parked.length === 0 &&
      isDeepStrictEqual(commit.drive, before);
    const drive = isIdle ? before : await this.#commit(commit);
    if (isKept && !plan.sendable.some(({ answer }) => isInFlight(answer!))) sinks.forget(this.#write);
    countRound(sink.port.name, tally, lease.now() - startedAt);
    // A drive that was full has not pulled, and one that was not active has not been woken by appends.
    const wasStopped = before.phase !== 'active' || unresolved(before.ledger) >= round.maxUnresolved;
    return { drive, progressed, more: more || (wasStopped && drive.phase === 'active') };
  }

  async #call(items: Prepared[], deliveryKeyAt: (index: number) => string): Promise<Prepared[]> {
    const { calls, program, subject, lease } = this.turn;
    lease.assertHeld();
    const called = await calls.finish(
      { drive: this.drive, program, subject, now: () => lease.now() },
      items,
      deliveryKeyAt,
    );
    this.#trouble = called.trouble ?? this.#trouble;
    return called.items;
  }

  async #callForRows({ chains, runnable }: LedgerWork): Promise<void> {
    const rows = chains.flatMap((chain) => chain.rows).filter(({ position }) => runnable.has(position));
    const called = await this.#call(
      rows.map(({ position }) => runnable.get(position)!),
      (index) => rows[index]!.deliveryKey,
    );
    rows.forEach(({ position }, index) => runnable.set(position, called[index]!));
  }

  /** Asking again after a crash is harmless, so this comes before the commit that passes the page. */
  async #afterTruncation(): Promise<void> {
    const { database, bus, program } = this.turn;
    if (program.reconcile) {
      await restartPass(database, this.drive.automationId);
      return bus.hint(subjects.slotsDue(ROUNDS_ROLE));
    }
    const message =
      'The source was emptied without saying which records it held, so the destination still has them.';
    this.#trouble = { phase: 'blocked', code: 'source_truncated', message };
  }

  /** While its destination seems down, a drive sends only a few records to find out. */
  #probes(): number | null {
    const { rules, sink } = this.turn.program;
    const isDown =
      isSuspected(this.drive) || (this.drive.phase === 'degraded' && sink.port.batching === 'item');
    return isDown ? (rules.isOnce ? 1 : 4) : null;
  }

  async #acquirePage(
    pageSize: number,
    waitMs: number,
  ): Promise<{ fresh: Prepared[]; wholePage: Page | null }> {
    const { program, feed, lease } = this.turn;
    const { cursor, ahead, ledger, pullAt } = this.drive;
    const { workMs, maxUnresolved } = program.round;
    const room = maxUnresolved - unresolved(ledger);
    // Probes choose from as many records as they can, to get past a run of bad ones.
    const limit = Math.min(
      room,
      isSuspected(this.drive) ? Math.max(program.round.pageSize, DEFAULT_PAGE_SIZE) : pageSize,
    );
    const interrupt = () => feed.interrupt();
    this.#deadline = lease.now() + workMs;
    if (room <= 0 || isHalted(this.drive) || (pullAt ?? 0) > lease.now())
      return { fresh: [], wholePage: null };
    lease.isIdle = waitMs > 0;
    if (lease.isIdle) lease.yielding.addEventListener('abort', interrupt);
    try {
      const taken = await feed.take({ cursor, ahead, limit, waitMs, timeoutMs: workMs }, limit);
      // A round that waited for its first item starts when that arrives.
      if (waitMs > 0) this.#deadline = lease.now() + workMs;
      if (this.turn.backlogged() <= MOST_PREFETCHING && this.drive.phase === 'active')
        feed.prefetch({ ahead, limit, timeoutMs: workMs });
      return taken;
    } catch (error) {
      if (error !== INTERRUPTED) this.#trouble = troubleOf(error, 'source_down', 'The source failed');
      return { fresh: [], wholePage: null };
    } finally {
      lease.isIdle = false;
      lease.yielding.removeEventListener('abort', interrupt);
    }
  }

  async #deliver(acquired: Acquired, plan: Plan, outdated: string[]): Promise<Delivered> {
    const { program, lease } = this.turn;
    const { traceparent } = this.drive;
    if (traceparent)
      for (const { row, writes } of plan.sendable)
        for (const write of writes) if (row || !write.traceparent) write.traceparent = traceparent;
    const deadlineAt = this.#deadline + REPORT_MS;
    if (program.rules.isOnce) {
      await lease.steadied();
      const { revision } = await this.#commit(
        recordIntents(this.drive, acquired, plan, this.#write, deadlineAt, this.#attempt()),
      );
      this.drive = { ...this.drive, revision };
    } else {
      const expected = expectDeliveries(this.drive, program.rules.expectsDeliveries ? plan.sendable : []);
      for (const key of outdated) expected.fingerprints.set(key, null);
      if (expected.receipts.size + outdated.length > 0) this.drive = await this.#commit(expected);
    }
    const request = { id: this.#write, drive: this.drive, deadline: this.#deadline };
    const delivered = await deliver(this.turn, request, plan.writes);
    answerEntries(plan.sendable, delivered.outcomes, deadlineAt);
    this.#trouble = delivered.trouble ?? this.#trouble;
    return delivered;
  }

  async #commit(commit: Commit): Promise<Drive> {
    const { commits, lease, openKeys } = this.turn;
    lease.assertHeld();
    for (const { row } of commit.rows) openKeys.add(row.key);
    return commits.commit(commit);
  }

  #attempt(): Attempt {
    const { program, lease } = this.turn;
    return {
      delivery: program.sink.port.delivery,
      retry: program.retry,
      now: lease.now(),
      random: Math.random,
    };
  }
}
