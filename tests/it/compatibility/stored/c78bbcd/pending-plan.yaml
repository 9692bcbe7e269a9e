apiVersion: evenkeel.dev/v1alpha1
kind: ChartRelease
metadata:
  finalizers:
  - evenkeel.dev/uninstall
  generation: 2
  managedFields:
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec":{"f:chart":{"f:name":{}},"f:upgrades":{"f:approval":{}}}}
    manager: test
    operation: Apply
    time: 2026-12-31T09:37:15Z
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:finalizers":{".":{},"v:\"evenkeel.dev/uninstall\"":{}}}}
    manager: evenkeel
    operation: Update
    time: 2026-12-31T09:37:15Z
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec":{"f:values":{".":{},"f:colour":{}}}}
    manager: test
    operation: Update
    time: 2026-12-31T09:37:16Z
  - apiVersion: evenkeel.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1: {"f:status":{"f:chartVersion":{},"f:conditions":{".":{},"k:{\"type\":\"Ready\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Reconciled\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"UpgradePending\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}}},"f:history":{},"f:manifestHash":{},"f:observedGeneration":{},"f:plan":{".":{},"f:changes":{},"f:chartVersion":{},"f:id":{},"f:reason":{},"f:regenerates":{},"f:restarts":{},"f:waitsFor":{}},"f:revision":{}}}
    manager: evenkeel
    operation: Update
    subresource: status
    time: 2026-12-31T09:37:17Z
  name: web
  namespace: pending-plan
  uid: b0baa08b-6da7-4972-9c5c-bac27e4535a0
spec:
  adoptionPolicy: Never
  chart:
    name: app
  crds: Update
  createNamespace: false
  deletionPolicy: Uninstall
  drift:
    mode: Repair
  historyLimit: 10
  onFailure: Retry
  onImmutable: Fail
  suspend: false
  timeout: 5m
  upgrades:
    approval: Manual
  values:
    colour: red
status:
  chartVersion: 1.0.0
  conditions:
  - lastTransitionTime: 2026-12-31T09:37:16Z
    message: plan 198e3aad4d4a waits for approval
    observedGeneration: 2
    reason: UpgradePending
    status: 'False'
    type: Reconciled
  - lastTransitionTime: 2026-12-31T09:37:16Z
    message: plan 198e3aad4d4a waits for approval
    observedGeneration: 2
    reason: UpgradePending
    status: 'False'
    type: Ready
  - lastTransitionTime: 2026-12-31T09:37:16Z
    message: 'plan 198e3aad4d4a waits for approval (SpecChanged, chart 1.0.0); changes: ConfigMap/web changed (/data/colour), Deployment/web changed (/spec/template/spec/containers/0/image); restarts: Deployment/web; regenerates: Secret/web'
    observedGeneration: 2
    reason: Approval
    status: 'True'
    type: UpgradePending
  history:
  - chartVersion: 1.0.0
    deployedAt: 2026-12-31T09:37:15Z
    generation: 1
    manifestHash: sha256:7c51b8a3449899d0d44f1c2b98ed896e198669e118c103289b7758b10dae0171
    reason: Installed
    revision: 1
    status: deployed
    summary: Secret/web added, ConfigMap/web added, Deployment/web added
  manifestHash: sha256:7c51b8a3449899d0d44f1c2b98ed896e198669e118c103289b7758b10dae0171
  observedGeneration: 2
  plan:
    changes:
    - change: Changed
      kind: ConfigMap
      name: web
      paths:
      - /data/colour
    - change: Changed
      kind: Deployment
      name: web
      paths:
      - /spec/template/spec/containers/0/image
    chartVersion: 1.0.0
    id: 198e3aad4d4a
    reason: SpecChanged
    regenerates:
    - Secret/web
    restarts:
    - Deployment/web
    waitsFor: Approval
  revision: 1
