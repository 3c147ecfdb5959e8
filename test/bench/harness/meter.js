import { collectGarbage } from '../../../dist/libs/host/heap.js';
import { peakMb, processes, resetPeak, sumByGroup } from './processes.js';

/** Measures work on a system that the process `owner` has started. */
export function meterFor({ env: { services }, owner }, profiler) {
  const firstPids = services.map(({ pid }) => pid);
  const peaks = services.map(() => 0);

  /** The most that each service has ever had resident, in MB. */
  function peakMemory() {
    return services.map(({ name, pid }, index) => {
      if (pid !== firstPids[index])
        throw new Error(`The ${name} service was restarted during the benchmark.`);
      peaks[index] = Math.max(peaks[index], Math.round(peakMb(pid)));
      return { name, mb: peaks[index] || null };
    });
  }

  /**
   * Gives the `seconds` that `work` takes, or until the instant that it returns, and for each group of the side's
   * processes the `cpu` in seconds and the peak `memory` in MB. Postgres has no memory figure, since the sides share
   * its buffers, and this process has one only where the side runs in it.
   */
  async function timed({ name, uses = [] }, work) {
    const isPawl = name.startsWith('pawl');
    const own = isPawl ? ['nats', ...services.map((service) => service.name)] : ['benchmark', ...uses];
    const among = (groups) => processes(services, owner).filter(({ group }) => groups.includes(group));
    const cpuSoFar = () => sumByGroup(among([...own, 'benchmark', 'postgres']), ({ cpu }) => cpu);

    peakMemory();
    collectGarbage();
    for (const { pid } of among(own)) resetPeak(pid);
    if (name === 'pawl') await profiler?.start();
    const before = cpuSoFar();
    const started = performance.now();
    const ended = await work();
    const seconds = ((typeof ended === 'number' ? ended : performance.now()) - started) / 1000;
    const cpu = Object.entries(cpuSoFar()).map(([group, spent]) => [group, spent - (before[group] ?? 0)]);
    const memory = sumByGroup(among(own), ({ pid }) => Math.round(peakMb(pid)));
    if (name === 'pawl') await profiler?.stop();
    return { seconds, cpu: Object.fromEntries(cpu), memory };
  }

  return { timed, peakMemory };
}
