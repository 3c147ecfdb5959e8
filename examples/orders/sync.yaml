# This mapping has two flaws on purpose: it takes for granted that every order is shipped,
# and that every currency is in capitals. ../orders-fixed/sync.yaml corrects both.
kind: sync
name: orders-to-table
source:
  port: thread
  config: { thread: orders, type: order.placed, key: payload.id }
transform:
  map:
    id: payload.id
    customer_id: payload.customer.id
    country: payload.shipping.country
    sku: payload.product.sku
    total_cents: payload.quantity * payload.product.price_cents
    currency: payload.payment.currency
    placed_at: payload.placed_at
sink:
  port: postgres.table
  config: { connection: shop, table: orders, key: [id] }
