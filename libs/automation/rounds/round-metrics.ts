import { isInFlight } from '#plugin/outcome';
import type { WriteItem } from '#plugin/sink';
import { counter, histogram } from '#telemetry/metrics';
import type { Attributes } from '#telemetry/span';
import { startSpan } from '#telemetry/tracing';
import type { Written } from '#delivery/sink-client';
import type { Tally } from './domain/settle-round.js';

const items = counter(
  'pawl_items_total',
  'Items that a round settled or set aside, by what became of them.',
  'sink',
  'outcome',
);
const rounds = histogram(
  'pawl_round_duration_seconds',
  'Rounds that had items, from the first item to the commit.',
  'sink',
);
const writes = histogram('pawl_sink_duration_seconds', "Writes of a page, from the worker's side.", 'sink');

export function countRound(sink: string, tally: Tally, elapsedMs: number): void {
  const counts = Object.entries(tally);
  for (const [outcome, count] of counts) items.inc({ sink, outcome }, count);
  if (counts.length > 0) rounds.observe({ sink }, elapsedMs / 1000);
}

/** Times a write, and gives each trace among its items one span, which the destination gets as the parent. */
export async function observeWrite(
  sink: string,
  given: readonly WriteItem[],
  attributes: Attributes,
  write: (items: readonly WriteItem[]) => Promise<Written>,
): Promise<Written> {
  const end = writes.startTimer({ sink });
  if (!given.some(({ traceparent }) => traceparent)) return write(given).finally(end);
  const parents = new Set(given.flatMap(({ traceparent }) => traceparent ?? []));
  const spans = new Map(
    [...parents].map((parent) => [parent, startSpan(parent, `deliver ${sink}`, 'client', attributes)]),
  );
  const written = await write(
    given.map((item) => ({ ...item, traceparent: spans.get(item.traceparent!)?.traceparent })),
  ).finally(end);
  // Codes only: a message may quote a record.
  const failures = new Map(
    written.outcomes.flatMap((outcome, index) => {
      const code =
        'error' in outcome
          ? outcome.error.code
          : outcome.status === 'waiting' && !isInFlight(outcome) && written.trouble?.code;
      return code ? [[given[index]!.traceparent, code] as const] : [];
    }),
  );
  for (const [parent, span] of spans) span.end(failures.get(parent));
  return written;
}
