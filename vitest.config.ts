import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

const libs = fileURLToPath(new URL('libs', import.meta.url));

const LONGEST =
  /\/e2e\/(crashes|console|package|dev|faults|workflow-crashes|deploy-backup|services)\.test\.ts$/;

/** So that no long file starts last and runs alone. */
class LongestFirst extends BaseSequencer {
  override async sort(files) {
    const rank = ({ moduleId }) => Number(!LONGEST.test(moduleId));
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  resolve: {
    alias: [
      { find: 'pawl/client', replacement: `${libs}/client/index.ts` },
      { find: /^#(.+)$/, replacement: `${libs}/$1.ts` },
    ],
  },
  test: {
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          include: ['{apps,libs,scripts}/**/*.test.ts'],
          setupFiles: ['test/support/seed.ts'],
          testTimeout: 30_000,
        },
      },
      {
        extends: true,
        test: {
          name: 'e2e',
          include: ['test/e2e/**/*.test.ts'],
          // The tests start services hundreds of times, and this takes a quarter off each start.
          env: {
            NODE_COMPILE_CACHE: fileURLToPath(new URL('node_modules/.cache/compiled', import.meta.url)),
          },
          testTimeout: 120_000,
          hookTimeout: 120_000,
          expect: { poll: { timeout: 30_000, interval: 50 } },
        },
      },
    ],
    // Many files mostly wait, for a lease to run out or a server to start, so two cores carry three.
    maxWorkers: 3,
    sequence: { sequencer: LongestFirst },
  },
});
