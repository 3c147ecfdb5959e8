import { readImportGraph } from './import-graph.js';
import { breachesOf } from './import-rules.js';

const graph = readImportGraph('.');
const breaches = breachesOf(graph);
console.log(breaches.join('\n') || `${graph.size} files keep the import rules.`);
process.exitCode = breaches.length > 0 ? 1 : 0;
