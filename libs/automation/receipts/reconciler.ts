import type { Bus } from '#bus/bus';
import { subjects } from '#bus/subjects';
import type { Database } from '#database/database';
import type { Json } from '#expression/json';
import { DriveFault } from '#plugin/outcome';
import type { Pullable } from '#plugin/source';
import { Fenced, type Lease } from '#slots/lease';
import { conditionAfter } from '../drives/domain/condition.js';
import { type Drive, ROUNDS_ROLE } from '../drives/domain/drive.js';
import type { ReconcileSettings } from '../kinds/domain/blueprint.js';
import { emptyCommit } from '../rounds/domain/commit.js';
import { troubleOf } from '../rounds/domain/trouble.js';
import type { Commits } from '../rounds/store/commit-round.js';
import {
  beginPass,
  countVanished,
  enqueueDeletes,
  hasUnseen,
  markListed,
  moveRestingMain,
  type Pass,
} from './store/reconcile.js';

/** The reconcile drive's cursor during a pass. `at` is a place in a listing, or among the vanished records. */
type Place = {
  isConfirmed?: boolean;
  hasUnseen?: boolean;
  pass?: Pass;
  stage?: 'first' | 'second' | 'deleting';
  at?: Json;
};
type Advance = Pick<Drive, 'cursor' | 'pullAt'>;

const LISTING = { limit: 10_000, maxBytes: 2 * 1024 * 1024, waitMs: 0 };

export interface ReconcileTurn {
  database: Database;
  commits: Commits;
  bus: Bus;
  lease: Lease;
  source: Pullable;
  settings: ReconcileSettings;
  workMs: number;
}

/** A turn of the reconcile drive: it lists the source's keys, twice if any is missing, and deletes what both lack. */
export class Reconciler {
  constructor(private readonly turn: ReconcileTurn) {}

  /** Step after step, until the pass or the turn is over. Answers with when the drive is next due. */
  async run(drive: Drive, onStep: (before: Drive, after: Drive) => void): Promise<number> {
    const { lease } = this.turn;
    while ((drive.pullAt ?? 0) <= lease.now()) {
      if (lease.yielding.aborted) return lease.now();
      const next = await this.#step(drive);
      onStep(drive, next);
      if (next.phase !== 'active') return next.retryAt ?? Infinity;
      drive = next;
    }
    return drive.pullAt!;
  }

  /** One committed step. */
  async #step(drive: Drive): Promise<Drive> {
    const { commits, lease } = this.turn;
    const place = (drive.cursor ?? {}) as Place;
    let next: Drive;
    try {
      next = {
        ...drive,
        ...(await this.#advance(drive, place)),
        ...conditionAfter(drive, null, lease.now()),
      };
      // A listing that fails at the same page each time must back off further each time.
      if (next.cursor !== null) Object.assign(next, { failures: drive.failures });
    } catch (error) {
      if (error instanceof Fenced) throw error;
      const trouble = troubleOf(error, 'source_down', 'The listing of keys failed');
      // The pages of a listing that has waited may have shifted, so it starts again. Its marks only protect.
      const cursor =
        trouble.phase === 'blocked' ? null : place.stage === 'deleting' ? place : { ...place, at: null };
      next = { ...drive, cursor, ...conditionAfter(drive, trouble, lease.now(), Math.random(), 'listing') };
    }
    lease.assertHeld();
    return commits.commit(emptyCommit(next));
  }

  async #advance(drive: Drive, place: Place): Promise<Advance> {
    const { database, bus, lease, source, settings, workMs } = this.turn;
    const { pass, stage, at = null } = place;
    const ended = () => ({ cursor: null, pullAt: lease.now() + settings.everyMs });
    const goOn = (change: Place, inMs = 0) => ({
      cursor: { ...place, ...change },
      pullAt: lease.now() + inMs,
    });
    if (!pass) {
      const begun = await beginPass(database, drive.automationId);
      return begun ? goOn({ pass: begun, stage: 'first', at: null }) : ended();
    }
    if (stage === 'deleting') {
      const next = await enqueueDeletes(database, drive, pass, at as string, lease.now());
      // What has just been deleted may come back as it was, before the source has noticed that it went.
      if (next === null && source.reread) await moveRestingMain(database, pass, source.reread.bind(source));
      bus.hint(subjects.slotsFenced, JSON.stringify([pass.main]));
      bus.hint(subjects.slotsDue(ROUNDS_ROLE));
      return next === null ? ended() : goOn({ at: next });
    }
    const page = await source.pullKeys!({ ...LISTING, cursor: at, signal: AbortSignal.timeout(workMs) });
    await markListed(database, pass, page.keys);
    const reread = stage === 'first' ? source.reread?.bind(source) : undefined;
    const isUnseen =
      reread !== undefined && (place.hasUnseen || (await hasUnseen(database, pass, page.keys)));
    if (!page.done) return goOn({ at: page.cursor, hasUnseen: isUnseen }, page.againInMs);
    if (isUnseen) await moveRestingMain(database, pass, reread);
    const { vanished, all } = await countVanished(database, pass);
    if (vanished === 0) return ended();
    if (stage === 'first') return goOn({ stage: 'second', at: null });
    if (vanished <= all * settings.maxDeleteRatio || place.isConfirmed)
      return goOn({ stage: 'deleting', at: '' });
    const message =
      `The source no longer lists ${vanished} of the ${all} delivered records, which is more than ` +
      `max_delete_ratio (${settings.maxDeleteRatio}). Nothing was deleted.`;
    throw new DriveFault('blocked', 'mass_delete', message);
  }
}
