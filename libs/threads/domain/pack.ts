import { Problem } from '#client/problem';
import { joinToBytes } from '#delivery/domain/join-to-bytes';
import { LIMITS } from '#documents/domain/limits';
import { type CheckedEvent, tooLarge } from './event.js';
import { MalformedInput, type RawValue, ValueSplitter } from './split-values.js';

/** Events that travel as one message, one a line, and so cost one disk sync. */
export interface Pack {
  bytes: Buffer;
  events: number;
  /** The distinct ids among them, and the line of each. */
  ids: string[];
  idLines: number[];
}

/** Large enough to spread the sync, small enough that rereading the cursor's message is cheap. */
export const PACK_LENGTH = 480 * 1024;
const NEWLINE = Buffer.from('\n');

/** Gathers checked events into packs. An id that a pack already has is left out. */
export class Packer {
  readonly #packs: Pack[] = [];
  #lines: string[] = [];
  #ids = new Map<string, number>();
  #length = 0;

  /** `traceparent` is for the events that have none of their own. */
  constructor(private readonly traceparent?: string) {}

  add({ text: given, id, traceparent }: CheckedEvent): this {
    const text =
      this.traceparent && !traceparent ? `${given.slice(0, -1)},"traceparent":"${this.traceparent}"}` : given;
    if (this.#length + text.length > PACK_LENGTH) this.seal();
    if (id !== null && this.#ids.has(id)) return this;
    if (id !== null) this.#ids.set(id, this.#lines.length);
    this.#lines.push(text);
    this.#length += text.length;
    return this;
  }

  /** Ends the current pack, and gives all so far. */
  seal(): Pack[] {
    if (this.#lines.length === 0) return this.#packs;
    this.#packs.push({
      bytes: joinToBytes(this.#lines, '\n'),
      events: this.#lines.length,
      ids: [...this.#ids.keys()],
      idLines: [...this.#ids.values()],
    });
    [this.#lines, this.#ids, this.#length] = [[], new Map<string, number>(), 0];
    return this.#packs;
  }
}

/** Checks a body as it arrives, and keeps nothing of it but the packs. `count` includes repeated ids. */
export async function checkAndPack(
  check: (raw: RawValue) => CheckedEvent,
  body: AsyncIterable<Uint8Array>,
  traceparent?: string,
) {
  const [splitter, packer] = [new ValueSplitter(), new Packer(traceparent)];
  let count = 0;
  const add = (raw: RawValue) => packer.add(refusing(count++, () => check(raw)));
  for await (const chunk of body) {
    refusing(undefined, () => splitter.push(chunk)).forEach(add);
    const { text, line } = splitter.unfinished;
    if (text.length > LIMITS.rowBytes) throw refusal(tooLarge(line), count);
  }
  refusing(undefined, () => splitter.end()).forEach(add);
  return { packs: packer.seal(), count };
}

function refusing<T>(index: number | undefined, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof MalformedInput ? refusal(error, index) : error;
  }
}

function refusal({ line, code, message }: MalformedInput, index: number | undefined): Problem {
  const place = index === undefined ? `Line ${line}` : `Event ${index + 1} (line ${line})`;
  const status = code === 'row_too_large' ? 413 : 422;
  return new Problem(status, code, `Nothing was appended. ${place}: ${message}`, { line, index });
}

/** The packs as one message, with how many events of each it holds. An id that is `seen`, or in an earlier pack, is left out. */
export function mergePacks(packs: readonly Pack[], seen = new Set<string>()) {
  const kept = packs.map((pack, index) => {
    const rest = withoutIds(pack, seen);
    if (index < packs.length - 1) for (const id of pack.ids) seen.add(id);
    return rest;
  });
  const parts = kept.flatMap(({ bytes, events }) => (events > 0 ? [NEWLINE, bytes] : [])).slice(1);
  return {
    bytes: parts.length === 1 ? parts[0]! : Buffer.concat(parts),
    counts: kept.map(({ events }) => events),
  };
}

function withoutIds(pack: Pack, ids: ReadonlySet<string>): Pick<Pack, 'bytes' | 'events'> {
  const dropped = new Set(ids.size > 0 ? pack.idLines.filter((_, index) => ids.has(pack.ids[index]!)) : []);
  if (dropped.size === 0) return pack;
  const lines = pack.bytes
    .toString()
    .split('\n')
    .filter((_, line) => !dropped.has(line));
  return { bytes: joinToBytes(lines, '\n'), events: lines.length };
}
