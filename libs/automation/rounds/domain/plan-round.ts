import { WRITE_BYTES, wireBytes } from '#delivery/domain/wire';
import { type Outcome, refused, SKIPPED } from '#plugin/outcome';
import type { WriteItem } from '#plugin/sink';
import type { Drive } from '../../drives/domain/drive.js';
import type { Chain, LedgerRow } from '../../ledger/domain/row.js';
import { Addresses, type KnownAddresses } from '../../receipts/domain/addresses.js';
import type { Prepared } from './prepare.js';

/** One item in a round: a ledger row, or a fresh item of the page. */
export interface Entry {
  position: number;
  key: string;
  deliveryKey: string;
  row: LedgerRow | null;
  /** Null for a row that is not run this round. */
  prepared: Prepared | null;
  /** What was settled without the sink. */
  verdict: Outcome | 'superseded' | null;
  /** What the sink said, in this round or to an earlier one. */
  answer: Outcome | null;
  /** When an answer that is still in flight counts as unknown. */
  deadlineAt: number | null;
  /** What goes to the sink, if anything does. */
  write: WriteItem | null;
}

export interface Acquired {
  chains: readonly Chain[];
  /** By position: the rows that may run, transformed, and the answers to those that were in flight. */
  runnable: ReadonlyMap<number, Prepared>;
  collected: ReadonlyMap<number, { outcome: Outcome; deadlineAt: number }>;
  fresh: readonly Prepared[];
  /** Records with unresolved rows, and with dead ones, among those of `fresh`. */
  holding: ReadonlySet<string>;
  withDead: ReadonlySet<string>;
  /** Null unless the round has deletes for a sink that keeps one record per key. */
  addresses: KnownAddresses | null;
}

export interface Plan {
  /** Ledger rows first, so each record's entries are in order. */
  entries: Entry[];
  sendable: Entry[];
  /** Records that are held by rows which this round did not load. */
  held: Set<string>;
}

export interface PlanRules {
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
  let bytes = 0;

  /** False if the entry must wait for a later round. */
  const place = (entry: Entry, prepared: Prepared): boolean => {
    const { key, deliveryKey, row } = entry;
    const { op, body, fields, source } = prepared;
    entry.verdict = row?.superseded && rules.isKeyed ? 'superseded' : prepared.outcome;
    if (entry.verdict) return true;
    if (probed && !probed.has(key)) return false;
    const address = op === 'delete' ? addresses?.delete(key) : undefined;
    if (address === 'later') return false;
    if (address === 'nowhere') return settle(entry, SKIPPED);
    const destination = address?.destination ?? prepared.destination;
    const write = {
      deliveryKey,
      key,
      op,
      fields,
      body,
      source,
      ref: destination === key ? null : destination,
    };
    const size = wireBytes(write, sendable.at(-1)?.write ?? undefined);
    if (size > WRITE_BYTES) return settle(entry, TOO_LARGE);
    if (bytes + size > WRITE_BYTES) return false;
    bytes += size;
    if (op === 'upsert' && destination !== null) addresses?.upsert(key, destination);
    entry.write = write;
    sendable.push(entry);
    return true;
  };

  for (const entry of entries) {
    if (stopped.size > 0 && stopped.has(entry.key)) continue;
    if (!entry.prepared || !place(entry, entry.prepared)) stopped.add(entry.key);
  }
  return { entries, sendable, held };
}

function settle(entry: Entry, verdict: Outcome): true {
  entry.verdict = verdict;
  return true;
}

function listEntries(drive: Drive, { chains, runnable, collected, fresh }: Acquired): Entry[] {
  const entries = chains.flatMap(({ rows }) =>
    rows.map((row): Entry => {
      const { position, key, deliveryKey } = row;
      const { outcome: answer = null, deadlineAt = null } = collected.get(position) ?? {};
      const prepared = runnable.get(position) ?? null;
      return { position, key, deliveryKey, row, prepared, verdict: null, answer, deadlineAt, write: null };
    }),
  );
  fresh.forEach((prepared, index) => {
    const position = drive.nextPosition + index;
    const deliveryKey = `${drive.salt}-${prepared.item.change}`;
    entries.push({
      position,
      key: prepared.key,
      deliveryKey,
      row: null,
      prepared,
      verdict: null,
      answer: null,
      deadlineAt: null,
      write: null,
    });
  });
  return entries;
}

/** The newest record and some at random, so that a run of bad records cannot pass for an outage for long. */
function chooseProbes(entries: Entry[], held: Set<string>, count: number, random: () => number): Set<string> {
  const waiting = new Set([...held, ...entries.filter(({ prepared }) => !prepared).map(({ key }) => key)]);
  const candidates = entries.filter(
    ({ key, prepared, row }) => prepared?.outcome === null && (row !== null || !waiting.has(key)),
  );
  const keys = [...new Set(candidates.map(({ key }) => key))];
  const chosen = new Set(count > 1 || random() < 0.5 ? keys.splice(-1) : []);
  while (chosen.size < count && keys.length > 0)
    chosen.add(keys.splice(Math.floor(random() * keys.length), 1)[0]!);
  return chosen;
}
