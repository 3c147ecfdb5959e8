import { spawn } from 'node:child_process';

/**
 * Runs a command once this process is gone, even after `kill -9`, unless the returned function was
 * called first. A shell waits on a pipe that only this process holds open.
 */
export function tether(command: string[]): () => void {
  const shell = spawn('/bin/sh', ['-c', 'read -r _; "$@"', 'pawl-tether', ...command], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
    cwd: '/',
  });
  // The next start cleans up as well, so a tether that cannot run loses nothing.
  shell.on('error', () => undefined);
  return () => void shell.kill('SIGKILL');
}
