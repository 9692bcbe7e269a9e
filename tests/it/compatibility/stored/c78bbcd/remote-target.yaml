apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzVTTE1RN0NNQkFFdjRLMmRsRHNRQWozQTNvcUdtU2NDMFJ5Yk1zK1FDamk3NGdVOUpRem1wa1I3TVFnUFBrQ3RVQkoxbjFONWlrS1YyTHpsUVVLRDg1bGpBR2tGY1l3Uk5DTUlsYnVCWVNlazQ4djdxSFFjM0Y1VExLME9JUWkxdnVWaTFQeUxBeUZZY3hGenIrRFlHclRWdHBValQ3V2UycDIxSmoxcHR2WFc2Mjc5Z1FGYi84YTNncnVack9BUGdBQUFQLy9uRk5OYjZNd0VQMHZQa2RkUGtTclJPcWhwZ1djVHlXaEdMenFBUnRpQ0haQUJSSWd5bjlmT2Qya2h4NVcycE0xTS9KN2IrYk5uTUV1RjJrTkpyOC9Sa0NVckFDVFF5dkVDTWkwaVpPNGljSGtET0lxRDlMUE9pOFBZQUtPQmhpQlF5eFRNQUZ4VllFUk9ONXIrb1Ayb0lITENOUXNTMlY4dzJwU1dZbTR1ZEtjd1JjcVNNMjZRZlptVDQzdW1JU0lyL1lhbnd1U1VTOFFyTGZ1K1owTkM0SkpsdUJPUS9ZMFYzV1V3L0Z1WFdYTUZaaUUweUhHNDNhVlEyT3hyajVqYkJXckhQb0VMM3NTcm1jVUIxcUVOMW5pdmowaXIya2pySXRWRHAvUy9xVjlsMEZOc0RPUXJiVlNlZVRwWStScE0rSTZXdVNYUERWaHhzeWxTYzJwd254S2U5aEgyQ3JXdUR2RnJyTktzTVlYZnFRMDVzdjlSbEM1NEx0UTQ3dDEyY3kzMml3S1lSWElvR2VHT05KOXlaUDkyeXcyUkV0ZVM3NDJ4aTJSNHVCajUyUkxYU1N1VTBUaEpsTThWRG9OdWZMWGZDNm1ncnBCeG96MzFsZjVMUnp2dG5Cc3k2K2U3UHlGUjhhNHBtYlEvKzJydU1XcUgxVy96dG9WRXRrV2puQ25rM0RSTWhuSUpGd0tZcXRabGh4NW01SnM0VURDcVVGQ3hHOTExa010ZHNXQTNFYWtmc2xSam1iSVZqd2FKOWdxdmppMFp2N1RqNHg1Y0ppYlVXZkxwcUp5L1lqZU5vSzUzVEhGdXFDSC8vT0dtVkJFUTZrMERBUjNJakkzUjdaWDhRdEhycDRsN3JMMFhTY251QnNVVmhUQzA3OHdrUTAxZ3ZVVGRSMk4rSGVzYjA5NHlhODVHOVlSbmdycUxaVGVqSGt2Nm4xQ3RyVzlhZ21YWWw1WUdjWHZ0ejI0L3Z2V3JEQ3VmcldKNjFSVTdjWlFjbXplZTI4aUxOcTVEU3VLbllQYUFTU2RFM3V0ZnZpS0RucGk4K2ZuNzJ1OG45bXZrdTVUMXRRUGZTd0Z1SHlNd0RFV3JUcS84K1h5QndBQS8vK2trRUZMQXpFUWhmL0tFSys3Rmc5ZUFqMjE2c1Y2c0dWRmpNaHNkdHBHazBsSXNpNmw5TC9McnQxNkVRV2QyenptemZ0NGhYRElaazBwQ3luS3NsUjhCa3ZmUmswU01JUkpKaGNzWmtvVFg3K1N6dWw4aDg0cXhtQXFpc2w0bHZCK29mak5jQ05oU1RwU1Z1d29ZNE1aSmV3WkhVbm9xSWFENHFNV01LWE94MGFDdnJyRU8xdk45T3A2dnJocFZ0WEQvYVB1cHRQKytOODBNODlyczFsZytBVklNWUQyMXJkUlFtMWIrbk0waHBBbVgvbHpDdGJ2SFBFUGphUkFlZ0JJWkVsbkg0Y0Z3R0hXMjF1c3lTWUpld3poNUFBWVVjYlQ4ZlhuQ21DL3R3R2N3dnJSbmpNYXBwZ2tQQjJoSEJvdXdEamNrQVFsZXY5UWlEZzhLMVlzaWw2eXV4ZEhlZXNiSVlWT0tBNGZBQUFBLy84REFHR0x0ODBWQndBQQ==
kind: Secret
metadata:
  labels:
    createdAt: '1798709852'
    evenkeel.dev/owner: 3606edd91cec679096d94015bad1899a
    modifiedAt: '1798709852'
    name: web
    owner: helm
    status: deployed
    version: '1'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:release":{}},"f:metadata":{"f:labels":{".":{},"f:createdAt":{},"f:evenkeel.dev/owner":{},"f:modifiedAt":{},"f:name":{},"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-31T09:37:32Z
  name: sh.helm.release.v1.web.v1
  namespace: remote-target
  uid: 6cc4975c-0d22-4141-991e-5d6cc567f999
