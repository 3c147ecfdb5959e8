kind: connection
name: shop
type: postgres
url: ${env:SHOP_DATABASE_URL}
