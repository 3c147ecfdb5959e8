import { type Client, collect } from '#client/client';
import type { Run, RunEvent, StepEntry } from '#client/run-answers';
import { byStep, type Entries } from '#client/runs';

const EVENTS_PER_PAGE = 1000;
const EVENTS_AT_ONCE = 20_000;
/** A large run takes long to read whole. Pausing this many times as long leaves the server to the run itself. */
const PAUSE_PER_READ = 5;

/**
 * A run, kept current. The events of iterations are applied here, so that following a large `forEach` costs no more
 * than its events. For what any other event means, the server is asked.
 */
export class RunCopy {
  #run: Run | undefined;
  #steps = new Map<string, Entries>();
  #isStale = false;
  #nextReadAt = 0;

  constructor(
    private readonly client: Client,
    private readonly id: string,
  ) {}

  async current(): Promise<Run> {
    if (!this.#run) return this.#read();
    const { items } = await collect(
      ({ after }) => this.client.runEvents(this.id, { after, limit: EVENTS_PER_PAGE }),
      {
        after: String(this.#run.seq),
        limit: EVENTS_AT_ONCE,
      },
    );
    for (const event of items) {
      const change = changeOf(event);
      const entry = 'index' in event && event.index !== null && this.#steps.get(event.step)?.[event.index];
      if (change && entry && entry.index !== null && this.#run.status === 'running')
        Object.assign(entry, change);
      else this.#isStale = true;
      if (event.type.startsWith('run_')) this.#nextReadAt = 0;
      this.#run.seq = event.seq;
    }
    return this.#isStale && performance.now() >= this.#nextReadAt ? this.#read() : this.#run;
  }

  async #read(): Promise<Run> {
    const askedAt = performance.now();
    const run = (this.#run = await this.client.run(this.id, { outputs: false }));
    this.#nextReadAt = performance.now() + (performance.now() - askedAt) * PAUSE_PER_READ;
    this.#steps = new Map(byStep(run.steps).map((step) => [step[0].name, step]));
    this.#isStale = false;
    return run;
  }
}

function changeOf(event: RunEvent): Pick<StepEntry, 'status' | 'reason' | 'error'> | undefined {
  if (event.type === 'step_started') return { status: 'running', reason: null, error: null };
  if (event.type === 'step_retrying') return { status: 'pending', reason: 'retry', error: event.error };
  if (event.type === 'step_succeeded') return { status: 'succeeded', reason: null, error: null };
  if (event.type === 'step_skipped') return { status: 'skipped', reason: event.reason, error: null };
  if (event.type === 'step_failed') return { status: 'failed', reason: null, error: event.error };
  return undefined;
}