---
apiVersion: v1
data:
  pin: H4sIAAAAAAAA/6xYS3PjOA7+K1M8uy2+9KBvGaenOls93Vk701s1W32gSMjmRia1FOV0NpX/vkVJfiV2OlO7NxL4CIIgAAJ8QpXzGxnQjEyQe7Dg0ewJrbzrGjRDsAV7D1BPNWzRBN0bq9EMzdfShwXUIFtAE2TlBtpGKkAz1IDVxq4+NLW0IwvN0AOU6HmC2rX0cX2UBI9ohqjEkvI054KAkoQWSjCaCkkF5ziv8qwQBLKiyHAlaJZyqlmuaFYpVhDN8wJNENjgDbRo9s8n5GFrWuNsfxYPso1DdGPbIOsaNJogqYI5JqIJWoEFLwcymaCNtKaCNnyS7RrNoso0zWa5SklZSMa5KITQWHNeEUVLUYAuRAZEFFkmgJBCEcxoIco8T4uSYC0Bk5ygqI9yXl+bFbQBzVAOeVlSqjnnWJU557giqVBVVWYMCMckIzgtizStOMlzXmQiy7KMlEqoXHLF0QSpeA3fwA9HRmSKpzieMYqnmGYfCP3AyB0WM5bPSDplVBQizTLyJ5qgtttspI+XsATlISQPUP4itQY9+WXubGVWv8vmmHgNTe0eN2CPoFFOXK2inC8urI1dRcVc8/i1QjPb1XXcSSmAiJ4F38EEdbbxbgsWzSpZt/D8fYKMbbrQRs9rG1BohiopypJAVfBU5FJIwZimTJdpRbECzKDQknFNsNYVZaWijGuNeZVhToDkVW9w3ascTUMlMKpKAgpTjQloydKClITmilQArMRapSzNKeislBVlIqdEYqYLCoRmaIK2su6imyHOCcsqydK0ZFleSEJ4JjXJqhyKjAsQvCp5pSipIM+hYAQrnOEqI0rKqirk7uIOzqVBZllUXuOSMRF3pHkKGoMmBcaa5IRQEKJMWUFIpiXVuQQuWFSX4TSGVmNsbz2IZkaVKElBhSyBFgUlnIlKYi5TrHNN06womS5SzaGCvFRlAZqKlGCcpmXOclJGL1K1U/cXHIkKwUgmKIuOtIGNQ7On58lp+Jn2j2blpYbxlvvk8rX8F6j+np8nqHbuvmvGyX1XwsGVt2TK+JRFZ27MSI4hjqTemDbOPKxMG4a4nd4X7dS4ZBvD7CeI5PcuyGDs6h9Qrp27H1y9GxPAz5d/k7XRvYCrHfLW1UY9/i9rfzV90vxLIi7p3xj4EcD2Fjs1zHlOMu/a4DYLaF3nFVxDZaw5CLts50u85Or2Zgl+a1R8G2TTtLsF/SiZOxu8q2vwi52/HJjXEjbOLiEc0/aJ54i4gKY2Sp4il0rWR5smyyADVF09orqwBhuMOnOYC6xkCXW17HqvjdrCw1vgO3cP9gTmvPnP+d3OcJLPTsl63O1KKWjbnwk71u+vr1h0NbxjwSXxrlWyNna1P9QRIfkURTkbZH3r9NXIA/8SSF8R3lhZyqDWw267YTL3zv7NlcekYarAB1PFS4LTODjPSOYH8tKsrLGrBfy7i291fM+c18a+vsnzjOTzWBhp0yq3Bf94sugMNflodeOMDct6CJvjuivZElk3a0ku0ZMX9VgEhdNDvyQlHyMBTVBVuwc1RORUNqYFvwV/svQniOS32j0s1Ro28h3gW2+cN+HxM2yhfpm7LIQH5++NXZ0ocI6c3Nxeae2hbS8C7Ood7HktL2O+DMR9fj8LGlPd/OZ6ESFOw6nyJ4Rk0dlgNrDbtulFD8j9OLl1+tq0vmuiXX7t9KpPX76Uano5qbzFTuZ11wbwC9enx/dCD8/SmyveI/WFuPGxOT3AK2JyDb1pR2OdAexerXktzeYdkDvYNLUM8DZ0F4StNLVrYnPg/F7N18Tkpg3GvcGaf7l5g3v0Cv4McidX51F/3nXWQn2Wuc8dl1hvKzlijnZQa9BdzNYn13eOvA/33RW2wXm5Or33V7Rkvry59mbb5/yz3C9OwyXeciDOZSOVCY9nYTvMJa2Sb67uNnAVglTrsfB4A+RN2QXY55L+VFuSHPy9r3o2jbNgQ6xJugGW7PusYbp7BEbuLkX3QzM0rv3ss9mYsJB2FY0Q89S+/x6mg3XG0a13Px6/9qlklHsb6+k2gA3DCc5TdyE15KP9YLDJqTynP/4A9ZJ263z4zfkH6fUr1mudnD6KzUN9FyGHgnHHGsL0750L8c05Kvz6fBy72d14V4YeJldKuW5n15H2Wp+xlBsKgO9973LVmNiCfJ+g9f/3ayB2b94Nr9XsCfkudkBYx44/Z1IoroSMFU0s90cNhue8b4iapn6MGnbWDF8a0eV2LVclTd152HXijXfl+NMxEFZmC/aPZpg+xzY8CnbxW+AJHdwzOf7Vid0/mqFPUEevGO39BqIvxo8+Dy4hnydIeR077L5D7rwdzhpxNna1T8jE3paIApiUmmseb3/seAlLU11JzgCLSqRQlljnHISkGealSrVQVU5TXGBBNaNCYirKNEuFKjBjPPrI5Y43m+aCs5SxPD/ueJ+f/wsAAP//AwCQ/hR0PRMAAA==
