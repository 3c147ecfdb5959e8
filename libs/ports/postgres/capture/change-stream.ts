import { EventEmitter } from 'node:events';
import type pg from 'pg';
import type { PostgresClient } from '#connections/postgres';
import { ChangeQueue, type Position } from '../domain/change-queue.js';
import { lsnText, parseMessage } from '../domain/pgoutput.js';
import { settingsSql } from '../read/table-reader.js';

/** What `pg` has for COPY, but does not declare. */
type CopyConnection = pg.Connection & { sendCopyFromChunk(chunk: Buffer): void };

const STATUS_MS = 5000;
/** A server that is decoding answers at half its `wal_sender_timeout`. */
const SENDER_TIMEOUT = '60s';
const SILENCE_MS = 90_000;
const CLOSE_MS = 1000;
const [WAL_DATA, KEEPALIVE, STATUS] = Buffer.from('wkr');
const WAL_DATA_HEADER = 25;

/** A replication session that fills a queue. While the queue is full it reads nothing, and so the server waits. */
export class ChangeStream {
  readonly queue: ChangeQueue;
  readonly #session: pg.Client;
  readonly #connection: CopyConnection;
  readonly #news = new EventEmitter();
  #failure: unknown;
  #timer: NodeJS.Timeout | undefined;
  #heardAt = performance.now();
  #received = 0n;

  constructor(
    private readonly client: PostgresClient,
    slot: string,
    start: Position,
  ) {
    this.queue = new ChangeQueue(start);
    this.#session = client.replicationSession();
    this.#connection = this.#session.connection as CopyConnection;
    this.#connection.on('copyData', ({ chunk }: { chunk: Buffer }) => this.#receive(chunk));
    this.#connection.once('replicationStart', () => {
      this.#timer = setInterval(() => this.#keepAlive(), STATUS_MS).unref();
    });
    this.#run(slot, start).catch((error: unknown) => this.#fail(error));
  }

  /** False if the stream cannot serve a pull from this position. */
  seek(position: Position): boolean {
    if (this.#failure !== undefined || !this.queue.seek(position)) return false;
    if (!this.queue.isFull) this.#connection.stream.resume();
    return true;
  }

  /** Waits until the condition holds, or for `ms`. */
  async until(condition: () => boolean, ms: number, signal: AbortSignal): Promise<void> {
    const isOver = () => this.#failure !== undefined || signal.aborted || condition();
    if (!isOver() && ms > 0) {
      await new Promise<void>((resolve) => {
        const end = () => {
          clearTimeout(timer);
          this.#news.off('news', check);
          signal.removeEventListener('abort', end);
          resolve();
        };
        const check = () => isOver() && end();
        const timer = setTimeout(end, ms);
        this.#news.on('news', check);
        signal.addEventListener('abort', end);
      });
    }
    signal.throwIfAborted();
    if (this.#failure !== undefined) throw this.client.fault(this.#failure, 'source');
  }

  /** Lets the server forget the transactions before `lsn`. */
  confirm(lsn: bigint): void {
    this.#report(lsn);
    this.#report(0n);
  }

  async close(): Promise<void> {
    this.#fail(new Error('the replication session was closed'));
    // A socket that is closed with unread data is reset, and the server could lose the last confirmation.
    const socket = this.#connection.stream.resume();
    if (socket.destroyed) return;
    const timer = setTimeout(() => socket.destroy(), CLOSE_MS);
    await new Promise((resolve) => socket.once('close', resolve).end());
    clearTimeout(timer);
  }

  async #run(slot: string, { lsn }: Position): Promise<void> {
    await this.#session.connect();
    await this.#session.query(settingsSql('session', { wal_sender_timeout: SENDER_TIMEOUT }));
    await this.#session.query(
      `START_REPLICATION SLOT ${slot} LOGICAL ${lsnText(lsn)} (proto_version '1', publication_names '${slot}')`,
    );
    throw new Error('the server ended the replication session');
  }

  #receive(chunk: Buffer): void {
    if (this.#failure !== undefined) return;
    this.#heardAt = performance.now();
    if (chunk[0] === WAL_DATA) {
      const message = parseMessage(chunk.subarray(WAL_DATA_HEADER));
      if (message) this.queue.add(message, chunk.length);
      if (this.queue.isFull) this.#connection.stream.pause();
    } else if (chunk[0] === KEEPALIVE) {
      this.queue.pass((this.#received = chunk.readBigUInt64BE(1)));
      if (chunk.at(-1) === 1) this.#report(0n);
    }
    this.#news.emit('news');
  }

  #keepAlive(): void {
    if (this.queue.isFull) this.#heardAt = performance.now();
    if (performance.now() - this.#heardAt > SILENCE_MS) this.#fail(new Error('the server has gone silent'));
    this.#report(0n, true);
  }

  /**
   * The last report never names a flushed position. If it did, the server's shutdown would wait for a confirmation
   * of all that it has sent, and its commits could wait for this session as for a synchronous standby.
   */
  #report(flushed: bigint, wantsReply = false): void {
    if (!this.#timer) return;
    const status = Buffer.alloc(34);
    status[0] = STATUS!;
    status.writeBigUInt64BE(this.#received, 1);
    status.writeBigUInt64BE(flushed, 9);
    status[33] = Number(wantsReply);
    this.#connection.sendCopyFromChunk(status);
  }

  #fail(error: unknown): void {
    this.#failure ??= error;
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.#news.emit('news');
  }
}
