# Bind this to those who may approve, with a RoleBinding for one namespace or a ClusterRoleBinding for all.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel-approver
  labels: {app.kubernetes.io/name: evenkeel}
rules:
- {apiGroups: [evenkeel.dev], resources: [chartreleases], verbs: [get, list, watch, patch, approve]}
- {apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: [get, list, watch, patch, approve]}
- apiGroups: [sailoperator.io]
  resources: [istios, istiorevisions, istiorevisiontags, istiocnis, ztunnels]
  verbs: [get, list, watch, patch, approve]
---
# `evenkeel why` calls an approver's name verified only if it can see that the policy is in force.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel-approvals-view
  labels: {app.kubernetes.io/name: evenkeel}
rules:
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingadmissionpolicybindings]
  resourceNames: [evenkeel-approvals]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evenkeel-approvals-view
  labels: {app.kubernetes.io/name: evenkeel}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: evenkeel-approvals-view}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
