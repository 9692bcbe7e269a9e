{{- range .Values.revisionTags }}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: istio-revision-tag-{{ . }}{{ if ne $.Release.Namespace "istio-system" }}-{{ $.Release.Namespace }}{{ end }}
  labels:
    istio.io/tag: {{ . }}
    istio.io/rev: {{ $.Values.revision | default "default" }}
webhooks:
- name: sidecar-injector.istio.io
  sideEffects: None
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: istiod{{ with $.Values.revision }}-{{ . }}{{ end }}, namespace: {{ $.Release.Namespace }} }
{{- end }}
