import { ROUNDS_ROLE } from '#automation/drives/domain/drive';
import { Previewer } from '#automation/previews/previewer';
import { DriveRunner } from '#automation/rounds/drive-runner';
import { Sources } from '#automation/sources/sources';
import { loadCatalog } from '#catalog/load';
import { ConnectionClients } from '#connections/clients';
import { Vault } from '#connections/secrets';
import { SinkClient } from '#delivery/sink-client';
import { runService } from '#host/run-service';
import { readSettings, WorkerSettings } from '#host/settings';
import { SlotHolder } from '#slots/slot-holder';
import { Threads } from '#threads/threads';
import { WorkerController } from './worker.controller.js';

export async function serve(): Promise<void> {
  const settings = readSettings(WorkerSettings);
  const catalog = await loadCatalog(settings.PAWL_PLUGINS);
  return runService('worker', settings, ({ database, bus, log }) => {
    const [threads, sinks] = [new Threads(database, bus), new SinkClient(bus)];
    const sources = new Sources(
      threads,
      new ConnectionClients(new Vault(settings.PAWL_SECRET_KEY), database),
    );
    const runner = new DriveRunner({ threads, catalog, sources, sinks, log });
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
      provides: [slots, new Previewer(sources, catalog, sinks)],
      start: () => slots.start(),
      stop: () => slots.stop(),
    };
  });
}
