import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** A loopback TCP proxy in front of a test's own server, which misbehaves as a network can. */
export class Proxy {
  /** Added to each direction. */
  delayMs = 0;
  #target;
  #server;
  #links = new Set();
  #isStalled = false;

  constructor(target, port = 0) {
    this.#target = target;
    this.port = port;
  }

  /** The target's URL, by way of the proxy. */
  get url() {
    const url = new URL(this.#target);
    url.port = `${this.port}`;
    return url.href;
  }

  async up() {
    this.#server = createServer({ noDelay: true }, (client) => {
      const port = Number(new URL(this.#target).port);
      const link = new Link(client, connect({ port, host: '127.0.0.1', noDelay: true }), this);
      this.#links.add(link);
      void link.closed.then(() => this.#links.delete(link));
      if (this.#isStalled) link.stall(true);
    });
    await once(this.#server.listen(this.port, '127.0.0.1'), 'listening');
    this.port = this.#server.address().port;
    return this;
  }

  async down() {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    this.cut();
    await closed;
  }

  cut() {
    for (const link of this.#links) link.cut();
  }

  /** A partition: nothing passes, on new connections either, and all that was sent arrives afterwards. */
  stall(isStalled) {
    this.#isStalled = isStalled;
    for (const link of this.#links) link.stall(isStalled);
  }

  /** The connections of this moment fall silent for good, and their clients are never told. New ones work. */
  halfOpen(serverNoticesAfterMs = 30_000) {
    for (const link of this.#links) link.sever(serverNoticesAfterMs);
  }

  /** On the connections of this moment, requests still arrive and nothing comes back. Answers with what cuts them. */
  loseReplies() {
    const links = [...this.#links].filter((link) => !link.isSevered);
    for (const link of links) link.losesReplies = true;
    return () => links.forEach((link) => link.cut());
  }
}

class Link {
  isSevered = false;
  losesReplies = false;
  #client;
  #server;

  constructor(client, server, proxy) {
    [this.#client, this.#server] = [client, server];
    this.closed = Promise.all([this.#relay(client, server, proxy), this.#relay(server, client, proxy)]);
  }

  cut() {
    this.#client.destroy();
    this.#server.destroy();
  }

  stall(isStalled) {
    for (const socket of [this.#client, this.#server]) socket[isStalled ? 'pause' : 'resume']();
  }

  sever(serverNoticesAfterMs) {
    this.isSevered = true;
    setTimeout(() => this.#server.destroy(), serverNoticesAfterMs).unref();
  }

  /** Resolves when `from` has closed. */
  #relay(from, to, proxy) {
    const queue = [];
    const flush = () => {
      while (queue.length > 0 && queue[0].at <= performance.now()) queue.shift().act();
      if (queue.length > 0) setTimeout(flush, queue[0].at - performance.now()).unref();
    };
    const inOrder = (act) => queue.push({ at: performance.now() + proxy.delayMs, act }) === 1 && flush();
    from.on('error', () => {});
    from.on('data', (chunk) => {
      if (!this.isSevered && !(this.losesReplies && to === this.#client)) inOrder(() => to.write(chunk));
    });
    return new Promise((resolve) => from.on('close', resolve)).then(() => {
      if (!this.isSevered) inOrder(() => to.destroySoon());
    });
  }
}
