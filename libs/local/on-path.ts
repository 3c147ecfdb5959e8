import { existsSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

export function onPath(name: string): string[] {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .filter(Boolean)
    .map((dir) => resolve(dir, name))
    .filter((path) => existsSync(path));
}
