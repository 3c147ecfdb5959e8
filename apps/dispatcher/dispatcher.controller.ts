import type { Msg } from '@nats-io/transport-node';
import { Controller } from '@nestjs/common';
import { CommandApplier } from '#automation/commands/command-applier';
import { AppendWaker } from '#automation/drives/append-waker';
import { readBody } from '#bus/bus';
import { appendedThread, subjects } from '#bus/subjects';
import { OnBroadcast, OnBus } from '#host/bus-transport';
import { SlotAlarm } from '#slots/slot-alarm';

@Controller()
export class DispatcherController {
  constructor(
    private readonly commands: CommandApplier,
    private readonly waker: AppendWaker,
    private readonly alarm: SlotAlarm,
  ) {}

  @OnBus(subjects.commandApply)
  apply(message: Msg) {
    return this.commands.drain(readBody<{ automation: string }>(message).automation);
  }

  @OnBus(subjects.threadAppended('*'))
  appended({ subject }: Msg) {
    this.waker.appended(appendedThread(subject));
  }

  @OnBroadcast(subjects.slotsScheduled)
  scheduled() {
    this.alarm.reschedule();
  }
}
