# Its name doesn't follow the release's, so a successor has it too.
apiVersion: v1
kind: ConfigMap
metadata: {name: sealed}
immutable: true
data:
  seal: {{ .Values.global.seal }}
