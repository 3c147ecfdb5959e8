import pg from 'pg';
import { upsertOf } from '../events/upsert.js';
import { createSource, SOURCE } from './source.js';

/**
 * The limit of this shape, not a product: one loop that reads a page by key, and upserts it with its cursor
 * while the next is read. Values stay text.
 */
export const bareCopy = {
  name: 'bare-copy',
  role: 'limit',
  settings: [{ page: 4000 }, { page: 1000 }],

  async open({ database, databaseUrl }, { page }) {
    const source = await createSource(database);
    await database.query('CREATE TABLE copy_cursor AS SELECT 0::bigint AS id');
    const [reader, writer] = [0, 1].map(() => new pg.Client({ connectionString: databaseUrl }));
    await Promise.all([reader.connect(), writer.connect()]);

    const text = `SELECT * FROM ${SOURCE} WHERE id > $1 ORDER BY id LIMIT ${page}`;
    const read = async (after) => {
      const query = { text, values: [after], rowMode: 'array', types: { getTypeParser: () => String } };
      return (await reader.query(query)).rows;
    };
    const commit = async (rows, last) => {
      await writer.query('BEGIN');
      await writer.query({
        ...upsertOf([]),
        values: rows[0].map((_, column) => rows.map((row) => row[column])),
      });
      await writer.query(`UPDATE copy_cursor SET id = ${last}; COMMIT`);
    };

    return {
      load: source.load,
      async start() {
        for (let rows = await read(0); rows.length > 0;) {
          const [last] = rows.at(-1);
          [rows] = await Promise.all([read(last), commit(rows, last)]);
        }
      },
      async close() {
        await Promise.all([reader.end(), writer.end()]);
        await database.query('DROP TABLE copy_cursor');
        await source.drop();
      },
    };
  },
};
