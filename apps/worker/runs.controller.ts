import type { Msg } from '@nats-io/transport-node';
import { Controller } from '@nestjs/common';
import { readBody } from '#bus/bus';
import { subjects } from '#bus/subjects';
import { OnBroadcast, OnBus } from '#host/bus-transport';
import { SlotHolder } from '#slots/slot-holder';
import { RUNS_ROLE } from '#workflow/runs/domain/run';
import { RunRunner } from '#workflow/runs/run-runner';

export class RunSlots extends SlotHolder {}

@Controller()
export class RunsController {
  constructor(
    private readonly slots: RunSlots,
    private readonly runner: RunRunner,
  ) {}

  @OnBus(subjects.slotsDue(RUNS_ROLE))
  due() {
    return this.slots.hinted();
  }

  @OnBroadcast(subjects.runsChanged)
  changed(message: Msg) {
    this.runner.changed(readBody(message));
  }
}
