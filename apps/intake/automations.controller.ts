import { Controller, Get, HttpCode, Param, Post, Query } from '@nestjs/common';
import { notFound } from '#access/domain/level';
import type { Principal } from '#access/entities';
import { readable, requireLevel } from '#access/rights';
import { readActivity } from '#automation/activity/store/read-activity';
import { readOverview } from '#automation/activity/store/read-overview';
import { statusesOf } from '#automation/drives/status';
import { healthOf } from '#automation/health/health';
import { listReplicas } from '#automation/health/replicas';
import { readStates } from '#automation/ledger/domain/states';
import { listCauses } from '#automation/ledger/store/list-causes';
import { listEntries } from '#automation/ledger/store/list-entries';
import { Previews } from '#automation/previews/previews';
import { describeCatalog } from '#catalog/describe';
import { Catalog } from '#plugin/catalog';
import { Threads } from '#threads/threads';
import { BodyBytes, type Bytes } from './body-bytes.js';
import { API, Caller, pageByName } from './http.js';
import {
  LedgerQuery,
  ListQuery,
  PreviewRequest,
  readJsonBody,
  readRequest,
  SamplesRequest,
} from './requests.js';
import { ActivityQuery, OverviewQuery } from './watch-requests.js';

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

  @Get('services')
  async services(@Caller() caller: Principal) {
    return { items: await listReplicas(this.threads.bus, caller), next: null };
  }

  @Get('overview')
  overview(@Caller() caller: Principal, @Query() query: object) {
    return readOverview(this.threads.database, caller, readRequest(OverviewQuery, query));
  }

  @Get('automations/:name/activity')
  async activity(@Caller() caller: Principal, @Param('name') name: string, @Query() query: object) {
    const { window } = readRequest(ActivityQuery, query);
    return readActivity(this.threads.database, await this.#readable(caller, name), window);
  }

  @Get('automations/:name/status')
  async status(@Caller() caller: Principal, @Param('name') name: string) {
    const [status] = await statusesOf(this.threads, this.catalog, [await this.#readable(caller, name)]);
    if (!status) throw notFound('automations', name);
    return status;
  }

  @Get('status')
  async statuses(@Caller() caller: Principal, @Query() query: object) {
    const { after, limit } = readRequest(ListQuery, query);
    const found = await readable(this.threads.database, caller.name, 'automations', after, limit + 1);
    const { items, next } = pageByName(found, limit);
    const ids = items.map(({ id }) => id);
    return { items: await statusesOf(this.threads, this.catalog, ids), next };
  }

  @Get('automations/:name/ledger')
  async ledger(@Caller() caller: Principal, @Param('name') name: string, @Query() query: object) {
    const { state, key, cause, after, limit } = readRequest(LedgerQuery, query);
    const id = await this.#readable(caller, name);
    return listEntries(this.threads.database, id, { states: readStates(state), key, cause, after, limit });
  }

  @Get('automations/:name/ledger/causes')
  async causes(@Caller() caller: Principal, @Param('name') name: string) {
    return listCauses(this.threads.database, await this.#readable(caller, name));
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
