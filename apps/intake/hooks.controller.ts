import type { IncomingHttpHeaders } from 'node:http';
import { Controller, Headers, HttpCode, Param, Post } from '@nestjs/common';
import { flatHeaders } from '#connections/domain/headers';
import { Webhooks } from '#threads/webhooks';
import { BodyBytes, type Bytes } from './body-bytes.js';
import { HOOK_ROUTES } from './http.js';

@Controller()
export class HooksController {
  constructor(private readonly webhooks: Webhooks) {}

  @Post(HOOK_ROUTES)
  @HttpCode(200)
  receive(
    @Param('thread') thread: string,
    @Headers() headers: IncomingHttpHeaders,
    @BodyBytes() body: Bytes,
  ) {
    return this.webhooks.receive(thread, flatHeaders(headers), body);
  }
}
