import { Problem } from '#client/problem';
import type { CheckedEvent } from './event.js';
import { MalformedInput, type RawValue, ValueSplitter } from './split-values.js';

/** Events that travel as one message, one a line, and so cost one disk sync. */
export interface Pack {
  bytes: Buffer;
  events: number;
  /** The distinct ids among them, and the line of each. */
  ids: string[];
  idLines: number[];
  /** For those of its events that have none of their own. */
  traceparent?: string;
}

/** Large enough to spread the sync, small enough that rereading the cursor's message is cheap. */
const PACK_LENGTH = 240 * 1024;

/** Gathers checked events into packs. An id that a pack already has is left out. */
export class Packer {
  readonly #packs: Pack[] = [];
  #lines: string[] = [];
  #ids = new Map<string, number>();
  #length = 0;

  add({ text, id }: CheckedEvent): void {
    if (this.#length + text.length > PACK_LENGTH) this.seal();
    if (id !== null && this.#ids.has(id)) return;
    if (id !== null) this.#ids.set(id, this.#lines.length);
    this.#lines.push(text);
    this.#length += text.length;
  }

  /** Ends the current pack, and gives all so far. */
  seal(): Pack[] {
    if (this.#lines.length === 0) return this.#packs;
    this.#packs.push({
      bytes: Buffer.from(this.#lines.join('\n')),
      events: this.#lines.length,
      ids: [...this.#ids.keys()],
      idLines: [...this.#ids.values()],
    });
    [this.#lines, this.#ids, this.#length] = [[], new Map<string, number>(), 0];
    return this.#packs;
  }
}

/** Checks a body as it arrives, and keeps nothing of it but the packs. `count` includes repeated ids. */
export async function checkAndPack(check: (raw: RawValue) => CheckedEvent, body: AsyncIterable<Uint8Array>) {
  const [splitter, packer] = [new ValueSplitter(), new Packer()];
  let count = 0;
  const add = (raw: RawValue) => packer.add(refusing(count++, () => check(raw)));
  for await (const chunk of body) refusing(undefined, () => splitter.push(chunk)).forEach(add);
  refusing(undefined, () => splitter.end()).forEach(add);
  return { packs: packer.seal(), count };
}

function refusing<T>(index: number | undefined, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof MalformedInput)) throw error;
    const { line, code, message } = error;
    const place = index === undefined ? `Line ${line}` : `Event ${index + 1} (line ${line})`;
    throw new Problem(
      code === 'row_too_large' ? 413 : 422,
      code,
      `Nothing was appended. ${place}: ${message}`,
      { line, index },
    );
  }
}

/** The pack without the events of some of its ids, which are given by their index in `ids`. */
export function withoutIds(pack: Pack, indexes: ReadonlySet<number>): Pick<Pack, 'bytes' | 'events'> {
  if (indexes.size === 0) return pack;
  const dropped = new Set([...indexes].map((index) => pack.idLines[index]));
  const lines = pack.bytes
    .toString()
    .split('\n')
    .filter((_, line) => !dropped.has(line));
  return { bytes: Buffer.from(lines.join('\n')), events: lines.length };
}
