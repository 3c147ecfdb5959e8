import { existsSync } from 'node:fs';
import { createRequire, registerHooks } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { assertKind } from '#automation/kinds/domain/assert-kind';
import { messageOf } from '#documents/domain/wording';
import { Catalog } from '#plugin/catalog';
import type { Plugin } from '#plugin/plugin';
import { builtIn } from './built-in.js';

const PARTS = ['sources', 'sinks', 'kinds', 'models'];

/** The built-in ports and kinds, and those of the modules in `PAWL_PLUGINS`. Throws for a bad plugin, and says why. */
export async function loadCatalog(plugins: string): Promise<Catalog> {
  const entries = {
    sources: [...builtIn.sources],
    sinks: [...builtIn.sinks],
    kinds: [...builtIn.kinds],
    models: [] as NonNullable<Plugin['models']>,
  };
  let catalog = new Catalog(entries);
  for (const specifier of plugins.split(',').flatMap((each) => each.trim() || [])) {
    try {
      const { sources = [], sinks = [], kinds = [], models = [] } = await importPlugin(specifier);
      entries.sources.push(...sources);
      entries.sinks.push(...sinks);
      entries.kinds.push(...kinds);
      entries.models.push(...models);
      // Checked after each plugin, so that an error names the one at fault.
      catalog = new Catalog(entries);
      for (const kind of kinds) assertKind(catalog.kind(kind.name));
    } catch (error) {
      throw new Error(`PAWL_PLUGINS: ${specifier}: ${messageOf(error)}`, { cause: error });
    }
  }
  return catalog;
}

/** The file of a path or a package name, as seen from the working directory. */
function fileOf(specifier: string): string {
  // Only `require` resolves from a folder of our choice, and it passes over what a package exports for `import`.
  const hooks = registerHooks({
    resolve: (name, context, next) =>
      next(name, { ...context, conditions: [...context.conditions, 'import'] }),
  });
  try {
    return createRequire(resolve('index.js')).resolve(existsSync(specifier) ? resolve(specifier) : specifier);
  } finally {
    hooks.deregister();
  }
}

async function importPlugin(specifier: string): Promise<Plugin> {
  const { default: plugin } = (await import(pathToFileURL(fileOf(specifier)).href)) as {
    default?: Record<string, unknown>;
  };
  const given = Object.entries(plugin ?? {});
  if (given.length === 0 || given.some(([part, list]) => !PARTS.includes(part) || !Array.isArray(list))) {
    throw new Error(`its default export must be an object with lists of ${PARTS.join(', ')}`);
  }
  return plugin as Plugin;
}
