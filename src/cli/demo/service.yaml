apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas | default 2 }}
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
      {{- with .Values.outcome }}
      annotations: {sandbox.evenkeel.dev/outcome: {{ . }}}
      {{- end }}
    spec:
      containers:
      - name: service
        image: registry.example.com/{{ .Release.Name }}:{{ .Values.tag | default .Chart.Version }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  selector: {app: {{ .Release.Name }}}
  ports:
  - port: 80
{{- if .Values.cache }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-cache
data:
  size: 256Mi
{{- end }}
