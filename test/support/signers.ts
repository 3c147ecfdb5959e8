import { createHmac, randomUUID } from 'node:crypto';
import { Webhook } from 'standardwebhooks';

const hmac = (secret, ...parts) =>
  parts.reduce((hash, part) => hash.update(part), createHmac('sha256', secret)).digest('hex');
const seconds = (at) => String(Math.floor(at / 1000));

/** The headers that each kind of sender puts on a body. */
export const signers = {
  standard: (secret, body, { id = randomUUID(), at = Date.now() } = {}) => ({
    'webhook-id': id,
    'webhook-timestamp': seconds(at),
    'webhook-signature': new Webhook(secret).sign(id, new Date(at), body),
  }),
  github: (secret, body, { id = randomUUID(), event = 'push' } = {}) => ({
    'x-github-delivery': id,
    'x-github-event': event,
    'x-hub-signature-256': `sha256=${hmac(secret, body)}`,
  }),
  stripe: (secret, body, { at = Date.now() } = {}) => ({
    'stripe-signature': `t=${seconds(at)},v1=${hmac(secret, `${seconds(at)}.`, body)}`,
  }),
};
