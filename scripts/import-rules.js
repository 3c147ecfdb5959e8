import { projectGraph, projectOf } from './import-graph.js';

const PURE = /\/domain\/|^libs\/(expression|plugin)\//;
const INFRASTRUCTURE =
  /^(@nestjs\/|@nats-io\/|pg$|typeorm|undici$|fastify$|node:(fs|net|child_process|timers))/;
/** The console's bundle is cached by a hash that covers only these of `libs/`, so the client may reach no others. */
const BUNDLED = /^libs\/(client\/|expression\/json\.ts$)/;

const isInfrastructure = (file) => INFRASTRUCTURE.test(file);
const isUnbundled = (file) => file.startsWith('libs/') && !BUNDLED.test(file);

/** Every breach of the import rules, as a sentence. */
export function breachesOf(graph) {
  const breaches = [graph, projectGraph(graph)].flatMap((each) => {
    const cycle = findCycle(each);
    return cycle ? [`Import cycle: ${cycle.join(' → ')}`] : [];
  });
  for (const [file, imports] of graph) {
    const app = imports.find((each) => each.startsWith('apps/') && projectOf(each) !== projectOf(file));
    if (app) breaches.push(`${file} imports ${app}, which belongs to an app`);
    const inner =
      projectOf(file) === 'apps/console' && imports.find((each) => /^libs\/(?!client\/)/.test(each));
    if (inner) breaches.push(`${file} imports ${inner}, but the console may use only the client`);
    const beyond = projectOf(file) === 'libs/client' && findPath(graph, file, isUnbundled);
    if (beyond) breaches.push(`The client imports a library that the console lacks: ${beyond.join(' → ')}`);
    const path = PURE.test(file) && findPath(graph, file, isInfrastructure);
    if (path) breaches.push(`Pure code imports infrastructure: ${path.join(' → ')}`);
  }
  return breaches;
}

/** A chain of imports from `file` to one that `isGoal`. */
function findPath(graph, file, isGoal, seen = new Set()) {
  if (isGoal(file)) return [file];
  if (seen.has(file)) return undefined;
  seen.add(file);
  for (const next of graph.get(file) ?? []) {
    const path = findPath(graph, next, isGoal, seen);
    if (path) return [file, ...path];
  }
  return undefined;
}

function findCycle(graph) {
  const cleared = new Set();
  const visit = (node, path) => {
    if (path.includes(node)) return [...path.slice(path.indexOf(node)), node];
    if (cleared.has(node)) return undefined;
    for (const next of graph.get(node) ?? []) {
      const cycle = visit(next, [...path, node]);
      if (cycle) return cycle;
    }
    cleared.add(node);
    return undefined;
  };
  return [...graph.keys()].map((node) => visit(node, [])).find(Boolean);
}
