import { readFileSync } from 'node:fs';
import { API } from 'typescript/sync';

/** The syntax tree of each file. */
export function parseFiles(paths) {
  using compiler = new API();
  return paths.map((path) => compiler.createSourceFile(path, readFileSync(path, 'utf8')).sourceFile);
}

export function* descendants(node) {
  const children = [];
  node.forEachChild((child) => void children.push(child));
  for (const child of children) {
    yield child;
    yield* descendants(child);
  }
}
