import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

type Answer = [status: number, body: object];

/** The warehouse is down for the last part of each cycle. */
const CYCLE_MS = 180_000;
const OUTAGE_MS = 50_000;

/** Stands in for the shop's outside APIs, on loopback, with the faults that real ones have. */
export async function startPartners(): Promise<{ url: string; close(): void }> {
  const started = Date.now();
  const counts = new Map<string, number>();

  function answer(path: string, body: Record<string, unknown>): Answer {
    const nth = (counts.get(path) ?? 0) + 1;
    counts.set(path, nth);
    if (path === '/picks' && (Date.now() - started) % CYCLE_MS > CYCLE_MS - OUTAGE_MS)
      return [503, { error: 'stocktaking' }];
    if (path === '/texts' && nth % 1500 === 5) return [500, { error: 'the carrier did not confirm' }];
    if (path === '/contacts' && !body.email) return [422, { error: 'a contact needs an email address' }];
    if (path === '/contacts' && body.id === 'cus_10003')
      return [503, { error: 'this contact is being merged' }];
    if (path === '/invoices' && [57, 68].includes(nth))
      return [422, { error: 'the billing address is being verified' }];
    return [200, path === '/rates' ? { GBP: 1.17, USD: 0.92 } : { id: `${path.slice(1, 4)}_${1000 + nth}` }];
  }

  const server = createServer((request, response) => {
    json(request).then(
      (body) => {
        const [status, reply] = answer(request.url ?? '', { ...(body as object) });
        response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
      },
      () => response.writeHead(400).end(),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
