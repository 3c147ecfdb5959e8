// A billing API of 50 pages, with the faults of a real one. Usage: node mock.js [port]
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';

const PAGE_SIZE = 20;
const CLIENT = `Basic ${btoa('pawl:mock-secret')}`;
let customers = Array.from({ length: 50 * PAGE_SIZE }, (_, n) => ({
  id: n + 1,
  name: `Customer ${n + 1}`,
  plan: 'basic',
}));
let [isBroken, hasLimited] = [true, false];
/** A token expires after 20 requests, long before the hour that it claims. */
const usesLeft = new Map();

function listCustomers(page, authorization) {
  if (!usesLeft.get(authorization)) return [401, { error: 'The token has expired' }];
  usesLeft.set(authorization, usesLeft.get(authorization) - 1);
  if (page === 10 && !hasLimited) {
    hasLimited = true;
    return [429, { error: 'Slow down' }, { 'retry-after': '1' }];
  }
  if (page === 30 && isBroken) return [500, { error: 'This page is broken' }];
  const end = page * PAGE_SIZE;
  const headers = end < customers.length ? { link: `</v1/customers?page=${page + 1}>; rel="next"` } : {};
  return [200, { data: customers.slice(end - PAGE_SIZE, end) }, headers];
}

function answer({ pathname, searchParams }, authorization) {
  if (pathname === '/v1/customers')
    return listCustomers(Number(searchParams.get('page') ?? 1), authorization);
  if (pathname === '/oauth/token') {
    if (authorization !== CLIENT) return [401, { error: 'invalid_client' }];
    const token = randomUUID();
    usesLeft.set(`Bearer ${token}`, 20);
    return [200, { access_token: token, token_type: 'Bearer', expires_in: 3600 }];
  }
  if (pathname === '/break' || pathname === '/mend') isBroken = pathname === '/break';
  else if (pathname === '/remove')
    customers = customers.filter(({ id }) => id > Number(searchParams.get('to')));
  else return [404, { error: 'No such path' }];
  return [200, { customers: customers.length, broken: isBroken }];
}

const server = createServer(({ url, headers: { authorization } }, response) => {
  const [status, body, headers] = answer(new URL(url, 'http://mock'), authorization);
  console.log(status, url);
  response
    .writeHead(status, { 'content-type': 'application/json', ...headers })
    .end(`${JSON.stringify(body)}\n`);
});
server.listen(Number(process.argv[2] ?? 4010), '127.0.0.1', () =>
  console.log(`http://127.0.0.1:${server.address().port}`),
);
