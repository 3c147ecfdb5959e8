kind: sync
name: table-to-csv
source:
  port: postgres.table
  config: { connection: shop, table: products }
sink:
  port: file.rows
  config: { connection: exchange, path: out/products.csv, format: csv, bom: true }
---
kind: sync
name: csv-back
source:
  port: file
  config: { connection: exchange, path: out/products.csv, format: csv, key: sku }
poll: { interval: 1s }
sink:
  port: postgres.table
  config: { connection: shop, table: products_again, key: [sku] }
