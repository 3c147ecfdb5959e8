import type { BigIntStats, Dirent, readdir as Readdir } from 'node:fs';
import { lstat, readdir, stat } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { escapePath, glob } from 'tinyglobby';
import { type Directory, PathFault, unlessAbsent } from '#connections/directory-client';
import { canonicalJson } from '#expression/json';
import { digest } from '../digest.js';
import type { ListedFile } from './domain/known-files.js';

/** It keeps no `Stats`, since a folder may hold very many. */
export interface FoundFile extends ListedFile {
  /** False for a link that leads nowhere, a pipe and the like. */
  isFile: boolean;
  stamp: string;
  /** When it last changed, or was listed if the file system's clock is ahead of ours. */
  changedAt: number;
  /** A file's times move in ticks, so a second write within one could not be told from the first. */
  tickMs: number;
  modifiedAt: string;
}

export const stampOf = ({ ino, size, mtimeNs, ctimeNs }: BigIntStats) =>
  [ino, size, mtimeNs, ctimeNs].join(' ');

/** The lock file that Excel puts beside an open one. */
const IGNORED = '**/~$*';
const AT_ONCE = 64;

/** The files that match, in the order of their last change. Under another config, each is of another version. */
export async function listFiles(directory: Directory, config: { path: string }): Promise<FoundFile[]> {
  const salt = canonicalJson(config);
  const folders = new Map<string, Promise<string>>();
  const folderOf = (path: string) =>
    folders.getOrInsertComputed(path, async () => {
      const { ino } = await stat(join(directory.root, path), { bigint: true });
      return digest(`${salt} ${path} ${ino}`);
    });
  const describe = async (path: string): Promise<FoundFile> => {
    const whole = join(directory.root, path);
    const [own, folder] = await Promise.all([lstat(whole, { bigint: true }), folderOf(dirname(path))]);
    const stats = own.isSymbolicLink() ? await stat(whole, { bigint: true }).catch(() => own) : own;
    const changedNs = stats.ctimeNs > own.ctimeNs ? stats.ctimeNs : own.ctimeNs;
    const [stamp, order] = [stampOf(stats), [String(changedNs).padStart(20, '0'), path].join('')];
    return {
      path,
      order,
      folder,
      stamp,
      version: digest(`${salt} ${order} ${stamp}`),
      isFile: stats.isFile(),
      changedAt: Math.min(Number(stats.ctimeMs), Date.now()),
      tickMs: stats.ctimeNs % 1_000_000_000n === 0n ? 2000 : 15,
      modifiedAt: stats.mtime.toISOString(),
    };
  };
  const [paths, found] = [await matching(directory, config.path), [] as FoundFile[]];
  for (let at = 0; at < paths.length; at += AT_ONCE) {
    const some = await Promise.all(
      paths.slice(at, at + AT_ONCE).map((path) => describe(path).catch(unlessAbsent)),
    );
    found.push(...some.filter((file) => file !== undefined));
  }
  return found.sort((a, b) => (a.order < b.order ? -1 : 1));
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
    const links = await Promise.all(entries.filter((entry) => entry.isSymbolicLink()).map(resolve));
    return [...entries.filter((entry) => !entry.isSymbolicLink()), ...links];
  };
  const read = (folder: string, _: unknown, done: (error: null, entries: unknown[]) => void) => {
    const path = relative(directory.root, folder) || '.';
    void entriesOf(path)
      .catch(unlessAbsent)
      .catch((error: unknown) => {
        if (error instanceof PathFault) outside.push(path);
        else failures.push(error);
      })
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
