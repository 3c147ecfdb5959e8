import { MASK } from '#connections/domain/masking';
import { checkExpression } from '#documents/domain/check-expression';
import type { Finding } from '#documents/domain/finding';
import { closedObject } from '#documents/domain/schema';
import { compileExpression } from '#expression/compile';
import { type SchemeName, SCHEMES } from './signatures.js';

export type WebhookConfig = { scheme: SchemeName; secret: string; type?: string; key?: string };

export const WEBHOOK_VARIABLES = ['headers', 'body'];

export const webhookSchema = closedObject(
  {
    scheme: { enum: Object.keys(SCHEMES) },
    secret: { type: 'string', minLength: 1, description: 'As the sender shows it.' },
    type: { type: 'string', description: "The event's type: an expression over headers and body." },
    key: { type: 'string', description: "The event's key: an expression over headers and body." },
  },
  ['scheme', 'secret'],
);

export function checkWebhook({ scheme, secret, type, key }: WebhookConfig): Finding[] {
  const findings = Object.entries({ type, key }).flatMap(([name, source]) =>
    source === undefined ? [] : checkExpression([name], () => compileExpression(source, WEBHOOK_VARIABLES)),
  );
  const refuse = (code: string, message: string) => [...findings, { path: ['secret'], code, message }];
  if (secret === MASK) return refuse('masked_secret', `holds the mask ${MASK} in place of its secret`);
  if (secret !== secret.trim())
    return refuse('invalid_value', 'starts or ends with white space; remove that');
  return SCHEMES[scheme].key(secret)
    ? findings
    : refuse('invalid_value', 'must be base64, optionally after "whsec_"');
}
