apiVersion: v1
kind: ServiceAccount
metadata:
  name: evenkeel
  namespace: {{ .Release.Namespace | quote }}
  labels: {app.kubernetes.io/name: evenkeel}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: evenkeel
  namespace: {{ .Release.Namespace | quote }}
  labels: {app.kubernetes.io/name: evenkeel}
rules:
# The pins, and the webhook's certificate.
- {apiGroups: [""], resources: [secrets], verbs: [get, list, watch, create, patch, delete]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: evenkeel
  namespace: {{ .Release.Namespace | quote }}
  labels: {app.kubernetes.io/name: evenkeel}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: evenkeel}
subjects:
- {kind: ServiceAccount, name: evenkeel, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name | quote }}
  labels: {app.kubernetes.io/name: evenkeel}
rules:
- {apiGroups: [sailoperator.io], resources: [istiocnis], verbs: [get, list, watch, patch]}
- {apiGroups: [sailoperator.io], resources: [istiocnis/status], verbs: [patch]}
- {apiGroups: [""], resources: [events], verbs: [create]}
# To notice a new API, a namespace that a release waits for, and a running Sail operator.
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch]}
- {apiGroups: [apiregistration.k8s.io], resources: [apiservices], verbs: [list, watch]}
- {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list, watch]}
# To know which claims stay unbound until a Pod needs them.
- {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [list, watch]}
{{- if .Values.webhook }}
- {apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations], verbs: [list, watch]}
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  resourceNames: [evenkeel-{{ .Release.Namespace }}]
  verbs: [get, create, patch]
{{- end }}
{{- include "evenkeel.binding" (dict "root" . "name" .Release.Name) }}
---
# Whoever may view a namespace sees its ChartReleases.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-view
  labels:
    app.kubernetes.io/name: evenkeel
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- {apiGroups: [evenkeel.dev], resources: [chartreleases], verbs: [get, list, watch]}
---
# Whoever may edit a namespace can act as its accounts already, so a ChartRelease gives them nothing new.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-edit
  labels:
    app.kubernetes.io/name: evenkeel
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
- {apiGroups: [evenkeel.dev], resources: [chartreleases], verbs: [create, update, patch, delete, deletecollection]}
