import { Controller, Delete, Get, HttpCode, Param, Post, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { Principal } from '#access/entities';
import type { List, StoredDocument } from '#client/answers';
import { Documents } from '#documents/documents';
import { notFound } from '#documents/store/resources';
import { API, BodyBytes, type Bytes, Caller } from './http.js';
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
  async list(@Param('collection') collection: string, @Query() query: object): Promise<List<StoredDocument>> {
    const { after, limit } = readRequest(ListQuery, query);
    const found = await this.documents.collection(collection).list(after, limit + 1);
    return { items: found.slice(0, limit), next: found.length > limit ? found[limit - 1]!.name : null };
  }

  @Get(':collection/:name')
  async get(@Param('collection') collection: string, @Param('name') name: string) {
    const document = await this.documents.collection(collection).get(name);
    if (!document) throw notFound(collection, name);
    return document;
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
