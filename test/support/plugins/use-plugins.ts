import { afterAll, vi } from 'vitest';
import { inProject } from '../use-cli.js';

export const ROOT = inProject('');
export const EXAMPLE = inProject('examples/plugin/index.js');
export const CARELESS = inProject('test/support/plugins/careless.js');
export const FLAWED = inProject('test/support/plugins/flawed.js');

/** Every service that the file starts loads these plugins. */
export function usePlugins(...modules) {
  vi.stubEnv('PAWL_PLUGINS', modules.join());
  afterAll(() => vi.unstubAllEnvs());
}
