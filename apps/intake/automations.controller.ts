import { Controller, Get, HttpCode, Param, Post, Query } from '@nestjs/common';
import type { Principal } from '#access/entities';
import { requireLevel } from '#access/rights';
import { statusOf } from '#automation/drives/status';
import { healthOf } from '#automation/health/health';
import { readStates } from '#automation/ledger/domain/states';
import { listEntries } from '#automation/ledger/store/list-entries';
import { Previews } from '#automation/previews/previews';
import { describeCatalog } from '#catalog/describe';
import { Catalog } from '#plugin/catalog';
import { Threads } from '#threads/threads';
import { API, BodyBytes, type Bytes, Caller } from './http.js';
import { LedgerQuery, PreviewRequest, readJsonBody, readRequest, SamplesRequest } from './requests.js';

@Controller(API)
export class AutomationsController {
  constructor(
    private readonly threads: Threads,
    private readonly catalog: Catalog,
    private readonly previews: Previews,
  ) {}

  @Get('catalog')
  describe() {
    return describeCatalog(this.catalog);
  }

  @Get('health')
  health(@Caller() caller: Principal) {
    return healthOf(this.threads.database, this.threads.bus, caller);
  }

  @Get('automations/:name/status')
  async status(@Caller() caller: Principal, @Param('name') name: string) {
    return statusOf(this.threads, this.catalog, await this.#readable(caller, name), name);
  }

  @Get('automations/:name/ledger')
  async ledger(@Caller() caller: Principal, @Param('name') name: string, @Query() query: object) {
    const { state, key, after, limit } = readRequest(LedgerQuery, query);
    const id = await this.#readable(caller, name);
    return listEntries(this.threads.database, id, { states: readStates(state), key, after, limit });
  }

  @Post('automations/source-samples')
  @HttpCode(200)
  async samples(@Caller() caller: Principal, @BodyBytes() body: Bytes) {
    const { source: port, config, limit } = await readJsonBody(SamplesRequest, body);
    return this.previews.samples(caller, { port, config }, limit);
  }

  @Post('automations/preview')
  @HttpCode(200)
  async preview(@Caller() caller: Principal, @BodyBytes() body: Bytes) {
    return this.previews.preview(caller, await readJsonBody(PreviewRequest, body));
  }

  async #readable(caller: Principal, name: string): Promise<string> {
    return (
      await requireLevel(this.threads.database, caller.name, 'read', { collection: 'automations', name })
    ).id;
  }
}
