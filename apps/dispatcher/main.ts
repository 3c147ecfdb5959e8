import { ActivitySampler } from '#automation/activity/sampler';
import { CommandApplier } from '#automation/commands/command-applier';
import { ensureCommandStream } from '#automation/commands/store/stream';
import { AppendWaker } from '#automation/drives/append-waker';
import { ROUNDS_ROLE } from '#automation/drives/domain/drive';
import { slowestReader } from '#automation/drives/store/lags';
import { exportAutomationGauges } from '#automation/health/gauges';
import { expiredOfAutomations } from '#automation/retention';
import { loadCatalog } from '#catalog/load';
import { deleteExpired } from '#database/expiry';
import { Repeater } from '#host/repeat';
import { runService } from '#host/run-service';
import { readSettings, Settings } from '#host/settings';
import { exportSlotGauges } from '#slots/gauges';
import { SlotAlarm } from '#slots/slot-alarm';
import { pruneThreads } from '#threads/prune';
import { Threads } from '#threads/threads';
import { expiredOfWorkflows } from '#workflow/retention';
import { RUNS_ROLE } from '#workflow/runs/domain/run';
import { exportRunGauges } from '#workflow/runs/run-metrics';
import { DispatcherController } from './dispatcher.controller.js';

export async function serve(): Promise<void> {
  const settings = readSettings(Settings);
  const catalog = await loadCatalog(settings.PAWL_PLUGINS);
  return runService('dispatcher', settings, async ({ database, bus, log }) => {
    await ensureCommandStream(bus);
    const threads = new Threads(database, bus);
    const commands = new CommandApplier(threads, catalog);
    const waker = new AppendWaker(database, bus);
    const alarm = new SlotAlarm(database, bus, [ROUNDS_ROLE, RUNS_ROLE]);
    const sampler = new ActivitySampler(threads, catalog);
    const jobs = new Repeater(log);
    return {
      controllers: [DispatcherController],
      provides: [commands, waker, alarm],
      start() {
        exportAutomationGauges(threads);
        exportSlotGauges(database, [ROUNDS_ROLE, RUNS_ROLE]);
        exportRunGauges(database);
        jobs.every(0, 'ring for due slots', (signal) => alarm.ring(signal));
        jobs.every(0, 'sample activity', (signal) => sampler.sampleNext(signal));
        jobs.every(1000, 'recover commands', () => commands.recover());
        jobs.every(5000, 'sweep drives', () => waker.sweep(), { isThrifty: true });
        jobs.every(
          30_000,
          'delete expired rows',
          (signal) => deleteExpired(database, { ...expiredOfAutomations(), ...expiredOfWorkflows() }, signal),
          { mayTakeLong: true },
        );
        jobs.every(30_000, 'prune threads', () => pruneThreads(threads, slowestReader, Date.now()), {
          mayTakeLong: true,
        });
      },
      stop: () => jobs.stop(),
    };
  });
}
