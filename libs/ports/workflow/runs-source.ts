import { subjects } from '#bus/subjects';
import { exceedsBytes, LIMITS } from '#documents/domain/limits';
import { closedObject, nameSchema } from '#documents/domain/schema';
import { type Json, stringifyJson } from '#expression/json';
import { pause } from '#host/repeat';
import type { Page, PageItem, Pull, Pullable, SourceContext, SourceItem, SourcePort } from '#plugin/source';
import type { Threads } from '#threads/threads';
import type { RunState } from '#workflow/runs/domain/run';
import { errorOf, outputsOf, summaryOf } from '#workflow/runs/domain/views';
import { RunLog } from '#workflow/runs/run-log';
import { countEndings, type EndingQuery, numberEndings, readEndings } from '#workflow/runs/store/endings';
import { fromProperty } from '../log-source.js';

type Config = { workflow?: string; from?: 'start' | 'now' };
type Context = SourceContext & { threads: Threads };
/** Retention looks for `ending` in drives' cursors, and keeps the runs past it. */
type Cursor = { ending: number; since: number };

const LOOKED_AT = 500;

export const runsSource: SourcePort<Config, Context> = {
  name: 'workflow.runs',
  description: 'One item each time that a run finishes, to chain workflows or to alert.',
  configSchema: closedObject({
    workflow: {
      ...nameSchema,
      description: 'By default, every workflow that the execution subject may read.',
    },
    from: fromProperty,
  }),

  describe: ({ workflow }) => ({
    references:
      workflow === undefined ? [] : [{ collection: 'workflows', name: workflow, path: ['workflow'] }],
    identity: workflow ?? '',
    pace: 'listening',
  }),

  start({ from: declared = 'start' }, _, from = declared) {
    return Promise.resolve({
      ending: 0,
      since: from === 'start' ? 0 : from === 'now' ? Date.now() : from,
    } satisfies Cursor);
  },

  lag: (config, cursor, context) => countEndings(context.threads.database, queryOf(config, context, cursor)),

  open: (config, context) => new EndingReader(config, context),
};

function queryOf({ workflow }: Config, { principal }: Context, cursor: Json): EndingQuery {
  const { ending = 0, since = 0 } = (cursor ?? {}) as Partial<Cursor>;
  return { principal, workflow: workflow ?? null, after: ending, since };
}

class EndingReader implements Pullable {
  readonly #log: RunLog;
  readonly #subscription;
  #news = new AbortController();

  constructor(
    private readonly config: Config,
    private readonly context: Context,
  ) {
    const { database, bus } = context.threads;
    this.#log = new RunLog(database, bus);
    this.#subscription = bus.nats.subscribe(subjects.runsEnded, { callback: () => this.#news.abort() });
  }

  async pull(pull: Pull): Promise<Page> {
    const { signal: news } = (this.#news = new AbortController());
    const page = await this.#read(pull);
    if (page.more || page.items.length > 0 || pull.waitMs === 0) return page;
    await pause(pull.waitMs, AbortSignal.any([news, pull.signal]));
    pull.signal.throwIfAborted();
    return this.#read({ ...pull, cursor: page.cursor });
  }

  close(): Promise<void> {
    this.#subscription.unsubscribe();
    return Promise.resolve();
  }

  async #read({ cursor, limit, maxBytes }: Pull): Promise<Page> {
    const { database } = this.#log;
    const query = queryOf(this.config, this.context, cursor);
    await numberEndings(database);
    const endings = await readEndings(database, query, LOOKED_AT + 1);
    let room = limit;
    const taken = endings
      .slice(0, LOOKED_AT)
      .filter(({ isWanted }) => room > 0 && (room -= Number(isWanted)) >= 0);
    const rows = await Promise.all(taken.map(async ({ run, isWanted }) => isWanted && this.#log.find(run)));
    const items: PageItem[] = [];
    let [passed, bytes] = [0, 0];
    for (; passed < rows.length && bytes < maxBytes; passed++) {
      const row = rows[passed];
      const run = row && (await this.#log.fold(row, endings[passed]!.seq));
      if (!run) continue;
      const item = itemOf(run);
      bytes += stringifyJson(item.payload).length;
      items.push({ change: item.change, load: () => item });
    }
    return {
      items,
      cursor: { ending: endings[passed - 1]?.position ?? query.after, since: query.since },
      more: passed < endings.length,
    };
  }
}

/** Outputs that would make the item too large are left out, rather than losing the news of the run. */
function itemOf(run: RunState): SourceItem {
  const about = { ...summaryOf(run), inputs: run.inputs, error: errorOf(run) };
  let payload: Json = { ...about, steps: outputsOf(run, ({ status, output }) => ({ status, output })) };
  if (exceedsBytes(stringifyJson(payload), LIMITS.rowBytes))
    payload = { ...about, steps: outputsOf(run, ({ status }) => ({ status })) };
  return {
    change: `${run.id}-${run.seq}`,
    id: null,
    key: run.id,
    op: 'upsert',
    type: `run.${run.status}`,
    occurredAt: run.finishedAt!,
    payload,
  };
}
