// The destination of webhooks. It has a process of its own, so that its work counts for no side.
import { createServer } from 'node:http';

let round;

const server = createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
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
