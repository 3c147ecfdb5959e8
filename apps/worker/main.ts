import { ROUNDS_ROLE } from '#automation/drives/domain/drive';
import { Previewer } from '#automation/previews/previewer';
import { Calls } from '#automation/rounds/calls';
import { DriveRunner } from '#automation/rounds/drive-runner';
import { Sources } from '#automation/sources/sources';
import { loadCatalog } from '#catalog/load';
import { ConnectionClients } from '#connections/clients';
import { Vault } from '#connections/secrets';
import { SinkClient } from '#delivery/sink-client';
import { Repeater } from '#host/repeat';
import { runService } from '#host/run-service';
import { readSettings, WorkerSettings } from '#host/settings';
import { Methods } from '#models/methods';
import type { SlotHolder } from '#slots/slot-holder';
import { Threads } from '#threads/threads';
import { RUNS_ROLE } from '#workflow/runs/domain/run';
import { DryRunner } from '#workflow/runs/dry-run';
import { RunLog } from '#workflow/runs/run-log';
import { RunRunner } from '#workflow/runs/run-runner';
import { RoundsController, RoundSlots } from './rounds.controller.js';
import { RunsController, RunSlots } from './runs.controller.js';
import { WorkerController } from './worker.controller.js';

export async function serve(): Promise<void> {
  const settings = readSettings(WorkerSettings);
  const catalog = await loadCatalog(settings.PAWL_PLUGINS);
  return runService('worker', settings, (host) => {
    const { database, bus, log } = host;
    const [threads, sinks, runLog] = [
      new Threads(database, bus),
      new SinkClient(bus),
      new RunLog(database, bus),
    ];
    const sources = new Sources(threads, new ConnectionClients(new Vault(settings), database));
    const methods = new Methods(database, bus, catalog);
    const drives = new DriveRunner({
      threads,
      catalog,
      sources,
      sinks,
      calls: new Calls(database, methods),
      log,
    });
    const runs = new RunRunner(runLog, methods, log);
    const roles = [
      {
        controller: RoundsController,
        slots: new RoundSlots({
          ...host,
          role: ROUNDS_ROLE,
          capacity: settings.PAWL_WORKER_SLOTS,
          batch: 4,
          work: (lease) => drives.run(lease),
        }),
      },
      {
        controller: RunsController,
        slots: new RunSlots({
          ...host,
          role: RUNS_ROLE,
          capacity: settings.PAWL_WORKER_RUNS,
          batch: 250,
          work: (lease) => runs.run(lease),
        }),
      },
    ].filter(({ slots }) => settings.PAWL_WORKER_ROLES.includes(slots.role));
    const holders: SlotHolder[] = roles.map(({ slots }) => slots);
    const jobs = new Repeater(log);
    return {
      controllers: [WorkerController, ...roles.map(({ controller }) => controller)],
      provides: [
        ...holders,
        runs,
        new Previewer(sources, catalog, sinks, methods),
        new DryRunner(runLog.graphs, methods),
      ],
      start() {
        for (const holder of holders) holder.start();
        jobs.every(2000, 'end stale sessions', () => database.endStaleHolders());
      },
      async stop() {
        await Promise.all(holders.map((holder) => holder.stop()));
        await jobs.stop();
      },
    };
  });
}
