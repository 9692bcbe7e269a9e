{{- range list "server" "client" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $.Release.Name }}-{{ . }}
data:
  role: {{ . | quote }}
{{- end }}
