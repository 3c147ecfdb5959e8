import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { stringifyJson } from '#expression/json';

/**
 * A server on loopback that records its requests. `answer` gives a status, `[status, headers, body]`,
 * `'drop'` to cut the connection, or a promise of one of those.
 */
export class Endpoint {
  requests = [];
  port = 0;
  #server;

  constructor(public answer: (request) => unknown = () => 200) {}

  get url() {
    return `http://127.0.0.1:${this.port}`;
  }

  /** The bodies of the requests that were answered 2xx. */
  get accepted() {
    return this.requests.filter(({ status }) => status < 300).map(({ body }) => body);
  }

  async listen() {
    this.#server = createServer((request, response) => void this.#handle(request, response).catch(() => {}));
    await once(this.#server.listen(this.port, '127.0.0.1'), 'listening');
    this.port = this.#server.address().port;
    return this;
  }

  async close() {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    this.#server.closeAllConnections();
    await closed;
  }

  async #handle(incoming, response) {
    const raw = await text(incoming);
    const { method, url: path, headers } = incoming;
    const key = headers['idempotency-key'];
    const request = {
      method,
      path,
      headers,
      raw,
      key,
      body: /form-urlencoded/.test(headers['content-type'])
        ? Object.fromEntries(new URLSearchParams(raw))
        : JSON.parse(raw || 'null'),
      query: Object.fromEntries(new URL(path, this.url).searchParams),
      at: Date.now(),
      status: undefined,
    };
    this.requests.push(request);
    const answer = await this.answer(request);
    if (answer === 'drop') return void incoming.socket.destroy();
    const [status, replyHeaders, body] = [answer].flat();
    request.status = status;
    response.writeHead(status, replyHeaders).end(body);
  }
}

export async function startEndpoint(answer?) {
  const endpoint = await new Endpoint(answer).listen();
  onTestFinished(() => endpoint.close());
  return endpoint;
}

/** An answer with a JSON body. */
export const json = (body, headers = {}, status = 200) => [status, headers, stringifyJson(body)];

/** A promise that the test resolves. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { opened, open };
}
