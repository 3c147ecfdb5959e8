import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { PrivateApt, systemSources } from '#local/apt';
import { cacheDir, installInCache } from '#local/cache';
import { createCondaEnvironment, findConda } from '#local/conda';
import { currentPlatform } from '#local/platform';
import { onPath } from '#local/on-path';
import { ensurePrograms } from '#local/programs';
import { runProgram } from '#local/run-program';

/** Where each program that tests need comes from. `debian` lists alternatives, since releases split packages differently. */
const PROGRAMS = {
  helm: { conda: ['kubernetes-helm'], probe: ['version'] },
  'docker-compose': { conda: ['docker-compose'], probe: ['version'] },
  python3: { conda: ['python'], probe: ['--version'] },
  promtool: { debian: ['promtool', 'prometheus'], probe: ['--version'] },
};

const platform = currentPlatform();

/** False where a program is neither there nor to be had, so that its tests can be skipped. Never false in CI. */
export function canHave(name) {
  const canInstall = PROGRAMS[name].conda ? findConda() : platform.family.includes('debian');
  return Boolean(process.env.CI || canInstall || onPath(name).length > 0);
}

/** The path of a program: the one on PATH, or else a copy that is installed once into Pawl's cache, without root. */
export async function program(name) {
  const { conda, debian, probe } = PROGRAMS[name];
  const working = async (paths) => {
    for (const path of paths.filter((each) => existsSync(each)))
      if (
        await runProgram(path, probe).then(
          () => true,
          () => false,
        )
      )
        return path;
    throw new Error(`There is no working ${name}.`);
  };
  const inspect = (dir) => working(['conda/bin', 'usr/bin'].map((bin) => join(dir, bin, name)));
  const install = (dir) => (conda ? fromConda(conda, dir) : fromDebian(debian, dir));
  return working(onPath(name)).catch(() =>
    installInCache({ link: join(cacheDir(), name), inspect, install }, () => {}),
  );
}

/** Variables that put `psql`, `pg_dump` and the like on PATH. They come with the server that the tests use. */
export async function postgresClients() {
  const { bin, libraryPath } = (await ensurePrograms(() => {})).postgres;
  return { PATH: bin + delimiter + process.env.PATH, LD_LIBRARY_PATH: libraryPath.join(delimiter) };
}

function fromConda(packages, dir) {
  const conda = findConda();
  if (!conda)
    throw new Error(`Install micromamba, which fetches ${packages.join(' and ')} from conda-forge.`);
  return createCondaEnvironment(conda, join(dir, 'conda'), packages);
}

async function fromDebian(alternatives, dir) {
  await PrivateApt.use({ sources: await systemSources(platform), platform }, async (apt) => {
    const known = await apt.run('apt-cache', ['search', '--names-only', `^(${alternatives.join('|')})$`]);
    await apt.unpack([alternatives.find((name) => new RegExp(`^${name} - `, 'm').test(known))], dir);
  });
}
