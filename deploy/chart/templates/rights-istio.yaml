{{- if eq .Values.rights "Istio" }}
{{- if .Values.watchNamespaces }}
{{- fail "rights=Istio can't go with watchNamespaces: a mesh has cluster-wide objects, and users in every namespace" }}
{{- end }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-istio
  labels: {app.kubernetes.io/name: evenkeel}
rules:
# The four kinds. An Istio makes and deletes its revisions.
- {apiGroups: [sailoperator.io], resources: [istios, istiorevisions, istiorevisiontags, ztunnels], verbs: [get, list, watch, patch]}
- {apiGroups: [sailoperator.io], resources: [istios/status, istiorevisions/status, istiorevisiontags/status, ztunnels/status], verbs: [patch]}
- {apiGroups: [sailoperator.io], resources: [istiorevisions], verbs: [create, update, delete, pass-on-approval]}
- {apiGroups: [sailoperator.io], resources: [istios/finalizers], verbs: [update]}
# Istio's CRDs, which are never deleted, and OpenShift's TLS profile.
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, create, patch]}
- {apiGroups: [config.openshift.io], resources: [apiservers], verbs: [list, watch]}
# The charts' objects, whose names follow from those of the revisions and tags. Of these verbs, `update` is istiod's alone.
- {apiGroups: [""], resources: [configmaps, secrets, serviceaccounts, services], verbs: [get, list, watch, create, update, patch, delete]}
- {apiGroups: [apps], resources: [deployments], verbs: [get, list, watch, create, update, patch, delete]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, list, watch, create, update, patch, delete]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list, watch, create, update, patch, delete]}
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
  verbs: [get, list, watch, create, patch, delete]
- {apiGroups: [""], resources: [resourcequotas], verbs: [get, list, watch, create, patch, delete]}
- {apiGroups: [apps], resources: [daemonsets], verbs: [get, list, watch, create, patch, delete]}
- {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [get, list, watch, create, patch, delete]}
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles, rolebindings, clusterroles, clusterrolebindings]
  verbs: [get, list, watch, create, patch, delete]
# What else those roles give istiod. Holding it spares the operator `escalate` and `bind`, which would give it anything.
- {apiGroups: [""], resources: [endpoints, replicationcontrollers], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [nodes], verbs: [patch]}
- {apiGroups: [""], resources: [services/status], verbs: [get, list, watch, create, update, patch, delete]}
- {apiGroups: [apps], resources: [replicasets], verbs: [get, list, watch]}
- {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
- {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update, patch]}
- {apiGroups: [extensions, networking.k8s.io], resources: [ingresses, ingressclasses], verbs: [get, list, watch]}
- {apiGroups: [extensions, networking.k8s.io], resources: [ingresses/status], verbs: ["*"]}
- apiGroups:
  - authentication.istio.io
  - config.istio.io
  - extensions.istio.io
  - networking.istio.io
  - rbac.istio.io
  - security.istio.io
  - telemetry.istio.io
  - gateway.networking.k8s.io
  - gateway.networking.x-k8s.io
  - inference.networking.k8s.io
  - multicluster.x-k8s.io
  - networking.x-k8s.io
  resources: ["*"]
  verbs: [get, list, watch, create, update, patch, delete]
{{- include "evenkeel.binding" (dict "root" . "name" (print .Release.Name "-istio")) }}
{{- end }}
