# For the Prometheus operator. Add the labels that your Prometheus selects PodMonitors by.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: evenkeel
  namespace: evenkeel
  labels: {app.kubernetes.io/name: evenkeel}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: evenkeel}
  podMetricsEndpoints:
  - port: http
    # The label `namespace` of a release's metrics is the resource's, and not the operator's.
    honorLabels: true
