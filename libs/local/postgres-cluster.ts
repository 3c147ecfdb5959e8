import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { ACCESS_RULES, ADMIN_ROLE, postgresArguments } from './postgres-config.js';
import { postgresSpawnOptions, postgresUser } from './postgres-user.js';
import { endProcess, processesTitled } from './processes.js';
import type { PostgresPrograms } from './programs.js';
import { runProgram } from './run-program.js';

/** The files of a private Postgres server, and the programs that work on them. */
export class PostgresCluster {
  private readonly data: string;
  /** Shown in the title of each server process, and unique to this copy of the folder. */
  private readonly name: string;

  constructor(
    private readonly home: string,
    private readonly programs: PostgresPrograms,
  ) {
    this.data = join(home, 'data');
    fs.mkdirSync(home, { recursive: true, mode: 0o700 });
    const identity = `${fs.realpathSync(home)} ${fs.statSync(home).ino}`;
    this.name = `pawl-${createHash('sha256').update(identity).digest('hex').slice(0, 16)}`;
  }

  exists(): boolean {
    return fs.existsSync(this.data);
  }

  /** The data folder gets its name only when it is complete, so an interrupted attempt leaves no half. */
  async create(adminPassword: string): Promise<void> {
    for (const entry of fs.readdirSync(this.home).filter((name) => name.startsWith('draft-'))) {
      fs.rmSync(join(this.home, entry), { recursive: true, force: true, maxRetries: 5 });
    }
    const draft = `draft-${process.pid}`;
    const passwordFile = join(this.home, `${draft}.password`);
    fs.writeFileSync(passwordFile, adminPassword, { mode: 0o600 });
    const user = postgresUser();
    if (user) for (const path of [this.home, passwordFile]) fs.chownSync(path, user.uid, user.gid);
    const settings = [`--username=${ADMIN_ROLE}`, '--auth=scram-sha-256', '--encoding=UTF8', '--locale=C'];
    settings.push(`--lc-ctype=${await characterLocale()}`);
    try {
      await this.withAccess((home, options) =>
        runProgram(
          join(this.programs.bin, 'initdb'),
          [`--pgdata=${home}/${draft}`, `--pwfile=${home}/${draft}.password`, ...settings],
          options,
        ),
      );
    } finally {
      fs.rmSync(passwordFile, { force: true });
    }
    fs.writeFileSync(join(this.home, draft, 'pg_hba.conf'), ACCESS_RULES, { flush: true });
    fs.renameSync(join(this.home, draft), this.data);
  }

  /** Fails unless these programs, run by this user, can open the data. */
  checkUsable(): void {
    const major = Number(fs.readFileSync(join(this.data, 'PG_VERSION'), 'utf8'));
    if (major !== this.programs.major) {
      throw new Error(
        `The data in ${this.data} was made by Postgres ${major}, but ${this.programs.bin} holds ` +
          `Postgres ${this.programs.major}. Set PAWL_POSTGRES_BIN to the bin folder of Postgres ${major}, ` +
          `or delete ${dirname(this.home)} to start afresh.`,
      );
    }
    const uid = postgresUser()?.uid ?? process.getuid?.();
    if (fs.statSync(this.data).uid !== uid) {
      throw new Error(
        `The data in ${this.data} belongs to another user. Run Pawl as that user, ` +
          `or hand it over with: chown -R ${uid} ${this.home}`,
      );
    }
  }

  /** Call only while the folder is held and its server is known to be down. */
  async clearRemains(): Promise<void> {
    // A busy backend outlives a killed server, and its shared memory keeps the next one from starting.
    const backends = processesTitled(`postgres: ${this.name}: `);
    await Promise.all(backends.map((pid) => endProcess(pid, { signal: 'SIGQUIT', graceMs: 2_000 })));
    // Postgres would take a zombie, or a stranger with the old process id, for a running server.
    fs.rmSync(join(this.data, 'postmaster.pid'), { force: true });
  }

  spawnServer(port: number): ChildProcess {
    return this.withAccess((home, options) =>
      spawn(
        join(this.programs.bin, 'postgres'),
        ['-D', `${home}/data`, ...postgresArguments(port, this.name)],
        options,
      ),
    );
  }

  /**
   * The user who stands in for root may be unable to walk down to the data, as under /root. It
   * inherits the open folder instead and enters through /proc, so no permission has to change.
   */
  private withAccess<T>(launch: (home: string, options: SpawnOptions) => T): T {
    const options = { ...postgresSpawnOptions(this.programs.libraryPath), detached: true };
    if (!postgresUser() || process.platform !== 'linux') {
      return launch(this.home, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
    }
    const home = fs.openSync(this.home, 'r');
    try {
      return launch('/proc/self/fd/3', { ...options, stdio: ['ignore', 'pipe', 'pipe', home] });
    } finally {
      fs.closeSync(home);
    }
  }
}

/** Under plain `C`, `upper` and `lower` know only ASCII. */
async function characterLocale(): Promise<string> {
  const installed = await runProgram('locale', ['-a']).catch(() => '');
  return /^(C|en_US)\.utf-?8$/im.exec(installed)?.[0] ?? 'C';
}
