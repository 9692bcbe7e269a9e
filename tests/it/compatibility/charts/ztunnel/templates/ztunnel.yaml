apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: ztunnel
spec:
  selector:
    matchLabels: {app: ztunnel}
  template:
    metadata:
      labels: {app: ztunnel}
    spec:
      containers:
      - name: istio-proxy
        image: {{ .Values.image | default (print (.Values.global.hub | default "example.com") "/ztunnel:" .Chart.Version) }}
        args: [{{ .Values.logLevel | default "unset" }}, {{ .Values.revision | default "default" }}]
