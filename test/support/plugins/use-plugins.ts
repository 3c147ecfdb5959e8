import { fileURLToPath } from 'node:url';
import { afterAll, vi } from 'vitest';

const pathOf = (file) => fileURLToPath(new URL(file, import.meta.url));

export const ROOT = pathOf('../../../');
export const EXAMPLE = pathOf('../../../examples/plugin/index.js');
export const CARELESS = pathOf('careless.js');
export const FLAWED = pathOf('flawed.js');

/** Every service that the file starts loads these plugins. */
export function usePlugins(...modules) {
  vi.stubEnv('PAWL_PLUGINS', modules.join());
  afterAll(() => vi.unstubAllEnvs());
}
