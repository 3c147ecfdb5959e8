import { Controller, Delete, Get, HttpCode, Param, Post, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { Principal } from '#access/entities';
import { Documents } from '#documents/documents';
import { BodyBytes, type Bytes } from './body-bytes.js';
import { API, Caller, pageByName } from './http.js';
import { ApplyRequest, DeleteQuery, ListQuery, readJsonBody, readRequest } from './requests.js';

@Controller(API)
export class DocumentsController {
  constructor(private readonly documents: Documents) {}

  @Post('apply')
  @HttpCode(200)
  async apply(@Caller() caller: Principal, @BodyBytes() body: Bytes) {
    const { documents, dry_run } = await readJsonBody(ApplyRequest, body);
    return this.documents.apply(documents, caller, dry_run);
  }

  @Get(':collection')
  async list(@Caller() caller: Principal, @Param('collection') collection: string, @Query() query: object) {
    const { after, limit } = readRequest(ListQuery, query);
    return pageByName(await this.documents.list(caller, collection, after, limit + 1), limit);
  }

  @Get(':collection/:name')
  get(@Caller() caller: Principal, @Param('collection') collection: string, @Param('name') name: string) {
    return this.documents.get(caller, collection, name);
  }

  @Delete(':collection/:name')
  async delete(
    @Caller() caller: Principal,
    @Param('collection') collection: string,
    @Param('name') name: string,
    @Query() query: object,
    @Res({ passthrough: true }) reply: FastifyReply,
  ) {
    const { request_id } = readRequest(DeleteQuery, query);
    const answer = await this.documents.collection(collection).delete(name, caller, request_id);
    if ('state' in answer && answer.state === 'pending') void reply.status(202);
    return answer;
  }
}
