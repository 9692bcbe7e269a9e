# Evenkeel with the rights for IstioCNI alone. A ChartRelease reports Forbidden.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../base
- rbac.yaml
patches:
- target: {kind: ClusterRoleBinding, name: "evenkeel-istio-cni(-roles)?"}
  patch: |
    - {op: add, path: /subjects/-, value: {kind: ServiceAccount, name: evenkeel, namespace: evenkeel}}
- target: {kind: Deployment, name: evenkeel}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --trusted-namespaces=}
