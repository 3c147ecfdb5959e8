const UPSERT = `
  INSERT INTO orders (id, customer_id, country, sku, total_cents, currency, placed_at)
  SELECT * FROM unnest($1::bigint[], $2::text[], $3::text[], $4::text[], $5::int[], $6::text[], $7::timestamptz[])
  ON CONFLICT (id) DO UPDATE SET
    customer_id = excluded.customer_id, country = excluded.country, sku = excluded.sku,
    total_cents = excluded.total_cents, currency = excluded.currency, placed_at = excluded.placed_at`;

/** What examples/orders/sync.yaml maps in CEL. */
export const recordOf = (order) => ({
  id: order.id,
  customer_id: order.customer.id,
  country: order.shipping.country,
  sku: order.product.sku,
  total_cents: order.quantity * order.product.price_cents,
  currency: order.payment.currency,
  placed_at: order.placed_at,
});

const COLUMNS = ['id', 'customer_id', 'country', 'sku', 'total_cents', 'currency', 'placed_at'];

/** One prepared, set-based statement for a batch. Every side but Pawl writes with it. */
export function upsertOf(orders) {
  const records = orders.map(recordOf);
  return {
    name: 'upsert-orders',
    text: UPSERT,
    values: COLUMNS.map((column) => records.map((record) => record[column])),
  };
}
