import { Problem } from '#client/problem';
import { DELIVERED, type Outcome, type Trouble } from '#plugin/outcome';
import type { PortUse } from '#plugin/port';
import type { WriteItem } from '#plugin/sink';
import { parseJson, stringifyJson } from '#expression/json';

/** Names one round of one drive. Each claim raises the epoch, each command the generation, each commit the revision. */
export interface Fence {
  drive: string;
  epoch: number;
  generation: number;
  revision: number;
}

export interface WriteHeader {
  id: string;
  origin: string;
  automation_ref?: { id: string };
  fence: Fence;
  sink: PortUse;
  fields: string[] | null;
  /** Relative, because the two services' clocks may differ. */
  timeLeftMs: number;
}

export interface WriteReport {
  /** By index. Every item that is not listed was delivered. */
  exceptions: [number, Outcome][];
  trouble: Trouble | null;
  /** The whole write is still under way, and `exceptions` says nothing yet. */
  running: boolean;
}

/** What one write may carry. With its framing it stays under the 8 MB that NATS is required to take. */
export const WRITE_BYTES = 6_500_000;

/** An upper bound on what an item adds to a write. */
export function wireBytes({ key, ref, body, source, deliveryKey }: WriteItem): number {
  const names = 6 * (key.length + (ref?.length ?? 0)) + deliveryKey.length + 32;
  return names + Buffer.byteLength(body) + (source === null ? 0 : Buffer.byteLength(source));
}

interface Columns {
  deliveryKeys: string[];
  keys: string[];
  deletes: number[];
  refs: [number, string][];
}

/** Lines: the header, the items' names, their bodies, their sources. Records cross without being encoded again. */
export function encodeWrite(header: WriteHeader, items: readonly WriteItem[]): Buffer {
  const columns: Columns = { deliveryKeys: [], keys: [], deletes: [], refs: [] };
  const lines = [stringifyJson(header), ''];
  items.forEach(({ deliveryKey, key, op, ref, body }, index) => {
    columns.deliveryKeys.push(deliveryKey);
    columns.keys.push(key);
    if (op === 'delete') columns.deletes.push(index);
    if (ref !== null) columns.refs.push([index, ref]);
    lines.push(body);
  });
  for (const { source } of items) if (source !== null) lines.push(source);
  lines[1] = JSON.stringify(columns);
  return Buffer.from(lines.join('\n'));
}

export function decodeWrite(bytes: Buffer): { header: WriteHeader; items: WriteItem[] } {
  const lines = bytes.toString().split('\n');
  const { deliveryKeys, keys, deletes, refs } = JSON.parse(lines[1]!) as Columns;
  const items = keys.map((key, index): WriteItem => {
    const source = lines[2 + keys.length + index] ?? null;
    return {
      deliveryKey: deliveryKeys[index]!,
      key,
      op: 'upsert',
      body: lines[2 + index]!,
      ref: null,
      source,
    };
  });
  for (const index of deletes) items[index]!.op = 'delete';
  for (const [index, ref] of refs) items[index]!.ref = ref;
  return { header: parseJson(lines[0]!) as unknown as WriteHeader, items };
}

export function outcomesOf({ exceptions }: WriteReport, count: number): Outcome[] {
  const outcomes = Array.from<Outcome>({ length: count }).fill(DELIVERED);
  for (const [index, outcome] of exceptions) outcomes[index] = outcome;
  return outcomes;
}

/** A ticket names one item of one write. */
export const ticketOf = (write: string, index: number) => `${write}/${index}`;

export function readTicket(ticket: string): { write: string; index: number } {
  const [write, index] = ticket.split('/');
  return { write: write!, index: Number(index) };
}

export function assertOrigin({
  origin,
  automation_ref,
}: Pick<WriteHeader, 'origin' | 'automation_ref'>): void {
  if (typeof origin !== 'string' || origin.trim() === '') {
    throw new Problem(
      400,
      'invalid_origin',
      'A write needs an origin: an automation id, or a stable producer name.',
    );
  }
  if (automation_ref && automation_ref.id !== origin) {
    throw new Problem(400, 'invalid_origin', "A write's origin disagrees with its automation_ref.id.");
  }
}
