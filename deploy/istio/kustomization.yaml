# Evenkeel with the rights for Istio alone: all five of the Sail operator's kinds. A ChartRelease reports Forbidden.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../istio-cni
- ../../crds/istio
- rbac.yaml
patches:
- target: {kind: ClusterRoleBinding, name: evenkeel-istio}
  patch: |
    - {op: add, path: /subjects/-, value: {kind: ServiceAccount, name: evenkeel, namespace: evenkeel}}
- target: {kind: Deployment, name: evenkeel}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--kinds=chartrelease,istiocni,istio"}
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--istio-repository=https://istio-release.storage.googleapis.com/charts"}
