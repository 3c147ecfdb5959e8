import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PrivateApt, systemSources } from './apt.js';
import { cachedPostgres } from './cache.js';
import { createCondaEnvironment, findConda } from './conda.js';
import type { Platform } from './platform.js';
import { postgresSpawnOptions, postgresUser } from './postgres-user.js';
import { onPath } from './on-path.js';
import type { InstallWay, ProgramRecipe } from './program-recipe.js';
import { runProgram } from './run-program.js';

export interface PostgresPrograms {
  /** The folder of `postgres` and `initdb`. */
  bin: string;
  version: string;
  major: number;
  /** Folders of the shared libraries that were unpacked because the machine lacks them. */
  libraryPath: string[];
}

const MINIMUM_MAJOR = 15;

/** Where Debian, RHEL, Alpine, SUSE and Homebrew keep one folder for each major version. */
const VERSIONED_FOLDERS: [parent: string, name: RegExp, bin: string][] = [
  ['/usr/lib/postgresql', /^\d+$/, 'bin'],
  ['/usr', /^pgsql-\d+$/, 'bin'],
  ['/usr/libexec', /^postgresql\d+$/, '.'],
  ['/usr/lib', /^postgresql\d+$/, 'bin'],
  ['/opt/homebrew/opt', /^postgresql(@\d+)?$/, 'bin'],
  ['/usr/local/opt', /^postgresql(@\d+)?$/, 'bin'],
  ['/home/linuxbrew/.linuxbrew/opt', /^postgresql(@\d+)?$/, 'bin'],
];

/** The C library must stay the machine's own; the rest serve only JIT compilation and Debian's scripts. */
const UNWANTED_LIBRARIES = /^lib(c6|c-|llvm|z3|perl|gdbm|db\d|sensors)|-perl$/;

export const postgresRecipe: ProgramRecipe<PostgresPrograms> = {
  id: 'postgres',
  title: `Postgres ${MINIMUM_MAJOR} or later`,
  setting: 'PAWL_POSTGRES_BIN',
  link: cachedPostgres,
  candidates: () => [
    ...onPath('postgres').map((path) => dirname(realpathSync(path))),
    ...VERSIONED_FOLDERS.flatMap(([parent, name, bin]) =>
      subfolders(parent, name).map((dir) => join(dir, bin)),
    ),
    '/usr/local/pgsql/bin',
  ],
  inspect: (bin) => inspect(bin, []),
  inspectInstalled(dir) {
    const [prefix = join(dir, 'conda')] = subfolders(join(dir, 'usr/lib/postgresql'), /^\d+$/);
    const libraryPath = ['usr/lib', 'lib'].flatMap((lib) => subfolders(join(dir, lib), /-linux-/));
    return inspect(join(prefix, 'bin'), libraryPath);
  },
  ways(platform, signal) {
    const conda = findConda();
    return [
      ...(platform.family.includes('debian') ? [fromApt(platform, signal)] : []),
      ...(conda ? [fromConda(conda, signal)] : []),
    ];
  },
};

/** Runs the programs as the user who will run them later, which also proves that their libraries load. */
async function inspect(bin: string, libraryPath: string[]): Promise<PostgresPrograms> {
  const versionOf = async (name: string): Promise<string> => {
    const path = join(bin, name);
    if (!existsSync(path)) throw new Error(`there is no ${path}`);
    const options = { ...postgresSpawnOptions(libraryPath), timeout: 10_000 };
    const printed = await runProgram(path, ['--version'], options).catch((error: unknown) => {
      if ((error as NodeJS.ErrnoException).code !== 'EACCES' || !postgresUser()) throw error;
      throw new Error(`the user nobody, who runs Postgres in place of root, may not run ${path}`);
    });
    const version = /\(PostgreSQL\) (\d\S*)/.exec(printed)?.[1];
    if (!version) throw new Error(`${path} is not part of Postgres`);
    return version;
  };
  const [version] = await Promise.all([versionOf('postgres'), versionOf('initdb')]);
  const major = parseInt(version, 10);
  if (major < MINIMUM_MAJOR) throw new Error(`it is version ${version}`);
  return { bin, version, major, libraryPath };
}

function fromApt(platform: Platform, signal?: AbortSignal): InstallWay {
  return {
    from: "the packages of this system's release",
    async install(dir) {
      await PrivateApt.use({ sources: await systemSources(platform), platform, signal }, async (apt) => {
        const needs = await apt.run('apt-cache', ['depends', 'postgresql']);
        const major = Number(/Depends: postgresql-(\d+)/.exec(needs)?.[1] ?? 0);
        if (major < MINIMUM_MAJOR)
          throw new Error(`this release has ${major ? `only Postgres ${major}` : 'none'}`);
        const server = `postgresql-${major}`;
        const plan = await apt.run('apt-get', ['install', '--simulate', '--no-install-recommends', server]);
        const libraries = [...plan.matchAll(/^Inst (z?lib\S+)/gm)]
          .map(([, name = '']) => name)
          .filter((name) => !UNWANTED_LIBRARIES.test(name));
        await apt.unpack([server, `postgresql-client-${major}`, ...libraries], dir);
      });
    },
  };
}

function fromConda(conda: string, signal?: AbortSignal): InstallWay {
  return {
    from: 'conda-forge',
    install: (dir) =>
      createCondaEnvironment(conda, join(dir, 'conda'), [`postgresql>=${MINIMUM_MAJOR}`], signal),
  };
}

/** Highest version first. */
function subfolders(parent: string, name: RegExp): string[] {
  try {
    return readdirSync(parent)
      .filter((entry) => name.test(entry))
      .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
      .map((entry) => join(parent, entry));
  } catch {
    return [];
  }
}
