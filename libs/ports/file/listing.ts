import type { BigIntStats, Dirent, readdir as Readdir } from 'node:fs';
import { lstat, readdir, stat } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import pLimit from 'p-limit';
import { escapePath, glob } from 'tinyglobby';
import { type Directory, PathFault, unlessAbsent } from '#connections/directory-client';
import { canonicalJson } from '#expression/json';
import { digest } from './domain/digest.js';
import type { ListedFile } from './domain/known-files.js';

export interface FoundFile extends ListedFile {
  /** Its path with the folder's, links unresolved. */
  whole: string;
  stats: BigIntStats;
  modifiedAt: string;
  listedAt: number;
}

export const stampOf = ({ ino, size, mtimeNs, ctimeNs }: BigIntStats) =>
  `${ino} ${size} ${mtimeNs} ${ctimeNs}`;

/** The lock file that Excel puts beside an open one. */
const IGNORED = '**/~$*';

/** The files that match, in the order of their last change. Under another config, each is of another version. */
export async function listFiles(directory: Directory, config: { path: string }): Promise<FoundFile[]> {
  const salt = canonicalJson(config);
  const folders = new Map<string, Promise<BigIntStats>>();
  const describe = async (path: string): Promise<FoundFile> => {
    const [whole, parent] = [join(directory.root, path), dirname(path)];
    if (!folders.has(parent)) folders.set(parent, stat(dirname(whole), { bigint: true }));
    const [own, { ino }] = await Promise.all([lstat(whole, { bigint: true }), folders.get(parent)!]);
    const stats = own.isSymbolicLink() ? await stat(whole, { bigint: true }).catch(() => own) : own;
    const changedAt = String(stats.ctimeNs > own.ctimeNs ? stats.ctimeNs : own.ctimeNs).padStart(20, '0');
    const version = digest(`${salt} ${path} ${changedAt} ${stampOf(stats)}`);
    return {
      path,
      whole,
      stats,
      version,
      order: changedAt + path,
      folder: digest(`${salt} ${parent} ${ino}`),
      modifiedAt: stats.mtime.toISOString(),
      listedAt: Date.now(),
    };
  };
  const found = await pLimit(16).map(await matching(directory, config.path), (path) =>
    describe(path).catch(unlessAbsent),
  );
  return found.filter((file) => file !== undefined).sort((a, b) => (a.order < b.order ? -1 : 1));
}

/**
 * The crawler would pass over a folder that it cannot read, and follow links anywhere, so it reads through this.
 * A link to a folder outside is given as a match, which then fails to open with that reason.
 */
async function matching(directory: Directory, pattern: string): Promise<string[]> {
  const [failures, outside] = [[] as unknown[], [] as string[]];
  const trails = new Map<string, string[]>();
  const entriesOf = async (path: string) => {
    const real = await directory.locate(path);
    const trail = trails.get(dirname(path)) ?? [];
    if (trail.includes(real)) return [];
    trails.set(path, [...trail, real]);
    const resolve = async (entry: Dirent) => {
      const isFolder = (await stat(join(real, entry.name)).catch(() => null))?.isDirectory() ?? false;
      return {
        name: entry.name,
        isFile: () => !isFolder,
        isDirectory: () => isFolder,
        isSymbolicLink: () => false,
      };
    };
    const entries = await readdir(real, { withFileTypes: true });
    return Promise.all(entries.map(async (entry) => (entry.isSymbolicLink() ? resolve(entry) : entry)));
  };
  const read = (folder: string, _: unknown, done: (error: null, entries: unknown[]) => void) => {
    const path = relative(directory.root, folder) || '.';
    void entriesOf(path)
      .catch(unlessAbsent)
      .catch(
        (error: unknown) => void (error instanceof PathFault ? outside.push(path) : failures.push(error)),
      )
      .then((entries) => done(null, entries ?? []));
  };
  const fs = { readdir: read as unknown as typeof Readdir };
  const paths = await glob([pattern, escapePath(pattern)], {
    cwd: directory.root,
    expandDirectories: false,
    caseSensitiveMatch: false,
    ignore: IGNORED,
    fs,
  });
  if (failures.length > 0) throw failures[0];
  return [...paths, ...outside];
}
