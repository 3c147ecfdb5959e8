# An order that is picked up has no `shipping`, and one checkout sends its currency in lower case.
kind: sync
name: orders-to-table
source:
  port: thread
  config: { thread: orders, type: order.placed, key: payload.id }
transform:
  map:
    id: payload.id
    customer_id: payload.customer.id
    country: payload.?shipping.?country.orValue(payload.customer.country)
    sku: payload.product.sku
    total_cents: payload.quantity * payload.product.price_cents
    currency: payload.payment.currency.upperAscii()
    placed_at: payload.placed_at
sink:
  port: postgres.table
  config: { connection: shop, table: orders, key: [id] }
