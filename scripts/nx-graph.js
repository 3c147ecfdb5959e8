// Nx does not follow `#lib` imports, so this tells it which project depends on which.
import { basename } from 'node:path';
import { projectGraph, readImportGraph } from './import-graph.js';

export function createDependencies(_options, { workspaceRoot }) {
  return [...projectGraph(readImportGraph(workspaceRoot))].flatMap(([source, targets]) =>
    targets.map((target) => ({ source: basename(source), target: basename(target), type: 'implicit' })),
  );
}
