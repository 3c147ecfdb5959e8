import pg from 'pg';
import { Watchdog } from '#database/watchdog';
import { messageOf } from '#documents/domain/wording';
import { DriveFault } from '#plugin/outcome';
import {
  checkUrl,
  type ClientContext,
  type ConnectionClient,
  type ConnectionType,
} from './connection-type.js';
import { maskUrl } from './domain/masking.js';

type PostgresDocument = { name: string; url: string };

export const postgresConnection: ConnectionType<PostgresDocument> = {
  type: 'postgres',
  properties: { url: { type: 'string' } },
  required: ['url'],
  validate: ({ url }) =>
    checkUrl(url, ['postgres:', 'postgresql:'], 'postgres://user:password@host:5432/database'),
  mask({ url }) {
    const { masked, secrets } = maskUrl(url);
    return { masked: { url: masked }, secrets };
  },
  open: (document, context) => new PostgresClient(document, context),
};

/** SQLSTATE prefixes that say the connection or its setup is at fault, and the code for each. */
const SETUP_FAULTS: [prefix: string, code: string][] = [
  ['28', 'login_failed'],
  ['3D', 'database_missing'],
  ['42501', 'permission_denied'],
];
const QUERY_CANCELED = '57014';
/** For each session, since a plan takes the server's memory for as long as that lasts. */
const MOST_PREPARED = 200;

type Side = 'source' | 'destination';

const ignore = () => {};

export class PostgresClient implements ConnectionClient {
  readonly name: string;
  readonly scrub: (text: string) => string;
  readonly #pool: pg.Pool;
  readonly #settings: pg.ClientConfig;
  readonly #watchdog: Watchdog;
  readonly #prepared = new WeakMap<pg.ClientBase, Map<string, string>>();

  constructor({ name, url }: PostgresDocument, { scrub }: ClientContext) {
    this.name = name;
    this.scrub = scrub;
    this.#settings = {
      connectionString: url,
      fallback_application_name: 'pawl',
      connectionTimeoutMillis: 10_000,
      keepAlive: true,
    };
    const { onConnect } = (this.#watchdog = new Watchdog(this.#settings, false));
    this.#pool = new pg.Pool({ ...this.#settings, onConnect, max: 8, idleTimeoutMillis: 30_000 });
    // An idle connection that breaks is replaced. Without a listener the process would end.
    this.#pool.on('error', ignore);
  }

  /**
   * Lends a session for at most `timeoutMs`. If the work fails, the session is closed, which also rolls back
   * what it began, and the failure becomes the drive's.
   */
  async session<T>(timeoutMs: number, work: (session: pg.PoolClient) => Promise<T>): Promise<T> {
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), Math.max(0, timeoutMs));
    return this.#lend('destination', deadline.signal, work).finally(() => clearTimeout(timer));
  }

  /** The same for a source, until the signal aborts. */
  reading<T>(signal: AbortSignal, work: (session: pg.PoolClient) => Promise<T>): Promise<T> {
    return this.#lend('source', signal, work);
  }

  /** A statement that the session plans once, where it can keep one. */
  prepared(session: pg.ClientBase, text: string): { name?: string; text: string } {
    if (!this.#watchdog.isDirect(session)) return { text };
    const names = this.#prepared.get(session) ?? new Map<string, string>();
    if (!names.has(text) && names.size < MOST_PREPARED)
      this.#prepared.set(session, names.set(text, `pawl-${names.size}`));
    return { name: names.get(text), text };
  }

  /** A session of its own for logical replication, not yet connected. The caller ends it. */
  replicationSession(): pg.Client {
    const settings = { ...this.#settings, replication: 'database' };
    return new pg.Client(settings).on('error', ignore);
  }

  close(): Promise<void> {
    return this.#pool.end();
  }

  /** What a failure means for a drive, with no secret in it. */
  fault(error: unknown, side: Side): DriveFault {
    if (error instanceof DriveFault) return error;
    const state = error instanceof pg.DatabaseError ? (error.code ?? '') : '';
    const code =
      SETUP_FAULTS.find(([prefix]) => state.startsWith(prefix))?.[1] ??
      `${side}_${state === QUERY_CANCELED ? 'timeout' : 'down'}`;
    return new DriveFault('degraded', code, `Connection "${this.name}": ${this.scrub(messageOf(error))}`);
  }

  async #lend<T>(side: Side, signal: AbortSignal, work: (session: pg.PoolClient) => Promise<T>): Promise<T> {
    let expire = ignore;
    const expired = new Promise<never>((_, reject) => {
      const message = `Connection "${this.name}" did not answer before the round's deadline.`;
      expire = () => reject(new DriveFault('degraded', `${side}_timeout`, message));
    });
    const session = await this.#pool
      .connect()
      .catch((error: unknown) => Promise.reject(this.fault(error, side)));
    signal.addEventListener('abort', expire);
    try {
      if (signal.aborted) expire();
      const result = await (signal.aborted ? expired : Promise.race([work(session), expired]));
      session.release();
      return result;
    } catch (error) {
      session.release(true);
      throw this.fault(error, side);
    } finally {
      signal.removeEventListener('abort', expire);
    }
  }
}
