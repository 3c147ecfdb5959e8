const MEMORY_LIMIT_MB = 300;

/**
 * A goal is `{ against, must, aim, figure }`, and holds against the best of the sides that it names and that ran. Its ratio
 * is how many times as fast Pawl is: by the median rate, or by the latency that `figure` names.
 */
export function speedVerdicts(goals, sides) {
  const pawl = sides.find(({ role }) => role === 'pawl');
  return (pawl ? goals : []).flatMap(({ against, figure, must = null, aim = null }) => {
    const [best] = sides
      .filter(({ name }) => against.includes(name))
      .map((side) => ({
        against: side.name,
        ratio: figure ? side[figure] / pawl[figure] : pawl.median / side.median,
      }))
      .sort((a, b) => a.ratio - b.ratio);
    const reaches = (wanted) => (wanted === null ? null : best.ratio >= wanted);
    return best ? [{ ...best, figure, must, aim, met: reaches(must), aim_met: reaches(aim) }] : [];
  });
}

/** A figure with a bound. With neither `most` nor `least` it is only reported. */
export function figure(what, value, unit, { most, least } = {}) {
  const bounded = most !== undefined || least !== undefined;
  const met = bounded ? value <= (most ?? Infinity) && value >= (least ?? -Infinity) : null;
  return { what, value, unit, most, least, met };
}

export function memoryFigures(services) {
  return services
    .filter(({ mb }) => mb !== null)
    .map(({ name, mb }) => figure(`${name}'s peak memory`, mb, ' MB', { most: MEMORY_LIMIT_MB }));
}

/** The same for the largest service alone. */
export const largestService = (services) =>
  memoryFigures(services)
    .sort((a, b) => b.value - a.value)
    .slice(0, 1);

export function allMet({ workloads = [], shapes = [], figures = [] }) {
  const all = [...workloads.flatMap(({ verdicts }) => verdicts), ...shapes, ...figures];
  return all.every(({ met }) => met !== false);
}
