# Evenkeel with the rights to install any chart anywhere. istio/, istio-cni/ and namespaces/ give it less.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- base
patches:
# A chart may hold any object, roles included, so it takes cluster-admin. Tenants' releases act as their own accounts.
- target: {kind: ClusterRoleBinding, name: evenkeel-any-chart}
  patch: |
    - {op: add, path: /subjects/-, value: {kind: ServiceAccount, name: evenkeel, namespace: evenkeel}}
