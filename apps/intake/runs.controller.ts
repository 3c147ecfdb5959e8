import { Controller, Get, Headers, HttpCode, Param, Post, Query } from '@nestjs/common';
import type { Principal } from '#access/entities';
import { requireLevel } from '#access/rights';
import { Database } from '#database/database';
import { listRecords } from '#models/store/read-records';
import { Runs } from '#workflow/runs/runs';
import { BodyBytes, type Bytes } from './body-bytes.js';
import { API, Caller } from './http.js';
import { readJsonBody, readRequest } from './requests.js';
import {
  DataQuery,
  EventsQuery,
  ResolveRequest,
  ResumeRequest,
  RunQuery,
  RunRequest,
  RunsQuery,
  VersionsQuery,
} from './run-requests.js';

@Controller(API)
export class RunsController {
  constructor(
    private readonly runs: Runs,
    private readonly database: Database,
  ) {}

  @Post('workflows/:name/runs')
  @HttpCode(200)
  async start(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @BodyBytes() body: Bytes,
    @Headers('traceparent') traceparent?: string,
  ) {
    const { inputs, request_id, dry_run } = await readJsonBody(RunRequest, body);
    return dry_run
      ? this.runs.dryRun(caller, name, inputs)
      : this.runs.start(caller, name, inputs, request_id, traceparent);
  }

  @Get('workflows/:name/runs')
  listOfWorkflow(@Caller() caller: Principal, @Param('name') name: string, @Query() query: object) {
    return this.runs.list(caller, name, readRequest(RunsQuery, query));
  }

  @Get('runs')
  list(@Caller() caller: Principal, @Query() query: object) {
    return this.runs.list(caller, null, readRequest(RunsQuery, query));
  }

  @Get('runs/:id')
  get(@Caller() caller: Principal, @Param('id') id: string, @Query() query: object) {
    return this.runs.get(caller, id, readRequest(RunQuery, query).outputs === 'true');
  }

  @Get('runs/:id/events')
  events(@Caller() caller: Principal, @Param('id') id: string, @Query() query: object) {
    const { after, limit } = readRequest(EventsQuery, query);
    return this.runs.events(caller, id, Number(after), limit);
  }

  @Post('runs/:id/resume')
  @HttpCode(200)
  async resume(@Caller() caller: Principal, @Param('id') id: string, @BodyBytes() body: Bytes) {
    const { from = null } = await readJsonBody(ResumeRequest, body);
    return this.runs.command(id, caller, { command: 'resume', from, principal: caller.name });
  }

  @Post('runs/:id/cancel')
  @HttpCode(200)
  cancel(@Caller() caller: Principal, @Param('id') id: string) {
    return this.runs.command(id, caller, { command: 'cancel', principal: caller.name });
  }

  @Post('runs/:id/steps/:step/resolve')
  @HttpCode(200)
  async resolve(
    @Caller() caller: Principal,
    @Param() { id, step }: { id: string; step: string },
    @BodyBytes() body: Bytes,
  ) {
    const { index = null, outcome, output = null } = await readJsonBody(ResolveRequest, body);
    return this.runs.command(id, caller, {
      command: 'resolve',
      step,
      index,
      outcome,
      output,
      principal: caller.name,
    });
  }

  @Get('models/:name/data')
  async data(@Caller() caller: Principal, @Param('name') name: string, @Query() query: object) {
    const request = readRequest('name' in query ? VersionsQuery : DataQuery, query);
    const { id } = await requireLevel(this.database, caller.name, 'read', { collection: 'models', name });
    return listRecords(this.database, id, request);
  }
}
