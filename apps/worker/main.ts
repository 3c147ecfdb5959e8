import { ROUNDS_ROLE } from '#automation/drives/domain/drive';
import { DriveRunner } from '#automation/rounds/drive-runner';
import { catalog } from '#catalog/built-in';
import { SinkClient } from '#delivery/sink-client';
import { runService } from '#host/run-service';
import { readSettings, WorkerSettings } from '#host/settings';
import { SlotHolder } from '#slots/slot-holder';
import { Threads } from '#threads/threads';
import { WorkerController } from './worker.controller.js';

export function serve(): Promise<void> {
  const settings = readSettings(WorkerSettings);
  return runService('worker', settings, ({ database, bus, log }) => {
    const runner = new DriveRunner(new Threads(database, bus), catalog, new SinkClient(bus), log);
    const capacity = settings.PAWL_WORKER_SLOTS;
    const slots = new SlotHolder({
      database,
      bus,
      log,
      role: ROUNDS_ROLE,
      capacity,
      work: (lease) => runner.run(lease),
    });
    return {
      controllers: [WorkerController],
      provides: [slots],
      start: () => slots.start(),
      stop: () => slots.stop(),
    };
  });
}
