import type { Msg } from '@nats-io/transport-node';
import { Controller } from '@nestjs/common';
import { ROUNDS_ROLE } from '#automation/drives/domain/drive';
import { Previewer } from '#automation/previews/previewer';
import { readBody } from '#bus/bus';
import { subjects } from '#bus/subjects';
import { OnBroadcast, OnBus } from '#host/bus-transport';
import { SlotHolder } from '#slots/slot-holder';

@Controller()
export class WorkerController {
  constructor(
    private readonly slots: SlotHolder,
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

  @OnBus(subjects.slotsDue(ROUNDS_ROLE))
  due() {
    // A claim that fails is made again within a second, and logged then.
    return this.slots.wake().catch(() => {});
  }

  @OnBroadcast(subjects.slotsFenced)
  fenced(message: Msg) {
    this.slots.fenced(readBody(message));
  }
}
