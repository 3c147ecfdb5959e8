kind: connection
name: shop
type: postgres
url: ${env:SHOP_DATABASE_URL}
---
kind: thread
name: github
webhook:
  scheme: github
  secret: ${env:GITHUB_WEBHOOK_SECRET}
---
# A push has no key, so each is a record of its own, and a later push removes no earlier commit.
kind: sync
name: commits
source:
  port: thread
  config: { thread: github, type: push }
transform:
  each: { item: commit, in: payload.commits, key: commit.id }
  map:
    repository: payload.repository.full_name
    sha: commit.id
    message: commit.message
    author: commit.author.name
    committed_at: commit.timestamp
sink:
  port: postgres.table
  config: { connection: shop, table: commits, key: [repository, sha] }
