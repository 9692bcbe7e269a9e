# These bind nobody, until a size of install adds the operator's account to those that it needs. `kubectl apply` deletes
# nothing, so this is how a smaller size takes back the rights that a larger one has given.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evenkeel-any-chart
  labels: {app.kubernetes.io/name: evenkeel}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evenkeel-istio-cni-roles
  labels: {app.kubernetes.io/name: evenkeel}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: evenkeel-istio-cni-roles}
subjects: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evenkeel-istio-cni
  labels: {app.kubernetes.io/name: evenkeel}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: evenkeel-istio-cni}
subjects: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evenkeel-istio
  labels: {app.kubernetes.io/name: evenkeel}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: evenkeel-istio}
subjects: []