kind: Secret
metadata:
  labels:
    app.kubernetes.io/managed-by: evenkeel
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:pin":{}},"f:metadata":{"f:labels":{".":{},"f:app.kubernetes.io/managed-by":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-31T09:37:16Z
  name: evenkeel.pin.pending-plan.web
  namespace: pending-plan
  uid: 7dd7efb5-7555-4f5c-915d-09cd0b5546e5
type: evenkeel.dev/pin
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzVTTHNRN0NJQmdHWDhWOE16V0ZwdFgrYitEdTVHSVEvaW9KQlFLb01ZM3ZidXpnN25pWHV3VkJ6d3pDa3k4UUs1U2t6ZGNrRHRhRmE1TzhEaEI0Y0M0dUJwQVVjR0dLb0FXbDZub3ZJRmhPUHI3WVFzQnlNZG1sdXJZNGhGSzE5eHNUNStTNU1nUW1sMHM5L3c2Q2F0WFFTTlYwOHRpTzFPMUk5dHRPamZ1eEh3WjVnb0RYZncxdkFYUFR1WUkrQUFBQS8vK2NVMDF2b3pBUS9TOCtSMTArUkt0RTZxR21CWnhQSmFFWXZPb0JHMklJZGtBRkVpREtmMTg1M2FTSEhsYmFrelV6OG50djVzMmN3UzRYYVEwbXZ6OUdRSlNzQUpOREs4UUl5TFNKazdpSndlUU00aW9QMHM4Nkx3OWdBbzRHR0lGRExGTXdBWEZWZ1JFNDNtdjZnL2FnZ2NzSTFDeExaWHpEYWxKWmliaTUwcHpCRnlwSXpicEI5bVpQamU2WWhJaXY5aHFmQzVKUkx4Q3N0Kzc1blEwTGdrbVc0RTVEOWpSWGRaVEQ4VzVkWmN3Vm1JVFRJY2JqZHBWRFk3R3VQbU5zRmFzYytnUXZleEt1WnhRSFdvUTNXZUsrUFNLdmFTT3NpMVVPbjlMK3BYMlhRVTJ3TTVDdHRWSjU1T2xqNUdrejRqcGE1SmM4TldIR3pLVkp6YW5DZkVwNzJFZllLdGE0TzhXdXMwcXd4aGQrcERUbXkvMUdVTG5ndTFEanUzWFp6TGZhTEFwaEZjaWdaNFk0MG4zSmsvM2JMRFpFUzE1THZqYkdMWkhpNEdQblpFdGRKSzVUUk9FbVV6eFVPZzI1OHRkOExxYUN1a0hHalBmV1Yva3RITysyY0d6THI1N3MvSVZIeHJpbVp0RC83YXU0eGFvZlZiL08yaFVTMlJhT2NLZVRjTkV5R2Nna1hBcGlxMW1XSEhtYmttemhRTUtwUVVMRWIzWFdReTEyeFlEY1JxUit5VkdPWnNoV1BCb24yQ3ErT0xSbS90T1BqSGx3bUp0Ulo4dW1vbkw5aU40MmdybmRNY1c2b0lmLzg0YVpVRVJEcVRRTUJIY2lNamRIdGxmeEMwZXVuaVh1c3ZSZEp5ZTRHeFJXRk1MVHZ6Q1JEVFdDOVJOMUhZMzRkNnh2VDNqSnJ6a2IxaEdlQ3VvdGxONk1lUy9xZlVLMnRiMXFDWmRpWGxnWnhlKzNQYmorKzlhc01LNSt0WW5yVkZUdHhsQnliTjU3YnlJczJya05LNHFkZzlvQkpKMFRlNjErK0lvT2VtTHo1K2Z2YTd5ZjJhK1M3bFBXMUE5OUxBVzRmSXpBTVJhdE9yL3o1ZklIQUFELy82U1FRVXNETVJDRi84b1FyMTNYZWd6MG9xSVhLMml4SUVaa05qdHRvOGxrU0ZKcktmdmZaV3RiTDZLZ2M1dkh2SGtmYjZBQ3NwdFJMa3FycXFvTUg4RWtMcE1sRFNoU0Z3cmlzVkN1WS9OQ3R1VGpOUVp2R01WTktXVVhXY1BiMFBDcjQxYkRoR3lpWWpoUXdSWUxhdGd3QnRLd29nWTZ3enROTU9kVlRLMkd1eXNaNCtud0RLZVhrZmpodmIyZm50emNqa2I5OGI5cHppUFAzSHlNOGd1UVlRQWJmVndtRFkxZjBwK2pVU1RYWC9rWEpENnVBL0VQaldRaHV3WEk1TW1XbUxZTFFNQmlGOWZZa004YU5paHljQURzVWZhbis5ZWZLNEQvM2dad0NPdkhSaTdvbUZMVzhMaURDdWg0QUM3Z25EUVkxZnUzaGFqdXliQmhOZWdsdjM0T1ZCYXhWVnJaaktyN0FBQUEvLzhEQUIwSmZQUVVCd0FB
kind: Secret
metadata:
  labels:
    createdAt: '1798709835'
    evenkeel.dev/owner: 3e18d43505ebadf82f2aca4a557f9ba3
    modifiedAt: '1798709836'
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
    time: 2026-12-31T09:37:16Z
  name: sh.helm.release.v1.web.v1
  namespace: pending-plan
  uid: 45c400b9-a0b6-4b8b-a9db-5caf183dc07a
