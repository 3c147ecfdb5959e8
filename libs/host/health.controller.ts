import { Controller, Get, UseFilters } from '@nestjs/common';
import { BaseExceptionFilter } from '@nestjs/core';
import { HealthCheck, HealthCheckService, HealthIndicatorService } from '@nestjs/terminus';
import { Vitals } from './vitals.js';

@Controller('health')
@UseFilters(BaseExceptionFilter)
export class HealthController {
  constructor(
    private readonly health: HealthCheckService,
    private readonly indicators: HealthIndicatorService,
    private readonly vitals: Vitals,
  ) {}

  @Get('live')
  @HealthCheck({ swaggerDocumentation: false })
  async live() {
    const stuck = await this.vitals.stuckJobs();
    const loops = this.indicators.check('loops');
    return this.health.check([() => (stuck.length === 0 ? loops.up() : loops.down({ stuck }))]);
  }

  @Get('ready')
  @HealthCheck({ swaggerDocumentation: false })
  async ready() {
    const checks = Object.entries(await this.vitals.readiness());
    return this.health.check(
      checks.map(
        ([name, isUp]) =>
          () =>
            isUp ? this.indicators.check(name).up() : this.indicators.check(name).down(),
      ),
    );
  }
}
