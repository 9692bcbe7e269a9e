{{- $password := randAlphaNum 24 }}
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }} }
stringData:
  password: {{ quote $password }}
  login: {{ htpasswd "admin" $password | quote }}
  id: {{ uuidv4 | quote }}
  number: {{ randInt 0 1000000 | quote }}
  certificate: {{ (genSelfSignedCert "example.com" nil nil 365).Cert | quote }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }} }
data:
  colour: {{ .Values.colour | default "blue" }}
  made: {{ now | unixEpoch | quote }}
  revision: {{ quote .Release.Revision }}
