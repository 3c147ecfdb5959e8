import { Commands } from './commands.js';
import { mirrors } from './mirrors.js';
import { tables } from './tables.js';
import { timers } from './timers.js';
import { payments, webhooks } from './webhooks.js';
import { witness } from './witness.js';
import { workflows } from './workflows.js';

/*
 * A workload has `documents` and a `check` of its history. It may have a `run` that feeds it, a `tend` for what only a
 * person can settle, and an `unfinished` that says what it still waits for. If it `isEndless`, its syncs need not drain.
 */
const WORKLOADS = [witness, tables, webhooks, payments, mirrors, timers, workflows];

const HEAL_MS = 150_000;
const REPORT_MS = 15_000;

/**
 * Runs every workload, with random commands, beside `disturb`. The load keeps pace with `progress`, from 0 to 1, and
 * is sized for a run of `seconds`. Then the system must heal, with no command but for what is uncertain.
 * With `isSound` the destination never fails. With a `retention`, the load adds nothing that Pawl keeps for good.
 */
export async function underLoad(rig, options, progress, disturb) {
  const { seed, log, retention, commandGapMs = 8000, healMs = HEAL_MS } = options;
  let endedAt;
  const { promise: ended, resolve: end } = Promise.withResolvers();
  const load = { progress: () => (endedAt ? 1 : progress()), ended };
  const commands = new Commands(rig, seed, retention !== undefined);
  const workloads = [];
  for (const make of WORKLOADS) workloads.push(await make({ ...options, rig, load, commands }));
  const documents = workloads.flatMap((each) => each.documents);
  const syncs = documents.filter(({ kind }) => kind === 'sync');
  const limits = retention && { retention, dedupe_window: retention };
  await rig.api.apply(documents.map((each) => (each.kind === 'thread' ? { ...each, ...limits } : each)));

  let isTended = true;
  const tend = async (workload) => {
    for (; isTended; await rig.sleep(1000)) await workload.tend();
  };
  const tending = Promise.all(workloads.filter((each) => each.tend).map(tend));
  const work = async () => {
    await Promise.all([
      disturb(syncs).then(() => {
        endedAt = performance.now();
        end();
      }),
      ...workloads.map((each) => each.run?.()),
      // They end before the faults do, so that no command does the healing.
      ...syncs.map((sync) => commands.pester(sync, () => load.progress() < 0.9, commandGapMs)),
    ]);
    let waitingFor;
    for (let waited = 0; waited < healMs; waited += REPORT_MS) {
      if (await rig.until(async () => !(waitingFor = await unfinished(rig, workloads)), REPORT_MS)) break;
      log(`Waiting for ${waitingFor}`);
    }
    if (waitingFor) rig.violated('not_healed', waitingFor);
    isTended = false;
  };
  await Promise.all([work(), tending]);

  const figures = { healed_in_s: Math.round((performance.now() - endedAt) / 100) / 10 };
  for (const checker of [...workloads, commands]) {
    const { counts, violations } = await checker.check();
    Object.assign(figures, counts);
    for (const { kind, detail } of violations) rig.violated(kind, detail);
  }
  return { ...figures, retried_requests: rig.api.retries };
}

async function unfinished(rig, workloads) {
  for (const workload of workloads) {
    for (const { kind, name } of workload.isEndless ? [] : workload.documents) {
      const backlog = kind === 'sync' && (await rig.api.backlog(name));
      if (backlog) return backlog;
    }
    const rest = await workload.unfinished?.();
    if (rest) return rest;
  }
  const { issues } = await rig.api.call((client) => client.health());
  return issues.find(({ code }) => code !== 'dead_items')?.message;
}
