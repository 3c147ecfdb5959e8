import { closedObject, nameSchema } from '#documents/domain/schema';
import { messageOf, suggest } from '#documents/domain/wording';
import { OPEN } from '#expression/template';
import { DELIVERED, DriveFault, type Outcome, refused } from '#plugin/outcome';
import type { SinkPort, WriteItem } from '#plugin/sink';
import type { CheckedEvent } from '#threads/domain/event';
import { Packer } from '#threads/domain/pack';
import { MalformedInput } from '#threads/domain/split-values';
import type { Thread, Threads } from '#threads/threads';
import { checkItemTemplate, compileItemTemplate, rehearsalOf, seesSource } from '../item-template.js';

type ThreadSinkConfig = { thread: string; type?: string };

const typesOf = ({ document }: Thread) => Object.keys(document.events ?? {});

export const threadSink: SinkPort<ThreadSinkConfig, { threads: Threads }> = {
  name: 'thread',
  description: 'Appends each change to a thread, as an event whose id is the delivery key.',
  delivery: 'at_least_once',
  input_shape: 'record',
  operations: ['upsert', 'delete'],
  batching: 'page',
  configSchema: closedObject(
    {
      thread: nameSchema,
      type: {
        type: 'string',
        minLength: 1,
        description: "The events' type, which may hold expressions. By default the thread's only one.",
      },
    },
    ['thread'],
  ),

  validate: ({ type = '' }) => checkItemTemplate('type', type, () => undefined),

  describe: ({ thread, type = '' }) => ({
    references: [{ collection: 'threads', name: thread, path: ['thread'] }],
    identity: thread,
    seesSource: seesSource(type),
  }),

  /** Only warns, since the same apply may be about to change the thread. */
  async check({ thread: name, type }, { threads }) {
    const thread = await threads.find(name);
    const types = thread ? typesOf(thread) : [];
    const isTaken =
      type === undefined
        ? types.length < 2
        : types.length === 0 || types.includes(type) || type.includes(OPEN);
    if (isTaken) return [];
    const advice = type === undefined ? `give one of ${types.join(', ')}` : suggest(type, types);
    const message = `thread "${name}" takes only the types that it declares; ${advice}`;
    return [{ path: ['type'], code: 'invalid_value', message, warning: true }];
  },

  async rehearse(config, { threads }, items) {
    const thread = await threads.find(config.thread);
    const toEvent = eventMaker(config);
    return rehearsalOf(items.map((item) => (thread ? toEvent(thread, item) : {})));
  },

  open(config, { threads }) {
    const toEvent = eventMaker(config);
    return {
      checksFence: true,
      async write(items, call) {
        const thread = await threads.find(config.thread);
        if (!thread)
          throw new DriveFault('degraded', 'thread_missing', `Thread "${config.thread}" does not exist.`);
        const packer = new Packer();
        const outcomes = items.map((item) => {
          const event = toEvent(thread, item);
          if ('status' in event) return event;
          packer.add(event);
          return DELIVERED;
        });
        await call.fence();
        await thread.appender.store(packer.seal()).catch((error: unknown) => {
          const message = `Thread "${thread.name}" did not confirm the events: ${messageOf(error)}`;
          throw new DriveFault('degraded', 'destination_down', message);
        });
        return outcomes;
      },
    };
  },
};

function eventMaker(config: ThreadSinkConfig): (thread: Thread, item: WriteItem) => CheckedEvent | Outcome {
  const typeOf = config.type === undefined ? undefined : compileItemTemplate('type', config.type, String);
  return (thread, item) => {
    const { op, deliveryKey: id, body, traceparent } = item;
    // Each element of `each` is a record of its own, so that its delete takes no other with it.
    const key = item.ref ?? item.key;
    const [only, other] = typeOf ? [] : typesOf(thread);
    // A delete has no record to work a type out from. Without one it reaches every reader.
    const type =
      op === 'delete' && config.type?.includes(OPEN)
        ? undefined
        : (typeOf?.(item) ?? (other ? undefined : only));
    if (typeof type === 'object') return type;
    const envelope = JSON.stringify({ type, key, id, op: op === 'delete' ? op : undefined, traceparent });
    try {
      return thread.check({
        line: 1,
        text: op === 'delete' ? envelope : `${envelope.slice(0, -1)},"data":${body}}`,
      });
    } catch (error) {
      if (!(error instanceof MalformedInput)) throw error;
      return refused(error.code, `Thread "${thread.name}" refused the event: ${error.message}`);
    }
  };
}
