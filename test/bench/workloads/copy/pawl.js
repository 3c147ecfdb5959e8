import { control } from '../../../../dist/apps/cli/control.js';
import { until } from '../../harness/loops.js';
import { commandsFor } from '../events/pawl.js';
import { createSource, SOURCE } from './source.js';

const NAME = 'copy';

/** A sync with default settings and no map. With `follows`, it is at the end of the empty table before rows arrive. */
export const pawlWith = (port, { follows = false } = {}) => ({
  name: 'pawl',
  role: 'pawl',
  settings: [{}],

  async open({ client, database, databaseUrl, signal }) {
    const send = commandsFor(client, NAME);
    const untilSlots = (condition, count) =>
      until(
        { signal },
        'the replication slot',
        async () =>
          (await database.query(`SELECT FROM pg_replication_slots WHERE ${condition}`)).rowCount === count,
      );
    const source = await createSource(database);
    await client.apply([
      { kind: 'connection', name: NAME, type: 'postgres', url: databaseUrl },
      {
        kind: 'sync',
        name: NAME,
        enabled: follows,
        source: { port, config: { connection: NAME, table: SOURCE } },
        sink: { port: 'postgres.table', config: { connection: NAME, table: 'orders', key: ['id'] } },
      },
    ]);
    if (follows) {
      await untilSlots('active_pid IN (SELECT pid FROM pg_stat_replication)', 1);
      await send('pause');
      await untilSlots('active', 0);
    }
    return {
      load: source.load,
      start: () => send('resume'),
      async close() {
        await control((id) => client.deleteAutomation(NAME, id));
        await untilSlots('true', 0);
        await source.drop();
      },
    };
  },
});
