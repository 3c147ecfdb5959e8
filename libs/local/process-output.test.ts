import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { afterEach, beforeEach, expect, it } from 'vitest';
import { LogFile } from './log-file.js';
import { readServiceLine } from './log-lines.js';
import { ProcessOutput } from './process-output.js';

let dir: string;
beforeEach(() => void (dir = mkdtempSync(join(tmpdir(), 'pawl-output-'))));
afterEach(() => rmSync(dir, { recursive: true }));

async function shownFor(chunks: string[]): Promise<string[]> {
  const shown: string[] = [];
  const report = (line: string, level?: string) => void shown.push(`${level} ${line}`);
  const stream = Readable.from(chunks, { objectMode: false });
  new ProcessOutput('sink', join(dir, 'sink.log'), readServiceLine, report).follow(stream);
  await once(stream, 'end');
  return shown;
}

it('logs every line, and shows only trouble, as text', async () => {
  const chunks = [
    '{"level":"info","msg":"ready"}\n{"level":"error","service":"sink","msg":"write fai',
    'led","table":"orders","err":{"message":"no such table","stack":"…"}}\n',
    'Segmentation fault',
  ];
  expect(await shownFor(chunks)).toEqual([
    'error sink: write failed table=orders err="no such table"',
    'warn sink: Segmentation fault',
  ]);
  expect(readFileSync(join(dir, 'sink.log'), 'utf8')).toBe(`${chunks.join('')}\n`);
});

it('shows a repeated warning once, and points to the log in a flood', async () => {
  const lines = Array.from({ length: 500 }, (_, n) => `{"level":"warn","msg":"slow ${n >> 1}"}\n`);
  const shown = await shownFor(lines);
  expect(shown.slice(0, 2)).toEqual(['warn sink: slow 0', 'warn sink: slow 1']);
  expect(shown.slice(20)).toEqual([`warn sink: more in ${join(dir, 'sink.log')}`]);
});

it('keeps a log within twice its limit, across restarts', () => {
  for (let line = 100; line < 200; line++) new LogFile(join(dir, 'a.log'), 8).append([String(line)]);
  const contents = readdirSync(dir).map((file) => readFileSync(join(dir, file), 'utf8'));
  expect(contents).toEqual(['198\n199\n', '196\n197\n']);
});
