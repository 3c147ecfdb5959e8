import type { NatsClient } from '#connections/nats-client';
import { closedObject, nameSchema } from '#documents/domain/schema';
import type { SourcePort } from '#plugin/source';
import { findingsOf } from '../findings.js';
import { checkKeyExpression, fromProperty } from '../log-source.js';
import { usesConnection } from '../references.js';
import { overlaps, subjectFault } from './domain/subject.js';
import { MessageReader } from './message-reader.js';
import { readableStream } from './stream-state.js';

export type StreamConfig = {
  connection: string;
  stream: string;
  subject?: string;
  key?: string;
  from?: 'start' | 'now';
};

export const streamSource: SourcePort<StreamConfig> = {
  name: 'nats.stream',
  description: 'The JSON messages of a JetStream stream that you already have.',
  configSchema: closedObject(
    {
      connection: nameSchema,
      stream: { type: 'string', pattern: '^[^\\s.*>/\\\\\\x00-\\x1f]{1,255}$' },
      subject: { type: 'string', description: 'Reads only the subjects that match. It may have wildcards.' },
      key: { type: 'string', description: "An expression for a message's key. Its subject is item.type." },
      from: fromProperty,
    },
    ['connection', 'stream'],
  ),

  validate({ subject = '>', key }) {
    const message = subjectFault(subject, true);
    return message ? [{ path: ['subject'], code: 'invalid_value', message }] : checkKeyExpression({ key });
  },

  describe: ({ connection, stream, subject, key }) => ({
    references: usesConnection('nats', connection),
    identity: JSON.stringify([connection, stream, subject]),
    keyExpression: key,
    pace: 'listening',
  }),

  check: ({ connection, stream, subject = '>' }, context) =>
    context
      .connection<NatsClient>(connection)
      .use('source_down', async (link) => {
        // A mirror has none.
        const subjects = (await readableStream(link, stream)).config.subjects ?? [];
        if (subjects.length === 0 || subjects.some((each) => overlaps(each, subject))) return [];
        const message = `matches none of the subjects that the stream takes: ${subjects.join(', ')}`;
        return [{ path: ['subject'], code: 'invalid_value', message, warning: true as const }];
      })
      .catch(findingsOf('source_down')),

  start: ({ from: declared = 'start' }, _, from = declared) =>
    Promise.resolve(from === 'start' ? null : { since: from === 'now' ? Date.now() : from }),

  open: ({ connection, stream, subject }, context) =>
    new MessageReader(context.connection(connection), stream, subject),
};
