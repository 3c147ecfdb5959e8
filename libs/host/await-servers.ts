import { UnsuitableServer } from '#bus/bus';
import { SchemaTooNew } from '#database/migrate';
import { messageOf } from '#documents/domain/wording';
import { isOutage } from './as-problem.js';
import type { Logger } from './logger.js';
import { pause } from './repeat.js';

/** Waits for the server of a setting while it is still starting, but not for one that waiting cannot mend. */
export function whenReachable<T>(setting: string, log: Logger, open: () => Promise<T>): Promise<T> {
  return retrying(open, (error) => !isRefusal(error), log.child({ setting })).catch((error: unknown) => {
    throw new Error(`${setting}: ${messageOf(error)}`, { cause: error });
  });
}

/** A server may go away again while the service sets itself up. */
export function despiteOutages<T>(log: Logger, setUp: () => Promise<T>): Promise<T> {
  return retrying(setUp, isOutage, log);
}

function isRefusal(error: unknown): boolean {
  const { name, code } = error as Error & { code?: string };
  return (
    // NATS reports a handshake that was too slow as it does a wrong password.
    (name === 'AuthorizationError' && !/timeout/i.test(messageOf(error))) ||
    /^(28|3D|42)/.test(code ?? '') ||
    error instanceof SchemaTooNew ||
    error instanceof UnsuitableServer
  );
}

/** It also gives up once the supervisor that spawned this process has gone. */
async function retrying<T>(work: () => Promise<T>, mayPass: (error: unknown) => boolean, log: Logger) {
  for (let attempt = 0; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      if (!mayPass(error) || process.connected === false) throw error;
      if (attempt % 40 === 4) log.warn({ cause: messageOf(error) }, 'Waiting for a server');
      await pause(250);
    }
  }
}
