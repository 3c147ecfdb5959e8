// The destination of webhooks, and an API to list. It has a process of its own, so that its work counts for no side.
import { createServer } from 'node:http';

const PAGE = 100;

let round;

/** `GET /<size>?page=<n>` lists the records from 1 to `size`. */
function list({ url }, response) {
  const [size, page = 1] = url.match(/\d+/g).map(Number);
  const first = (page - 1) * PAGE + 1;
  const data = Array.from({ length: Math.min(PAGE, size - first + 1) }, (_, index) => first + index);
  const next = first + PAGE > size ? null : page + 1;
  response.end(JSON.stringify({ data: data.map((id) => ({ id, v: `v${id}` })), next }));
}

const server = createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
  if (request.method === 'GET') return list(request, response);
  const current = round;
  let body = '';
  const answer = () => {
    current.open--;
    response.end('{"ok":true}');
    if (current.bodies.push(body) === current.expected) process.send('complete');
  };
  current.mostOpen = Math.max(current.mostOpen, ++current.open);
  request.setEncoding('utf8').on('data', (text) => (body += text));
  request.on('end', () => (current.delayMs ? setTimeout(answer, current.delayMs) : answer()));
}).listen({ port: 0, host: '127.0.0.1', backlog: 4096 }, () => process.send(server.address().port));

process.on('message', (next) => {
  process.send(round ?? {});
  round = { ...next, bodies: [], open: 0, mostOpen: 0 };
});
process.on('disconnect', () => process.exit(0));
