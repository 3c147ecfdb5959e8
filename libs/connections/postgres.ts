import pg from 'pg';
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
  ['57014', 'destination_timeout'],
];

const ignore = () => {};

export class PostgresClient implements ConnectionClient {
  readonly name: string;
  readonly scrub: (text: string) => string;
  readonly #pool: pg.Pool;

  constructor({ name, url }: PostgresDocument, { scrub }: ClientContext) {
    this.name = name;
    this.scrub = scrub;
    this.#pool = new pg.Pool({
      connectionString: url,
      fallback_application_name: 'pawl',
      max: 8,
      connectionTimeoutMillis: 10_000,
      idleTimeoutMillis: 30_000,
      keepAlive: true,
    });
    // Whoever is using a connection that breaks sees its query fail. Without these the process would end.
    this.#pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
  }

  /**
   * Lends a session for at most `timeoutMs`. If the work fails, the session is closed, which also rolls back
   * what it began, and the failure becomes the drive's.
   */
  async session<T>(timeoutMs: number, work: (session: pg.PoolClient) => Promise<T>): Promise<T> {
    const startedAt = performance.now();
    const session = await this.#pool.connect().catch((error: unknown) => Promise.reject(this.#fault(error)));
    let timer: NodeJS.Timeout | undefined;
    const timeout = new Promise<never>((_, reject) => {
      const message = `Connection "${this.name}" did not answer before the round's deadline.`;
      const expire = () => reject(new DriveFault('degraded', 'destination_timeout', message));
      timer = setTimeout(expire, Math.max(0, timeoutMs - (performance.now() - startedAt)));
    });
    try {
      const result = await Promise.race([work(session), timeout]);
      session.release();
      return result;
    } catch (error) {
      session.release(true);
      throw this.#fault(error);
    } finally {
      clearTimeout(timer);
    }
  }

  close(): Promise<void> {
    return this.#pool.end();
  }

  #fault(error: unknown): DriveFault {
    if (error instanceof DriveFault) return error;
    const state = error instanceof pg.DatabaseError ? (error.code ?? '') : '';
    const code = SETUP_FAULTS.find(([prefix]) => state.startsWith(prefix))?.[1] ?? 'destination_down';
    return new DriveFault('degraded', code, `Connection "${this.name}": ${this.scrub(messageOf(error))}`);
  }
}
