import type { Msg } from '@nats-io/transport-node';
import { Controller } from '@nestjs/common';
import { Previewer } from '#automation/previews/previewer';
import { readBody } from '#bus/bus';
import { subjects } from '#bus/subjects';
import { OnBus } from '#host/bus-transport';
import { DryRunner } from '#workflow/runs/dry-run';

/** What any worker answers, whatever its roles. */
@Controller()
export class WorkerController {
  constructor(
    private readonly dryRunner: DryRunner,
    private readonly previewer: Previewer,
  ) {}

  @OnBus(subjects.workerCheck)
  check(message: Msg) {
    return this.previewer.check(readBody(message));
  }

  @OnBus(subjects.workerSamples)
  samples(message: Msg) {
    return this.previewer.samples(readBody(message));
  }

  @OnBus(subjects.workerPreview)
  preview(message: Msg) {
    return this.previewer.preview(readBody(message));
  }

  @OnBus(subjects.workerDryRun)
  dryRun(message: Msg) {
    return this.dryRunner.plan(readBody(message));
  }
}
