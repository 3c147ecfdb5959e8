kind: sync
name: stock-captured
source:
  port: postgres.changes
  config: { connection: shop, table: stock }
sink:
  port: postgres.table
  config: { connection: shop, table: stock_captured, key: [warehouse, sku] }
