apiVersion: v2
name: pawl
description: A self-hosted engine for durable automations, on NATS JetStream and Postgres
type: application
version: 0.1.0
appVersion: 0.1.0
