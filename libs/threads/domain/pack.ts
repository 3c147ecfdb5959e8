import { Problem } from '#client/problem';
import { joinToBytes } from '#delivery/domain/join-to-bytes';
import { LIMITS } from '#documents/domain/limits';
import { type CheckedEvent, tooLarge } from './event.js';
import { MalformedInput, type RawValue, ValueSplitter } from './split-values.js';

/** Events that travel as one message, one a line, and so cost one disk sync. */
export interface Pack {
  bytes: Buffer;
  /** For each line. */
  ids: (string | null)[];
}

/** Large enough to spread the sync, small enough that rereading the cursor's message is cheap. */
export const PACK_LENGTH = 480 * 1024;
const NEWLINE = Buffer.from('\n');

/** Gathers checked events into packs. */
export class Packer {
  readonly #packs: Pack[] = [];
  #lines: string[] = [];
  #ids: Pack['ids'] = [];
  #length = 0;

  /** `traceparent` is for the events that have none of their own. */
  constructor(private readonly traceparent?: string) {}

  add({ text: given, id, traceparent }: CheckedEvent): this {
    const text =
      this.traceparent && !traceparent ? `${given.slice(0, -1)},"traceparent":"${this.traceparent}"}` : given;
    if (this.#length + text.length > PACK_LENGTH) this.seal();
    this.#ids.push(id);
    this.#lines.push(text);
    this.#length += text.length;
    return this;
  }

  /** Ends the current pack, and gives all so far. */
  seal(): Pack[] {
    if (this.#lines.length === 0) return this.#packs;
    this.#packs.push({
      bytes: joinToBytes(this.#lines, '\n'),
      ids: this.#ids,
    });
    [this.#lines, this.#ids, this.#length] = [[], [], 0];
    return this.#packs;
  }
}

/** Checks a body as it arrives, and keeps nothing of it but the packs. */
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

export const hasIds = ({ ids }: Pack) => ids.some((id) => id !== null);

export function idsOf(packs: readonly Pack[]): string[] {
  return packs.flatMap(({ ids }) => ids).filter((id) => id !== null);
}

/** Leaves out each event whose id is `seen`, or is that of an earlier event. */
export function withoutRepeats(packs: readonly Pack[], seen: Set<string>): Pack[] {
  return packs.map((pack) => {
    const isNew = pack.ids.map((id) => id === null || seen.size < seen.add(id).size);
    if (isNew.every(Boolean)) return pack;
    const keep = <T>(list: T[]) => list.filter((_, line) => isNew[line]);
    return { bytes: joinToBytes(keep(pack.bytes.toString().split('\n')), '\n'), ids: keep(pack.ids) };
  });
}

/** The packs as one message, with how many events of each it holds. */
export function mergePacks(packs: readonly Pack[]) {
  const parts = packs.flatMap(({ bytes, ids }) => (ids.length > 0 ? [NEWLINE, bytes] : [])).slice(1);
  return {
    bytes: parts.length === 1 ? parts[0]! : Buffer.concat(parts),
    counts: packs.map(({ ids }) => ids.length),
  };
}
