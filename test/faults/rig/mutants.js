// Takes one safeguard out of the product as it is loaded, to show that the checker notices. This file is also the loader hook.
import { readFileSync } from 'node:fs';

export const MUTANTS = {
  fence: {
    module: '#automation/drives/store/drives',
    from: 'id = $1 and epoch = $2 and generation = $3 and revision = $4',
    to: 'id = $1 and $2::bigint + $3::bigint + $4::bigint is not null',
    shows: 'stale_commit',
  },
  holding: {
    module: '#automation/rounds/domain/plan-round',
    from: 'new Set(acquired.holding)',
    to: 'new Set()',
    shows: 'reordered',
  },
  intent: {
    module: '#automation/rounds/round',
    from: 'if (program.rules.isOnce) {',
    to: 'if (false) {',
    shows: 'repeated',
  },
};

function mutate(source, { module, from, to }) {
  const parts = source.split(from);
  if (parts.length !== 2)
    throw new Error(`The mutant no longer applies: ${module} must hold "${from}" once.`);
  return parts.join(to);
}

export function assertApplies(name) {
  mutate(readFileSync(new URL(import.meta.resolve(MUTANTS[name].module)), 'utf8'), MUTANTS[name]);
}

let mutant;

export function initialize(name) {
  mutant = MUTANTS[name];
}

export async function load(url, context, next) {
  const loaded = await next(url, context);
  if (!url.endsWith(`/dist/libs/${mutant.module.slice(1)}.js`)) return loaded;
  return { ...loaded, source: mutate(String(loaded.source), mutant) };
}
