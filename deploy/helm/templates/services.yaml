{{- range $component := list "intake" "dispatcher" "rounds" "runs" "sink" }}
{{- $it := list $ $component }}
{{- $own := include "pawl.values" $it | fromYaml }}
{{- $isWorker := has $component (list "rounds" "runs") }}
{{- $hasFiles := and $.Values.files.claim (or $isWorker (eq $component "sink")) }}
{{- $authorities := dict "postgres" $.Values.database.caSecret "nats" $.Values.nats.tlsSecret }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "pawl.metadata" $it | nindent 2 }}
spec:
  {{- if not (and $isWorker $.Values.autoscaling.enabled) }}
  replicas: {{ $own.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels:
      {{- include "pawl.selector" $it | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "pawl.selector" $it | nindent 8 }}
      annotations:
        {{- merge $own.podAnnotations (dict "prometheus.io/scrape" "true" "prometheus.io/port" "7295") | toYaml | nindent 8 }}
    spec:
      {{- include "pawl.pod" $it | nindent 6 }}
      terminationGracePeriodSeconds: 30
      containers:
        - name: pawl
          image: {{ printf "%s:%v" $.Values.image.repository ($.Values.image.tag | default $.Chart.AppVersion) | quote }}
          args: [serve, {{ $isWorker | ternary "worker" $component }}]
          env:
            {{- include "pawl.environment" $it | trim | nindent 12 }}
          ports:
            - { name: http, containerPort: 7295 }
          startupProbe:
            httpGet: { path: /health/live, port: http }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /health/live, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /health/ready, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if eq $component "intake" }}
          # Requests keep coming until every node has dropped the pod from the Service.
          lifecycle:
            preStop:
              exec: { command: [sleep, "5"] }
          {{- end }}
          resources: {{ toJson $own.resources }}
          {{- include "pawl.containerSecurity" $ | nindent 10 }}
          volumeMounts:
            {{- range $server, $secret := $authorities }}
            {{- if $secret }}
            - { name: {{ $server }}, mountPath: /etc/pawl/{{ $server }}, readOnly: true }
            {{- end }}
            {{- end }}
            {{- if $hasFiles }}
            - { name: files, mountPath: /data }
            {{- end }}
      volumes:
        {{- range $server, $secret := $authorities }}
        {{- if $secret }}
        - name: {{ $server }}
          secret: { secretName: {{ $secret | quote }}, items: [{ key: ca.crt, path: ca.crt }] }
        {{- end }}
        {{- end }}
        {{- if $hasFiles }}
        - name: files
          persistentVolumeClaim: { claimName: {{ $.Values.files.claim | quote }} }
        {{- end }}
---
{{ include "pawl.budget" $it }}
{{- end }}
