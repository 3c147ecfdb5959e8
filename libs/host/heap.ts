import { PerformanceObserver } from 'node:perf_hooks';
import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** The young space doubles until it can hold this much, and so ends at 16 MiB. */
const YOUNG_BYTES = 12_000_000;

/**
 * V8 sizes its heap for the machine, so on a large one a busy service would hold 450 MB, nearly all of it
 * garbage. These settings are made here, not on the command line, so that they hold however it is started.
 * Call this before loading the service.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--heap-growing-percent=70');
  // A page's objects outlive a collection or two, which V8 would take as a reason to allocate them as old.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // Helper threads make a short collection shorter, but take the CPU that other services need.
  setFlagsFromString('--no-parallel-scavenge');
  // After eight idle seconds V8 would drop optimised code to save memory, and the next burst would run a third slower.
  setFlagsFromString('--memory-reducer-delay-ms=300000');
  // The young space's limit cannot be set in a running process, but its growth can be switched off.
  let factor = 1;
  const grow = (by: number) => setFlagsFromString(`--semi-space-growth-factor=${(factor = by)}`);
  grow(1);
  new PerformanceObserver(() => {
    const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space')!;
    const wanted = young.space_used_size + young.space_available_size < YOUNG_BYTES ? 2 : 1;
    if (wanted !== factor) grow(wanted);
  }).observe({ entryTypes: ['gc'] });
}

let collect: (() => void) | undefined;

/** Blocks the process. It is for the rare work that needs much memory, which would come on top of the last one's garbage. */
export function collectGarbage(): void {
  setFlagsFromString('--expose-gc');
  (collect ??= runInNewContext('gc') as () => void)();
}
