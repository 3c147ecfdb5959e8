import { strictEqual } from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { batches, inFlight, until, upTo } from '../harness/loops.js';
import { backlog, checkRows, fromThread, intoTable, plainEvent, plainRows } from '../harness/shapes.js';

const HOT_KEYS = 8;
const COLUMNS = upTo(99);
const HASHES_IN_10_KB = 320;
const EVENTS_PER_AUTOMATION = 20;
const APPENDS_PER_AUTOMATION = 4;

const md5 = (text) => createHash('md5').update(text).digest('hex');
const series = (size) => `FROM generate_series(1, ${size}) n`;

/** A backlog of `event`s into a new table, which must end as `rows`. `before` may first deliver or fill something. */
const drained = ({ event = plainEvent, rows = plainRows, columns, key, transform, before, receipts }) =>
  async function prepare(rig, size, name) {
    const sync = { transform, sink: await intoTable(rig, name, columns, key) };
    await before?.(rig, size, name, sync);
    return {
      work: await backlog(rig, name, size, event, sync),
      async check() {
        await checkRows(rig, name, rows(size));
        if (receipts) strictEqual((await rig.client.status(name)).receipts, size);
      },
    };
  };

/** Each has a thread of its own, and gets a few small appends while it runs. Here the clock covers the appends too. */
async function manyAutomations(rig, size, name) {
  const sink = await intoTable(rig, name);
  const automations = Math.ceil(size / EVENTS_PER_AUTOMATION);
  const threads = upTo(automations).map((n) => `${name}_${n}`);
  await rig.client.apply(
    threads.flatMap((thread) => [
      { kind: 'thread', name: thread },
      { kind: 'sync', name: thread, source: fromThread(thread), sink },
    ]),
  );
  const length = EVENTS_PER_AUTOMATION / APPENDS_PER_AUTOMATION;
  const append = (ids, index) => () => rig.client.append(threads[index % automations], ids.map(plainEvent));
  const appends = [...batches(size, length)].map(append);
  const count = async () => Number((await rig.database.query(`SELECT count(*) FROM ${name}`)).rows[0].count);
  return {
    async work() {
      await inFlight(16, appends, (send) => send());
      await until(rig, 'the rows', async () => (await count()) === size, 50);
    },
    check: () => checkRows(rig, name, plainRows(size)),
  };
}

