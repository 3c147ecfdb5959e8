kind: sync
name: csv-to-table
source:
  port: file
  config:
    connection: exchange
    path: products.csv
    format: csv
    key: sku
    columns: [sku, name, price, stock, launched, note]
reconcile: true
sink:
  port: postgres.table
  config: { connection: shop, table: products, key: [sku] }
