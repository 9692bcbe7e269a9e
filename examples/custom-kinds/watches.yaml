# The charts are not part of this repository. docs/guides/custom-kinds.md says how to put them into charts/.
- group: example.com
  version: v1
  kind: DatadogAgent
  chart: charts/datadog.tgz
  # Whatever a resource says, its agents report under the cluster's name.
  overrideValues:
    datadog.clusterName: '{{ "$CLUSTER_NAME" | default "example" }}'
- group: example.com
  version: v1
  kind: Jaeger
  chart: charts/jaeger.tgz
