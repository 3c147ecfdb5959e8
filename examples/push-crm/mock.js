// A CRM that gives each contact an id of its own, and makes a new one for every POST. Usage: node mock.js [port]
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const contacts = new Map();
let made = 0;

async function answer(request) {
  const { method, url } = request;
  if (url === '/contacts' && method === 'GET') return [200, [...contacts.values()]];
  if (url === '/contacts' && method === 'POST') {
    const contact = { ...(await json(request)), id: `c-${++made}` };
    contacts.set(`/contacts/${contact.id}`, contact);
    return [201, contact];
  }
  if (!contacts.has(url)) return [404, { error: 'No such contact' }];
  if (method === 'DELETE') return [200, { deleted: contacts.delete(url) }];
  return [200, Object.assign(contacts.get(url), method === 'PATCH' && (await json(request)))];
}

async function handle(request, response) {
  const [status, body] = await answer(request).catch(() => [400, { error: 'The body is not JSON' }]);
  console.log(status, request.method, request.url);
  response.writeHead(status, { 'content-type': 'application/json' }).end(`${JSON.stringify(body)}\n`);
}

const server = createServer((request, response) => void handle(request, response));
server.listen(Number(process.argv[2] ?? 4020), '127.0.0.1', () =>
  console.log(`http://127.0.0.1:${server.address().port}`),
);
