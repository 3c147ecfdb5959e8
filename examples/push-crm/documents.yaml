kind: connection
name: crm
type: http
url: ${env:CRM_URL}
---
kind: thread
name: people
---
kind: sync
name: people-to-crm
source:
  port: thread
  config: { thread: people }
transform:
  map: { name: payload.name, plan: payload.plan }
sink:
  port: http
  config:
    connection: crm
    path: /contacts
    ref: body.id
    update: { method: PATCH, path: '/contacts/${{ ref }}' }
    delete: { method: DELETE, path: '/contacts/${{ ref }}' }
