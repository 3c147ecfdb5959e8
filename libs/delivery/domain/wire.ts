import { Problem } from '#client/problem';
import { DELIVERED, type Outcome, type Trouble } from '#plugin/outcome';
import type { PortUse } from '#plugin/port';
import type { WriteItem } from '#plugin/sink';
import { parseJson, stringifyJson } from '#expression/json';
import { joinToBytes } from './join-to-bytes.js';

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
  principal: string;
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

export interface FirstReport extends WriteReport {
  /** Whether the host holds the answers, for later reports, until it is told to forget them. */
  isKept: boolean;
}

/** What one write may carry. With its framing it stays under the 8 MB that NATS is required to take. */
export const WRITE_BYTES = 6_500_000;

/** An upper bound on what an item adds to a write. */
export function wireBytes(item: WriteItem, previous: WriteItem | undefined): number {
  const { key, ref, body, fields, source, deliveryKey } = item;
  const fieldBytes = fields === previous?.fields ? 0 : Buffer.byteLength(JSON.stringify(fields)) + 12;
  const names = 6 * (key.length + (ref?.length ?? 0)) + deliveryKey.length + (item.traceparent ? 100 : 32);
  return names + fieldBytes + Buffer.byteLength(body) + (source === null ? 0 : Buffer.byteLength(source));
}

interface Columns {
  keys: string[];
  deletes: number[];
  refs: [number, string][];
  traces: [number, string][];
  /** Each list of fields, with the first item that has it. It holds until the next. */
  fields: [number, WriteItem['fields']][];
}

/** Lines: the header, the items' keys, their delivery keys, their bodies, their sources. Records cross without being encoded again. */
export function encodeWrite(header: WriteHeader, items: readonly WriteItem[]): Buffer {
  const columns: Columns = { keys: [], deletes: [], refs: [], traces: [], fields: [] };
  const lines = [stringifyJson(header), '', items.map(({ deliveryKey }) => deliveryKey).join(' ')];
  items.forEach(({ key, op, ref, body, fields, traceparent }, index) => {
    if (fields !== items[index - 1]?.fields) columns.fields.push([index, fields]);
    columns.keys.push(key);
    if (op === 'delete') columns.deletes.push(index);
    if (ref !== null) columns.refs.push([index, ref]);
    if (traceparent) columns.traces.push([index, traceparent]);
    lines.push(body);
  });
  for (const { source } of items) if (source !== null) lines.push(source);
  lines[1] = JSON.stringify(columns);
  return joinToBytes(lines, '\n');
}

export function decodeWrite(bytes: Buffer): { header: WriteHeader; items: WriteItem[] } {
  const lines = bytes.toString().split('\n');
  const deliveryKeys = lines[2]!.split(' ');
  const { keys, deletes, refs, traces, ...columns } = JSON.parse(lines[1]!) as Columns;
  if (keys.length > 0 && deliveryKeys.length !== keys.length) {
    throw new Problem(400, 'invalid_write', 'A change id of the source holds a space, which it may not.');
  }
  const changesOfFields = new Map(columns.fields);
  let fields: WriteItem['fields'] = null;
  const items = keys.map((key, index): WriteItem => {
    if (changesOfFields.has(index)) fields = changesOfFields.get(index) ?? null;
    const source = lines[3 + keys.length + index] ?? null;
    return {
      deliveryKey: deliveryKeys[index]!,
      key,
      op: 'upsert',
      body: lines[3 + index]!,
      fields,
      ref: null,
      source,
    };
  });
  for (const index of deletes) items[index]!.op = 'delete';
  for (const [index, ref] of refs) items[index]!.ref = ref;
  for (const [index, traceparent] of traces) items[index]!.traceparent = traceparent;
  return { header: parseJson(lines[0]!) as unknown as WriteHeader, items };
}

export function outcomesOf({ exceptions }: WriteReport, count: number): Outcome[] {
  const outcomes = Array<Outcome>(count).fill(DELIVERED);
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
