import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { messageOf } from '#documents/domain/wording';
import { loadState, saveState, type FolderState, type Secrets } from './folder-state.js';
import { tryLock } from './lock.js';
import { PortReservations } from './ports.js';
import { endProcess } from './processes.js';
import type { Report } from './report.js';
import { Roster } from './roster.js';

/** Named one by one, because `*` would also hide the user's files when they share the folder. */
const OWN_ENTRIES = ['.gitignore', 'env.json*', 'state.json*', 'logs/', 'nats/', 'postgres/', 'run/'];

/** The folder of one local system, held exclusively from `open` to `close`. */
export class Folder {
  readonly envPath: string;
  /** The processes started from this folder. */
  readonly processes: Roster;
  readonly ports = new PortReservations();
  private readonly state: FolderState;

  private constructor(
    readonly dir: string,
    private readonly unlock: () => void,
  ) {
    this.envPath = join(dir, 'env.json');
    this.processes = new Roster(join(dir, 'run', 'processes'));
    this.state = loadState(dir);
  }

  /** Creates the folder if need be, and clears away whatever a killed holder left behind. */
  static async open(path: string, report: Report): Promise<Folder> {
    const dir = resolve(path);
    const lock = await create(dir).catch((error: unknown) => {
      throw new Error(`Cannot use the folder ${dir} (${messageOf(error)}). Choose another with --dir.`);
    });
    if ('holder' in lock) {
      throw new Error(
        `Pawl is already running in ${dir} (process ${lock.holder}). Stop it, or choose another folder with --dir.`,
      );
    }
    try {
      const folder = new Folder(dir, lock.release);
      rmSync(folder.envPath, { force: true });
      await folder.endLeftovers(report);
      return folder;
    } catch (error) {
      lock.release();
      throw error;
    }
  }

  get secrets(): Secrets {
    return this.state.secrets;
  }

  logPath(name: string): string {
    return join(this.dir, 'logs', `${name}.log`);
  }

  /** Reserves the port that this name had last time, or another when that one is taken. */
  async portFor(name: string): Promise<number> {
    const port = await this.ports.reserveAny(this.state.ports[name]);
    if (port !== this.state.ports[name]) {
      this.state.ports[name] = port;
      saveState(this.dir, this.state);
    }
    return port;
  }

  close(): void {
    this.ports.release();
    this.unlock();
  }

  private async endLeftovers(report: Report): Promise<void> {
    const leftovers = this.processes.living();
    if (leftovers.length === 0) return;
    report(`Ending what the last run left behind: ${leftovers.map(({ name }) => name).join(', ')}`);
    // All of them are crash-safe, so a short grace risks no data.
    await Promise.all(leftovers.map(({ pid }) => endProcess(pid, { signal: 'SIGINT', graceMs: 2_000 })));
  }
}

async function create(dir: string): ReturnType<typeof tryLock> {
  mkdirSync(join(dir, 'logs'), { recursive: true, mode: 0o700 });
  const ignore = join(dir, '.gitignore');
  if (!existsSync(ignore)) writeFileSync(ignore, OWN_ENTRIES.map((entry) => `/${entry}\n`).join(''));
  return tryLock(join(dir, 'run', 'lock'));
}
