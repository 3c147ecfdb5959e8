import { type Json, stringifyJson } from '#expression/json';
import { inert } from './inert.js';

export interface OutputOptions {
  json: boolean;
}

// A reader that has seen enough, such as `head`, must not stop a command halfway through its work.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE' && error.code !== 'EIO') throw error;
  });
}

/** A command's result. Callers pass users' text through `inert` first. */
export function print(...lines: string[]): void {
  process.stdout.write(`${lines.join('\n')}\n`);
}

/** Anything but the result: progress, warnings and errors. */
export function note(...lines: string[]): void {
  process.stderr.write(`${lines.join('\n')}\n`);
}

/** One value on one line, with its numbers exact. */
export function printJson(value: object): void {
  print(inert(stringifyJson(value as Json)));
}

export async function flushed(): Promise<void> {
  for (const stream of [process.stdout, process.stderr]) await new Promise((done) => stream.write('', done));
}

/** How wide a line may be. Files and pipes get whole lines. */
export function outputWidth(): number {
  return (process.stdout.isTTY && process.stdout.columns) || Infinity;
}
