{{- if .Values.autoscaling.enabled }}
{{- $selector := .Values.autoscaling.selector | default (printf `namespace="%s",pod=~"%s-dispatcher-.+"` .Release.Namespace .Release.Name) }}
{{- $prometheus := required "Set autoscaling.prometheusUrl to the Prometheus that scrapes Pawl" .Values.autoscaling.prometheusUrl }}
{{- range $role := list "rounds" "runs" }}
{{- $it := list $ $role }}
{{- $own := include "pawl.values" $it | fromYaml }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "pawl.metadata" $it | nindent 2 }}
spec:
  scaleTargetRef:
    name: {{ $.Release.Name }}-{{ $role }}
  minReplicaCount: {{ $own.replicas }}
  maxReplicaCount: {{ $own.autoscaling.maxReplicas }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown:
          stabilizationWindowSeconds: 600
          policies: [{ type: Pods, value: 1, periodSeconds: 300 }]
  # Every dispatcher reports the whole system, hence max.
  triggers:
    # The backlog is not divided among the replicas: one that lasts a minute adds more, however many there are.
    - type: prometheus
      metricType: Value
      metadata:
        serverAddress: {{ $prometheus | quote }}
        query: {{ printf `max(min_over_time(pawl_slots_due{role="%s",%s}[1m]))` $role $selector | quote }}
        threshold: {{ $own.autoscaling.dueSlots | quote }}
    # Enough workers leave no backlog at all, so this keeps them for as long as they are busy.
    - type: prometheus
      metricType: AverageValue
      metadata:
        serverAddress: {{ $prometheus | quote }}
        query: {{ printf `max(avg_over_time(pawl_slots_held{role="%s",%s}[1m]))` $role $selector | quote }}
        threshold: {{ $own.autoscaling.heldSlots | quote }}
{{- end }}
{{- end }}