export const tableShapes = [
  {
    name: 'large',
    title: '10 kB records',
    size: 10_000,
    prepare: drained({
      // Hashes, which Postgres cannot compress away.
      event: (id) => ({
        key: String(id),
        data: {
          id,
          v: upTo(HASHES_IN_10_KB)
            .map((part) => md5(`${id % 100}-${part}`))
            .join(''),
        },
      }),
      rows: (
        size,
      ) => `SELECT n, v ${series(size)} JOIN (SELECT m, string_agg(md5(m || '-' || part), '' ORDER BY part) v
        FROM generate_series(0, 99) m, generate_series(1, ${HASHES_IN_10_KB}) part GROUP BY m) texts ON m = n % 100`,
    }),
  },
  {
    name: 'columns',
    title: '100 columns',
    size: 20_000,
    prepare: drained({
      columns: `id bigint PRIMARY KEY, ${COLUMNS.map((c) => `c${c} ${c % 2 ? 'int' : 'text'}`).join()}`,
      event: (id) => ({
        key: String(id),
        data: { id, ...Object.fromEntries(COLUMNS.map((c) => [`f${c}`, c % 2 ? id + c : `v${id + c}`])) },
      }),
      transform: {
        map: { id: 'payload.id', ...Object.fromEntries(COLUMNS.map((c) => [`c${c}`, `payload.f${c}`])) },
      },
      rows: (size) =>
        `SELECT n, ${COLUMNS.map((c) => (c % 2 ? `n + ${c}` : `'v' || n + ${c}`)).join()} ${series(size)}`,
    }),
  },
  {
    name: 'hot-table',
    title: `${HOT_KEYS} hot keys, into a table`,
    size: 200_000,
    prepare: drained({
      event: (n) => ({ key: String(n % HOT_KEYS), data: { id: n % HOT_KEYS, v: `v${n}` } }),
      rows: (size) => `SELECT n % ${HOT_KEYS}, 'v' || max(n) ${series(size)} GROUP BY 1`,
    }),
  },
  {
    name: 'updates',
    title: 'Nine updates to one insert',
    size: 200_000,
    prepare: drained({
      before: ({ database }, size, name) =>
        database.query(`INSERT INTO ${name} SELECT n, 'old' ${series(size)} WHERE n % 10 > 0`),
    }),
  },
  {
    name: 'deletes',
    title: 'Deletes',
    size: 100_000,
    prepare: drained({
      // One row more than is deleted, so that an emptied table does not pass.
      before: async (rig, size, name, sync) => (await backlog(rig, name, size + 1, plainEvent, sync))(),
      event: (id) => ({ key: String(id), op: 'delete' }),
      rows: (size) => `${plainRows(size + 1)} WHERE n > ${size}`,
    }),
  },
  {
    name: 'mixed',
    title: 'A delete after every nine upserts',
    size: 200_000,
    prepare: drained({
      event: (n) => (n % 10 === 5 ? { key: String(n - 2), op: 'delete' } : plainEvent(n)),
      rows: (size) => `${plainRows(size)} WHERE n % 10 NOT IN (3, 5)`,
    }),
  },
  {
    name: 'receipts',
    title: 'A receipt for each row',
    size: 100_000,
    prepare: drained({ event: (id) => ({ ...plainEvent(id), key: `record-${id}` }), receipts: true }),
  },
  {
    name: 'many',
    title: `Busy automations, with ${EVENTS_PER_AUTOMATION} events each`,
    size: 20_000,
    prepare: manyAutomations,
  },
  {
    name: 'filter',
    title: 'A heavy filter that passes one in ten',
    size: 100_000,
    prepare: drained({
      event: (id) => ({
        key: String(id),
        data: {
          id,
          email: `User${id}@Example.com`,
          at: new Date(id * 1000).toISOString(),
          tags: upTo(10).map((tag) => `tag-${id + tag}`),
        },
      }),
      transform: {
        filter: `payload.email.lowerAscii().matches('^[a-z0-9]+@example[.](com|org)$')
          && timestamp(payload.at) > timestamp('1970-01-01T00:00:00Z')
          && payload.tags.all(tag, tag.startsWith('tag-'))
          && size(payload.tags.filter(tag, tag.endsWith('7'))) == 1
          && payload.id % 10 == 1`,
        map: { id: 'payload.id', v: '"v" + string(payload.id)' },
      },
      rows: (size) => `${plainRows(size)} WHERE n % 10 = 1`,
    }),
  },
  {
    name: 'each',
    title: '`each`, five rows from an event',
    size: 20_000,
    prepare: drained({
      columns: 'id bigint, line int, v text, PRIMARY KEY (id, line)',
      key: ['id', 'line'],
      event: (id) => ({ key: String(id), data: { id, lines: upTo(5).map((n) => ({ n, v: `v${id + n}` })) } }),
      transform: {
        each: { item: 'line', in: 'payload.lines' },
        map: { id: 'payload.id', line: 'line.n', v: 'line.v' },
      },
      rows: (size) => `SELECT n, line, 'v' || n + line ${series(size)}, generate_series(1, 5) line`,
    }),
  },
  {
    name: 'call',
    title: '`transform.call` of a `value` method',
    size: 20_000,
    prepare: drained({
      before: ({ client }) =>
        client.apply([
          { kind: 'model', name: 'labels', methods: { of: { value: '"v" + string(inputs.id)' } } },
        ]),
      transform: { call: { model: 'labels', method: 'of' }, map: { id: 'payload.id', v: 'result' } },
    }),
  },
];
