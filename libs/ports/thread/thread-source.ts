import { closedObject, nameSchema } from '#documents/domain/schema';
import type { Json } from '#expression/json';
import type { SourcePort } from '#plugin/source';
import { asThreadCursor, cursorAfter } from '#threads/domain/cursor';
import { countEvents } from '#threads/store/batches';
import { firstSince, tailOf, threadState } from '#threads/store/streams';
import type { Threads } from '#threads/threads';
import { checkKeyExpression, fromProperty } from '../log-source.js';
import { ThreadReader } from './thread-reader.js';

type ThreadSourceConfig = { thread: string; type?: string; key?: string; from?: 'start' | 'now' };

export const threadSource: SourcePort<ThreadSourceConfig, { threads: Threads }> = {
  name: 'thread',
  description: 'The events of a thread, in the order in which they were appended.',
  configSchema: closedObject(
    {
      thread: nameSchema,
      type: { type: 'string', description: 'Reads only events of this type, and deletes that have none.' },
      key: { type: 'string', description: 'An expression for the key of events that bring none.' },
      from: fromProperty,
    },
    ['thread'],
  ),

  validate: checkKeyExpression,

  describe: ({ thread, type, key }) => ({
    references: [{ collection: 'threads', name: thread, path: ['thread'] }],
    identity: JSON.stringify([thread, type]),
    keyExpression: key,
    itemType: type,
    thread,
  }),

  open: (config, { threads }) => new ThreadReader(threads, config.thread, config.type),

  async start({ thread, from: declared = 'start' }, { threads }, from = declared) {
    const state = await threadState(threads.bus, thread);
    if (!state) return null;
    if (from === 'now' || (typeof from === 'number' && from > Date.parse(state.last_ts)))
      return tailOf(state);
    const first = from === 'start' ? state.first_seq : await firstSince(threads.bus, thread, from);
    return cursorAfter(Math.max(0, first - 1, state.first_seq - 1), null);
  },

  async outputSchema({ thread, type }, { threads }) {
    const events = Object.entries((await threads.find(thread))?.document.events ?? {});
    const schemas = events
      .filter(([name]) => type === undefined || name === type)
      .map(([, event]) => event?.schema);
    if (schemas.length === 0 || schemas.includes(undefined)) return null;
    return schemas.length === 1 ? schemas[0]! : { anyOf: schemas as Json[] };
  },

  async lag({ thread }, cursor, { threads }) {
    const { seq, left } = asThreadCursor(cursor);
    const state = await threads.stateOf(thread);
    return left + (await countEvents(threads.database, thread, seq, state?.last_seq ?? 0));
  },
};
