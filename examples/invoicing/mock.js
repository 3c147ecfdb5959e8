// A billing service in which three accounts lack an address, until Enter is pressed.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';

const withoutAddress = new Set(['1007', '1023', '1042']);
/** By idempotency key, so that a request that is repeated after a crash makes no second invoice. */
const invoices = new Map();

async function invoice(request) {
  const { account, month } = await json(request);
  await delay(200);
  if (withoutAddress.has(account)) return [422, { error: `account ${account} has no billing address` }];
  const key = request.headers['idempotency-key'];
  if (!invoices.has(key)) {
    invoices.set(key, { id: `inv-${invoices.size + 1}`, account, month, amount: 50 });
    console.log(`Invoiced ${account} for ${month}.`);
  }
  return [201, invoices.get(key)];
}

function totals(month) {
  const sent = [...invoices.values()].filter((each) => each.month === month);
  return [200, { invoices: sent.length, amount: sent.reduce((sum, { amount }) => sum + amount, 0) }];
}

async function answer(request) {
  const [, route, month] = request.url.split('/');
  if (route === 'invoices' && request.method === 'POST') return invoice(request);
  return route === 'totals' ? totals(month) : [404, { error: 'no such route' }];
}

async function respond(request, response) {
  const [status, body] = await answer(request).catch((error) => [400, { error: error.message }]);
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

const server = createServer((request, response) => void respond(request, response));
server.listen(Number(process.env.PORT ?? 4010), '127.0.0.1', () => {
  console.log(`Billing at http://127.0.0.1:${server.address().port}. Enter adds the missing addresses.`);
});

process.stdin.on('data', () => {
  withoutAddress.clear();
  console.log('Every account now has an address.');
});
