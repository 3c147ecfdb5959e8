import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { birthOf } from './processes.js';

export interface RosterEntry {
  name: string;
  pid: number;
}

/**
 * A folder with one empty file for each living process that belongs to it. A file's name binds the
 * process's birth to the folder's inode, so neither a reused process id nor a copy of the folder can
 * pass a stranger off as a member.
 */
export class Roster {
  private readonly inode: string;

  constructor(private readonly dir: string) {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    const { dev, ino } = statSync(dir, { bigint: true });
    this.inode = `${dev}:${ino}`;
  }

  /** Returns the function that takes the entry off again. */
  add(entry: RosterEntry): () => void {
    const file = this.fileOf(entry);
    if (file === undefined) return () => undefined;
    const path = join(this.dir, file);
    writeFileSync(path, '');
    return () => rmSync(path, { force: true });
  }

  /** Lists the members that still live, and forgets the others. */
  living(): RosterEntry[] {
    return readdirSync(this.dir).flatMap((file) => {
      const [name = '', pid] = file.split('.');
      const entry = { name, pid: Number(pid) };
      if (entry.pid > 0 && this.fileOf(entry) === file) return [entry];
      rmSync(join(this.dir, file), { force: true });
      return [];
    });
  }

  private fileOf({ name, pid }: RosterEntry): string | undefined {
    const birth = birthOf(pid);
    if (birth === undefined) return undefined;
    return `${name}.${pid}.${createHash('sha256').update(`${this.inode} ${birth}`).digest('hex').slice(0, 16)}`;
  }
}
