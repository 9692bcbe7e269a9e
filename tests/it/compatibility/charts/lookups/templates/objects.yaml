{{- $own := lookup "v1" "Secret" .Release.Namespace .Release.Name }}
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }} }
data:
  password: {{ dig "data" "password" (randAlphaNum 24 | b64enc) $own }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }} }
data:
  colour: {{ .Values.colour | default "blue" }}
  region: {{ (lookup "v1" "ConfigMap" .Release.Namespace "someone-elses").data.region }}
  existed: {{ not (empty $own) | quote }}
