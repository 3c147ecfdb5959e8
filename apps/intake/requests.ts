import {
  ArrayMaxSize,
  IsArray,
  IsBoolean,
  IsIn,
  IsISO8601,
  IsObject,
  IsOptional,
  IsString,
  Matches,
  validateSync,
} from 'class-validator';
import { LEVELS } from '#access/domain/level';
import { CAUSE } from '#automation/commands/domain/command';
import { REQUEST_ID } from '#automation/commands/store/records';
import { LEDGER_CURSOR } from '#automation/ledger/store/list-entries';
import type { Level } from '#client/answers';
import { Problem } from '#client/problem';
import { quote, suggest } from '#documents/domain/wording';
import type { Json, JsonObject } from '#expression/json';
import { IsWholeNumber } from '#host/settings';
import type { Bytes } from './body-bytes.js';
import { type BodyRules, readJsonObject } from './json-body.js';

export const IsRequestId = () =>
  Matches(REQUEST_ID, { message: '$property must be 1 to 200 printable ASCII characters' });
export const AFTER = { message: '$property must be the "next" of an earlier answer' };

export class ApplyRequest {
  static readonly maxBytes = Infinity;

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

export class CommandMessage extends CommandRequest {
  @IsString()
  automation!: string;
}

export class SamplesRequest {
  @IsString()
  source!: string;

  @IsObject()
  config: JsonObject = {};

  @IsWholeNumber(1, 100)
  limit = 10;
}

export class PreviewRequest {
  @IsObject()
  document!: JsonObject;

  @IsOptional()
  @ArrayMaxSize(100)
  @IsArray()
  samples: Json[] | undefined;

  @IsWholeNumber(1, 100)
  limit = 5;

  @IsArray()
  with: Json[] = [];

  @IsOptional()
  @IsISO8601()
  after: string | undefined;

  @IsBoolean()
  call = false;
}

export class PrincipalRequest {
  @Matches(/^[\w-]{1,100}$/, { message: '$property must be 1 to 100 letters, digits, "-" or "_"' })
  name!: string;

  @IsBoolean()
  operator = false;
}

export class GrantRequest {
  @IsIn(LEVELS)
  level!: Level;
}

export class DeleteQuery {
  @IsOptional()
  @IsRequestId()
  request_id: string | undefined;
}

export class PageQuery {
  @IsWholeNumber(1, 1000)
  limit = 100;
}

export class ListQuery extends PageQuery {
  @Matches(/^[\w-]*$/, AFTER)
  after = '';
}

export class HistoryQuery extends PageQuery {
  @IsOptional()
  @Matches(/^\d{1,15}$/, AFTER)
  after: string | undefined;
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

  @IsOptional()
  @Matches(CAUSE, { message: "$property must be one of the ledger's causes" })
  cause: string | undefined;
}

const invalid = (detail: string) => new Problem(400, 'invalid_request', detail);

/** Checks the keys and values of a request. Null counts as left out. */
export function readRequest<T extends object>(Type: new () => T, given: object): T {
  const request = new Type();
  const known = Object.keys(request);
  for (const [key, value] of Object.entries(given) as [string, unknown][]) {
    if (!known.includes(key)) throw invalid(`Unknown key ${quote(key)}; ${suggest(key, known)}`);
    const isDigits = request instanceof PageQuery && key === 'limit';
    if (value !== null) Reflect.set(request, key, isDigits ? Number(value) : value);
  }
  const [fault] = validateSync(request, { stopAtFirstError: true });
  if (fault) throw invalid(Object.values(fault.constraints ?? {}).join());
  return request;
}

export async function readJsonBody<T extends object>(
  Type: (new () => T) & BodyRules,
  body: Bytes | Uint8Array[],
): Promise<T> {
  return readRequest(Type, await readJsonObject(body, Type));
}
