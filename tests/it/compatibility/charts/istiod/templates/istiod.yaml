{{- $suffix := ternary "" (print "-" .Values.revision) (empty .Values.revision) }}
{{- if and .Values.profile (not (has .Values.profile (list "ambient" "remote" "demo"))) }}{{ fail (cat "unknown profile" .Values.profile) }}{{ end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: istiod{{ $suffix }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: istio{{ $suffix }}
data:
  mesh: {{ toJson .Values.meshConfig | quote }}
{{- if ne (toString .Values.profile) "remote" }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: istiod{{ $suffix }}
spec:
  replicas: {{ .Values.pilot.replicaCount }}
  selector:
    matchLabels: {app: istiod{{ $suffix }} }
  template:
    metadata:
      labels:
        app: istiod{{ $suffix }}
        install.operator.istio.io/owning-resource: unknown
    spec:
      containers:
      - name: discovery
        image: {{ .Values.pilot.image | default (print .Values.global.hub "/pilot:" .Chart.Version) }}
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: istio-sidecar-injector{{ $suffix }}{{ if ne .Release.Namespace "istio-system" }}-{{ .Release.Namespace }}{{ end }}
webhooks:
# With no rules, the API server never calls it.
- name: sidecar-injector.istio.io
  sideEffects: None
  admissionReviewVersions: [v1]
  clientConfig:
    {{- with .Values.istiodRemote.injectionURL }}
    url: {{ . }}
    {{- else }}
    service: {name: istiod{{ $suffix }}, namespace: {{ .Release.Namespace }} }
    {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: istio-validator{{ $suffix }}-{{ .Release.Namespace }}
webhooks:
- name: rev.validation.istio.io
  sideEffects: None
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: istiod{{ $suffix }}, namespace: {{ .Release.Namespace }} }
  {{- if not .Release.IsUpgrade }}
  failurePolicy: Ignore
  {{- end }}
