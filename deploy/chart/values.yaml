image:
  # The operator's image. deploy/image/build makes one.
  repository: evenkeel
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# What the operator may install: AnyChart, a whole Istio, or IstioCNI alone.
rights: AnyChart
# With the rights for Istio, where its charts come from. Empty: only from --charts-dir.
istioRepository: https://istio-release.storage.googleapis.com/charts
# Serve only these namespaces, and hold those rights only there. Each must exist. Empty: all.
watchNamespaces: []
# Where a resource with no serviceAccountName acts as the operator; "*" for everywhere.
# Empty: the operator's own namespace, or none with the rights for Istio or IstioCNI.
trustedNamespaces: []
# Fetch charts only from under these addresses. Empty: from anywhere.
allowedRepositories: []
# Check resources when they are applied.
webhook: true
# json or text.
logFormat: json

replicas: 2
# One render may take 512 MiB before it is refused.
resources:
  requests: {cpu: 50m, memory: 128Mi}
  limits: {memory: 2Gi}
nodeSelector: {kubernetes.io/os: linux}
tolerations: []
priorityClassName: ""
podAnnotations: {}

# For --charts-dir, --watches-file, a proxy and the like.
extraArgs: []
env: []
volumes: []
volumeMounts: []
