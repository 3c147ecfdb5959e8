import { Controller, Delete, Get, HttpCode, Param, Post, Put, Query } from '@nestjs/common';
import { LEVELS } from '#access/domain/level';
import type { Principal } from '#access/entities';
import { Grants } from '#access/grants';
import { Principals } from '#access/principals';
import { requireLevel } from '#access/rights';
import { Database } from '#database/database';
import { Documents } from '#documents/documents';
import { BodyBytes, type Bytes } from './body-bytes.js';
import { API, Caller, pageByName } from './http.js';
import { GrantRequest, ListQuery, PrincipalRequest, readJsonBody, readRequest } from './requests.js';

interface GrantRoute {
  collection: string;
  name: string;
  principal: string;
}

@Controller(API)
export class AccessController {
  constructor(
    private readonly principals: Principals,
    private readonly grants: Grants,
    private readonly documents: Documents,
    private readonly database: Database,
  ) {}

  @Get('me')
  me(@Caller() { name, operator }: Principal) {
    return { name, operator };
  }

  @Get(':collection/:name/access')
  async access(@Caller() caller: Principal, @Param() route: GrantRoute) {
    const { rank, owner } = await requireLevel(this.database, caller.name, 'read', this.#target(route));
    return { level: LEVELS[rank - 1], owner };
  }

  @Post('principals')
  @HttpCode(200)
  async create(@Caller() caller: Principal, @BodyBytes() body: Bytes) {
    return this.principals.create(caller, await readJsonBody(PrincipalRequest, body));
  }

  @Get('principals')
  async list(@Caller() caller: Principal, @Query() query: object) {
    const { after, limit } = readRequest(ListQuery, query);
    return pageByName(await this.principals.list(caller, after, limit + 1), limit);
  }

  @Post('principals/:name/tokens')
  @HttpCode(200)
  addToken(@Caller() caller: Principal, @Param('name') name: string) {
    return this.principals.addToken(caller, name);
  }

  @Get('principals/:name/tokens')
  async tokens(@Caller() caller: Principal, @Param('name') name: string) {
    return { items: await this.principals.tokens(caller, name), next: null };
  }

  @Delete('principals/:name/tokens')
  revokeAll(@Caller() caller: Principal, @Param('name') name: string) {
    return this.principals.revoke(caller, name, 'all');
  }

  @Delete('principals/:name/tokens/:id')
  revoke(@Caller() caller: Principal, @Param('name') name: string, @Param('id') id: string) {
    return this.principals.revoke(caller, name, { id });
  }

  @Get(':collection/:name/grants')
  listGrants(@Caller() caller: Principal, @Param() route: GrantRoute) {
    return this.grants.list(caller, this.#target(route));
  }

  @Put(':collection/:name/grants/:principal')
  async grant(@Caller() caller: Principal, @Param() route: GrantRoute, @BodyBytes() body: Bytes) {
    const { level } = await readJsonBody(GrantRequest, body);
    return this.grants.set(caller, this.#target(route), route.principal, level);
  }

  @Delete(':collection/:name/grants/:principal')
  revokeGrant(@Caller() caller: Principal, @Param() route: GrantRoute) {
    return this.grants.set(caller, this.#target(route), route.principal, null);
  }

  #target({ collection, name }: GrantRoute) {
    return { collection: this.documents.collection(collection).collection, name };
  }
}
