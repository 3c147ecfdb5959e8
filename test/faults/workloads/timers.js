import { checkOccurrences } from '../checks/timers.js';
import { flakyRoute } from './flaky-route.js';
import { httpSink, RETRY } from './syncs.js';

const EVERY_MS = 1000;

/** A ticker and a cron schedule that both catch up, and so must fire for every second. */
export function timers(context) {
  const { commands, load } = context;
  const effects = flakyRoute(context, '/tick', 0.04);
  const schedules = [
    { name: 'ticker', ticker: '1s', catch_up: 'all' },
    { name: 'cron', cron: '* * * * * *', catch_up: 'all' },
  ];
  const span = { everyMs: EVERY_MS };
  const firings = (name) =>
    effects
      .filter(({ schedule }) => schedule === name)
      .map((each) => ({ ...each, at: Date.parse(each.due_at) }));
  return {
    documents: [{ kind: 'sync', name: 'ticks', schedules, sink: httpSink('/tick'), retry: RETRY }],
    async run() {
      span.from = Date.now();
      await load.ended;
      span.to = Date.now();
    },
    isEndless: true,
    unfinished() {
      const [missing] = this.check().violations.filter(({ kind }) => kind === 'lost');
      return missing?.detail ?? null;
    },
    check: () => ({
      counts: { occurrences: new Set(effects.map(({ deliveryKey }) => deliveryKey)).size },
      violations: schedules.flatMap(({ name }) =>
        checkOccurrences(name, firings(name), { ...span, asked: commands.count('ticks', 'run_now') }),
      ),
    }),
  };
}
