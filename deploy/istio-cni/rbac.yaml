# The chart's cluster-scoped objects.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel-istio-cni-roles
  labels: {app.kubernetes.io/name: evenkeel}
rules:
- {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles, clusterrolebindings], verbs: [list, watch]}
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles, clusterrolebindings]
  resourceNames: [istio-cni, istio-cni-ambient, istio-cni-repair-role, istio-cni-repair-rolebinding]
  verbs: [get, create, patch, delete]
# What those roles give the agent. Holding it spares the operator `escalate` and `bind`, which would give it anything.
- {apiGroups: [""], resources: [pods, nodes, namespaces], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [pods], verbs: [delete]}
- {apiGroups: [""], resources: [pods/status], verbs: [patch, update]}
- {apiGroups: [""], resources: [events], verbs: [create, patch]}
- {apiGroups: [apps], resources: [daemonsets], resourceNames: [istio-cni-node], verbs: [get]}
- {apiGroups: [security.openshift.io], resources: [securitycontextconstraints], resourceNames: [privileged], verbs: [use]}
---
# The chart's namespaced objects, in whichever namespace the IstioCNI names.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel-istio-cni
  labels: {app.kubernetes.io/name: evenkeel}
rules:
# Helm's records. RBAC can't match the beginning of a name.
- {apiGroups: [""], resources: [secrets], verbs: [get, list, watch, create, patch, delete]}
- {apiGroups: [""], resources: [serviceaccounts, configmaps, resourcequotas], verbs: [list, watch]}
- apiGroups: [""]
  resources: [serviceaccounts, configmaps, resourcequotas]
  resourceNames: [istio-cni, istio-cni-config, istio-cni-resource-quota]
  verbs: [get, create, patch, delete]
- {apiGroups: [apps], resources: [daemonsets], verbs: [list, watch]}
- {apiGroups: [apps], resources: [daemonsets], resourceNames: [istio-cni-node], verbs: [get, create, patch, delete]}
- {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [get, list, watch, create, patch, delete]}
- {apiGroups: [k8s.cni.cncf.io], resources: [network-attachment-definitions], verbs: [list, watch]}
- apiGroups: [k8s.cni.cncf.io]
  resources: [network-attachment-definitions]
  resourceNames: [istio-cni]
  verbs: [get, create, patch, delete]
# To say why the agent's Pods aren't made.
- {apiGroups: [""], resources: [events], verbs: [list, watch]}
# To tell a ChartRelease why it isn't installed.
- {apiGroups: [evenkeel.dev], resources: [chartreleases], verbs: [get, list, watch]}
- {apiGroups: [evenkeel.dev], resources: [chartreleases/status], verbs: [patch]}
