import { IsBoolean, IsIn, IsObject, IsOptional, IsString, Matches } from 'class-validator';
import type { RunStatus } from '#client/run-answers';
import { RUN_STATUSES } from '#client/runs';
import type { Json, JsonObject } from '#expression/json';
import { IsWholeNumber } from '#host/settings';
import { MOST_ITERATIONS } from '#workflow/graph/domain/workflow';
import { AFTER, HistoryQuery, IsRequestId, PageQuery } from './requests.js';

export class RunRequest {
  static readonly mayBeEmpty = true;
  @IsObject() inputs: JsonObject = {};
  @IsOptional() @IsRequestId() request_id: string | undefined;
  @IsBoolean() dry_run = false;
}

export class ResumeRequest {
  static readonly mayBeEmpty = true;
  @IsOptional() @IsString() from: string | undefined;
}

export class ResolveRequest {
  @IsOptional() @IsWholeNumber(0, MOST_ITERATIONS) index: number | undefined;
  @IsIn(['succeeded', 'failed']) outcome!: 'succeeded' | 'failed';
  @IsOptional() output: Json | undefined;
}

export class RunQuery {
  @IsIn(['true', 'false']) outputs = 'true';
}

export class RunsQuery extends HistoryQuery {
  @IsOptional() @IsIn(RUN_STATUSES) status: RunStatus | undefined;
}

export class EventsQuery extends PageQuery {
  @Matches(/^\d{1,9}$/, AFTER) after = '0';
}

/* oxlint-disable no-control-regex -- Postgres takes no NUL */
export class DataQuery extends PageQuery {
  @IsOptional() @Matches(/^[^\x00]*$/, AFTER) after: string | undefined;
  @IsOptional() @Matches(/^[^\x00]+$/, { message: '$property must be the name of a record' }) name:
    string | undefined;
}

/** The versions of one record, which go by number. */
export class VersionsQuery extends DataQuery {
  @IsOptional() @Matches(/^\d{1,10}$/, AFTER) override after: string | undefined = undefined;
}
