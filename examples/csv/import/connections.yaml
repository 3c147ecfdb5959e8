kind: connection
name: shop
type: postgres
url: ${env:SHOP_DATABASE_URL}
---
kind: connection
name: exchange
type: directory
path: ${env:EXCHANGE_FOLDER}
