apiVersion: apps/v1
kind: Deployment
metadata:
  name: evenkeel
  namespace: evenkeel
  labels: {app.kubernetes.io/name: evenkeel}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: evenkeel}
  template:
    metadata:
      labels: {app.kubernetes.io/name: evenkeel}
    spec:
      serviceAccountName: evenkeel
      # Each Service would add EVENKEEL_* variables, which is where the operator looks for its flags.
      enableServiceLinks: false
      # After SIGTERM the operator hands back its Lease, and then drains its webhook for up to 15 s. It needs no preStop hook.
      terminationGracePeriodSeconds: 30
      nodeSelector: {kubernetes.io/os: linux}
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
        image: evenkeel
        imagePullPolicy: IfNotPresent
        args:
        - run
        - --http-addr=:8080
        - --webhook-addr=:9443
        - --log-format=json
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
        # One render may take 512 MiB before it is refused.
        resources:
          requests: {cpu: 50m, memory: 128Mi}
          limits: {memory: 2Gi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: evenkeel
  namespace: evenkeel
  labels: {app.kubernetes.io/name: evenkeel}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: evenkeel}
---
# The operator points its ValidatingWebhookConfiguration at this name.
apiVersion: v1
kind: Service
metadata:
  name: evenkeel-webhook
  namespace: evenkeel
  labels: {app.kubernetes.io/name: evenkeel}
spec:
  selector: {app.kubernetes.io/name: evenkeel}
  ports:
  - {name: https, port: 443, targetPort: webhook}
