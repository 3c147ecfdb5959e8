image:
  # Where you pushed the image that the Dockerfile builds.
  repository: pawl
  # The chart's appVersion by default.
  tag: ''
  pullSecrets: []

# The Secret that holds the keys below. The chart only refers to it, and no secret passes through Helm.
#   PAWL_DATABASE_URL, PAWL_SECRET_KEY, PAWL_BOOTSTRAP_TOKEN
#   While the key is rotated: PAWL_NEXT_SECRET_KEY or PAWL_PREVIOUS_SECRET_KEY
#   With nats.enabled: NATS_SERVICE_PASSWORD, NATS_CLIENT_PASSWORD and NATS_ROUTE_PASSWORD, of letters and digits
#   Without: PAWL_NATS_URL
secret: pawl

# Settings for every service, such as PAWL_RETENTION or OTEL_EXPORTER_OTLP_ENDPOINT.
settings: {}

database:
  # Another Secret that holds the URL, such as the one that a Postgres operator writes.
  urlSecret: ''
  urlKey: PAWL_DATABASE_URL
  # verify-full, no-verify or disable. It overrides what the URL says.
  sslmode: verify-full
  # A Secret with ca.crt, if a private authority signed the server's certificate.
  caSecret: ''

nats:
  # Runs NATS in this release. For a NATS of your own, see nats.conf in this chart.
  enabled: true
  image: nats:2.15-alpine
  replicas: 3
  # The servers that keep a copy of each new stream.
  streamReplicas: 3
  # A Secret with tls.crt, tls.key and ca.crt, as cert-manager writes it. It turns on TLS for services, clients and
  # between the servers. The certificate must be for <release>-nats and *.<release>-nats-peers, as server and as client.
  # For a NATS of your own, only ca.crt is read, and PAWL_NATS_URL starts with tls://.
  tlsSecret: ''
  # More client logins, each in an account of its own. The password of "billing" is NATS_BILLING_PASSWORD in the Secret.
  clients: []
  storage: 20Gi
  storageClass: ''
  resources:
    requests: { cpu: 250m, memory: 512Mi }
    limits: { memory: 2Gi }

# What the five Deployments below have in common. Each may set any of these for itself.
defaults:
  replicas: 2
  settings: {}
  resources:
    requests: { cpu: 250m, memory: 300Mi }
    limits: { memory: 512Mi }
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

intake: {}
dispatcher: {}
sink: {}
# The workers of syncs and other automations. With autoscaling, they grow while more than dueSlots wait
# in all, or each holds more than heldSlots.
rounds:
  autoscaling: { maxReplicas: 10, dueSlots: 8, heldSlots: 24 }
# The workers of workflow runs.
runs:
  autoscaling: { maxReplicas: 10, dueSlots: 250, heldSlots: 750 }

autoscaling:
  # Scales both kinds of worker on the backlog of due slots, from `replicas` up. It needs KEDA.
  enabled: false
  prometheusUrl: ''
  # The labels that pick this release's dispatchers in Prometheus. By default its namespace and the pods' names.
  selector: ''

files:
  # A ReadWriteMany claim, which workers and sinks mount at /data for directory connections.
  claim: ''

ingress:
  # Setting a host creates an Ingress for intake.
  host: ''
  className: ''
  tlsSecret: ''
  annotations: {}

monitoring:
  # A PodMonitor, for the Prometheus operator. The pods have prometheus.io annotations either way.
  podMonitor: false
  # The labels by which your Prometheus finds monitors and rules.
  labels: {}
  # --set-file monitoring.alerts=deploy/monitoring/alerts.yml makes a PrometheusRule.
  alerts: ''
  # --set-file monitoring.dashboard=deploy/monitoring/dashboard.json makes a ConfigMap for Grafana's sidecar.
  dashboard: ''
