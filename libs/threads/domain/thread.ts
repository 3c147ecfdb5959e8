import { durationSchema, parseDuration } from '#documents/domain/duration';
import { type Finding, within } from '#documents/domain/finding';
import { checkSchema, closedObject, documentSchema } from '#documents/domain/schema';
import { compileUserSchema } from '#documents/domain/user-schema';
import { messageOf } from '#documents/domain/wording';
import type { Json, JsonObject } from '#expression/json';
import { checkWebhook, type WebhookConfig, webhookSchema } from './webhook.js';

export type ThreadDocument = {
  kind: 'thread';
  name: string;
  events?: Record<string, { schema?: Json } | null>;
  retention?: string;
  dedupe_window?: string;
  nats?: boolean;
  webhook?: WebhookConfig;
};

const eventType = closedObject({
  description: { type: 'string' },
  schema: { type: ['object', 'boolean'], description: "A JSON Schema for the event's data." },
});

export const threadSchema = documentSchema('thread', {
  events: {
    type: 'object',
    minProperties: 1,
    additionalProperties: { ...eventType, type: ['object', 'null'] },
    description: 'The types that it takes. Left out, it takes any event.',
  },
  retention: {
    ...durationSchema,
    description: 'How long events that every sync has read are kept. 30d by default.',
  },
  dedupe_window: { ...durationSchema, description: 'An id that comes again within it is stored once.' },
  nats: { type: 'boolean', description: 'Whether NATS clients may publish to it.' },
  webhook: webhookSchema,
});

/** JetStream's shortest duplicate window. */
const SHORTEST_WINDOW_MS = 100;

export function checkThread(document: JsonObject): Finding[] {
  const findings = checkSchema(threadSchema, document);
  if (findings.length > 0) return findings;
  const thread = document as ThreadDocument;
  if (dedupeWindowMs(thread) < SHORTEST_WINDOW_MS) {
    findings.push({ path: ['dedupe_window'], code: 'invalid_value', message: 'must be at least 100ms' });
  }
  if (thread.webhook) findings.push(...within(['webhook'], checkWebhook(thread.webhook)));
  for (const [type, event] of Object.entries(thread.events ?? {})) {
    try {
      compileUserSchema(event?.schema ?? true);
    } catch (error) {
      const message = `is not a valid JSON Schema: ${messageOf(error)}`;
      findings.push({ path: ['events', type, 'schema'], code: 'invalid_schema', message });
    }
  }
  return findings;
}

export function retentionMs(thread: ThreadDocument): number {
  return parseDuration(thread.retention ?? '30d');
}

/** Senders of webhooks retry, and let people redeliver, for up to three days. */
export function dedupeWindowMs(thread: ThreadDocument): number {
  return parseDuration(thread.dedupe_window ?? (thread.webhook ? '3d' : '10m'));
}
