import type { NatsClient } from '#connections/nats-client';
import { closedObject, nameSchema } from '#documents/domain/schema';
import { quote } from '#documents/domain/wording';
import { isFinal, NOT_SENT, type Outcome, refused } from '#plugin/outcome';
import type { SinkPort, WriteCall, WriteItem } from '#plugin/sink';
import { findingsOf } from '../findings.js';
import { checkItemTemplate, compileItemTemplate, rehearsalOf, seesSource } from '../item-template.js';
import { usesConnection } from '../references.js';
import { encodeToken, subjectFault } from './domain/subject.js';
import { type Confirm, type Message, Publisher } from './publisher.js';

type PublishConfig = { connection: string; subject: string; confirm?: Confirm };

export const publishSink: SinkPort<PublishConfig> = {
  name: 'nats.publish',
  description: 'Publishes each mapped record as JSON, with the delivery key as Nats-Msg-Id.',
  delivery: 'at_least_once',
  input_shape: 'record',
  operations: ['upsert'],
  batching: 'page',
  configSchema: closedObject(
    {
      connection: nameSchema,
      subject: { type: 'string', description: 'The value of an expression stays within one token.' },
      confirm: {
        enum: ['stream', 'server'],
        description:
          "Whose word confirms a message. By default a stream's, unless no stream takes the subject.",
      },
    },
    ['connection', 'subject'],
  ),

  validate: ({ subject }) => checkItemTemplate('subject', subject, subjectFault),

  describe: ({ connection, subject }) => ({
    references: usesConnection('nats', connection),
    identity: connection,
    seesSource: seesSource(subject),
  }),

  check: ({ connection }, context) =>
    context
      .connection<NatsClient>(connection)
      .use('destination_down', () => Promise.resolve([]))
      .catch(findingsOf('destination_down')),

  rehearse: ({ subject }, _, items) => Promise.resolve(rehearsalOf(items.map(subjectMaker(subject)))),

  open({ connection, subject, confirm }, context) {
    const client = context.connection<NatsClient>(connection);
    const subjectOf = subjectMaker(subject);
    return {
      write: (items, call) =>
        client.use('destination_down', async (link) => {
          using publisher = new Publisher(client, link, confirm, call);
          await call.fence();
          return await publishInOrder(publisher, items, subjectOf, call);
        }),
    };
  },
};

/** A record whose change is not final holds its later ones back. */
async function publishInOrder(
  publisher: Publisher,
  items: readonly WriteItem[],
  subjectOf: (item: WriteItem) => string | Outcome,
  call: WriteCall,
): Promise<Outcome[]> {
  const outcomes = items.map(() => NOT_SENT);
  const held = new Set<string>();
  for (const wave of wavesOf(items)) {
    if (call.stop.aborted || call.timeLeftMs() <= 0) break;
    const messages: (Message & { index: number })[] = [];
    for (const index of wave) {
      const item = items[index]!;
      if (held.has(item.key)) continue;
      const { deliveryKey: id, body, traceparent } = item;
      const subject = subjectOf(item);
      if (typeof subject === 'string') messages.push({ index, subject, id, body, traceparent });
      else outcomes[index] = subject;
    }
    (await publisher.publish(messages)).forEach((outcome, at) => {
      const { index } = messages[at]!;
      outcomes[index] = outcome;
      if (!isFinal(outcome)) held.add(items[index]!.key);
    });
  }
  return outcomes;
}

function subjectMaker(template: string): (item: WriteItem) => string | Outcome {
  const render = compileItemTemplate('subject', template, encodeToken);
  return (item) => {
    const subject = render(item);
    if (typeof subject !== 'string') return subject;
    const fault = subjectFault(subject);
    return fault ? refused('invalid_subject', `The subject ${quote(subject)} ${fault}`) : subject;
  };
}

/** Runs of indexes in which no record comes twice, so that a change is sent only once the one before is confirmed. */
function* wavesOf(items: readonly WriteItem[]): Generator<number[]> {
  let wave = new Map<string, number>();
  for (const [index, { key }] of items.entries()) {
    if (wave.has(key)) {
      yield [...wave.values()];
      wave = new Map();
    }
    wave.set(key, index);
  }
  yield [...wave.values()];
}
