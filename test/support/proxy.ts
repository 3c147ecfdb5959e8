import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** A loopback TCP proxy in front of a test's own server, which the test can take down and bring back. */
export class Proxy {
  port = 0;
  #server;
  #sockets = new Set();

  constructor(private readonly target) {}

  /** The target's URL, by way of the proxy. */
  get url() {
    const url = new URL(this.target);
    url.port = `${this.port}`;
    return url.href;
  }

  async up() {
    this.#server = createServer((client) => {
      const upstream = connect(Number(new URL(this.target).port), '127.0.0.1');
      for (const [from, to] of [
        [client, upstream],
        [upstream, client],
      ]) {
        this.#sockets.add(from);
        from
          .on('error', () => {})
          .on('close', () => {
            this.#sockets.delete(from);
            to.destroy();
          });
        from.pipe(to);
      }
    });
    await once(this.#server.listen(this.port, '127.0.0.1'), 'listening');
    this.port = this.#server.address().port;
    return this;
  }

  async down() {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    for (const socket of this.#sockets) socket.destroy();
    await closed;
  }
}
