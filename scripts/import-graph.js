import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseFiles } from './syntax.js';

/** For each source file under `root`, the source files and the packages that it imports. */
export function readImportGraph(root) {
  const files = ['apps', 'libs']
    .flatMap((top) =>
      readdirSync(join(root, top), { recursive: true, encoding: 'utf8' }).map((file) => `${top}/${file}`),
    )
    .filter((file) => /\.tsx?$/.test(file) && !file.endsWith('.test.ts'));
  const targetOf = (file, specifier) => {
    if (specifier.startsWith('#')) return `libs/${specifier.slice(1)}.ts`;
    if (specifier === 'pawl/client') return 'libs/client/index.ts';
    if (!specifier.startsWith('.')) return specifier;
    const source = join(dirname(file), specifier).replace(/\.js$/, '.ts');
    return existsSync(join(root, `${source}x`)) ? `${source}x` : source;
  };
  const trees = parseFiles(files.map((file) => join(root, file)));
  return new Map(
    files.map((file, index) => [file, trees[index].imports.map(({ text }) => targetOf(file, text))]),
  );
}

/** `libs/bus` for `libs/bus/subjects.ts`. */
export const projectOf = (file) => file.split('/', 2).join('/');

export function projectGraph(graph) {
  const projects = new Map();
  for (const [file, imports] of graph) {
    const others = imports
      .filter((each) => graph.has(each) && projectOf(each) !== projectOf(file))
      .map(projectOf);
    projects.set(projectOf(file), [...new Set([...(projects.get(projectOf(file)) ?? []), ...others])]);
  }
  return projects;
}
