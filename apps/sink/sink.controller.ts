import type { Msg } from '@nats-io/transport-node';
import { Controller } from '@nestjs/common';
import { bufferOf, readBody, showAlive } from '#bus/bus';
import { subjects } from '#bus/subjects';
import { SinkHost } from '#delivery/sink-host';
import { Sinks } from '#delivery/sinks';
import { OnBroadcast, OnBus } from '#host/bus-transport';
import { MethodHost } from '#models/host/method-host';

@Controller()
export class SinkController {
  constructor(
    private readonly host: SinkHost,
    private readonly sinks: Sinks,
    private readonly methods: MethodHost,
  ) {}

  @OnBus(subjects.sinkWrite)
  write(message: Msg) {
    return this.host.write(bufferOf(message.data));
  }

  @OnBus(subjects.sinkMethod)
  method(message: Msg) {
    return showAlive(message, this.methods.call(readBody(message)));
  }

  @OnBus(subjects.sinkCheck)
  check(message: Msg) {
    return this.sinks.check(readBody(message));
  }

  @OnBus(subjects.sinkRehearse)
  rehearse(message: Msg) {
    return this.sinks.rehearse(readBody(message));
  }

  @OnBroadcast(subjects.slotsFenced)
  fenced(message: Msg) {
    this.host.fenced(readBody(message));
  }
}
