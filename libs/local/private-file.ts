import { renameSync, writeFileSync } from 'node:fs';

/** Writes a file that only its owner can read. A reader sees the old or the new text, even after a crash. */
export function writePrivateFile(path: string, text: string): void {
  const draft = `${path}.new`;
  writeFileSync(draft, text, { mode: 0o600, flush: true });
  renameSync(draft, path);
}
