import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';

/** For each source file under `root`, the source files and the packages that it imports. */
export function readImportGraph(root) {
  const files = ['apps', 'libs']
    .flatMap((top) =>
      readdirSync(join(root, top), { recursive: true, encoding: 'utf8' }).map((file) => `${top}/${file}`),
    )
    .filter((file) => /\.tsx?$/.test(file) && !file.endsWith('.test.ts'));
  const importsOf = (file) =>
    ts
      .preProcessFile(readFileSync(join(root, file), 'utf8'), true, true)
      .importedFiles.map(({ fileName }) => {
        if (fileName.startsWith('#')) return `libs/${fileName.slice(1)}.ts`;
        if (fileName === 'pawl/client') return 'libs/client/index.ts';
        if (!fileName.startsWith('.')) return fileName;
        const source = join(dirname(file), fileName).replace(/\.js$/, '.ts');
        return existsSync(join(root, `${source}x`)) ? `${source}x` : source;
      });
  return new Map(files.map((file) => [file, importsOf(file)]));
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
