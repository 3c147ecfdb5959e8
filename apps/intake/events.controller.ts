import { Controller, Get, Headers, HttpCode, Param, Post, Query } from '@nestjs/common';
import { notFound } from '#access/domain/level';
import type { Principal } from '#access/entities';
import { requireLevel } from '#access/rights';
import { recentEvents } from '#ports/thread/recent-events';
import { appendEvents } from '#threads/append';
import { Threads } from '#threads/threads';
import { BodyBytes, type Bytes } from './body-bytes.js';
import { API, Caller } from './http.js';
import { readRequest } from './requests.js';
import { ThreadEventsQuery } from './watch-requests.js';

@Controller(API)
export class EventsController {
  constructor(private readonly threads: Threads) {}

  @Post('threads/:name/events')
  @HttpCode(200)
  async append(
    @Param('name') name: string,
    @BodyBytes() body: Bytes,
    @Headers('authorization') authorization?: string,
    @Headers('traceparent') traceparent?: string,
  ) {
    return appendEvents(await this.threads.forAppending(name, authorization), body, traceparent);
  }

  @Get('threads/:name/events')
  async list(@Caller() caller: Principal, @Param('name') name: string, @Query() query: object) {
    const request = readRequest(ThreadEventsQuery, query);
    await requireLevel(this.threads.database, caller.name, 'read', { collection: 'threads', name });
    const thread = await this.threads.find(name);
    if (!thread) throw notFound('threads', name);
    return recentEvents(this.threads, thread, request);
  }
}
