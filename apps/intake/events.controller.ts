import { Controller, HttpCode, Param, Post } from '@nestjs/common';
import { appendEvents } from '#threads/append';
import { Threads } from '#threads/threads';
import { API, BodyBytes, type Bytes } from './http.js';

@Controller(API)
export class EventsController {
  constructor(private readonly threads: Threads) {}

  @Post('threads/:name/events')
  @HttpCode(200)
  append(@Param('name') name: string, @BodyBytes() body: Bytes) {
    return appendEvents(this.threads, name, body);
  }
}
