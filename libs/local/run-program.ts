import { spawn, type SpawnOptions } from 'node:child_process';
import { basename } from 'node:path';

/** Runs a program to its end and resolves with its standard output. A failure quotes its last lines. */
export function runProgram(program: string, args: string[], options: SpawnOptions = {}): Promise<string> {
  return new Promise((resolve, reject) => {
    const { timeout = 600_000, ...rest } = options;
    const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'], ...rest });
    // Node's own timer outlives a program that was never found, and holds this process open.
    const timer = setTimeout(() => child.kill('SIGKILL'), timeout).unref();
    let output = '';
    let errors = '';
    child.stdout?.setEncoding('utf8').on('data', (text: string) => (output += text));
    child.stderr?.setEncoding('utf8').on('data', (text: string) => (errors += text));
    child.once('error', reject);
    child.once('close', (code, signal) => {
      clearTimeout(timer);
      if (code === 0) return resolve(output);
      const lastLines = (errors || output).trim().split('\n').slice(-6).join('\n');
      reject(new Error(`${basename(program)} ${describeExit(code, signal)}${lastLines && `: ${lastLines}`}`));
    });
  });
}

export function describeExit(code: number | null, signal: NodeJS.Signals | null): string {
  return signal ? `was ended by ${signal}` : `exited with code ${code}`;
}
