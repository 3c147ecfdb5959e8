kind: connection
name: shop
type: postgres
url: ${env:SHOP_DATABASE_URL}
---
kind: connection
name: billing
type: http
url: ${env:BILLING_URL}/v1
auth:
  type: oauth2
  token_url: ${env:BILLING_URL}/oauth/token
  client_id: pawl
  client_secret: ${env:BILLING_SECRET}
---
kind: sync
name: pull-customers
source:
  port: http.pages
  config:
    connection: billing
    path: /customers
    items: body.data
    key: payload.id
poll: { interval: 5m }
reconcile: true
transform:
  map: { id: payload.id, name: payload.name, plan: payload.plan }
sink:
  port: postgres.table
  config: { connection: shop, table: api_customers, key: [id] }
