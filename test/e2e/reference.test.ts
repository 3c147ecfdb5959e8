import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, it } from 'vitest';
import { runProgram } from '#local/run-program';
import { inProject } from '../support/use-cli.js';

const cwd = inProject('');

it('the reference is what the code gives today', async () => {
  await expect(runProgram(process.execPath, ['scripts/reference.js', '--check'], { cwd })).resolves.toBe('');
});

it('every link in the manual leads to a file, and to a heading that it has', () => {
  const read = (page) => readFileSync(join(cwd, page), 'utf8').replace(/^ *```.*?^ *```$/gms, '');
  const anchorsOf = (page) =>
    [...read(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const links = globSync(['*.md', '{docs,examples}/**/*.md'], { cwd }).flatMap((page) =>
    [
      ...read(page)
        .replace(/`[^`\n]*`/g, '')
        .matchAll(/\]\((?!\w+:)([^)#]*)#?([^)]*)\)/g),
    ].map(([, path, anchor]) => ({
      page,
      target: path ? join(dirname(page), path) : page,
      anchor,
    })),
  );
  expect(links.length).toBeGreaterThan(100);
  expect(
    links.filter(
      ({ target, anchor }) =>
        !existsSync(join(cwd, target)) || (anchor && !anchorsOf(target).includes(anchor)),
    ),
  ).toEqual([]);
});
