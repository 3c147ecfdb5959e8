import { setTimeout } from 'node:timers/promises';
import { Controller, Get, UseFilters } from '@nestjs/common';
import { BaseExceptionFilter } from '@nestjs/core';
import { HealthCheck, HealthCheckService, HealthIndicatorService } from '@nestjs/terminus';
import { Bus } from '#bus/bus';
import { Database } from '#database/database';

const PROBE_MS = 2000;

@Controller('health')
@UseFilters(BaseExceptionFilter)
export class HealthController {
  constructor(
    private readonly health: HealthCheckService,
    private readonly indicators: HealthIndicatorService,
    private readonly database: Database,
    private readonly bus: Bus,
  ) {}

  /** Asks no dependency: restarting a service does not mend its database. */
  @Get('live')
  live() {
    return { status: 'ok' };
  }

  @Get('ready')
  @HealthCheck({ swaggerDocumentation: false })
  ready() {
    return this.health.check([
      () => this.#probe('postgres', this.database.ping()),
      () => this.#probe('nats', this.bus.nats.rtt()),
    ]);
  }

  async #probe(name: string, probe: Promise<unknown>) {
    const answered = probe.then(
      () => true,
      () => false,
    );
    const isUp = await Promise.race([answered, setTimeout(PROBE_MS, false, { ref: false })]);
    const indicator = this.indicators.check(name);
    return isUp ? indicator.up() : indicator.down();
  }
}
