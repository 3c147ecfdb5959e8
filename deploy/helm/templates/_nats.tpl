{{- define "pawl.natsPassword" -}}
NATS_{{ upper . }}_PASSWORD
{{- end }}

{{/* nats.conf with an account for each further client, and what a server of this release adds to it. */}}
{{- define "pawl.natsConfig" -}}
{{- $shared := .Files.Get "nats.conf" }}
{{- $model := regexFind `(?m)^  CLIENTS .*$` $shared }}
{{- $accounts := list $model }}
{{- range .Values.nats.clients }}
{{- if or (not (regexMatch "^[a-z][a-z0-9_]*$" .)) (has . (list "service" "client" "route")) }}
{{- fail (printf "nats.clients: %q must be lower-case letters, digits and _, and not service, client or route" .) }}
{{- end }}
{{- $line := $model | replace "CLIENTS" (printf "CLIENT_%s" (upper .)) | replace "user: client" (printf "user: %q" .) }}
{{- $accounts = append $accounts (replace "NATS_CLIENT_PASSWORD" (include "pawl.natsPassword" .) $line) }}
{{- end }}
{{- $shared | replace $model (join "\n" $accounts) }}
server_name: $NATS_NAME
port: 4222
http_port: 8222
{{- $certificate := `cert_file: "/etc/nats-tls/tls.crt", key_file: "/etc/nats-tls/tls.key", ca_file: "/etc/nats-tls/ca.crt"` }}
{{- if .Values.nats.tlsSecret }}
tls { {{ $certificate }} }
{{- end }}
{{- if gt (int .Values.nats.replicas) 1 }}
cluster {
  name: pawl
  port: 6222
  # Clients would be told the pods' addresses, which change and are in no certificate.
  no_advertise: true
  authorization { user: route, password: $NATS_ROUTE_PASSWORD }
  routes: $NATS_ROUTES
  {{- if .Values.nats.tlsSecret }}
  tls { {{ $certificate }} }
  {{- end }}
}
{{- end }}
{{- end }}
