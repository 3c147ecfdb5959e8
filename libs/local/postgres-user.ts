import { execFileSync, type SpawnOptions } from 'node:child_process';
import { delimiter } from 'node:path';

export interface SystemUser {
  uid: number;
  gid: number;
}

let nobody: SystemUser | undefined;

/** Who runs Postgres in place of root, which it refuses to run as. Undefined for any other user. */
export function postgresUser(): SystemUser | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string): number => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return (nobody ??= { uid: id('-u'), gid: id('-g') });
}

/** How every Postgres program is spawned: without this user's `PG*` settings, secrets or working folder. */
export function postgresSpawnOptions(libraryPath: string[]): SpawnOptions {
  const libraries = [...libraryPath, process.env.LD_LIBRARY_PATH].filter(Boolean).join(delimiter);
  return {
    ...postgresUser(),
    cwd: '/',
    env: { PATH: process.env.PATH, LC_ALL: 'C', TZ: 'UTC', LD_LIBRARY_PATH: libraries || undefined },
  };
}
