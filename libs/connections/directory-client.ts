import { mkdir, open, realpath } from 'node:fs/promises';
import { basename, dirname, join, sep } from 'node:path';
import { messageOf, quote } from '#documents/domain/wording';
import { DriveFault } from '#plugin/outcome';
import type { ConnectionClient } from './connection-type.js';

/** One path cannot be used, though the folder is in order. */
export class PathFault extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export const errnoOf = (error: unknown) => (error as NodeJS.ErrnoException | null)?.code;

/** For `catch`: undefined if the path does not exist. */
export function unlessAbsent(error: unknown): undefined {
  if (errnoOf(error) !== 'ENOENT' && errnoOf(error) !== 'ENOTDIR') throw error;
  return undefined;
}

/** Makes the folder's entries, such as a new name, survive a power cut. */
export async function syncFolder(path: string): Promise<void> {
  await using folder = await open(path);
  await folder.sync();
}

/** A connection's folder as it is now. Every path that it gives out has its links resolved, and lies within. */
export class Directory {
  constructor(readonly root: string) {}

  async locate(path: string): Promise<string> {
    const real = await realpath(join(this.root, path));
    if (join(real, sep).startsWith(join(this.root, sep))) return real;
    throw new PathFault('path_outside_base', `${quote(path)} leads outside the connection's folder`);
  }

  /** As `locate`, but makes the folders that are missing. */
  async makeFolder(path: string): Promise<string> {
    const found = path === '.' ? this.root : await this.locate(path).catch(unlessAbsent);
    if (found) return found;
    const parent = await this.makeFolder(dirname(path));
    await mkdir(join(parent, basename(path))).catch((error: unknown) => {
      if (errnoOf(error) !== 'EEXIST') throw error;
    });
    await syncFolder(parent);
    const made = await this.locate(path).catch(unlessAbsent);
    if (made) return made;
    throw new PathFault('invalid_path', `${quote(path)} is a link that leads nowhere`);
  }
}

export class DirectoryClient implements ConnectionClient {
  constructor(
    readonly name: string,
    private readonly path: string,
  ) {}

  /** Lends the folder. What the file system throws becomes the drive's problem. */
  async use<T>(work: (directory: Directory) => Promise<T>): Promise<T> {
    try {
      const root = await realpath(`${this.path}${sep}`).catch(unlessAbsent);
      if (root) return await work(new Directory(root));
    } catch (error) {
      if (!(error instanceof Error && 'syscall' in error)) throw error;
      const isDenied = ['EACCES', 'EPERM', 'EROFS'].includes(errnoOf(error)!);
      const code = isDenied ? 'permission_denied' : 'directory_failed';
      throw new DriveFault('degraded', code, `Connection "${this.name}": ${messageOf(error)}`);
    }
    const message = `Connection "${this.name}": there is no folder ${this.path}. Create or mount it where the services run`;
    throw new DriveFault('degraded', 'directory_missing', message);
  }

  close(): Promise<void> {
    return Promise.resolve();
  }
}
