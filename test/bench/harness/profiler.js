import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { until } from './loops.js';

/** Runs `start`, so that the services that it spawns can be profiled. */
export async function withProfileHook(dir, start) {
  if (!dir) return start();
  mkdirSync(dir, { recursive: true });
  const hook = new URL('profile-hook.js', import.meta.url);
  hook.searchParams.set('dir', resolve(dir));
  const { NODE_OPTIONS = '' } = process.env;
  process.env.NODE_OPTIONS = `${NODE_OPTIONS} --import ${hook.href}`;
  return start().finally(() => (process.env.NODE_OPTIONS = NODE_OPTIONS));
}

/** Each stop replaces the profiles in `dir`, so those of the last run stay. */
export function profilerOf(dir, services, signal) {
  const toggle = (use) =>
    Promise.all(
      services.map(async ({ name, pid }, index) => {
        const answer = join(dir, String(pid));
        const twin = index - services.findIndex((service) => service.name === name);
        process.kill(pid, 'SIGUSR2');
        await until({ signal }, `the profiler of ${name}`, () => existsSync(answer));
        use(answer, join(dir, `${name}${twin > 0 ? `-${twin + 1}` : ''}.cpuprofile`));
      }),
    );
  return { start: () => toggle((answer) => rmSync(answer)), stop: () => toggle(renameSync) };
}
