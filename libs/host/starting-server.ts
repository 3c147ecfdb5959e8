import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Problem } from '#client/problem';

const STARTING = new Problem(503, 'unavailable', 'This service is starting. Try again shortly.');

/**
 * Holds a service's port while it waits for its servers and migrates, so that it is seen to be alive and not yet ready.
 * Otherwise an orchestrator would restart it for a database that is down.
 */
export async function listenWhileStarting(port: number, host: string) {
  const server = createServer(({ url }, response) => {
    const isLive = url === '/health/live';
    response.writeHead(isLive ? 200 : 503, { 'content-type': 'application/json', connection: 'close' });
    response.end(JSON.stringify(isLive ? { status: 'ok' } : STARTING));
  });
  // It must not keep alive a service that has refused to start.
  await once(server.listen(port, host).unref(), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
