import { fileURLToPath } from 'node:url';
import { control } from '../../../../dist/apps/cli/control.js';
import { applyDocuments } from '../../../../dist/apps/cli/documents/apply-files.js';
import { loadDocuments } from '../../../../dist/apps/cli/documents/load.js';

const DOCUMENTS = fileURLToPath(new URL('../../../../examples/orders', import.meta.url));
const THREAD = 'orders';
const SYNC = 'orders-to-table';

/** The documents of examples/orders, with default settings, through the HTTP API. */
export const pawl = {
  name: 'pawl',
  role: 'pawl',
  settings: [{}],

  async open({ client, databaseUrl }) {
    const send = (command) => control((id) => client.command(SYNC, { command, request_id: id, input: {} }));
    await applyDocuments(client, await loadDocuments([DOCUMENTS], { SHOP_DATABASE_URL: databaseUrl }));
    await send('pause');
    return {
      load: (orders) =>
        client.append(
          THREAD,
          orders.map((data) => ({ type: 'order.placed', data })),
        ),
      start: () => send('resume'),
      async close() {
        await control((id) => client.deleteAutomation(SYNC, id));
        await client.delete('threads', THREAD);
      },
    };
  },
};
