import { LRUCache } from 'lru-cache';
import type { Fault } from '#client/answers';
import type { Catalog } from '#plugin/catalog';
import type { ConnectionClients } from '#connections/clients';
import type { ConnectionClient } from '#connections/connection-type';
import type { SealedConnection } from '#connections/sealed';
import type { Queryable } from '#database/statement';
import { findResource } from '#documents/store/resources';
import { stringifyJson } from '#expression/json';
import { DriveFault } from '#plugin/outcome';
import type { PortUse } from '#plugin/port';
import type { Rehearsal, SinkContext, SinkFinding, Writable, WriteItem } from '#plugin/sink';

export interface SinkUse {
  sink: PortUse;
  fields: string[] | null;
}

export interface CheckRequest extends SinkUse {
  /** Connections of the same apply, which are not stored yet. */
  unsaved: SealedConnection[];
}

export interface RehearsalRequest extends CheckRequest {
  items: WriteItem[];
}

/** Opens sinks on their connections as those are now. */
export class Sinks {
  readonly #open = new LRUCache<string, { clients: ConnectionClient[]; writable: Writable }>({ max: 1000 });

  constructor(
    private readonly catalog: Catalog,
    private readonly clients: ConnectionClients,
    private readonly database: Queryable,
  ) {}

  check({ sink, fields, unsaved }: CheckRequest): Promise<SinkFinding[]> {
    const port = this.catalog.sink(sink.port);
    return this.#withClients(
      sink,
      unsaved,
      async (clients) => (await port.check?.(sink.config, contextOf(clients, fields))) ?? [],
    );
  }

  /** A destination that cannot be reached refuses every item, with the reason. */
  async rehearse({ sink, fields, unsaved, items }: RehearsalRequest): Promise<Rehearsal> {
    const port = this.catalog.sink(sink.port);
    const all = (fault: Fault | null): Rehearsal => ({ refusals: items.map(() => fault), fields: null });
    try {
      return await this.#withClients(
        sink,
        unsaved,
        async (clients) =>
          (await port.rehearse?.(sink.config, contextOf(clients, fields), items)) ?? all(null),
      );
    } catch (error) {
      if (error instanceof DriveFault) return all({ code: error.code, message: error.message });
      throw error;
    }
  }

  use({ sink, fields }: SinkUse, work: (writable: Writable) => Promise<void>): Promise<void> {
    return this.#withClients(sink, [], (byName) => {
      const id = stringifyJson([sink, fields]);
      const clients = [...byName.values()];
      let open = this.#open.get(id);
      if (!open?.clients.every((client, index) => client === clients[index])) {
        open = {
          clients,
          writable: this.catalog.sink(sink.port).open(sink.config, contextOf(byName, fields)),
        };
        this.#open.set(id, open);
      }
      return work(open.writable);
    });
  }

  async #withClients<T>(
    sink: PortUse,
    unsaved: SealedConnection[],
    work: (clients: Map<string, ConnectionClient>) => Promise<T>,
  ) {
    const { references } = this.catalog.sink(sink.port).describe(sink.config);
    const names = references.filter(({ collection }) => collection === 'connections').map(({ name }) => name);
    const connections = names.map(
      async (name) => unsaved.find((each) => each.name === name) ?? this.#stored(name),
    );
    return this.clients.use(await Promise.all(connections), work);
  }

  async #stored(name: string): Promise<SealedConnection> {
    const resource = await findResource(this.database, 'connections', name);
    if (!resource)
      throw new DriveFault('degraded', 'connection_missing', `Connection "${name}" does not exist.`);
    return { id: resource.id, name, sealed: resource.sealed! };
  }
}

function contextOf(clients: Map<string, ConnectionClient>, fields: string[] | null): SinkContext {
  return { fields, connection: <Client>(name: string) => clients.get(name) as Client };
}
