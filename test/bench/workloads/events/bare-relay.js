import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import pg from 'pg';
import { openDestination } from './destination.js';
import { upsertOf } from './upsert.js';

const STREAM = 'BARE_RELAY';
const SUBJECT = 'bench.relay';
const SINK = 'bench.sink';
const MOVE = 'UPDATE relay_cursor SET sequence = ';
const PAGE = 1000;

/**
 * The limit of this shape, not a product: one loop that reads JetStream, maps in JavaScript, and commits
 * each page with its cursor while the next is fetched. Like Pawl, it packs many events into a message. Single
 * events come from a consumer, and cross NATS once more on their way to the table, as Pawl's do.
 */
export const bareRelay = {
  name: 'bare-relay',
  role: 'limit',
  settings: [{ page: PAGE }],
  uses: ['nats'],
  durability: "syncs as Pawl does, but has no HTTP API, checks no event and ignores events' ids",

  async open({ database, databaseUrl, jetStreamUrl: { host, username, password } }, { page }, job) {
    const nats = await connect({ servers: host, user: username, pass: password });
    const manager = await jetstreamManager(nats);
    const jetStream = manager.jetstream();
    await manager.streams.add({ name: STREAM, subjects: [SUBJECT] });
    await database.query('CREATE TABLE relay_cursor AS SELECT 0::bigint AS sequence');
    const destination = new pg.Client({ connectionString: databaseUrl });
    await destination.connect();

    const endpoint = job.webhook && openDestination({}, job);

    let lastSequence = 0;
    let following;
    /** Does what can be done beforehand, and gives the function that delivers a page and moves the cursor. */
    const prepare = (message, sequence) => {
      const orders = message.json().map(({ data }) => data);
      if (endpoint) return () => endpoint.write(orders).then(() => destination.query(MOVE + sequence));
      const { name, text, values } = upsertOf(orders);
      const query = { name, text: `WITH moved AS (${MOVE} $8) ${text}`, values: [...values, sequence] };
      return () => destination.query(query);
    };
    const read = async (seq) =>
      seq <= lastSequence && prepare(await manager.streams.getMessage(STREAM, { seq }), seq);
    const follow = async (messages) => {
      const callback = (_error, page) =>
        prepare(page, page.subject.split('.').at(-1))().then(() => page.respond());
      nats.subscribe(`${SINK}.*`, { callback });
      for await (const { seq, data } of messages)
        await nats.request(`${SINK}.${seq}`, data, { timeout: 30_000 });
    };

    return {
      async load(orders) {
        for (let first = 0; first < orders.length; first += page) {
          const events = orders.slice(first, first + page).map((data) => ({ type: 'order.placed', data }));
          const { seq } = await jetStream.publish(SUBJECT, JSON.stringify(events));
          lastSequence = Math.max(lastSequence, seq);
        }
      },
      async start() {
        if (job.live) {
          const messages = await (await jetStream.consumers.get(STREAM)).consume();
          following = { messages, ended: follow(messages) };
          return;
        }
        for (let sequence = 1, write = await read(1); write; sequence++) {
          [write] = await Promise.all([read(sequence + 1), write()]);
        }
      },
      async close() {
        await Promise.all([following?.messages.close(), following?.ended, endpoint?.close()]);
        await manager.streams.delete(STREAM);
        await nats.close();
        await destination.end();
        await database.query('DROP TABLE relay_cursor');
      },
    };
  },
};
