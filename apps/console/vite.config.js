import { fileURLToPath } from 'node:url';

const libs = fileURLToPath(new URL('../../libs', import.meta.url));

export default {
  // Relative addresses let a proxy serve Pawl under any path.
  base: './',
  resolve: {
    alias: [
      { find: 'pawl/client', replacement: `${libs}/client/index.ts` },
      { find: '#client/send', replacement: `${libs}/client/send.browser.ts` },
      { find: /^#(client|expression)\/(.+)$/, replacement: `${libs}/$1/$2.ts` },
    ],
  },
  build: {
    emptyOutDir: false,
    assetsInlineLimit: 0,
    license: { fileName: 'assets/licenses.txt' },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 700,
    rolldownOptions: {
      // The libraries' "use client" directives mean nothing in a bundle that only a browser runs.
      onLog: (level, log, report) => log.code === 'MODULE_LEVEL_DIRECTIVE' || report(level, log),
    },
  },
};
