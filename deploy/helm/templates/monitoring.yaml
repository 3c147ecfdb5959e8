{{- $metadata := include "pawl.metadata" (list $ "monitoring") | fromYaml }}
{{- with .Values.monitoring }}
{{- $labelled := mergeOverwrite (deepCopy $metadata) (dict "labels" .labels) }}
{{- if .podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{ toJson $labelled }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: pawl
      app.kubernetes.io/instance: {{ $.Release.Name | quote }}
  podMetricsEndpoints:
    - { port: http, interval: 15s }
{{- end }}
{{- with .alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ toJson $labelled }}
spec:
  {{- . | nindent 2 }}
{{- end }}
{{- with .dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{ mergeOverwrite $metadata (dict "labels" (dict "grafana_dashboard" "1")) | toJson }}
data:
  pawl.json: {{ toJson . }}
{{- end }}
{{- end }}
