apiVersion: apps/v1
kind: Deployment
metadata:
  name: evenkeel
  namespace: {{ .Release.Namespace | quote }}
  labels: {app.kubernetes.io/name: evenkeel}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app.kubernetes.io/name: evenkeel}
  template:
    metadata:
      labels: {app.kubernetes.io/name: evenkeel}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: evenkeel
      # Each Service would add EVENKEEL_* variables, which is where the operator looks for its flags.
      enableServiceLinks: false
      # After SIGTERM the operator hands back its Lease, and then drains its webhook for up to 15 s. It needs no preStop hook.
      terminationGracePeriodSeconds: 30
      {{- with .Values.nodeSelector }}
      nodeSelector: {{ toJson . }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations: {{ toJson . }}
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ toJson . }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{ toJson . }}
      {{- end }}
      {{- with .Values.volumes }}
      volumes: {{ toJson . }}
      {{- end }}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {app.kubernetes.io/name: evenkeel}
      # No user is named: the image has its own, and OpenShift assigns one.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: evenkeel
        image: {{ print .Values.image.repository ":" (.Values.image.tag | default .Chart.AppVersion) | quote }}
        imagePullPolicy: {{ .Values.image.pullPolicy }}
        args:
        - run
        - --http-addr=:8080
        {{- if .Values.webhook }}
        - --webhook-addr=:9443
        {{- end }}
        - --log-format={{ .Values.logFormat }}
        {{- if or .Values.trustedNamespaces (ne .Values.rights "AnyChart") }}
        - {{ print "--trusted-namespaces=" (join "," .Values.trustedNamespaces) | quote }}
        {{- end }}
        {{- with .Values.watchNamespaces }}
        - {{ print "--watch-namespaces=" (join "," .) | quote }}
        {{- end }}
        {{- with .Values.allowedRepositories }}
        - {{ print "--allowed-repositories=" (join "," .) | quote }}
        {{- end }}
        {{- if eq .Values.rights "Istio" }}
        - --kinds=chartrelease,istiocni,istio
        - {{ print "--istio-repository=" .Values.istioRepository | quote }}
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ quote . }}
        {{- end }}
        {{- with .Values.env }}
        env: {{ toJson . }}
        {{- end }}
        {{- with .Values.volumeMounts }}
        volumeMounts: {{ toJson . }}
        {{- end }}
        ports:
        - {name: http, containerPort: 8080}
        - {name: webhook, containerPort: 9443}
        livenessProbe:
          httpGet: {path: /healthz, port: http}
          timeoutSeconds: 5
        readinessProbe:
          httpGet: {path: /readyz, port: http}
          periodSeconds: 5
          timeoutSeconds: 5
        {{- with .Values.resources }}
        resources: {{ toJson . }}
        {{- end }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: evenkeel
  namespace: {{ .Release.Namespace | quote }}
  labels: {app.kubernetes.io/name: evenkeel}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: evenkeel}
{{- if .Values.webhook }}
---
# The operator points its ValidatingWebhookConfiguration at this name.
apiVersion: v1
kind: Service
metadata:
  name: evenkeel-webhook
  namespace: {{ .Release.Namespace | quote }}
  labels: {app.kubernetes.io/name: evenkeel}
spec:
  selector: {app.kubernetes.io/name: evenkeel}
  ports:
  - {name: https, port: 443, targetPort: webhook}
{{- end }}
