import { strictEqual } from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { control } from '../../../../dist/apps/cli/control.js';
import { loadDocuments } from '../../../../dist/apps/cli/documents/load.js';
import { idOf } from './destination.js';

const DOCUMENTS = fileURLToPath(new URL('../../../../examples/orders', import.meta.url));
const THREAD = 'orders';
const SYNC = 'orders-to-table';

export const commandsFor = (client, automation) => (command) =>
  control((id) => client.command(automation, { command, request_id: id, input: {} }));

/** The documents of examples/orders, with default settings, through the HTTP API. */
export const pawl = {
  name: 'pawl',
  role: 'pawl',
  settings: [{}],
  durability:
    'has NATS sync every message before it answers, and commits to Postgres with fsync and synchronous_commit on',

  async open({ client, databaseUrl }, _settings, { webhook, ids } = {}) {
    const send = commandsFor(client, SYNC);
    const loaded = await loadDocuments([DOCUMENTS], { SHOP_DATABASE_URL: databaseUrl });
    const documents = loaded.documents.map(({ value }) => value);
    if (webhook) {
      documents.push({ kind: 'connection', name: 'hooks', type: 'http', url: webhook });
      documents.find(({ kind }) => kind === 'sync').sink = {
        port: 'http',
        config: { connection: 'hooks', path: '' },
      };
    }
    await client.apply(documents);
    await send('pause');
    const eventOf = (data) => ({ type: 'order.placed', data, ...(ids && { id: idOf(data) }) });
    return {
      async load(orders) {
        strictEqual((await client.append(THREAD, orders.map(eventOf))).appended, orders.length);
      },
      start: () => send('resume'),
      refused: async () => (await client.status(SYNC)).ledger.dead,
      async close() {
        await control((id) => client.deleteAutomation(SYNC, id));
        await client.delete('threads', THREAD);
      },
    };
  },
};
