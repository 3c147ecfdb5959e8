import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { pause } from '#host/repeat';

/**
 * The HTTP destination. A route gets each request's body and key as it arrives, which is when it takes effect, and
 * gives a status, `'drop'` to cut the connection, or `'hang'`.
 */
export class Receiver {
  routes = new Map();
  /** Answers 503 to everything, with no effect. */
  isRefusing = false;
  /** Between the effect and the answer. */
  slowMs = 0;
  #server = createServer((request, response) => void this.#handle(request, response));

  get url() {
    return `http://127.0.0.1:${this.#server.address().port}`;
  }

  async listen() {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return this;
  }

  close() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  async #handle(request, response) {
    const body = await json(request).catch(() => undefined);
    if (body === undefined) return;
    const route = this.routes.get(request.url);
    const answer = this.isRefusing ? 503 : route(body, request.headers['idempotency-key']);
    if (this.slowMs > 0) await pause(this.slowMs);
    if (answer === 'drop') request.socket.destroy();
    else if (answer !== 'hang') response.writeHead(answer, { 'content-type': 'application/json' }).end('{}');
  }
}
