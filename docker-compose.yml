# Start it with deploy/up, which first writes new secrets into .env. See docs/operations/deploy.md.
name: pawl

x-settings: &settings
  PAWL_DATABASE_URL: postgres://pawl:${POSTGRES_PASSWORD:?run deploy/up, which generates the secrets}@postgres:5432/pawl
  PAWL_NATS_URL: nats://service:${NATS_SERVICE_PASSWORD:?run deploy/up}@nats:4222
  PAWL_LOG_LEVEL:
  PAWL_PLUGINS:
  PAWL_RETENTION:
  OTEL_EXPORTER_OTLP_ENDPOINT:

x-keys: &keys
  PAWL_SECRET_KEY: ${PAWL_SECRET_KEY:?run deploy/up}
  PAWL_NEXT_SECRET_KEY:
  PAWL_PREVIOUS_SECRET_KEY:

x-container: &container
  restart: unless-stopped
  stop_grace_period: 30s
  security_opt: ['no-new-privileges:true']
  logging:
    driver: local

x-check: &check
  interval: 5s
  timeout: 5s
  retries: 3
  start_period: 60s

x-service: &service
  <<: *container
  build: .
  init: true
  read_only: true
  cap_drop: [ALL]
  depends_on:
    postgres: { condition: service_healthy }
    nats: { condition: service_healthy }
  healthcheck:
    <<: *check
    test:
      - CMD
      - node
      - --eval
      - "fetch('http://127.0.0.1:7295/health/ready').then(({ ok }) => process.exit(ok ? 0 : 1))"

services:
  postgres:
    <<: *container
    image: postgres:18-alpine
    # Each replica of a service opens up to 13.
    command: [postgres, -c, max_connections=300, -c, shared_buffers=256MB, -c, max_wal_size=2GB]
    shm_size: 256m
    environment:
      POSTGRES_USER: pawl
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/up}
    volumes: ['postgres:/var/lib/postgresql']
    healthcheck:
      <<: *check
      # Over TCP, because the server that runs during the first start listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, '5432', --username, pawl]

  nats:
    <<: *container
    image: nats:2.15-alpine
    command: [nats-server, --config, /etc/nats/nats.conf, --port, '4222', --http_port, '8222']
    read_only: true
    environment:
      # NATS reads a variable as a piece of its config, so text needs quotes of its own.
      NATS_STORE: '"/data"'
      NATS_SERVICE_PASSWORD: '"${NATS_SERVICE_PASSWORD:?run deploy/up}"'
      NATS_CLIENT_PASSWORD: '"${NATS_CLIENT_PASSWORD:?run deploy/up}"'
    ports: ['127.0.0.1:${NATS_PORT:-4222}:4222']
    volumes: ['nats:/data', './deploy/helm/nats.conf:/etc/nats/nats.conf:ro,z']
    healthcheck:
      <<: *check
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:8222/healthz']

  intake:
    <<: *service
    command: [serve, intake]
    environment:
      <<: [*settings, *keys]
      PAWL_BOOTSTRAP_TOKEN:
    ports: ['127.0.0.1:${API_PORT:-7295}:7295']

  dispatcher:
    <<: *service
    command: [serve, dispatcher]
    environment: *settings

  worker:
    <<: *service
    command: [serve, worker]
    environment:
      <<: [*settings, *keys]
    volumes: ['files:/data']

  sink:
    <<: *service
    command: [serve, sink]
    environment:
      <<: [*settings, *keys]
    volumes: ['files:/data']

volumes:
  postgres:
  nats:
  # For directory connections.
  files:
