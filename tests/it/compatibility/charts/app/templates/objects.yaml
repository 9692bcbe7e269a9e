{{- $colour := .Values.colour | default "blue" }}
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }} }
data: {password: {{ randAlphaNum 16 | b64enc }} }
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }} }
data:
  colour: {{ $colour }}
  {{- if .Values.refused }}
  the server refuses this key: ""
  {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }} }
spec:
  selector:
    matchLabels: {app: {{ .Release.Name }} }
  template:
    metadata:
      labels: {app: {{ .Release.Name }} }
    spec:
      containers: [{name: main, image: "app:{{ $colour }}"}]
