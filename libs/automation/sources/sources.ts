import type { ConnectionClients } from '#connections/clients';
import type { SealedConnection } from '#connections/sealed';
import type { JsonObject } from '#expression/json';
import type { SourceContext, SourcePort } from '#plugin/source';
import type { Threads } from '#threads/threads';

export interface Reading extends Pick<SourceContext, 'reader' | 'principal'> {
  /** Connections that are not stored, or no longer. */
  unsaved?: SealedConnection[];
}

/** Gives the worker's sources their connections. */
export class Sources {
  constructor(
    private readonly threads: Threads,
    private readonly clients: ConnectionClients,
  ) {}

  use<T>(
    { port, config }: { port: SourcePort; config: JsonObject },
    { reader, principal, unsaved = [] }: Reading,
    work: (context: SourceContext) => Promise<T>,
  ): Promise<T> {
    return this.clients.useNamed(port.describe(config), unsaved, (clients) => {
      const connection = <Client>(name: string) => clients.get(name) as Client;
      return work({ ...this.threads.context, reader, principal, connection });
    });
  }
}