type: helm.sh/release.v1
---
apiVersion: v1
data:
  password: RGpMa21BaVFoenYxdUV0NQ==
kind: Secret
metadata:
  annotations:
    meta.helm.sh/release-name: web
    meta.helm.sh/release-namespace: pending-plan
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 6d47b452c8470aa41a391ea3f69ac340
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{"f:password":{}},"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:37:15Z
  name: web
  namespace: pending-plan
  uid: 1c18db48-3717-4b5d-bd03-f70f4714843e
type: Opaque
---
apiVersion: v1
data:
  colour: blue
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: web
    meta.helm.sh/release-namespace: pending-plan
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 6d47b452c8470aa41a391ea3f69ac340
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{"f:colour":{}},"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:37:15Z
  name: web
  namespace: pending-plan
  uid: 380a4325-a7f3-49d1-9412-1edf518f71ab
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: '1'
    meta.helm.sh/release-name: web
    meta.helm.sh/release-namespace: pending-plan
  generation: 1
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 6d47b452c8470aa41a391ea3f69ac340
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}},"f:spec":{"f:selector":{},"f:template":{"f:metadata":{"f:labels":{"f:app":{}}},"f:spec":{"f:containers":{"k:{\"name\":\"main\"}":{".":{},"f:image":{},"f:name":{}}}}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:37:15Z
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:deployment.kubernetes.io/revision":{}}},"f:status":{"f:availableReplicas":{},"f:conditions":{".":{},"k:{\"type\":\"Available\"}":{".":{},"f:lastTransitionTime":{},"f:lastUpdateTime":{},"f:message":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Progressing\"}":{".":{},"f:lastTransitionTime":{},"f:lastUpdateTime":{},"f:message":{},"f:reason":{},"f:status":{},"f:type":{}}},"f:observedGeneration":{},"f:readyReplicas":{},"f:replicas":{},"f:updatedReplicas":{}}}
    manager: kube-controller-manager-1.34.3
    operation: Update
    subresource: status
    time: 2026-12-31T09:37:16Z
  name: web
  namespace: pending-plan
  uid: cf0dc7d0-35d6-45d9-bffb-5720c98fee66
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
  - lastTransitionTime: 2026-12-31T09:37:16Z
    lastUpdateTime: 2026-12-31T09:37:16Z
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: 'True'
    type: Available
  - lastTransitionTime: 2026-12-31T09:37:16Z
    lastUpdateTime: 2026-12-31T09:37:16Z
    message: ReplicaSet "web-6854f6467b" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: 'True'
    type: Progressing
  observedGeneration: 1
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
