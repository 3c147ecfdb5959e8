import { WRITE_BYTES, wireBytes } from '#delivery/domain/wire';
import { isFinal, type Outcome, refused } from '#plugin/outcome';
import type { WriteItem } from '#plugin/sink';
import type { Drive } from '../../drives/domain/drive.js';
import { answerParts, NO_PROGRESS } from '../../ledger/domain/parts.js';
import type { Chain } from '../../ledger/domain/row.js';
import { Addresses, type KnownAddresses, WHOLE } from '../../receipts/domain/addresses.js';
import { answerEntry, type Entry, newEntry } from './entry.js';
import { planWrites, wholeWrite, type WriteRules, type Writes } from './plan-writes.js';
import type { Prepared } from './prepare.js';

export interface Acquired {
  chains: readonly Chain[];
  /** By position: the rows that may run, transformed, and the answers to those that were in flight. */
  runnable: ReadonlyMap<number, Prepared>;
  collected: ReadonlyMap<number, { outcomes: Outcome[]; deadlineAt: number }>;
  fresh: readonly Prepared[];
  /** Changes of the page that were dropped, because they repeat their record's fingerprint. */
  unchanged: readonly string[];
  /** Records with unresolved rows, and with dead ones, among those of `fresh`. */
  holding: ReadonlySet<string>;
  withDead: ReadonlySet<string>;
  /** Null if every item of the round is one plain write that needs no receipt. */
  addresses: KnownAddresses | null;
}

export interface Plan {
  /** Ledger rows first, so each record's entries are in order. */
  entries: Entry[];
  sendable: Entry[];
  /** Those of `sendable`, in order. */
  writes: WriteItem[];
  /** Records that are held by rows which this round did not load. */
  held: Set<string>;
}

export interface PlanRules extends WriteRules {
  /** Whether the destination keeps one record per key. */
  isKeyed: boolean;
  /** While the destination seems down, only this many records are sent. */
  probes: number | null;
  random: () => number;
}

const TOO_LARGE = refused(
  'row_too_large',
  `The sink's config has expressions, so the record and its payload travel together, and may take ${WRITE_BYTES} bytes`,
);

/** Decides what a round sends. A record's entries are sent only up to the first that cannot be. */
export function planRound(drive: Drive, acquired: Acquired, rules: PlanRules): Plan {
  const entries = listEntries(drive, acquired);
  const held = new Set(acquired.holding);
  for (const { key } of acquired.chains) held.delete(key);
  const stopped = new Set(held);
  const probed = rules.probes === null ? null : chooseProbes(entries, held, rules.probes, rules.random);
  const addresses = acquired.addresses && new Addresses(acquired.addresses);
  const sendable: Entry[] = [];
  const writes: WriteItem[] = [];
  let bytes = 0;

  const add = (write: WriteItem): 'added' | 'full' | 'too_large' => {
    const size = wireBytes(write, writes.at(-1));
    if (bytes + size > WRITE_BYTES) return size > WRITE_BYTES ? 'too_large' : 'full';
    bytes += size;
    writes.push(write);
    return 'added';
  };

  const placeWhole = (entry: Entry, write: WriteItem): boolean => {
    const result = add(write);
    if (result !== 'added') return result === 'too_large' && settle(entry, TOO_LARGE);
    entry.writes = [write];
    entry.progress = null;
    return sendable.push(entry) > 0;
  };

  const placeParts = (entry: Entry, { parts, left }: Writes): boolean => {
    const from = writes.length;
    let result: ReturnType<typeof add> = 'added';
    for (const part of parts) if ((result = add(part.write())) !== 'added') break;
    entry.writes = writes.slice(from);
    if (entry.writes.length === 0 && result !== 'added')
      return result === 'too_large' && settle(entry, TOO_LARGE);
    const sent = entry.writes.map(({ op, ref }, index) => ({ slot: parts[index]!.slot, op, ref }));
    entry.progress = { ...(entry.progress ?? NO_PROGRESS), sent, unsent: parts.length - sent.length };
    entry.landed = left.map((slot) => ({ slot, op: 'delete', ref: null }));
    if (parts.length === 0) return settle(entry, answerParts(entry.progress, []).answer);
    sendable.push(entry);
    return result === 'added';
  };

  /** False if the record's later entries must wait for another round. */
  const place = (entry: Entry, prepared: Prepared): boolean => {
    const { key, deliveryKey, row } = entry;
    entry.verdict = row?.superseded && rules.isKeyed ? 'superseded' : prepared.outcome;
    if (entry.verdict) return entry.verdict === 'superseded' || isFinal(entry.verdict);
    if (prepared.call || (probed && !probed.has(key))) return false;
    if (!addresses) return placeWhole(entry, wholeWrite(prepared, deliveryKey));
    const planned = planWrites(prepared, deliveryKey, entry.progress ?? NO_PROGRESS, addresses, rules);
    if (planned === 'later') return false;
    const [only, ...others] = planned.parts;
    const isWhole =
      only?.slot === WHOLE &&
      others.length + planned.left.length === 0 &&
      !prepared.elements &&
      !rules.givesRefs;
    if (!(isWhole ? placeWhole(entry, only.write()) : placeParts(entry, planned))) return false;
    if (entry.verdict !== TOO_LARGE) addresses.place(key, planned.slots);
    return true;
  };

  for (const entry of entries) {
    if (stopped.size > 0 && stopped.has(entry.key)) continue;
    if (!entry.prepared || !place(entry, entry.prepared)) stopped.add(entry.key);
  }
  return { entries, sendable, writes, held };
}

function settle(entry: Entry, verdict: Outcome): true {
  entry.verdict = verdict;
  return true;
}

export function deliveryKeyOf({ salt }: Drive, { item }: Prepared): string {
  return `${salt}-${item.change}`;
}

function listEntries(drive: Drive, { chains, runnable, collected, fresh }: Acquired): Entry[] {
  const entries = chains.flatMap(({ rows }) =>
    rows.map((row) => {
      const entry = newEntry(row, row, runnable.get(row.position) ?? null);
      const answers = collected.get(row.position);
      if (answers) answerEntry(entry, answers.outcomes, 0, answers.deadlineAt);
      return entry;
    }),
  );
  fresh.forEach((prepared, index) => {
    const place = {
      position: drive.nextPosition + index,
      key: prepared.key,
      deliveryKey: deliveryKeyOf(drive, prepared),
    };
    entries.push(newEntry(place, null, prepared));
  });
  return entries;
}

/** The newest record and some at random, so that a run of bad records cannot pass for an outage for long. */
function chooseProbes(entries: Entry[], held: Set<string>, count: number, random: () => number): Set<string> {
  const waiting = new Set([...held, ...entries.filter(({ prepared }) => !prepared).map(({ key }) => key)]);
  const candidates = entries.filter(
    ({ key, prepared, row }) =>
      prepared?.outcome === null && !prepared.call && (row !== null || !waiting.has(key)),
  );
  const keys = [...new Set(candidates.map(({ key }) => key))];
  const chosen = new Set(count > 1 || random() < 0.5 ? keys.splice(-1) : []);
  while (chosen.size < count && keys.length > 0)
    chosen.add(keys.splice(Math.floor(random() * keys.length), 1)[0]!);
  return chosen;
}
