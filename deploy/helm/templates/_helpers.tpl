{{/* Templates that take a list get the root context and a component's name. */}}

{{- define "pawl.selector" -}}
{{- $root := first . -}}
app.kubernetes.io/name: {{ eq (last .) "nats" | ternary "nats" "pawl" }}
app.kubernetes.io/instance: {{ $root.Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "pawl.metadata" -}}
{{- $root := first . -}}
name: {{ $root.Release.Name }}-{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "pawl.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}

{{/* A component's values over the defaults. */}}
{{- define "pawl.values" -}}
{{- $values := (first .).Values -}}
{{ mergeOverwrite (deepCopy $values.defaults) (get $values (last .) | default dict) | toYaml }}
{{- end }}

{{- define "pawl.budget" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "pawl.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  # A pod that waits for Postgres or NATS must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "pawl.selector" . | nindent 6 }}
{{- end }}

{{/* What the specs of all pods share. */}}
{{- define "pawl.pod" -}}
automountServiceAccountToken: false
# A Service named "pawl" would otherwise set PAWL_PORT.
enableServiceLinks: false
{{- with (first .).Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . | quote }}
  {{- end }}
{{- end }}
securityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels:
        {{- include "pawl.selector" . | nindent 8 }}
{{- range $key, $value := pick (include "pawl.values" . | fromYaml) "nodeSelector" "tolerations" "affinity" }}
{{- with $value }}
{{ $key }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{- define "pawl.containerSecurity" -}}
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: { drop: [ALL] }
{{- end }}

{{/* Takes a variable, a Secret, a key, and whether it may be missing. */}}
{{- define "pawl.fromSecret" -}}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef: { name: {{ index . 1 | quote }}, key: {{ index . 2 | quote }}, optional: {{ index . 3 }} }
{{- end }}

{{/* Takes the root context, a scheme with a login, and a port. Gives each NATS server's URL, as JSON. */}}
{{- define "pawl.natsUrls" -}}
{{- $name := (first .).Release.Name -}}
{{- $urls := list -}}
{{- range $n := until (int (first .).Values.nats.replicas) -}}
{{- $urls = append $urls (printf "%s@%s-nats-%d.%s-nats-peers:%d" (index $ 1) $name $n $name (last $)) -}}
{{- end -}}
{{ toJson $urls }}
{{- end }}
