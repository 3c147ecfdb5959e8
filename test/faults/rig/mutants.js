// Takes one safeguard out of the product as it is loaded, to show that the checker notices.
import { readFileSync } from 'node:fs';
import { registerHooks } from 'node:module';

/** A patch is a module, the text that it must hold exactly once, and what replaces that. */
export const MUTANTS = {
  fence: {
    shows: 'stale_commit',
    patches: [
      [
        'automation/drives/store/drives',
        'id = ${id} and epoch = ${epoch} and generation = ${generation} and revision = ${revision}',
        'id = ${id} and ${epoch}::bigint + ${generation}::bigint + ${revision}::bigint is not null',
      ],
    ],
  },
  holding: {
    shows: 'reordered',
    patches: [['automation/rounds/domain/plan-round', 'new Set(acquired.holding)', 'new Set()']],
  },
  intent: {
    shows: 'repeated',
    patches: [
      ['automation/rounds/round', 'if (program.rules.isOnce) {', 'if (false) {'],
      ['automation/rounds/domain/settle-round', 'const hasIntent = isOnce &&', 'const hasIntent = false &&'],
    ],
  },
};

const urlOf = ([module]) => new URL(`../../../dist/libs/${module}.js`, import.meta.url);

function mutate(source, [module, from, to]) {
  const parts = source.split(from);
  if (parts.length !== 2)
    throw new Error(`The mutant no longer applies: ${module} must hold "${from}" once.`);
  return parts.join(to);
}

export function assertApplies(name) {
  for (const patch of MUTANTS[name].patches) mutate(readFileSync(urlOf(patch), 'utf8'), patch);
}

/** Patches the modules that this process loads from now on. */
export function installMutant(name) {
  registerHooks({
    load(url, context, next) {
      const loaded = next(url, context);
      const patches = MUTANTS[name].patches.filter((patch) => urlOf(patch).href === url);
      if (patches.length === 0) return loaded;
      return { ...loaded, source: patches.reduce(mutate, readFileSync(new URL(url), 'utf8')) };
    },
  });
}
