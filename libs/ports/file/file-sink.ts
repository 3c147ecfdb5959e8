import { randomUUID } from 'node:crypto';
import { lstat, open, opendir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { LRUCache } from 'lru-cache';
import {
  type Directory,
  type DirectoryClient,
  syncFolder,
  unlessAbsent,
} from '#connections/directory-client';
import { closedObject } from '#documents/domain/schema';
import { DELIVERED, NOT_SENT, type Outcome, SKIPPED } from '#plugin/outcome';
import type { SinkPort, Writable, WriteCall, WriteItem } from '#plugin/sink';
import { pathMaker } from './domain/paths.js';
import { type PathConfig, pathProperties, refusalOf, writesFiles } from './writing.js';

/** A file that is whole and on disk, under a name that readers pass over. */
type Draft = { path: string; folder: string; draft: string; stamp: string };

/** So many files are synced at once, which lets the file system commit them together. */
const BATCH = 64;
const DRAFT_NAME = /^\.pawl-[\da-f-]{36}\.tmp$/;
const ABANDONED_MS = 3_600_000;

export const fileSink: SinkPort<PathConfig> = {
  ...writesFiles,
  name: 'file',
  description:
    'One file for each record, replaced atomically. Text is written as it is, anything else as JSON.',
  input_shape: 'content',
  operations: ['upsert', 'delete'],
  configSchema: closedObject(pathProperties, ['connection', 'path']),
  describe: (config) => ({ ...writesFiles.describe(config), givesRefs: true }),
  open: ({ connection, path }, context) => new FileWriter(context.connection(connection), pathMaker(path)),
};

let lastStamp = 0;

/**
 * A ref is a file's modification time and its path. Each file gets a time of its own, so that a record which leaves
 * a path does not remove the file that another has since put there.
 */
class FileWriter implements Writable {
  readonly #swept = new LRUCache<string, true>({ max: 1000, ttl: ABANDONED_MS });

  constructor(
    private readonly client: DirectoryClient,
    private readonly pathOf: (item: WriteItem) => string | Outcome,
  ) {}

  write(items: readonly WriteItem[], call: WriteCall): Promise<Outcome[]> {
    return this.client.use(async (directory) => {
      const outcomes: Outcome[] = [];
      while (outcomes.length < items.length && !call.stop.aborted && call.timeLeftMs() > 0) {
        outcomes.push(
          ...(await this.#writeBatch(directory, items.slice(outcomes.length, outcomes.length + BATCH), call)),
        );
      }
      return items.map((_, index) => outcomes[index] ?? NOT_SENT);
    });
  }

  async #writeBatch(directory: Directory, items: WriteItem[], call: WriteCall): Promise<Outcome[]> {
    const folders = new Map<string, Promise<string>>();
    const folderOf = (path: string) =>
      folders.getOrInsertComputed(path, async () => this.#sweep(await directory.makeFolder(path)));
    const drafts = new Set<string>();
    const prepare = async (item: WriteItem): Promise<Draft | Outcome> => {
      const path = item.op === 'delete' ? SKIPPED : this.pathOf(item);
      if (typeof path !== 'string') return path;
      try {
        const folder = await folderOf(dirname(path));
        const draft = join(folder, `.pawl-${randomUUID()}.tmp`);
        drafts.add(draft);
        return { path, folder, draft, stamp: await writeDraft(draft, item.body) };
      } catch (error) {
        return refusalOf(error, path);
      }
    };
    try {
      const preparing = items.map(prepare);
      await Promise.allSettled(preparing);
      const prepared = await Promise.all(preparing);
      await call.fence();
      const [outcomes, touched] = [[] as Outcome[], new Set<string>()];
      for (const each of prepared) {
        outcomes.push('status' in each ? each : await publish(each, touched));
        if (outcomes.at(-1)!.status === 'delivered') drafts.delete((each as Draft).draft);
      }
      await syncAll(touched);
      // The old file goes only once the new one is safe.
      for (const [index, { op, ref }] of items.entries()) {
        const each = prepared[index]!;
        const hasMoved =
          'path' in each && outcomes[index]!.status === 'delivered' && !ref?.endsWith(` ${each.path}`);
        if (ref === null || (op === 'upsert' && !hasMoved)) continue;
        if ((await remove(directory, ref, touched)) && op === 'delete') outcomes[index] = DELIVERED;
      }
      await syncAll(touched);
      return outcomes;
    } finally {
      await Promise.allSettled([...drafts].map((draft) => rm(draft)));
    }
  }

  /** Removes the drafts that a crash left. */
  async #sweep(folder: string): Promise<string> {
    if (this.#swept.has(folder)) return folder;
    this.#swept.set(folder, true);
    for await (const { name } of await opendir(folder, { bufferSize: 1024 })) {
      const draft = DRAFT_NAME.test(name) && (await lstat(join(folder, name)).catch(unlessAbsent));
      if (draft && draft.ctimeMs < Date.now() - ABANDONED_MS) await rm(join(folder, name), { force: true });
    }
    return folder;
  }
}

const stampOf = ({ mtimeNs }: { mtimeNs: bigint }) => String(mtimeNs / 1000n);

async function writeDraft(path: string, body: string): Promise<string> {
  await using file = await open(path, 'wx');
  await file.writeFile(body.startsWith('"') ? (JSON.parse(body) as string) : `${body}\n`);
  const seconds = (lastStamp = Math.max(lastStamp + 0.01, Date.now())) / 1000;
  await file.utimes(seconds, seconds);
  await file.sync();
  return stampOf(await file.stat({ bigint: true }));
}

async function publish({ path, folder, draft, stamp }: Draft, touched: Set<string>): Promise<Outcome> {
  try {
    await rename(draft, join(folder, basename(path)));
    touched.add(folder);
    return { status: 'delivered', ref: `${stamp} ${path}` };
  } catch (error) {
    return refusalOf(error, path);
  }
}

/** False if the file is gone, or is no longer the one that was written. */
async function remove(directory: Directory, ref: string, touched: Set<string>): Promise<boolean> {
  const path = ref.slice(ref.indexOf(' ') + 1);
  const folder = await directory
    .locate(dirname(path))
    .catch(unlessAbsent)
    .catch((error: unknown) => void refusalOf(error, path));
  const found = folder && (await lstat(join(folder, basename(path)), { bigint: true }).catch(unlessAbsent));
  if (!found || `${stampOf(found)} ${path}` !== ref) return false;
  await rm(join(folder, basename(path)), { force: true });
  touched.add(folder);
  return true;
}

async function syncAll(folders: Set<string>): Promise<void> {
  await Promise.all([...folders].map(syncFolder));
  folders.clear();
}
