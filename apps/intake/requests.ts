import { buffer } from 'node:stream/consumers';
import { IsArray, IsBoolean, IsObject, IsOptional, IsString, Matches, validateSync } from 'class-validator';
import { REQUEST_ID } from '#automation/commands/command-sender';
import { LEDGER_CURSOR } from '#automation/ledger/store/list-entries';
import { Problem } from '#client/problem';
import { excerpt, messageOf, quote, suggest } from '#documents/domain/wording';
import { isJsonObject, type Json, type JsonObject, parseJson } from '#expression/json';
import { IsWholeNumber } from '#host/settings';
import { MalformedInput, splitValues, ValueSplitter } from '#threads/domain/split-values';
import type { Bytes } from './http.js';

const IsRequestId = () =>
  Matches(REQUEST_ID, { message: '$property must be 1 to 200 printable ASCII characters' });
const AFTER = { message: '$property must be the "next" of an earlier answer' };

export class ApplyRequest {
  @IsArray()
  documents!: Json[];

  @IsBoolean()
  dry_run = false;
}

export class CommandRequest {
  @IsString()
  command!: string;

  @IsOptional()
  @IsRequestId()
  request_id: string | undefined;

  @IsObject()
  input: JsonObject = {};
}

export class DeleteQuery {
  @IsOptional()
  @IsRequestId()
  request_id: string | undefined;
}

class PageQuery {
  @IsWholeNumber(1, 1000)
  limit = 100;
}

export class ListQuery extends PageQuery {
  @Matches(/^[\w-]*$/, AFTER)
  after = '';
}

export class LedgerQuery extends PageQuery {
  @IsOptional()
  @Matches(LEDGER_CURSOR, AFTER)
  after: string | undefined;

  @IsOptional()
  @IsString({ each: true })
  state: string | string[] | undefined;

  @IsOptional()
  @IsString()
  key: string | undefined;
}

const invalid = (detail: string) => new Problem(400, 'invalid_request', detail);

/** Checks the keys and values of a request. Null counts as left out, and a numeric field takes digits too. */
export function readRequest<T extends object>(Type: new () => T, given: object): T {
  const request = new Type();
  const known = Object.keys(request);
  for (const [key, value] of Object.entries(given) as [string, unknown][]) {
    if (!known.includes(key)) throw invalid(`Unknown key ${quote(key)}; ${suggest(key, known)}`);
    const isDigits = typeof Reflect.get(request, key) === 'number' && typeof value === 'string';
    if (value !== null) Reflect.set(request, key, isDigits ? Number(value) : value);
  }
  const [fault] = validateSync(request, { stopAtFirstError: true });
  if (fault) throw invalid(Object.values(fault.constraints ?? {}).join());
  return request;
}

export async function readJsonBody<T extends object>(Type: new () => T, body: Bytes): Promise<T> {
  const bytes = await buffer(body);
  let values: Json[];
  try {
    values = splitValues(bytes, new ValueSplitter({ opensArrays: false }))
      .slice(0, 2)
      .map(({ text }) => parseJson(text));
  } catch (error) {
    const place = error instanceof MalformedInput ? ` (line ${error.line})` : '';
    const code =
      error instanceof MalformedInput && error.code === 'json_too_deep' ? error.code : 'invalid_json';
    throw new Problem(400, code, `The body is not usable JSON${place}: ${excerpt(messageOf(error), 200)}`);
  }
  const [value] = values;
  if (values.length !== 1 || !isJsonObject(value)) throw invalid('The body must be one JSON object.');
  return readRequest(Type, value);
}
