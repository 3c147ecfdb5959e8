import type { ChildProcess } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '#documents/domain/wording';
import type { Folder } from './folder.js';
import type { LogLine } from './log-lines.js';
import { ProcessOutput } from './process-output.js';
import { endProcess, type Ending } from './processes.js';
import type { Report } from './report.js';
import { describeExit } from './run-program.js';
import { tether } from './tether.js';

export interface ProcessPlan {
  name: string;
  /** Spawns the process detached, so that a terminal's Ctrl-C reaches the supervisor alone. */
  spawn(): ChildProcess;
  /** Runs each time the process has ended, before any restart. */
  cleanUp?(): Promise<void>;
  isReady(): Promise<boolean>;
  readLine: (line: string) => LogLine;
  ending: Ending;
  onSpawn?(pid: number): void;
}

const READY_TIMEOUT_MS = 120_000;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5_000;
const STEADY_AFTER_MS = 10_000;

/** Keeps one process running. Until it has been ready once, its death fails the start instead. */
export class Supervised {
  private readonly output: ProcessOutput;
  private readonly stopping = new AbortController();
  private pid: number | undefined;
  private wasReady = false;
  private failure: string | undefined;
  private running: Promise<void> | undefined;

  constructor(
    private readonly plan: ProcessPlan,
    private readonly folder: Folder,
    private readonly report: Report,
  ) {
    this.output = new ProcessOutput(plan.name, folder.logPath(plan.name), plan.readLine, report);
  }

  /** Resolves once the process is ready. Call `stop` afterwards, whatever the outcome. */
  async start(signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    this.running = this.keepRunning();
    const deadline = performance.now() + READY_TIMEOUT_MS;
    for (;;) {
      const ready = await this.plan.isReady().catch(() => false);
      signal?.throwIfAborted();
      this.stopping.signal.throwIfAborted();
      if (this.failure) throw this.startError(`${this.failure} before it was ready`);
      if (ready) break;
      if (performance.now() > deadline)
        throw this.startError(`was not ready in ${READY_TIMEOUT_MS / 1000} s`);
      await delay(50);
    }
    this.wasReady = true;
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    const { name, ending } = this.plan;
    if (this.pid !== undefined && (await endProcess(this.pid, ending))) {
      this.report(`${name} did not stop in ${ending.graceMs / 1000} s and was killed`, 'warn');
    }
    await this.running;
  }

  private async keepRunning(): Promise<void> {
    const { signal } = this.stopping;
    let pause = FIRST_PAUSE_MS;
    while (!signal.aborted) {
      const startedAt = performance.now();
      const outcome = await this.runOnce().catch((error: unknown) => `could not run (${messageOf(error)})`);
      if (signal.aborted) return;
      if (!this.wasReady) {
        this.failure = outcome;
        return;
      }
      if (performance.now() - startedAt > STEADY_AFTER_MS) pause = FIRST_PAUSE_MS;
      this.report(`${this.plan.name} ${outcome}; restarting it in ${pause / 1000} s`, 'warn');
      await delay(pause, undefined, { signal }).catch(() => undefined);
      pause = Math.min(pause * 2, LONGEST_PAUSE_MS);
    }
  }

  /** Runs the process to its end, and says how it ended. */
  private async runOnce(): Promise<string> {
    const child = this.plan.spawn();
    const exited = new Promise<string>((resolve, reject) => {
      child.on('error', reject).once('exit', (code, signal) => resolve(describeExit(code, signal)));
    });
    const closed = new Promise((resolve) => child.once('close', resolve));
    const { pid } = child;
    if (pid === undefined) return exited;
    this.pid = pid;
    this.output.follow(child.stdout);
    this.output.follow(child.stderr);
    // A process with an IPC channel notices by itself that the supervisor is gone.
    const untie = child.connected
      ? undefined
      : tether(['kill', `-${this.plan.ending.signal.slice(3)}`, `${pid}`]);
    let strikeOff: (() => void) | undefined;
    try {
      strikeOff = this.folder.processes.add({ name: this.plan.name, pid });
      this.plan.onSpawn?.(pid);
    } catch (error) {
      this.report(`${this.plan.name} runs, but could not be recorded: ${messageOf(error)}`, 'warn');
    }
    const outcome = await exited;
    this.pid = undefined;
    untie?.();
    strikeOff?.();
    await this.plan.cleanUp?.();
    // The last lines arrive after the exit, but a surviving grandchild may hold the pipes for ever.
    await Promise.race([closed, delay(500, undefined, { ref: false })]);
    child.stdout?.destroy();
    child.stderr?.destroy();
    return outcome;
  }

  private startError(what: string): Error {
    return new Error(`${this.plan.name} ${what}.${this.output.tail()}`);
  }
}
