import { spawn, type SpawnOptions } from 'node:child_process';
import { basename } from 'node:path';

/** Runs a program to its end and resolves with its standard output. A failure quotes its last lines. */
export function runProgram(program: string, args: string[], options: SpawnOptions = {}): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, {
      stdio: ['ignore', 'pipe', 'pipe'],
      timeout: 600_000,
      killSignal: 'SIGKILL',
      ...options,
    });
    let output = '';
    let errors = '';
    child.stdout?.setEncoding('utf8').on('data', (text: string) => (output += text));
    child.stderr?.setEncoding('utf8').on('data', (text: string) => (errors += text));
    child.once('error', reject);
    child.once('close', (code, signal) => {
      if (code === 0) return resolve(output);
      const lastLines = (errors || output).trim().split('\n').slice(-6).join('\n');
      reject(new Error(`${basename(program)} ${describeExit(code, signal)}${lastLines && `: ${lastLines}`}`));
    });
  });
}

export function describeExit(code: number | null, signal: NodeJS.Signals | null): string {
  return signal ? `was ended by ${signal}` : `exited with code ${code}`;
}
