import type { Msg } from '@nats-io/transport-node';
import { Controller } from '@nestjs/common';
import { ROUNDS_ROLE } from '#automation/drives/domain/drive';
import { readBody } from '#bus/bus';
import { subjects } from '#bus/subjects';
import { OnBroadcast, OnBus } from '#host/bus-transport';
import { SlotHolder } from '#slots/slot-holder';

export class RoundSlots extends SlotHolder {}

@Controller()
export class RoundsController {
  constructor(private readonly slots: RoundSlots) {}

  @OnBus(subjects.slotsDue(ROUNDS_ROLE))
  due() {
    return this.slots.hinted();
  }

  @OnBroadcast(subjects.slotsFenced)
  fenced(message: Msg) {
    this.slots.fenced(readBody(message));
  }
}