type: helm.sh/release.v1
---
apiVersion: v1
data:
  password: cE5aNlVCcTFDMGdTVWRYcw==
kind: Secret
metadata:
  annotations:
    meta.helm.sh/release-name: web
    meta.helm.sh/release-namespace: remote-target
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 0fce74a7f2a75e403a2faffd857fcb62
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{"f:password":{}},"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:37:32Z
  name: web
  namespace: remote-target
  uid: 19a98504-f381-4c58-8f86-7e9c2a0bffc7
type: Opaque
---
apiVersion: v1
data:
  colour: blue
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: web
    meta.helm.sh/release-namespace: remote-target
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 0fce74a7f2a75e403a2faffd857fcb62
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{"f:colour":{}},"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:37:32Z
  name: web
  namespace: remote-target
  uid: 71bcb25d-3b16-4b83-b8f6-3b4bfc8ccdec
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: '1'
    meta.helm.sh/release-name: web
    meta.helm.sh/release-namespace: remote-target
  generation: 1
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 0fce74a7f2a75e403a2faffd857fcb62
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}},"f:spec":{"f:selector":{},"f:template":{"f:metadata":{"f:labels":{"f:app":{}}},"f:spec":{"f:containers":{"k:{\"name\":\"main\"}":{".":{},"f:image":{},"f:name":{}}}}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:37:32Z
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:deployment.kubernetes.io/revision":{}}},"f:status":{"f:availableReplicas":{},"f:conditions":{".":{},"k:{\"type\":\"Available\"}":{".":{},"f:lastTransitionTime":{},"f:lastUpdateTime":{},"f:message":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Progressing\"}":{".":{},"f:lastTransitionTime":{},"f:lastUpdateTime":{},"f:message":{},"f:reason":{},"f:status":{},"f:type":{}}},"f:observedGeneration":{},"f:readyReplicas":{},"f:replicas":{},"f:updatedReplicas":{}}}
    manager: kube-controller-manager-1.34.3
    operation: Update
    subresource: status
    time: 2026-12-31T09:37:32Z
  name: web
  namespace: remote-target
  uid: 62bb42fd-41ef-43a5-9a44-40166fa3789a
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: web
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
      - image: app:blue
        imagePullPolicy: IfNotPresent
        name: main
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 1
  conditions:
  - lastTransitionTime: 2026-12-31T09:37:32Z
    lastUpdateTime: 2026-12-31T09:37:32Z
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: 'True'
    type: Available
  - lastTransitionTime: 2026-12-31T09:37:32Z
    lastUpdateTime: 2026-12-31T09:37:32Z
    message: ReplicaSet "web-6854f6467b" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: 'True'
    type: Progressing
  observedGeneration: 1
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
