import { Folder } from './folder.js';
import { prepareNats } from './nats-server.js';
import { preparePostgres } from './postgres-server.js';
import type { Programs } from './programs.js';
import type { Report } from './report.js';
import { Supervised } from './supervised.js';

export interface Servers {
  /** Pawl's own database, as a role that is no superuser. */
  databaseUrl: string;
  /** A database for the user's tables, as a role that may replicate and cannot connect to Pawl's. */
  scratchDatabaseUrl: string;
  serviceNatsUrl: string;
  clientNatsUrl: string;
  /** Resolves once both servers have ended. Safe to call again. */
  stop(): Promise<void>;
}

export interface ServersOptions {
  dir: string;
  programs: Programs;
  report?: Report;
}

/** Starts private Postgres and NATS servers on the data in a folder, and restarts them if they die. */
export async function startServers({ dir, programs, report = () => {} }: ServersOptions): Promise<Servers> {
  const folder = await Folder.open(dir, report);
  try {
    const servers = await startServersIn(folder, programs, report);
    return { ...servers, stop: () => servers.stop().finally(() => folder.close()) };
  } catch (error) {
    folder.close();
    throw error;
  }
}

/** The same, in a folder that the caller holds. A failed start leaves nothing running. */
export async function startServersIn(
  folder: Folder,
  programs: Programs,
  report: Report,
  signal?: AbortSignal,
): Promise<Servers> {
  const postgres = await preparePostgres(folder, programs.postgres, report);
  const nats = await prepareNats(folder, programs.nats);
  const processes = [postgres, nats].map(({ plan }) => new Supervised(plan, folder, report));
  const stop = async (): Promise<void> => {
    await Promise.all(processes.map((server) => server.stop()));
  };
  try {
    await Promise.all(processes.map((server) => server.start(signal)));
    await postgres.provision();
  } catch (error) {
    await stop();
    throw error;
  }
  return {
    databaseUrl: postgres.pawlUrl,
    scratchDatabaseUrl: postgres.scratchUrl,
    serviceNatsUrl: nats.serviceUrl,
    clientNatsUrl: nats.clientUrl,
    stop,
  };
}
