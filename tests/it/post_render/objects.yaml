apiVersion: v1
kind: ConfigMap
metadata: {name: settings, labels: {tier: web}}
data: {port: "80", colour: blue}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: web, namespace: shop, annotations: {owner: shop}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: web, finalizers: [example.com/a, example.com/b]}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: web, namespace: shop}]
---
apiVersion: v1
kind: Service
metadata: {name: web, labels: {tier: web}}
spec:
  ports: [{name: a, port: 80}, {name: b, port: 81}]
---
apiVersion: v1
kind: Service
metadata: {name: dns}
spec:
  ports: [{name: a, port: 53, protocol: TCP}, {name: b, port: 53, protocol: UDP}, {name: c, port: 54, protocol: TCP}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {tier: db}}
spec:
  replicas: 2
  template:
    spec:
      initContainers: [{name: setup, image: "registry.example.com:5000/tools/setup@sha256:ab"}]
      containers:
      - name: web
        image: nginx:1.0
        args: [a, b]
        env: [{name: A, value: "1"}, {name: B, value: two}, {name: A, value: "3"}]
        envFrom: [{configMapRef: {name: settings}}]
        ports: [{containerPort: 80, protocol: TCP}, {containerPort: 81, protocol: TCP}]
        volumeMounts: [{name: settings, mountPath: /a}, {name: settings, mountPath: /b}]
      - {name: proxy, image: docker.io/nginx}
      volumes: [{name: settings, configMap: {name: settings}}, {name: scratch, emptyDir: {}}]
      tolerations: [{key: a}, {key: b}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  jobTemplate:
    spec:
      template:
        spec:
          containers: [{name: one, image: "nginx:1.0@sha256:cd"}, {name: two, image: busybox}]
          volumes: [{name: settings, projected: {sources: [{configMap: {name: settings}}]}}]
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: web}
spec:
  template:
    spec:
      containers: [{name: one, image: nginx}, {name: two, image: busybox}]
