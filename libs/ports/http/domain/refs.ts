import { MASK } from '#connections/domain/masking';
import { describeFinding } from '#documents/domain/finding';
import { excerpt } from '#documents/domain/wording';
import { compileExpression, ExpressionError } from '#expression/compile';
import { ExactNumber, type Json, parseJson, stringifyJson } from '#expression/json';
import { type Outcome, refused } from '#plugin/outcome';
import { ANSWER_VARIABLES } from './sink-config.js';

/** The answer that created a record. `body` is null if it is not whole. */
type Creation = { headers: Record<string, string>; body: string | null };

/** No id has a control character, so this marks a receipt that holds an answer instead. */
const ANSWER = '\u0001';
const USABLE = /^[^\p{Cc}\p{Cs}]{1,2048}$/u;
const KEPT_LENGTH = 16_384;

/**
 * Reads the destination's ids. A record whose answer has none exists all the same, so its receipt keeps that answer:
 * the record is never created again, and a corrected `ref` finds its id there.
 */
export class Refs {
  readonly #evaluate;

  constructor(
    source: string,
    private readonly scrub: (text: string) => string,
  ) {
    this.#evaluate = compileExpression(source, ANSWER_VARIABLES);
  }

  /** What a record's receipt is to hold, given the id that is `known` already. `deliveryKey` tells equal answers apart. */
  toKeep(creation: Creation, deliveryKey: string, known: string | null): string {
    const id = this.#read(creation);
    if (typeof id === 'string') return id;
    if (known !== null) return known;
    const shown = Object.entries(creation.headers).filter(([name]) => name !== 'set-cookie');
    const headers = Object.fromEntries(shown.map(([name, value]) => [name, this.scrub(value)]));
    const body =
      creation.body !== null && creation.body.length <= KEPT_LENGTH ? this.scrub(creation.body) : null;
    return ANSWER + JSON.stringify({ headers, body, deliveryKey });
  }

  /** The id in what a receipt holds, or the refusal of a change that needs it. */
  resolve(kept: string): string | Outcome {
    if (!kept.startsWith(ANSWER)) return kept;
    const creation = JSON.parse(kept.slice(ANSWER.length)) as Creation;
    const id = this.#read(creation);
    if (typeof id === 'string' && !id.includes(MASK)) return id;
    const lack =
      typeof id === 'string' ? `It gives ${excerpt(id)}, of which a part was masked as a secret` : id.lack;
    const answer =
      creation.body === null ? 'was cut short or too long to keep' : `was: ${excerpt(creation.body, 300)}`;
    return refused(
      'ref_unreadable',
      `The record was created, but its id is not known, so this change is not sent. Correct sink.config.ref, then replay. ` +
        `${lack}. The answer's body ${answer}`,
    );
  }

  #read({ headers, body }: Creation): string | { lack: string } {
    try {
      const id = this.#evaluate({ headers, body: bodyOf(body) });
      const isScalar = typeof id === 'string' || typeof id === 'number' || id instanceof ExactNumber;
      return isScalar && USABLE.test(String(id))
        ? String(id)
        : { lack: `It gives ${excerpt(stringifyJson(id))}` };
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      return { lack: describeFinding(error) };
    }
  }
}

function bodyOf(text: string | null): Json {
  try {
    return text === null ? null : parseJson(text);
  } catch {
    return text;
  }
}
