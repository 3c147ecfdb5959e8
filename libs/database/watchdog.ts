import type { Socket } from 'node:net';
import pLimit from 'p-limit';
import pg from 'pg';

/*
 * After a failover, or behind a firewall that has forgotten it, a connection falls silent without an error, and TCP
 * takes a quarter of an hour to say so. A time-out cannot tell that from a slow statement. So when a connection has
 * waited in silence, a new one asks the server whether its session is at work.
 */

const TICK_MS = 1000;
const PATIENCE_TICKS = 2;
/** What was sent may still be on its way, at no less than this in a tick. */
const UPLOAD_BYTES = 50_000;
const ASK_MS = 5000;

const BORN = 'extract(epoch from backend_start)::text';
const SERVER = 'extract(epoch from pg_postmaster_start_time())::text';
const IDENTIFY = `select pid, ${BORN} as born, ${SERVER} as server from pg_stat_activity where pid = pg_backend_pid()`;
/** A session that has waited for its client for as long as the client has for it is ended, which frees its locks. */
const INSPECT = `
  select ${SERVER} as server, (
    select case when wait_event_type = 'Client' and state_change < clock_timestamp() - interval '2 seconds'
      then not pg_terminate_backend(pid) else true end
    from pg_stat_activity where pid = $1 and ${BORN} = $2) as "isAtWork"`;

type Identity = { pid: number; born: string; server: string };
type Client = pg.Client & { processID: number; readyForQuery: boolean; connection: { stream: Socket } };

interface Watch {
  /** Null until the first statement has answered. */
  identity: Identity | null;
  read: number;
  /** Up to the last answer. */
  written: number;
  silentTicks: number;
  isExamined: boolean;
}

/** Ends the connections of a pool that will never answer. Give `onConnect` to the pool. */
export class Watchdog {
  readonly #watched = new Map<Client, Watch>();
  #timer: NodeJS.Timeout | undefined;
  readonly #inTurn = pLimit(2);

  constructor(
    private readonly settings: pg.ClientConfig,
    /** Whether the address is that of one server, so that another server there, or none, means that it is gone. */
    private readonly isSingle: boolean,
  ) {}

  /** The pool awaits this, although its types do not say so. */
  readonly onConnect = (client: pg.ClientBase): unknown => this.#watch(client as Client);

  /** False behind a pooler, where the next transaction may run in another session. */
  isDirect(client: pg.ClientBase): boolean {
    return this.#watched.has(client as Client);
  }

  async #watch(client: Client): Promise<void> {
    const watch: Watch = { identity: null, read: 0, written: 0, silentTicks: 0, isExamined: false };
    this.#watched.set(client, watch);
    this.#timer ??= setInterval(() => this.#tick(), TICK_MS).unref();
    // Whoever is using a connection that breaks sees its query fail. Without a listener the process would end.
    client.on('error', () => {}).once('end', () => this.#watched.delete(client));
    client.connection.prependListener(
      'readyForQuery',
      () => (watch.written = client.connection.stream.bytesWritten),
    );
    const found = await client.query<Identity>(IDENTIFY).catch((error: unknown) => {
      if (!(error instanceof pg.DatabaseError)) throw error;
    });
    // A pooler gives out ids of its own, and there the session is not the connection's.
    if (found?.rows[0]?.pid === client.processID) watch.identity = found.rows[0];
    else this.#watched.delete(client);
  }

  /** It counts ticks and not time, so a process that was frozen first reads what has come meanwhile. */
  #tick(): void {
    if (this.#watched.size === 0) {
      clearInterval(this.#timer);
      this.#timer = undefined;
    }
    for (const [client, watch] of this.#watched) {
      const { stream } = client.connection;
      const isSilent = !client.readyForQuery && stream.bytesRead === watch.read && !stream.isPaused();
      watch.read = stream.bytesRead;
      watch.silentTicks = isSilent ? watch.silentTicks + 1 : 0;
      const patience = PATIENCE_TICKS + Math.floor((stream.bytesWritten - watch.written) / UPLOAD_BYTES);
      if (watch.silentTicks >= patience && !watch.isExamined) void this.#examine(client, watch);
    }
  }

  async #examine(client: Client, watch: Watch): Promise<void> {
    const { read, identity } = watch;
    watch.isExamined = true;
    const isLost = !identity || (await this.#inTurn(() => this.#isLost(identity)));
    Object.assign(watch, { isExamined: false, silentTicks: 0 });
    if (!isLost || client.connection.stream.bytesRead > read) return;
    // The idle ones came the same way, and would each have to be found out in turn.
    for (const other of this.#watched.keys())
      if (other === client || other.readyForQuery)
        other.connection.stream.destroy(new Error('Connection terminated, because it had fallen silent'));
  }

  async #isLost({ pid, born, server }: Identity): Promise<boolean> {
    const witness = new pg.Client({
      ...this.settings,
      connectionTimeoutMillis: ASK_MS,
      query_timeout: ASK_MS,
    });
    try {
      await witness.on('error', () => {}).connect();
      const { rows } = await witness.query<{ server: string; isAtWork: boolean | null }>(INSPECT, [
        pid,
        born,
      ]);
      return !rows[0]!.isAtWork && (this.isSingle || rows[0]!.server === server);
    } catch (error) {
      return this.isSingle && !(error instanceof pg.DatabaseError);
    } finally {
      void witness.end().catch(() => {});
    }
  }
}
