import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import pg from 'pg';
import { upsertOf } from './upsert.js';

const STREAM = 'BARE_RELAY';
const SUBJECT = 'bench.relay';
const PAGE = 1000;

/**
 * The limit of this shape, not a product: one loop that reads JetStream, maps in JavaScript, and commits
 * each page with its cursor while the next is fetched. Like Pawl, it packs many events into a message.
 */
export const bareRelay = {
  name: 'bare-relay',
  role: 'limit',
  settings: [{ page: PAGE }],

  async open({ database, databaseUrl, jetStreamUrl: { host, username, password } }, { page }) {
    const nats = await connect({ servers: host, user: username, pass: password });
    const manager = await jetstreamManager(nats);
    const jetStream = manager.jetstream();
    await manager.streams.add({ name: STREAM, subjects: [SUBJECT] });
    await database.query('CREATE TABLE relay_cursor AS SELECT 0::bigint AS sequence');
    const destination = new pg.Client({ connectionString: databaseUrl });
    await destination.connect();

    let lastSequence = 0;
    const read = async (seq) => {
      if (seq > lastSequence) return undefined;
      const message = await manager.streams.getMessage(STREAM, { seq });
      return upsertOf(message.json().map(({ data }) => data));
    };
    const commit = async (upsert, sequence) => {
      await destination.query('BEGIN');
      await destination.query(upsert);
      await destination.query(`UPDATE relay_cursor SET sequence = ${sequence}; COMMIT`);
    };

    return {
      async load(orders) {
        for (let first = 0; first < orders.length; first += page) {
          const events = orders.slice(first, first + page).map((data) => ({ type: 'order.placed', data }));
          ({ seq: lastSequence } = await jetStream.publish(SUBJECT, JSON.stringify(events)));
        }
      },
      async start() {
        for (let sequence = 1, upsert = await read(1); upsert; sequence++) {
          [upsert] = await Promise.all([read(sequence + 1), commit(upsert, sequence)]);
        }
      },
      async close() {
        await manager.streams.delete(STREAM);
        await nats.close();
        await destination.end();
        await database.query('DROP TABLE relay_cursor');
      },
    };
  },
};
