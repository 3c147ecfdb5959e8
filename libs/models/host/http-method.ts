import type { HttpClient } from '#connections/http-client';
import { outcomeOfResult } from '#connections/http-result';
import { LIMITS } from '#documents/domain/limits';
import { isJsonObject, type Json, parseJson, stringifyJson } from '#expression/json';
import {
  answerOf,
  answerWith,
  type MethodAnswer,
  type MethodRequest,
  outputTooLarge,
} from '../domain/call.js';
import type { Action } from '../domain/compile-model.js';

export async function callHttp(
  client: HttpClient,
  { method, path, headers, body }: Action & { kind: 'http' },
  { idempotencyKey, traceparent, timeoutMs }: MethodRequest,
  stop: AbortSignal,
): Promise<MethodAnswer> {
  const request = {
    method,
    path,
    headers,
    body,
    idempotencyKey,
    traceparent,
    maxAnswerBytes: LIMITS.preparedBytes,
  };
  const result = await client.send(request, { stop, timeLeftMs: () => timeoutMs });
  const outcome = outcomeOfResult(client, result);
  if (outcome.status !== 'delivered' || result.kind !== 'answered') return answerOf(outcome);
  if (result.cut === 'too_large') return answerWith(null, outputTooLarge());
  if (result.cut === null) {
    const answer = answerWith(outputOf(result.body));
    return { ...answer, output: scrubbed(answer.output, client.scrubCredentials) };
  }
  const error = {
    code: 'reply_lost',
    message: `The destination answered ${result.status}, but its body was cut short.`,
  };
  return answerOf({ status: 'uncertain', error });
}

/** JSON whatever the content type says, since many endpoints leave that out; otherwise the text. */
function outputOf(body: string): Json {
  try {
    return body.trim() === '' ? null : parseJson(body);
  } catch {
    return body;
  }
}

/** An endpoint may echo its request. Only text is changed, and after parsing, so no escape hides a credential. */
function scrubbed(output: Json, scrub: (text: string) => string): Json {
  const walk = (value: Json): Json => {
    if (typeof value === 'string') return scrub(value);
    if (Array.isArray(value)) return value.map(walk);
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, member]) => [scrub(key), walk(member)]));
  };
  const text = stringifyJson(output);
  return scrub(text) === text ? output : walk(output);
}
