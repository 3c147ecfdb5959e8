import { orderRow } from '../../../../dist/apps/cli/demo/orders.js';

export const SOURCE = 'source_orders';

/** A table like the destination, for a side to read. */
export async function createSource(database) {
  await database.query(`CREATE TABLE ${SOURCE} (LIKE orders INCLUDING ALL)`);
  const insert = `INSERT INTO ${SOURCE} SELECT * FROM json_populate_recordset(null::orders, $1)`;
  return {
    load: (orders) => database.query(insert, [JSON.stringify(orders.map(({ id }) => orderRow(id)))]),
    drop: () => database.query(`DROP TABLE ${SOURCE}`),
  };
}
