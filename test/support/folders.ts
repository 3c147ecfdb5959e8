import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { DirectoryClient } from '#connections/directory-client';
import { fileSource } from '#ports/file/file-source';
import { Puller } from '#testing/pulling';

/** A folder for one test, with these files, and a sibling that is `outside` it. */
export function tempFolder(files = {}) {
  const outside = mkdtempSync(join(tmpdir(), 'pawl-files-'));
  onTestFinished(() => rmSync(outside, { recursive: true }));
  const path = join(outside, 'folder');
  const at = (name) => join(path, name);
  const write = (name, content) => {
    mkdirSync(dirname(at(name)), { recursive: true });
    writeFileSync(at(name), content);
  };
  mkdirSync(path);
  for (const [name, content] of Object.entries(files)) write(name, content);
  const context = { connection: () => new DirectoryClient('c', path), fields: null };

  /** The `file` source on it. Each `poll` gives the items that the engine would deliver. */
  function source(given = {}) {
    const config = { connection: 'c', path: '**/*.csv', format: 'csv', ...given };
    const puller = new Puller(fileSource, { config, context });
    const reading = {
      puller,
      cursor: null,
      async poll(options = {}) {
        const { items, cursor } = await puller.drain(reading.cursor, options);
        reading.cursor = cursor;
        return items;
      },
    };
    return reading;
  }
  return { path, outside, at, write, context, source };
}

/** An item's payload, or the message of its fault. */
export const shown = (items) => items.map(({ payload, fault }) => fault?.message ?? payload);
