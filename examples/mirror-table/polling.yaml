kind: sync
name: stock-polled
source:
  port: postgres.table
  config: { connection: shop, table: stock }
poll: { interval: 1s }
# A poll cannot see a row that is gone. Comparing keys finds those.
reconcile: { every: 1m }
sink:
  port: postgres.table
  config: { connection: shop, table: stock_polled, key: [warehouse, sku] }
