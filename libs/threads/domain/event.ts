import { describeFinding, within } from '#documents/domain/finding';
import { describeBytes, exceedsBytes, LIMITS } from '#documents/domain/limits';
import { compileUserSchema } from '#documents/domain/user-schema';
import { excerpt, messageOf, quote, suggest } from '#documents/domain/wording';
import { isJsonObject, type Json, type JsonObject, parseJson } from '#expression/json';
import { KEY_LENGTH, keyText } from '#plugin/key';
import { asTraceparent } from '#telemetry/traceparent';
import { MalformedInput, type RawValue } from './split-values.js';
import type { ThreadDocument } from './thread.js';

export interface ThreadEvent {
  type: string | null;
  data: Json;
  key: string | null;
  id: string | null;
  op: 'upsert' | 'delete';
  traceparent?: string;
}

export interface CheckedEvent extends Pick<ThreadEvent, 'id' | 'traceparent'> {
  /** The event as it was written, on one line. */
  text: string;
}

const ENVELOPE_KEYS = ['type', 'data', 'key', 'id', 'op', 'traceparent'];

/** Reads an event whose envelope has been checked. */
export function readEvent(envelope: JsonObject): ThreadEvent {
  return {
    type: (envelope.type as string | undefined) ?? null,
    data: envelope.data ?? null,
    key: keyText(envelope.key),
    id: keyText(envelope.id),
    op: envelope.op === 'delete' ? 'delete' : 'upsert',
    traceparent: asTraceparent(envelope.traceparent),
  };
}

/** The one check of an event, wherever it enters. The checker throws `MalformedInput`. */
export function eventChecker(thread: JsonObject | ThreadDocument): (raw: RawValue) => CheckedEvent {
  const checkType = typeChecker(thread as ThreadDocument);
  return ({ text, line }) => {
    if (exceedsBytes(text, LIMITS.rowBytes)) throw tooLarge(line);
    let envelope: Json;
    try {
      envelope = parseToCheck(text);
    } catch (error) {
      throw new MalformedInput(line, `not valid JSON: ${excerpt(messageOf(error), 200)}`);
    }
    if (!isJsonObject(envelope)) throw new MalformedInput(line, 'an event is an object such as {"data": …}');
    const event = readEvent(envelope);
    const fault = envelopeFault(envelope, event) ?? checkType(event);
    if (fault) throw new MalformedInput(line, fault);
    // In valid JSON a line break can only be white space.
    const oneLine = text.includes('\n') ? text.replaceAll(/\n[ \t]*/g, '') : text;
    return { text: oneLine, id: event.id, traceparent: event.traceparent };
  };
}

export function tooLarge(line: number): MalformedInput {
  const message = `the event is larger than max_row_bytes (${describeBytes(LIMITS.rowBytes)})`;
  return new MalformedInput(line, message, 'row_too_large');
}

/** The text is what is stored, and a schema sees doubles. So exact numbers matter only to an id, and to a key's length. */
function parseToCheck(text: string): Json {
  if (text.length > KEY_LENGTH) return parseJson(text);
  const envelope = JSON.parse(text) as JsonObject | null;
  return typeof envelope?.id === 'number' ? parseJson(text) : envelope;
}

function envelopeFault(envelope: JsonObject, event: ThreadEvent): string | undefined {
  const { type, key, id, op } = envelope;
  const stray = Object.keys(envelope).find((name) => !ENVELOPE_KEYS.includes(name));
  if (isGiven(op) && op !== 'upsert' && op !== 'delete') return '"op" must be "upsert" or "delete"';
  if (envelope.data === undefined && event.op === 'upsert') {
    return `the event has no "data"${stray ? ` (it has ${quote(stray)})` : ''}; an event reads {"data": …}`;
  }
  if (stray !== undefined) return `unknown key ${quote(stray)}; ${suggest(stray, ENVELOPE_KEYS)}`;
  if (isGiven(type) && typeof type !== 'string') return '"type" must be a string';
  if (isGiven(key) && !event.key)
    return `"key" must be a non-empty string, a number, or an array of them, of at most ${KEY_LENGTH} characters`;
  if (isGiven(id) && (!event.id || Array.isArray(id)))
    return `"id" must be a non-empty string or a number, of at most ${KEY_LENGTH} characters`;
  if (event.op === 'delete' && event.key === null) return 'a delete needs a "key"';
  return undefined;
}

function isGiven(value: Json | undefined): boolean {
  return value !== undefined && value !== null;
}

function typeChecker({ name, events }: ThreadDocument): (event: ThreadEvent) => string | undefined {
  if (!events) return () => undefined;
  const types = Object.keys(events);
  const checks = new Map(types.map((type) => [type, compileUserSchema(events[type]?.schema ?? true)]));
  return ({ type, op, data }) => {
    if (type === null) {
      return op === 'delete' ? undefined : `thread "${name}" needs a "type": ${types.join(', ')}`;
    }
    const check = checks.get(type);
    if (!check) return `thread "${name}" has no event type ${quote(type)}; ${suggest(type, types)}`;
    const [finding] = op === 'delete' ? [] : within(['data'], check(data));
    return finding && `${describeFinding(finding)} (schema of "${type}")`;
  };
}
