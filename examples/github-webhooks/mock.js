// Delivers a push of three commits as GitHub would: forged, then signed, then again. Usage: node mock.js <url>
import { createHash, createHmac, randomUUID } from 'node:crypto';

const delivery = randomUUID();
const commits = ['Add the cart', 'Test the cart', 'Document the cart'].map((message) => ({
  id: createHash('sha1').update(`${delivery} ${message}`).digest('hex'),
  message,
  timestamp: new Date().toISOString(),
  author: { name: 'example-bot' },
}));
const body = JSON.stringify({ ref: 'refs/heads/main', repository: { full_name: 'example/shop' }, commits });

async function deliver(label, secret) {
  const headers = {
    'content-type': 'application/json',
    'x-github-event': 'push',
    'x-github-delivery': delivery,
    'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
  };
  const response = await fetch(process.argv[2], { method: 'POST', headers, body });
  const answer = await response.json();
  console.log(`${label}: ${response.status} ${answer.code ?? JSON.stringify(answer)}`);
}

await deliver('Wrong secret', 'a guess');
await deliver('Signed', process.env.GITHUB_WEBHOOK_SECRET);
await deliver('Redelivered', process.env.GITHUB_WEBHOOK_SECRET);
