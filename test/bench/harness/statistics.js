export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/** By nearest rank, so each is a time that was measured. */
export function percentiles(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (share) => Number(sorted[Math.ceil(share * sorted.length) - 1].toFixed(2));
  return { p50: at(0.5), p99: at(0.99) };
}

export const total = (byGroup) => Object.values(byGroup).reduce((sum, value) => sum + value, 0);

/** What several runs of one `size` come to. Latencies are pooled, since one run has too few for a p99. */
export function summarise(runs, size) {
  const rates = runs.map(({ seconds }) => size / seconds);
  const byGroup = (figure, combine) =>
    Object.fromEntries(
      Object.keys(runs[0][figure]).map((group) => [
        group,
        combine(runs.map((run) => run[figure][group] ?? 0)),
      ]),
    );
  return {
    median: median(rates),
    rates,
    cpu_us: byGroup('cpu', (seconds) => Number(((median(seconds) / size) * 1e6).toFixed(1))),
    memory_mb: byGroup('memory', (peaks) => Math.max(...peaks)),
    ...(runs[0].latencies && percentiles(runs.flatMap(({ latencies }) => latencies))),
  };
}
