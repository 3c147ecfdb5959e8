{{/* The environment of a service's container. */}}
{{- define "pawl.environment" -}}
{{- $root := first . }}
{{- $component := last . }}
{{- with $root.Values }}
{{- $secret := required "secret must name the Secret that holds Pawl's keys" .secret }}
{{- if not (has .database.sslmode (list "verify-full" "no-verify" "disable")) }}
{{- fail "database.sslmode must be verify-full, no-verify or disable" }}
{{- end }}
{{- include "pawl.fromSecret" (list "PAWL_DATABASE_URL" (.database.urlSecret | default $secret) .database.urlKey false) }}
{{- if .nats.enabled }}
{{ include "pawl.fromSecret" (list "NATS_SERVICE_PASSWORD" $secret "NATS_SERVICE_PASSWORD" false) }}
{{- $login := printf "%s://service:$(NATS_SERVICE_PASSWORD)" (empty .nats.tlsSecret | ternary "nats" "tls") }}
- name: PAWL_NATS_URL
  value: {{ include "pawl.natsUrls" (list $root $login 4222) | fromJsonArray | join "," | quote }}
{{- else }}
{{ include "pawl.fromSecret" (list "PAWL_NATS_URL" $secret "PAWL_NATS_URL" false) }}
{{- end }}
{{- if ne $component "dispatcher" }}
{{- range $key := list "PAWL_SECRET_KEY" "PAWL_NEXT_SECRET_KEY" "PAWL_PREVIOUS_SECRET_KEY" }}
{{ include "pawl.fromSecret" (list $key $secret $key (ne $key "PAWL_SECRET_KEY")) }}
{{- end }}
{{- end }}
{{- if eq $component "intake" }}
{{ include "pawl.fromSecret" (list "PAWL_BOOTSTRAP_TOKEN" $secret "PAWL_BOOTSTRAP_TOKEN" true) }}
{{- end }}
{{- $ca := empty .database.caSecret | ternary "" "&sslrootcert=/etc/pawl/postgres/ca.crt" }}
{{- $settings := dict "PAWL_STREAM_REPLICAS" .nats.streamReplicas "PAWL_DATABASE_PARAMETERS" (printf "sslmode=%s%s" .database.sslmode $ca) }}
{{- if .nats.tlsSecret }}
{{- $_ := set $settings "NODE_EXTRA_CA_CERTS" "/etc/pawl/nats/ca.crt" }}
{{- end }}
{{- if has $component (list "rounds" "runs") }}
{{- $_ := set $settings "PAWL_WORKER_ROLES" $component }}
{{- end }}
{{- range $name, $value := mergeOverwrite $settings .settings (include "pawl.values" $ | fromYaml).settings }}
- name: {{ $name }}
  {{- /* As JSON, a large number keeps its digits. */}}
  value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
{{- end }}
{{- end }}
{{- end }}
