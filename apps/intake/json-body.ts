import { Problem } from '#client/problem';
import { describeBytes, LIMITS } from '#documents/domain/limits';
import { isJsonObject, type JsonObject, parseJson } from '#expression/json';
import { collectGarbage } from '#host/heap';
import { MalformedInput, type RawValue, ValueSplitter } from '#threads/domain/split-values';
import { type Bytes, LARGE_BYTES } from './body-bytes.js';

const notOneObject = () => new Problem(400, 'invalid_request', 'The body must be one JSON object.');

/** What a request's class may say of its body. */
export interface BodyRules {
  /** By default it must fit the one NATS message in which the request is passed on. */
  maxBytes?: number;
  mayBeEmpty?: boolean;
}

/** Measures a body as it arrives, and parses it only once it is known to be within every limit. */
export async function readJsonObject(
  body: Bytes | Uint8Array[],
  { maxBytes = LIMITS.messageBytes, mayBeEmpty = false }: BodyRules,
): Promise<JsonObject> {
  const splitter = new ValueSplitter({ opensArrays: false });
  const values: RawValue[] = [];
  let size = 0;
  try {
    for await (const chunk of body) {
      if ((size += chunk.length) > maxBytes) {
        throw new Problem(413, 'body_too_large', `This request may take at most ${describeBytes(maxBytes)}.`);
      }
      if (values.push(...splitter.push(chunk).slice(0, 2)) > 1) throw notOneObject();
      if (splitter.members > LIMITS.valuesPerRequest) {
        const detail = `One request may hold at most ${LIMITS.valuesPerRequest} JSON values. Send it in parts.`;
        throw new Problem(413, 'body_too_large', detail);
      }
    }
    if (size === 0 && mayBeEmpty) return {};
    if (values.push(...splitter.end()) !== 1) throw notOneObject();
    const { text } = values[0]!;
    if (size > LARGE_BYTES) freePieces(text);
    const value = parseJson(text);
    if (!isJsonObject(value)) throw notOneObject();
    return value;
  } catch (error) {
    if (error instanceof MalformedInput) {
      const code = error.code === 'json_too_deep' ? error.code : 'invalid_json';
      throw new Problem(400, code, `The body is not usable JSON (line ${error.line}): ${error.message}`);
    }
    if (!(error instanceof SyntaxError)) throw error;
    // The parser's other messages quote the text around the fault, which may be a secret.
    const cause =
      /^[^"]* at position \d+/.exec(error.message)?.[0] ??
      'it has a token that JSON does not allow, such as an unquoted string';
    throw new Problem(400, 'invalid_json', `The body is not usable JSON: ${cause}`);
  }
}

/** V8 joins a text that was built from pieces when it is first measured. The parsed value can then take their room. */
function freePieces(text: string): void {
  Buffer.byteLength(text);
  collectGarbage();
}
