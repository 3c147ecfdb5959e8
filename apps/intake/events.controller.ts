import { Controller, Headers, HttpCode, Param, Post } from '@nestjs/common';
import type { Principal } from '#access/entities';
import { requireLevel } from '#access/rights';
import { appendEvents } from '#threads/append';
import { Threads } from '#threads/threads';
import { API, BodyBytes, type Bytes, Caller } from './http.js';

@Controller(API)
export class EventsController {
  constructor(private readonly threads: Threads) {}

  @Post('threads/:name/events')
  @HttpCode(200)
  async append(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @BodyBytes() body: Bytes,
    @Headers('traceparent') traceparent?: string,
  ) {
    await requireLevel(this.threads.database, caller.name, 'write', { collection: 'threads', name });
    return appendEvents(this.threads, name, body, traceparent);
  }
}
