import { jetstreamManager } from '@nats-io/jetstream';
import { connect, type ConnectionOptions, errors } from '@nats-io/transport-node';
import type { Link } from '#bus/stream-reader';
import { messageOf } from '#documents/domain/wording';
import { DriveFault } from '#plugin/outcome';
import type { ConnectionClient } from './connection-type.js';

export interface NatsLink extends Link {
  /** Each is told of a subject that the server would not let this user publish or subscribe to. */
  onDenied: Set<(error: InstanceType<typeof errors.PermissionViolationError>) => void>;
}

const TIMEOUT_MS = 5000;

/**
 * A user's NATS. A link that breaks stays closed and the next use makes another, so that no message waits in a
 * buffer, to be sent after its round has ended.
 */
export class NatsClient implements ConnectionClient {
  #link: Promise<NatsLink> | undefined;

  constructor(
    readonly name: string,
    readonly scrub: (text: string) => string,
    private readonly options: ConnectionOptions,
  ) {}

  /** Lends the link. A failure becomes the drive's, with the code `down` unless its cause is known. */
  async use<T>(down: string, work: (link: NatsLink) => Promise<T>): Promise<T> {
    try {
      return await work(await (this.#link ??= this.#connect()));
    } catch (error) {
      if (error instanceof DriveFault) throw error;
      const isDenied = [error, (error as Error).cause].some(
        (each) => each instanceof errors.PermissionViolationError,
      );
      const code =
        error instanceof errors.AuthorizationError ? 'login_failed' : isDenied ? 'permission_denied' : down;
      throw new DriveFault('degraded', code, `Connection "${this.name}": ${this.scrub(messageOf(error))}`);
    }
  }

  async close(): Promise<void> {
    await (await this.#link?.catch(() => {}))?.nats.close();
  }

  async #connect(): Promise<NatsLink> {
    const nats = await connect({
      ...this.options,
      name: 'pawl',
      reconnect: false,
      ignoreClusterUpdates: true,
      timeout: TIMEOUT_MS,
      pingInterval: TIMEOUT_MS,
      noAsyncTraces: true,
    }).catch((error: unknown) => {
      this.#link = undefined;
      throw error;
    });
    void nats.closed().then(() => (this.#link = undefined));
    const manager = await jetstreamManager(nats, { checkAPI: false, timeout: TIMEOUT_MS });
    const link: NatsLink = { nats, manager, onDenied: new Set() };
    void reportDenials(link);
    return link;
  }
}

async function reportDenials({ nats, onDenied }: NatsLink): Promise<void> {
  for await (const status of nats.status()) {
    if (status.type !== 'error' || !(status.error instanceof errors.PermissionViolationError)) continue;
    for (const listener of onDenied) listener(status.error);
  }
}
