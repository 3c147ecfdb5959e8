import * as fs from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { tryLock } from './lock.js';
import { postgresUser } from './postgres-user.js';
import type { Report } from './report.js';

const ROOT_CACHE = '/var/cache/pawl';

export function cacheDir(): string {
  const { PAWL_CACHE_DIR, XDG_CACHE_HOME } = process.env;
  return resolve(PAWL_CACHE_DIR || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'pawl'));
}

/** The link that leads to the cached nats-server once it is complete. */
export function cachedNats(): string {
  return join(cacheDir(), 'nats');
}

/** The same for Postgres, which root has to keep where the user who runs it can reach it. */
export function cachedPostgres(): string {
  return join(postgresUser() && !isOpenToAll(cacheDir()) ? ROOT_CACHE : cacheDir(), 'postgres');
}

export interface Installation<T> {
  link: string;
  /** Resolves with the program under a folder, and rejects if there is no usable one. */
  inspect(dir: string): Promise<T>;
  /** Puts the program into an empty folder, which will not move. */
  install(dir: string): Promise<void>;
}

/** Installs once however many processes ask at the same time. The link appears only for a program that runs. */
export async function installInCache<T>(
  job: Installation<T>,
  report: Report,
  signal?: AbortSignal,
): Promise<T> {
  const cache = dirname(job.link);
  const prefix = `${basename(job.link)}-`;
  makeOpenFolder(cache);
  const release = await waitForLock(`${job.link}.lock`, report, signal);
  try {
    const installedMeanwhile = await job.inspect(job.link).catch(() => undefined);
    if (installedMeanwhile) return installedMeanwhile;
    fs.rmSync(job.link, { force: true });
    const abandoned = new RegExp(`^${prefix}pawl-\\w{6}$`);
    for (const entry of fs.readdirSync(cache).filter((name) => abandoned.test(name))) {
      fs.rmSync(join(cache, entry), { recursive: true, force: true });
    }
    const dir = fs.mkdtempSync(join(cache, `${prefix}pawl-`));
    try {
      fs.chmodSync(dir, 0o755);
      await job.install(dir);
      const program = await job.inspect(dir);
      fs.symlinkSync(basename(dir), job.link);
      return program;
    } catch (error) {
      fs.rmSync(dir, { recursive: true, force: true });
      throw error;
    }
  } finally {
    release();
  }
}

async function waitForLock(dir: string, report: Report, signal?: AbortSignal): Promise<() => void> {
  for (let first = true; ; first = false) {
    const lock = await tryLock(dir);
    if ('release' in lock) return lock.release;
    signal?.throwIfAborted();
    if (first) report(`Waiting for process ${lock.holder}, which is installing the same program`);
  }
}

/** Only folders that do not exist yet get a mode, so a strict umask cannot hide the cache. */
function makeOpenFolder(dir: string): void {
  if (fs.existsSync(dir)) return;
  makeOpenFolder(dirname(dir));
  fs.mkdirSync(dir, { recursive: true });
  fs.chmodSync(dir, 0o755);
}

function isOpenToAll(dir: string): boolean {
  const parent = dirname(dir);
  if (parent === dir) return true;
  if (!fs.existsSync(dir)) return isOpenToAll(parent);
  const real = fs.realpathSync(dir);
  return (fs.statSync(dir).mode & 0o001) !== 0 && isOpenToAll(parent) && (real === dir || isOpenToAll(real));
}
