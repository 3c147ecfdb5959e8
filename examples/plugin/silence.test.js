import { test } from 'node:test';
import { signalSourceConformance } from 'pawl/testing';
import { silenceSource } from './silence.js';

const HOUR_MS = 3_600_000;

const checks = signalSourceConformance(silenceSource, async () => {
  /** @type {{ seq: number, at: number } | null} */
  let tail = null;
  return {
    config: { thread: 'heartbeats', after: '1m' },
    context: { threadTail: async () => tail },
    async trigger() {
      tail = { seq: (tail?.seq ?? 0) + 1, at: Date.now() - HOUR_MS };
    },
    async close() {},
  };
});

for (const check of checks) await test(check.name, () => check.run());
