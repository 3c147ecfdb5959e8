{{- $it := list $ "intake" -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "pawl.metadata" $it | nindent 2 }}
spec:
  selector:
    {{- include "pawl.selector" $it | nindent 4 }}
  ports:
    - { name: http, port: 7295, targetPort: http }
{{- with .Values.ingress }}
{{- if .host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "pawl.metadata" $it | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ . | quote }}
  {{- end }}
  tls:
    - hosts: [{{ .host | quote }}]
      {{- with .tlsSecret }}
      secretName: {{ . | quote }}
      {{- end }}
  rules:
    - host: {{ .host | quote }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: {{ $.Release.Name }}-intake, port: { name: http } }
{{- end }}
{{- end }}
