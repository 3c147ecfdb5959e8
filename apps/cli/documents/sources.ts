import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { Failure, unreadable } from '../failure.js';

export interface Source {
  file: string;
  text: string;
}

const DOCUMENT_FILE = /\.(ya?ml|json)$/i;

/** Reads files, folders with their subfolders, and `-` for standard input. A file named twice is read once. */
export async function readSources(paths: string[]): Promise<Source[]> {
  const sources = new Map<string, Source>();
  for (const path of new Set(paths)) {
    try {
      if (path === '-') {
        sources.set(path, decode('<stdin>', await buffer(process.stdin)));
        continue;
      }
      for (const file of await filesAt(path)) {
        // A pipe, as in `-f <(…)`, has no real path.
        const identity = await realpath(file).catch(() => file);
        if (!sources.has(identity)) sources.set(identity, decode(file, await readFile(file)));
      }
    } catch (error) {
      throw error instanceof Failure
        ? error
        : unreadable((error as NodeJS.ErrnoException).path ?? path, error);
    }
  }
  return [...sources.values()];
}

export async function filesAt(path: string): Promise<string[]> {
  return (await stat(path)).isDirectory() ? filesIn(path) : [path];
}

async function filesIn(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  const files: string[] = [];
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
    const path = join(folder, entry.name);
    if (entry.isDirectory()) files.push(...(await filesIn(path)));
    else if (DOCUMENT_FILE.test(entry.name)) files.push(path);
  }
  return files;
}

function decode(file: string, bytes: Buffer): Source {
  try {
    return { file, text: new TextDecoder('utf-8', { fatal: true }).decode(bytes) };
  } catch {
    throw new Failure('unreadable_file', `Cannot read ${file}: it is not UTF-8 text.`, {
      hint: 'Save it as UTF-8.',
    });
  }
}
