import { LRUCache } from 'lru-cache';
import type { Fault } from '#client/answers';
import type { Catalog } from '#plugin/catalog';
import type { ConnectionClients } from '#connections/clients';
import type { ConnectionClient } from '#connections/connection-type';
import type { SealedConnection } from '#connections/sealed';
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
    /** What the built-in sinks that write to Pawl itself find in their context. */
    private readonly own: object,
  ) {}

  check({ sink, fields, unsaved }: CheckRequest): Promise<SinkFinding[]> {
    const port = this.catalog.sink(sink.port);
    return this.#withClients(
      sink,
      unsaved,
      async (clients) => (await port.check?.(sink.config, this.#contextOf(clients, fields))) ?? [],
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
          (await port.rehearse?.(sink.config, this.#contextOf(clients, fields), items)) ?? all(null),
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
          writable: this.catalog.sink(sink.port).open(sink.config, this.#contextOf(byName, fields)),
        };
        this.#open.set(id, open);
      }
      return work(open.writable);
    });
  }

  #withClients<T>(
    { port, config }: PortUse,
    unsaved: SealedConnection[],
    work: (clients: Map<string, ConnectionClient>) => Promise<T>,
  ) {
    return this.clients.useNamed(this.catalog.sink(port).describe(config), unsaved, work);
  }

  #contextOf(clients: Map<string, ConnectionClient>, fields: string[] | null): SinkContext {
    return { ...this.own, fields, connection: <Client>(name: string) => clients.get(name) as Client };
  }
}
