import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';

export interface Ending {
  /** The signal that asks for an orderly stop. */
  signal: NodeJS.Signals;
  /** How long the process may take before it is killed. */
  graceMs: number;
}

/**
 * A text that tells a process from any other that had or will have its id, or undefined once it has
 * ended. A zombie counts as ended: in a container without an init it would stay for ever.
 */
export function birthOf(pid: number): string | undefined {
  if (process.platform !== 'linux') {
    const env = { ...process.env, LC_ALL: 'C', TZ: 'UTC' };
    const { stdout } = spawnSync('ps', ['-o', 'state=', '-o', 'lstart=', '-p', String(pid)], { env });
    const [state, ...started] = String(stdout ?? '')
      .trim()
      .split(/\s+/);
    return state && !state.startsWith('Z') ? started.join(' ') : undefined;
  }
  const stat = readProc(`${pid}/stat`);
  if (!stat) return undefined;
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  // The main thread turns zombie first, while the others still hold the process's ports and files.
  const [state, threads, startedAt] = [fields[0], Number(fields[17]), fields[19]];
  if ((state === 'Z' || state === 'X') && threads <= 1) return undefined;
  return `${readProc('sys/kernel/random/boot_id')} ${startedAt}`;
}

/** The processes whose title starts with a text. Always empty where there is no /proc. */
export function processesTitled(prefix: string): number[] {
  if (process.platform !== 'linux') return [];
  return readdirSync('/proc')
    .filter((entry) => /^\d+$/.test(entry) && readProc(`${entry}/cmdline`).startsWith(prefix))
    .map(Number);
}

/** Ends a process, even a frozen one, and resolves once it is gone: with true if it had to be killed. */
export async function endProcess(pid: number, { signal, graceMs }: Ending): Promise<boolean> {
  const birth = birthOf(pid);
  if (birth === undefined) return false;
  const goneWithin = async (ms: number): Promise<boolean> => {
    const deadline = performance.now() + ms;
    while (birthOf(pid) === birth) {
      if (performance.now() > deadline) return false;
      await delay(20);
    }
    return true;
  };
  send(pid, signal);
  send(pid, 'SIGCONT');
  if (await goneWithin(graceMs)) return false;
  send(pid, 'SIGKILL');
  await goneWithin(5_000);
  return true;
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}

function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return '';
  }
}
