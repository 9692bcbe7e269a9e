{{- $knobs := .Values.global }}
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}-settings}
data:
  colour: {{ $knobs.colour }}
  shade: {{ $knobs.shade | default "none" }}
  major: {{ .Chart.Version | splitList "." | first | quote }}
---
apiVersion: apps/v1
kind: $WORKLOAD
metadata: {name: {{ .Release.Name }}}
spec:
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata: {labels: {app: {{ .Release.Name }}}}
    spec: {containers: [{name: main, image: {{ $knobs.picture }}}]}
{{- if eq $knobs.extra "wanted" }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}-extra}
{{- end }}
{{- if eq $knobs.kept "wanted" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-kept
  annotations: {helm.sh/resource-policy: keep}
{{- end }}
{{- $events := list "pre-install" "pre-upgrade" "pre-rollback" "pre-delete" "post-delete" }}
{{- if .Release.IsUpgrade }}
{{- $events = append $events "post-upgrade" }}
{{- end }}
{{- range $events }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $.Release.Name }}-hook-{{ . }}
  annotations: {helm.sh/hook: {{ . }}}
{{- end }}
