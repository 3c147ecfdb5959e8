import type { Pullable, SourcePort } from '#plugin/source';

export const NOTHING: Pullable = {
  pull: ({ cursor }) => Promise.resolve({ items: [], cursor, more: false, againInMs: Infinity }),
  close: () => Promise.resolve(),
};

/** What the main drive reads when an automation has only schedules. */
export const noSource: SourcePort = {
  name: 'none',
  description: '',
  configSchema: {},
  describe: () => ({ references: [], identity: '' }),
  open: () => NOTHING,
  lag: () => Promise.resolve(0),
};
