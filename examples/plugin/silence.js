/** @import { Page, SourceItem, SourcePort } from 'pawl/plugin' */
import { closedObject, durationSchema, nameSchema, parseDuration } from 'pawl/plugin';

/** @typedef {{ thread: string, after: string }} SilenceConfig */
/** @typedef {{ thread: string, silent_since: string | null, after: string }} Silence */
/**
 * The thread's last message before the latest silence, and that silence while it has yet to be given.
 * @typedef {{ seq: number, due?: { silence: Silence, at: string } }} Cursor
 */

export const silenceProperties = {
  thread: { ...nameSchema, description: 'The thread to watch, from its first event on.' },
  after: { ...durationSchema, description: 'How long the thread may go without an event.' },
};

/** @type {SourcePort<SilenceConfig>} */
export const silenceSource = {
  name: 'thread.silence',
  description: 'One item each time that a thread goes without events for too long.',
  configSchema: closedObject(silenceProperties, ['thread', 'after']),

  // `after` is no part of the identity, so changing it keeps the cursor and repeats no alert.
  describe: ({ thread }) => ({
    references: [{ collection: 'threads', name: thread, path: ['thread'] }],
    identity: thread,
    itemType: 'silence',
  }),

  open: ({ thread, after }, context) => ({
    async pull({ cursor }) {
      const afterMs = parseDuration(after);
      const { seq, due } = /** @type {Cursor | null} */ (cursor) ?? { seq: 0 };
      if (due) {
        const item = itemOf(seq, due);
        return { items: [{ change: item.change, load: () => item }], cursor: { seq }, more: true };
      }

      const tail = await context.threadTail(thread);
      // An event that arrives from now on cannot be followed by a silence any sooner than this.
      if (!tail || tail.seq === seq) return idle(seq, afterMs);
      const dueAt = tail.at + afterMs;
      const leftMs = dueAt - Date.now();
      if (leftMs > 0) return idle(seq, leftMs);

      // The silence goes into the cursor first and becomes an item on the next pull. That pull then gives
      // the same item whenever it is repeated, even if the thread has woken up in between.
      const silence = { thread, silent_since: new Date(tail.at).toISOString(), after };
      const found = { seq: tail.seq, due: { silence, at: new Date(dueAt).toISOString() } };
      return { items: [], cursor: found, more: true };
    },
    async close() {},
  }),

  outputSchema: async () => ({
    type: 'object',
    properties: { thread: { type: 'string' }, silent_since: { type: 'string' }, after: { type: 'string' } },
  }),
};

/** @type {(seq: number, againInMs: number) => Page} */
const idle = (seq, againInMs) => ({ items: [], cursor: { seq }, more: false, againInMs });

/** @type {(seq: number, due: NonNullable<Cursor['due']>) => SourceItem} */
const itemOf = (seq, { silence, at }) => ({
  change: `silence-${seq}`,
  id: null,
  key: silence.thread,
  op: 'upsert',
  type: 'silence',
  occurredAt: at,
  payload: silence,
});
