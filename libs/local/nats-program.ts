import { join } from 'node:path';
import { PrivateApt, systemSources } from './apt.js';
import { cachedNats } from './cache.js';
import { onPath } from './on-path.js';
import type { ProgramRecipe } from './program-recipe.js';
import { runProgram } from './run-program.js';

export interface NatsProgram {
  path: string;
  version: string;
}

const MINIMUM = '2.10.27';
const USUAL_FOLDERS = ['/usr/sbin', '/usr/local/sbin', '/usr/local/bin', '/opt/homebrew/bin'];
const LINUX_HOMEBREW = '/home/linuxbrew/.linuxbrew/bin';

/** Releases whose nats-server is recent enough. It needs only libc, so it runs on earlier ones too. */
const DEBIAN_RELEASES = { suites: ['trixie'], component: 'main' };
const UBUNTU_RELEASES = { suites: ['resolute', 'questing'], component: 'universe' };

export const natsRecipe: ProgramRecipe<NatsProgram> = {
  id: 'nats',
  title: `nats-server ${MINIMUM} or later`,
  setting: 'PAWL_NATS_SERVER',
  link: cachedNats,
  candidates: () => [
    ...onPath('nats-server'),
    ...[...USUAL_FOLDERS, LINUX_HOMEBREW].map((dir) => join(dir, 'nats-server')),
  ],
  inspect,
  inspectInstalled: (dir) =>
    inspect(join(dir, 'usr/sbin/nats-server')).catch((error: unknown) =>
      inspect(join(dir, 'usr/bin/nats-server')).catch(() => Promise.reject(error)),
    ),
  ways(platform, signal) {
    if (!platform.family.includes('debian')) return [];
    const { suites, component } = platform.family.includes('ubuntu') ? UBUNTU_RELEASES : DEBIAN_RELEASES;
    return suites.map((suite) => ({
      from: `the ${suite} packages on this system's mirror`,
      async install(dir) {
        const sources = (await systemSources(platform))
          .filter((source) => !source.suite.includes('-'))
          .map(({ uri }) => ({ uri, suite, component }));
        await PrivateApt.use({ sources, platform, signal }, (apt) =>
          apt.unpack([`nats-server/${suite}`], dir),
        );
      },
    }));
  },
};

async function inspect(path: string): Promise<NatsProgram> {
  const printed = await runProgram(path, ['--version'], { timeout: 10_000 });
  const version = /^nats-server\b.*?(\d+\.\d+\.\d+)/.exec(printed)?.[1];
  if (!version) throw new Error('it is not nats-server');
  if (version.localeCompare(MINIMUM, 'en', { numeric: true }) < 0)
    throw new Error(`it is version ${version}`);
  return { path, version };
}
