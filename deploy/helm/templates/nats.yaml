{{- if .Values.nats.enabled }}
{{- $it := list $ "nats" }}
{{- $name := printf "%s-nats" .Release.Name }}
{{- $config := include "pawl.natsConfig" $ }}
{{- with .Values.nats }}
{{- if gt (int .streamReplicas) (int .replicas) }}
{{- fail "nats.streamReplicas cannot be more than nats.replicas" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "pawl.metadata" $it | nindent 2 }}
data:
  nats.conf: |
    {{- $config | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "pawl.metadata" $it | nindent 2 }}
spec:
  selector:
    {{- include "pawl.selector" $it | nindent 4 }}
  ports:
    - { name: nats, port: 4222 }
---
apiVersion: v1
kind: Service
metadata:
  {{- include "pawl.metadata" (list $ "nats-peers") | nindent 2 }}
spec:
  clusterIP: None
  # The servers have to find each other before any of them is ready.
  publishNotReadyAddresses: true
  selector:
    {{- include "pawl.selector" $it | nindent 4 }}
  ports:
    - { name: nats, port: 4222 }
    - { name: cluster, port: 6222 }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "pawl.metadata" $it | nindent 2 }}
spec:
  serviceName: {{ $name }}-peers
  replicas: {{ .replicas }}
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "pawl.selector" $it | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "pawl.selector" $it | nindent 8 }}
      annotations:
        checksum/config: {{ sha256sum $config | quote }}
    spec:
      {{- include "pawl.pod" $it | nindent 6 }}
      terminationGracePeriodSeconds: 60
      containers:
        - name: nats
          image: {{ .image | quote }}
          command: [nats-server, --config, /etc/nats/nats.conf]
          # NATS reads a variable as a piece of its config, so text needs quotes of its own.
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: { fieldPath: metadata.name }
            - { name: NATS_NAME, value: '"$(POD_NAME)"' }
            - { name: NATS_STORE, value: '"/data"' }
            {{- range $user := concat (list "service" "client" "route") .clients }}
            {{- $key := include "pawl.natsPassword" $user }}
            {{- include "pawl.fromSecret" (list (printf "PLAIN_%s" $key) $.Values.secret $key false) | nindent 12 }}
            - { name: {{ $key }}, value: '"$(PLAIN_{{ $key }})"' }
            {{- end }}
            - name: NATS_ROUTES
              value: {{ include "pawl.natsUrls" (list $ "nats://route:$(PLAIN_NATS_ROUTE_PASSWORD)" 6222) | quote }}
          ports:
            - { name: nats, containerPort: 4222 }
            - { name: cluster, containerPort: 6222 }
            - { name: monitor, containerPort: 8222 }
          # A restarted server counts only once its streams have caught up, so that a rollout keeps a quorum.
          startupProbe:
            httpGet: { path: /healthz, port: monitor }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 180
          livenessProbe:
            httpGet: { path: "/healthz?js-enabled-only=true", port: monitor }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: "/healthz?js-server-only=true", port: monitor }
            timeoutSeconds: 5
          resources: {{ toJson .resources }}
          {{- include "pawl.containerSecurity" $ | nindent 10 }}
          volumeMounts:
            - { name: config, mountPath: /etc/nats, readOnly: true }
            - { name: data, mountPath: /data }
            {{- if .tlsSecret }}
            - { name: tls, mountPath: /etc/nats-tls, readOnly: true }
            {{- end }}
      volumes:
        - name: config
          configMap: { name: {{ $name }} }
        {{- if .tlsSecret }}
        - name: tls
          secret: { secretName: {{ .tlsSecret | quote }} }
        {{- end }}
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .storageClass }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests: { storage: {{ .storage }} }
---
{{ include "pawl.budget" $it }}
{{- end }}
{{- end }}
