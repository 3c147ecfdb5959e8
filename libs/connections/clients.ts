import { shared } from '#database/batcher';
import type { Queryable } from '#database/statement';
import { findResource } from '#documents/store/resources';
import { DriveFault } from '#plugin/outcome';
import type { PortTraits } from '#plugin/port';
import type { ConnectionClient } from './connection-type.js';
import { scrubber } from './domain/masking.js';
import { openConnection, type SealedConnection } from './sealed.js';
import type { Vault } from './secrets.js';
import { typeOf } from './types.js';

interface Shared {
  client: ConnectionClient;
  users: number;
  idleTimer?: NodeJS.Timeout;
}

const IDLE_MS = 60_000;

/**
 * One client for each version of a connection. A changed connection is sealed anew and so gets a new client,
 * while work in progress finishes on the old one.
 */
export class ConnectionClients {
  readonly #shared = new Map<string, Shared>();
  readonly #find = shared((name: string) => findResource(this.database, 'connections', name));

  constructor(
    private readonly vault: Vault,
    private readonly database: Queryable,
  ) {}

  /** Lends the clients of the connections that a port names, as those are now or as `unsaved` has them. */
  async useNamed<T>(
    { references }: Pick<PortTraits, 'references'>,
    unsaved: SealedConnection[],
    work: (clients: Map<string, ConnectionClient>) => Promise<T>,
  ): Promise<T> {
    const connections = references
      .filter(({ collection }) => collection === 'connections')
      .map(async ({ name }) => unsaved.find((each) => each.name === name) ?? this.#stored(name));
    using lent = new DisposableStack();
    const clients = new Map<string, ConnectionClient>();
    for (const connection of await Promise.all(connections)) {
      clients.set(connection.name, this.#take(connection));
      lent.defer(() => this.#giveBack(connection.sealed));
    }
    return await work(clients);
  }

  async #stored(name: string): Promise<SealedConnection> {
    const resource = await this.#find(name);
    if (!resource)
      throw new DriveFault('degraded', 'connection_missing', `Connection "${name}" does not exist.`);
    return { id: resource.id, name, sealed: resource.sealed! };
  }

  #take(connection: SealedConnection): ConnectionClient {
    const shared = this.#shared.getOrInsertComputed(connection.sealed, () => ({
      client: this.#open(connection),
      users: 0,
    }));
    clearTimeout(shared.idleTimer);
    shared.users += 1;
    return shared.client;
  }

  #open(connection: SealedConnection): ConnectionClient {
    const document = openConnection(this.vault, connection);
    if (!document) {
      const message =
        `Connection "${connection.name}" was stored under another PAWL_SECRET_KEY. ` +
        'Give every service the same key, or apply the connection again.';
      throw new DriveFault('degraded', 'secret_unreadable', message);
    }
    const type = typeOf(document);
    const scrub = scrubber(type.mask(document).secrets);
    return type.open(document, { id: connection.id, database: this.database, scrub });
  }

  #giveBack(sealed: string): void {
    const shared = this.#shared.get(sealed)!;
    if (--shared.users > 0) return;
    shared.idleTimer = setTimeout(() => {
      this.#shared.delete(sealed);
      shared.client.close().catch(() => {});
    }, IDLE_MS);
  }
}
