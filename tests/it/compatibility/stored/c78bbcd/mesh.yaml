apiVersion: sailoperator.io/v1
kind: Istio
metadata:
  generation: 2
  managedFields:
  - apiVersion: sailoperator.io/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec":{"f:namespace":{},"f:version":{}}}
    manager: test
    operation: Apply
    time: 2026-12-31T09:36:50Z
  - apiVersion: sailoperator.io/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec":{"f:values":{".":{},"f:meshConfig":{".":{},"f:accessLogFile":{}}}}}
    manager: test
    operation: Update
    time: 2026-12-31T09:36:54Z
  - apiVersion: sailoperator.io/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:status":{"f:activeRevisionName":{},"f:conditions":{".":{},"k:{\"type\":\"DependenciesHealthy\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Ready\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Reconciled\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}}},"f:observedGeneration":{},"f:revisions":{".":{},"f:inUse":{},"f:ready":{},"f:total":{}},"f:state":{}}}
    manager: evenkeel
    operation: Update
    subresource: status
    time: 2026-12-31T09:36:58Z
  name: default
  uid: d5f2d209-8c11-42a8-8dc7-bf08849e7894
spec:
  namespace: istio-system
  updateStrategy:
    type: InPlace
  values:
    meshConfig:
      accessLogFile: /dev/stdout
  version: v1.1.0
status:
  activeRevisionName: default
  conditions:
  - lastTransitionTime: 2026-12-31T09:36:56Z
    message: revision 2 is applied
    observedGeneration: 2
    reason: Reconciled
    status: 'True'
    type: Reconciled
  - lastTransitionTime: 2026-12-31T09:36:56Z
    message: all workloads have rolled out
    observedGeneration: 2
    reason: Ready
    status: 'True'
    type: Ready
  - lastTransitionTime: 2026-12-31T09:36:54Z
    message: all that it needs is healthy
    observedGeneration: 2
    reason: DependenciesHealthy
    status: 'True'
    type: DependenciesHealthy
  observedGeneration: 2
  revisions:
    inUse: 1
    ready: 1
    total: 1
  state: Healthy
---
apiVersion: sailoperator.io/v1
kind: IstioRevision
metadata:
  annotations:
    evenkeel.dev/computed: '{"spec":"4892954af594c3cf1cf609c70c059f2ae57e56b95d16f916674d077b4257ba5d","version":"v1.1.0"}'
    evenkeel.dev/written: 44c4ddb22594229ec1035a34e7d62b64b75e8ccf550a7f9695935a46ea7ce8c3
  finalizers:
  - evenkeel.dev/uninstall
  generation: 2
  managedFields:
  - apiVersion: sailoperator.io/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:ownerReferences":{"k:{\"uid\":\"d5f2d209-8c11-42a8-8dc7-bf08849e7894\"}":{}}},"f:spec":{"f:namespace":{},"f:values":{"f:global":{"f:configValidation":{},"f:istioNamespace":{}},"f:revision":{}},"f:version":{}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:36:51Z
  - apiVersion: sailoperator.io/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:evenkeel.dev/computed":{},"f:evenkeel.dev/written":{}},"f:finalizers":{".":{},"v:\"evenkeel.dev/uninstall\"":{}}},"f:spec":{"f:values":{"f:meshConfig":{".":{},"f:accessLogFile":{}}}}}
    manager: evenkeel
    operation: Update
    time: 2026-12-31T09:36:54Z
  - apiVersion: sailoperator.io/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:status":{"f:chartVersion":{},"f:conditions":{".":{},"k:{\"type\":\"DependenciesHealthy\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"InUse\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Ready\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Reconciled\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}}},"f:history":{},"f:manifestHash":{},"f:observedGeneration":{},"f:revision":{},"f:state":{}}}
    manager: evenkeel
    operation: Update
    subresource: status
    time: 2026-12-31T09:36:57Z
  name: default
  ownerReferences:
  - apiVersion: sailoperator.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: Istio
    name: default
    uid: d5f2d209-8c11-42a8-8dc7-bf08849e7894
  uid: 14f9f330-06e3-48d8-b5cb-e27b8eab3b41
spec:
  namespace: istio-system
  values:
    global:
      configValidation: true
      istioNamespace: istio-system
    meshConfig:
      accessLogFile: /dev/stdout
    revision: ''
  version: v1.1.0
status:
  chartVersion: 1.1.0
  conditions:
  - lastTransitionTime: 2026-12-31T09:36:53Z
    message: revision 2 is applied
    observedGeneration: 2
    reason: Reconciled
    status: 'True'
    type: Reconciled
  - lastTransitionTime: 2026-12-31T09:36:53Z
    message: all workloads have rolled out
    observedGeneration: 2
    reason: Ready
    status: 'True'
    type: Ready
  - lastTransitionTime: 2026-12-31T09:36:53Z
    message: all that it needs is healthy
    observedGeneration: 2
    reason: DependenciesHealthy
    status: 'True'
    type: DependenciesHealthy
  - lastTransitionTime: 2026-12-31T09:36:57Z
    message: a namespace, a Pod or a tag refers to it
    observedGeneration: 2
    reason: ReferencedByWorkloads
    status: 'True'
    type: InUse
  history:
  - chartVersion: 1.1.0
    deployedAt: 2026-12-31T09:36:55Z
    generation: 2
    manifestHash: sha256:18194e526f9d4d5c2074719beef0f0df2e4a934e0481b961453369e75662332b
    reason: SpecChanged
    revision: 2
    status: deployed
    summary: ConfigMap/istio changed, ValidatingWebhookConfiguration/istio-validator-istio-system changed
  - chartVersion: 1.1.0
    deployedAt: 2026-12-31T09:36:52Z
    generation: 1
    manifestHash: sha256:fc25ba757f7d6bb94272ce42f50863c2f5685b00d8a5fb1a508b35373868905c
    reason: Installed
    revision: 1
    status: superseded
    summary: ServiceAccount/istiod added, ConfigMap/istio added, Deployment/istiod added, MutatingWebhookConfiguration/istio-sidecar-injector added, ValidatingWebhookConfiguration/istio-validator-istio-system added
  manifestHash: sha256:18194e526f9d4d5c2074719beef0f0df2e4a934e0481b961453369e75662332b
  observedGeneration: 2
  revision: 2
  state: Healthy
---
apiVersion: sailoperator.io/v1
kind: IstioRevisionTag
metadata:
  finalizers:
  - evenkeel.dev/uninstall
  generation: 1
  managedFields:
  - apiVersion: sailoperator.io/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec":{"f:targetRef":{"f:kind":{},"f:name":{}}}}
    manager: test
    operation: Apply
    time: 2026-12-31T09:36:56Z
  - apiVersion: sailoperator.io/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:finalizers":{".":{},"v:\"evenkeel.dev/uninstall\"":{}}}}
    manager: evenkeel
    operation: Update
    time: 2026-12-31T09:36:57Z
  - apiVersion: sailoperator.io/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:status":{"f:chartVersion":{},"f:conditions":{".":{},"k:{\"type\":\"InUse\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Ready\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Reconciled\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}}},"f:history":{},"f:istioRevision":{},"f:istiodNamespace":{},"f:manifestHash":{},"f:observedGeneration":{},"f:revision":{},"f:state":{}}}
    manager: evenkeel
    operation: Update
    subresource: status
    time: 2026-12-31T09:36:57Z
  name: stable
  uid: b7ac3773-33aa-4dbc-8c37-f2ebf622e409
spec:
  targetRef:
    kind: Istio
    name: default
status:
  chartVersion: 0.1.0
  conditions:
  - lastTransitionTime: 2026-12-31T09:36:57Z
    message: revision 1 is applied
    observedGeneration: 1
    reason: Reconciled
    status: 'True'
    type: Reconciled
  - lastTransitionTime: 2026-12-31T09:36:57Z
    message: all workloads have rolled out
    observedGeneration: 1
    reason: Ready
    status: 'True'
    type: Ready
  - lastTransitionTime: 2026-12-31T09:36:57Z
    message: nothing refers to it
    observedGeneration: 1
    reason: NotReferencedByAnything
    status: 'False'
    type: InUse
  history:
  - chartVersion: 0.1.0
    deployedAt: 2026-12-31T09:36:57Z
    generation: 1
    manifestHash: sha256:b06ae8046c3c4d2c0d42c46270011877dcf6c5029dcc8b9c58c81288eec2a5f8
    reason: Installed
    revision: 1
    status: deployed
    summary: MutatingWebhookConfiguration/istio-revision-tag-stable added
  istioRevision: default
  istiodNamespace: istio-system
  manifestHash: sha256:b06ae8046c3c4d2c0d42c46270011877dcf6c5029dcc8b9c58c81288eec2a5f8
  observedGeneration: 1
  revision: 1
  state: NotReferencedByAnything
---
apiVersion: sailoperator.io/v1
kind: ZTunnel
metadata:
  finalizers:
  - evenkeel.dev/uninstall
  generation: 1
  managedFields:
  - apiVersion: sailoperator.io/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec":{"f:namespace":{},"f:targetRef":{"f:kind":{},"f:name":{}}}}
    manager: test
    operation: Apply
    time: 2026-12-31T09:36:57Z
  - apiVersion: sailoperator.io/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:finalizers":{".":{},"v:\"evenkeel.dev/uninstall\"":{}}}}
    manager: evenkeel
    operation: Update
    time: 2026-12-31T09:36:58Z
  - apiVersion: sailoperator.io/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:status":{"f:chartVersion":{},"f:conditions":{".":{},"k:{\"type\":\"Ready\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Reconciled\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:observedGeneration":{},"f:reason":{},"f:status":{},"f:type":{}}},"f:history":{},"f:istioRevision":{},"f:manifestHash":{},"f:observedGeneration":{},"f:revision":{},"f:state":{}}}
    manager: evenkeel
    operation: Update
    subresource: status
    time: 2026-12-31T09:36:59Z
  name: default
  uid: da1f2bb9-6620-43ae-a514-d729b364a2e4
spec:
  namespace: istio-system
  targetRef:
    kind: Istio
    name: default
  version: latest
status:
  chartVersion: 1.1.0
  conditions:
  - lastTransitionTime: 2026-12-31T09:36:59Z
    message: revision 1 is applied
    observedGeneration: 1
    reason: Reconciled
    status: 'True'
    type: Reconciled
  - lastTransitionTime: 2026-12-31T09:36:59Z
    message: all workloads have rolled out
    observedGeneration: 1
    reason: Ready
    status: 'True'
    type: Ready
  history:
  - chartVersion: 1.1.0
    deployedAt: 2026-12-31T09:36:58Z
    generation: 1
    manifestHash: sha256:1350af630bd36e79d209d44e2d1654627cdd046a1351bbf875a719279394a502
    reason: Installed
    revision: 1
    status: deployed
    summary: DaemonSet/ztunnel added
  istioRevision: default
  manifestHash: sha256:1350af630bd36e79d209d44e2d1654627cdd046a1351bbf875a719279394a502
  observedGeneration: 1
  revision: 1
  state: Healthy
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  generation: 1
  labels:
    evenkeel.dev/release: 97c7199232d14f67d75e0be2e6cc2bb7
  managedFields:
  - apiVersion: apiextensions.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:labels":{"f:evenkeel.dev/release":{}}},"f:spec":{"f:group":{},"f:names":{"f:kind":{},"f:plural":{}},"f:scope":{},"f:versions":{}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:36:52Z
  - apiVersion: apiextensions.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:status":{"f:acceptedNames":{"f:kind":{},"f:listKind":{},"f:plural":{},"f:singular":{}},"f:conditions":{"k:{\"type\":\"Established\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"NamesAccepted\"}":{".":{},"f:lastTransitionTime":{},"f:message":{},"f:reason":{},"f:status":{},"f:type":{}}}}}
    manager: kube-apiserver-1.34.3
    operation: Update
    subresource: status
    time: 2026-12-31T09:36:52Z
  name: widgets.networking.istio.io
  uid: f0dffb62-cfba-4eeb-a6b2-0cee326a6c3f
spec:
  conversion:
    strategy: None
  group: networking.istio.io
  names:
    kind: Widget
    listKind: WidgetList
    plural: widgets
    singular: widget
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        type: object
    served: true
    storage: true
status:
  acceptedNames:
    kind: Widget
    listKind: WidgetList
    plural: widgets
    singular: widget
  conditions:
  - lastTransitionTime: 2026-12-31T09:36:52Z
    message: no conflicts found
    reason: NoConflicts
    status: 'True'
    type: NamesAccepted
  - lastTransitionTime: 2026-12-31T09:36:52Z
    message: the initial names have been accepted
    reason: InitialNamesAccepted
    status: 'True'
    type: Established
  storedVersions:
  - v1
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    meta.helm.sh/release-name: default-istiod
    meta.helm.sh/release-namespace: istio-system
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 97c7199232d14f67d75e0be2e6cc2bb7
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:36:52Z
  name: istiod
  namespace: istio-system
  uid: 820baa2a-96be-4145-b8b3-6b158175b020
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    meta.helm.sh/release-name: default-base
    meta.helm.sh/release-namespace: mesh
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: be1b40b94741420c1563cd4661da0a26
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:36:53Z
  name: istio-reader-service-account
  namespace: istio-system
  uid: b07a6f5d-b886-491e-b046-bb111299cf1d
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    deprecated.daemonset.template.generation: '1'
    meta.helm.sh/release-name: ztunnel
    meta.helm.sh/release-namespace: istio-system
  generation: 1
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: ae08c54f5563ed298729f8259fa00cf6
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}},"f:spec":{"f:selector":{},"f:template":{"f:metadata":{"f:labels":{"f:app":{}}},"f:spec":{"f:containers":{"k:{\"name\":\"istio-proxy\"}":{".":{},"f:args":{},"f:image":{},"f:name":{}}}}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:36:58Z
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:status":{"f:currentNumberScheduled":{},"f:desiredNumberScheduled":{},"f:numberAvailable":{},"f:numberReady":{},"f:observedGeneration":{},"f:updatedNumberScheduled":{}}}
    manager: kube-controller-manager-1.34.3
    operation: Update
    subresource: status
    time: 2026-12-31T09:36:59Z
  name: ztunnel
  namespace: istio-system
  uid: a734a8cd-6770-4414-8d3f-2d7d18ea1ff9
spec:
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: ztunnel
  template:
    metadata:
      labels:
        app: ztunnel
    spec:
      containers:
      - args:
        - unset
        - default
        image: example.com/ztunnel:1.1.0
        imagePullPolicy: IfNotPresent
        name: istio-proxy
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
  updateStrategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
    type: RollingUpdate
status:
  currentNumberScheduled: 1
  desiredNumberScheduled: 1
  numberAvailable: 1
  numberMisscheduled: 0
  numberReady: 1
  observedGeneration: 1
  updatedNumberScheduled: 1
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  annotations:
    meta.helm.sh/release-name: default-istiod
    meta.helm.sh/release-namespace: istio-system
  generation: 1
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 97c7199232d14f67d75e0be2e6cc2bb7
  managedFields:
  - apiVersion: admissionregistration.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}},"f:webhooks":{"k:{\"name\":\"sidecar-injector.istio.io\"}":{".":{},"f:admissionReviewVersions":{},"f:clientConfig":{"f:service":{"f:name":{},"f:namespace":{}}},"f:name":{},"f:sideEffects":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:36:52Z
  name: istio-sidecar-injector
  uid: 65ade40e-981c-4970-8683-335ba3357400
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: istiod
      namespace: istio-system
      port: 443
  failurePolicy: Fail
  matchPolicy: Equivalent
  name: sidecar-injector.istio.io
  namespaceSelector: {}
  objectSelector: {}
  reinvocationPolicy: Never
  sideEffects: None
  timeoutSeconds: 10
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  annotations:
    meta.helm.sh/release-name: stable-revisiontags
    meta.helm.sh/release-namespace: istio-system
  generation: 1
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: f5fc98417e4cfd2bd8ee7eac1e3f713e
    istio.io/rev: default
    istio.io/tag: stable
  managedFields:
  - apiVersion: admissionregistration.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{},"f:istio.io/rev":{},"f:istio.io/tag":{}}},"f:webhooks":{"k:{\"name\":\"sidecar-injector.istio.io\"}":{".":{},"f:admissionReviewVersions":{},"f:clientConfig":{"f:service":{"f:name":{},"f:namespace":{}}},"f:name":{},"f:sideEffects":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:36:57Z
  name: istio-revision-tag-stable
  uid: a809f88c-81af-46d3-812c-32a04b2032ef
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: istiod
      namespace: istio-system
      port: 443
  failurePolicy: Fail
  matchPolicy: Equivalent
  name: sidecar-injector.istio.io
  namespaceSelector: {}
  objectSelector: {}
  reinvocationPolicy: Never
  sideEffects: None
  timeoutSeconds: 10
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  annotations:
    meta.helm.sh/release-name: default-istiod
    meta.helm.sh/release-namespace: istio-system
  generation: 1
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 97c7199232d14f67d75e0be2e6cc2bb7
  managedFields:
  - apiVersion: admissionregistration.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}},"f:webhooks":{"k:{\"name\":\"rev.validation.istio.io\"}":{".":{},"f:admissionReviewVersions":{},"f:clientConfig":{"f:service":{"f:name":{},"f:namespace":{}}},"f:failurePolicy":{},"f:name":{},"f:sideEffects":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:36:53Z
  name: istio-validator-istio-system
  uid: 3b9c3ec0-e53a-4688-adfc-8e547e8b9e55
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: istiod
      namespace: istio-system
      port: 443
  failurePolicy: Ignore
  matchPolicy: Equivalent
  name: rev.validation.istio.io
  namespaceSelector: {}
  objectSelector: {}
  sideEffects: None
  timeoutSeconds: 10
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  annotations:
    meta.helm.sh/release-name: default-base
    meta.helm.sh/release-namespace: mesh
  generation: 1
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: be1b40b94741420c1563cd4661da0a26
    istio.io/rev: default
  managedFields:
  - apiVersion: admissionregistration.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{},"f:istio.io/rev":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:36:53Z
  name: istiod-default-validator
  uid: 6992cdee-be3a-4000-9764-09ab9dac3605
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzVTTVFRNkNNQkJGcjJMK3VqVUZCTFEzY08vS2pXbm9FSnNVMm5RR0UwSzh1NEVidUgzLy9iZGhkaFBCd3RQb2xpZzZzSVRrb1E3TzJRMzdlRUROS3d0TlVQaFE0WkJtMkVvaHpHT0MzY0RpWkdGWThKS3BNSG5hSTU1NEtDSExZZU0rczdnWVQwT2FjaVFoS0l5aHNMdzg1WmhXOHJDb1RkM3BxdFpOOVRBMzIzUzJyYyttdjdSdFpmcnJFd3JSL1hYNEtneHZWd1QyQndBQS8vKzhWOXR5b3pvVy9SZWVNeGt1b2ROTzFYa3dkQXpDRGluZmtOQ3A4NkFMQVd6Sk1PRVM0MVQrZlVwZ08rN3BkSEtxWm1xZVFwQzFwYjMyV210dlhyV25YQ1NWZHZmblgxZWFLTmhXdTlzMVFseHBNcWtKSnpYUjdsNDFVdVpSOGx6bHhVNjcwMXBUdTlKMlJDYmFuWlpYZFY1dzdVcHJ6OHZHdFhHdGEyOVhXc1d5UkpKVHVEcVJwU0IxZjlLck5nVFdFcXVxZ2JzNGNJZ2xRV242dU5GVDdrVWRsWk11V1k1emtJOEw1Z2NsM2MxVGtPczVjRzBZdzcyQjBVUERaR1FTRkpiVXZDbUJtd21LSEQxWmpwdElUaW9PbzhOc0Z3Z3V4WUhBVVROZE9xT25lWG1iZEhwS1lKekcwTjcrRk1zUFdpeEZoWmZqZ3NxUkR0eXNpTkZET2hNNG8zNGtXR2UvTURtU0JPNEZjTE9Lb0ZBSGJwQlJHSlFZMmpySXh6bVRVVTJ0aFZEUDJJdHEyb0Z5dXR5bVQ4aTRUVHBIeGxCVXdNMDJNWnFuWUJjMXhMUmJidDZrNzJlREQ4L3I3NDdxVytCRkRYYjdQRExtQ1loUjBPZjJtRHZtdzd4OEp0RGVQdWJPQ3FQQUpEQVVjeGh1cUJVMWZGeldHQzB5N0UzMGVGVk1nZXMwTVRURVkrNlV6RnFVMUZ6Y0p0MTR5NnhJWWlsdWdHK00zRnl2WjUrZjg0T2F0aVNRaHpFYVR5bU05Qmd1TXU3ZGYzUHpjVXJscE1hcklsVTRFVGo2TmI2OCtDMk1EdVJIa1NaV2xYSnZOR1htcUxtc1RiOStIN1pVNGhKM3puZmdUNHdlWnhWblY5L09sazZKYzZkUnRlUGVhTVVWWHlUN0RaYVhkVkpZRnZWc3FVOWo1SlNSakRwbWlwWnVpalJHemd2clJwZjUzbVBrVk5RU3RhcTNLdzNCdmNrMlJvdnNNUzFTNE5rWmhldHZ3Qk1IN29rVysvWHRKYStma0Q1bGxpUGlRNDkvcDJJUkdHYnNNT1I5ZVZjQzl5MTM3Zk52NXViSVVQeFhNWURySEREY2k5aGF0R3lqWW8xVDRCa1o5OEppNVUxeURQZUh4OXk1VmZmL3JMN0E3MlBwR0JvdjFKdm9lSFdPOVhOZTZwM3JWREVNQlBVZitub043OFk5UnA5enFOOTdZRjYwdVlpMW9hYXR4MUEwaWxmdjc4ZjFPNGFMa3BsaHkyWFVKZlB6ZWdvOFVjZVFLOTZxc3k1MDdwVFVHK2t6T2F3RC95WEZYaVJqRkZYY2ZmZVBDNHgzMUJ2bE1YeHBpQi9sd0FVdDgwUkZyZmsza0krYnVabGxiRGR2em56SWxZYjFhZTlWWnczK2hqZHdVUk1VOW5waE10b3Avak01VVJwb1pySzZZWjFkMHA5NUZYS2t0Q0FhYkhBUnk2eWxabjNTbG5IYSt4WGZaaWdzc1JkdFlnUnFBdTEvWVJqcTFBcCtxWW5pbXZJL0t0ZnBUQVNDZWxIR3pIV3pVbnBGNFVzTVF3SGNZS2hwWnh3U0ZPb1k2cm5hTzFNZTVOckxubjhvRkxPdHVrTjBZTjVrZzMvMUtBdkRvS0RtNkprcHpuY09JbWhSQU05dWdSOFkxSXNPTTlmUmliZE81NUVUQUQ4VWJJY0ZVenBHL2Q5TkRQY1Y2NXlTdXpmVDJmTHNXUWNDRnlJMko5ME1pb2JJYU1POVVUZVRSeHlrYUJYdm1DbTJlSzN5ampiY2YvZ0c3dTJXeXJYaWZJWTlvMlNXNmh2MkVpTmNZc1RQSHFmMENLMTRqeFR2dkxBaU1HcjR5WHQ2N1k1VDRQZWVZL1g1WFBqVTBldTI2Nk8vek9UcGZxS2xJbHF1QnQ3MFhPWW9xRTQ4dnRCSzM1K1VobnM4ajc5bFp0UnhLVGJLVHhQelM1K3BCbTRjNjdJNitjdHZhbjMyZ25OZWdzckJhMlpMdlhibDVJVkVXTEJkMzJlL0FXK3lwVkFjZXI3dkFvRk5jZUIrb1BqYjB0eCtmdlFmR2dLL3QzeHpQeVdtYVBDUElsVTZKZkIvd1hHY1VVK285WmJ0ZnNtNy9pcFBkM2MrVy9uT3U5LzRnZUM1YmNad1g2b2VPV2oxLzhtbm52dGxiS3E3MUYvMjV0bXhmelBMeVk1N1B0ZmwwdW41TmZpWGtFcUQzQjAzYXhsVkdFNE9lR2tIekloZXNCVmsyRnVmK2t3L3IzQVVpTFUzVW4zSWZzeWRBSnQyeTRhOGoxeTF0ejIyNlI5L3ZBK0Y1MUh2bjhONGVOMFJLYlMzcTUvSFBqL0lxT1RpNDVIT1hzZVFINFpSNGIrbjRBcEZlb3dXSlpVY25XeHBibzRhTE1XT28rUGU5SXN4cVRNNlZkNmhKUmg2RE5sQXVmeGtmVDIwQXJqelMyZ2ZMMHFWZ2hPdFVHZ3pheUhvRXB5cEcveHRhMVZVMm1leGpLcmVXb2ZXZUticnpGcGsrRFJXNU84Mk10alQ5eDRiaGZQUmZyWVhiZkVpUCtjNzhCWUN5NGxCL1hrSzVQazUvMXhLSDdVaDBGeWMzWTh3eXNJWEVFdTFyaVN5a3FNRzkzbGQxRmIwNDd2Z3hxbjJ0aHB0S045TXVLSnpiTzc3MGZ0VXg5TW84YVZkK3J6a1hxcncvdWhUSWoxYnlibXVSOXlYTDhOWWU3U1VkL3crdDliL0dCcytsTWx6MHVicTYra2ZOVW1ybzFyK3V0SmFJaHIxdmZTcXBhS2dSS2lucktGS1FIc2lTNUZjczBLcUw2MUJab3RFRm5XaTNiMitxWSszS25PTDNWT2VEditYdVNocXRmODVLVVhPaUZzMHUxcTdNNjcxdDdlM2Z3TUFBUC8vekZSTmF4c3hFUDByZzNMMXJ1dGIwUzIwUFFTYUVCcElEdDFTeHRxeFBiVTBFcEoyVTJQODM0dDJ2YlpiQ0tXa2hlcXdTRS96OGViTmFHZktlRm54V3VtOVdsdS9SRnQySS9hSWxsdk03RVhwSER1YUtVNlovUjA2U2dFTktUMENWZHFsVEU0ZFppcFN6Mmx3VU9Yb1VIaEZLU3V0cXFwcTVBb2VmQmNOYVJnYzIza21GeXhtU3ZNUnFIZm9iQ01ZK0pGaUNhU2hYelN5WldrMVBGRHMyZEMxTWI2VDNJaWpqQzFtMUkwQUNMcFQyRWIrUXJaM2d3YTNHRjVPMU1nSmRaUTJHaHExUHpUcUZla3hoRFEvYzNoUHdmcWRvOTlVbXdLWkFZNFVMQnRNR2hibG1NaVN5VDRPZHdBT3M5bDh4Q1hacEdHUElVd1I0RkFNSm5xVDlXVytzdXpvT1IyaGtEMXpLTUNKUjFuR1MwWVdpbWVYNnNpNzVXUjhUM0YzanNVTzE2U0J2cU1MbG1yajNUeXc5Vmt2NmtYOTVqV0t0bzVUMlVaYWM4cHhtT2Q2K3piVjdDK1V2dTB5WnBiMUV5MDMzbS9INW5lajljdmFWNGxiTWhncmxtK0QwbzA4andGSzBWZnd4SGtENGlGMmx0SU04b2JnK3Y0R0VzV2VJZ2lWcjBGckUzQ3VHNW4wK1RWcVBTU3J5OERCY1BsaHRTS1RrNFk3TDFUQVU1V2ZxR2Q2UGxhZk5IenVGMStLZ2JGTWtzZXlqdjBvTExpSXViK2NwdG5BWVhqZnB5S0g1MTJHNUY5M1lmcmovSEVmK3RIUngrcVM4ay9kbU1TTjFOZEg4OExoZjVFV1lJVnN1MGozM3JMWmFiaFppNC9VU0NOcXBqQUV1L3ZxS0c5OHE3UXlDZFhoQndBQUFQLy9Bd0JxdllQV3FSUUFBQT09
kind: Secret
metadata:
  labels:
    createdAt: '1798709812'
    evenkeel.dev/owner: 14f01e22342f0c4b6748895fec1e319d
    modifiedAt: '1798709815'
    name: default-istiod
    owner: helm
    status: superseded
    version: '1'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:release":{}},"f:metadata":{"f:labels":{".":{},"f:createdAt":{},"f:evenkeel.dev/owner":{},"f:modifiedAt":{},"f:name":{},"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-31T09:36:55Z
  name: sh.helm.release.v1.default-istiod.v1
  namespace: istio-system
  uid: efa52178-9128-46d3-9873-2108f2920bbf
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzRTTXNZN0NNQlFFZndWdDdhRFl3WUc0NVJPQWh1WmtPUzlnS1lrdHZ3Y1NRdno3Q1JmWFhqczdzMitzZmlFNGpEVDV4eXhOWklscGhLcWNzdy9mc2NLR1h5eTBRT0ZKaFdOYTRZeENYS2NFOXdhTGx3ZlhvenluRjMwdlJ1SlFZcGJxNHBKdnhZKzBDV25KTXdtNXpTbFRPTjc5ZXF2MkZBdkx6MS91WUZyVE45bzBuVDYzZyt0Nlo4MjIzZStzMWUzK2NJWEM3UDhMN0xZN0RMMDJWZzlYZkJUQzNSZUIrd1VBQVAvL3ZGZmJjcU02RnYwWG5qTVpMcUhUVHRWNU1IUU13ZzRwMzVEUXFmT2dDd0ZzeVREaEV1TlUvbjFLWUR2dTZYUnlxbVpxbmtLUXRhVzk5bHByYjE2MXAxd2tsWGIzNTE5WG1pallWcnZiTlVKY2FUS3BDU2MxMGU1ZU5WTG1VZkpjNWNWT3U5TmFVN3ZTZGtRbTJwMldWM1ZlY08xS2E4L0x4clZ4cld0dlYxckZza1NTVTdnNmthVWdkWC9TcXpZRTFoS3Jxb0c3T0hDSUpVRnArcmpSVSs1RkhaV1RMbG1PYzVDUEMrWUhKZDNOVTVEck9YQnRHTU85Z2RGRHcyUmtFaFNXMUx3cGdac0ppaHc5V1k2YlNFNHFEcVBEYkJjSUxzV0J3RkV6WFRxanAzbDVtM1I2U21DY3h0RGUvaFRMRDFvc1JZV1g0NExLa1E3Y3JJalJRem9UT0tOK0pGaG52ekE1a2dUdUJYQ3ppcUJRQjI2UVVSaVVHTm82eU1jNWsxRk5yWVZRejlpTGF0cUJjcnJjcGsvSXVFMDZSOFpRVk1ETk5qR2FwMkFYTmNTMFcyN2VwTzluZ3cvUDYrK082bHZnUlExMit6d3k1Z21JVWREbjlwZzc1c084ZkNiUTNqN216Z3Fqd0NRd0ZITVlicWdWTlh4YzFoZ3RNdXhOOUhoVlRJSHJOREUweEdQdWxNeGFsTlJjM0NiZGVNdXNTR0lwYm9CdmpOeGNyMmVmbi9PRG1yWWtrSWN4R2s4cGpQUVlMakx1M1g5ejgzRks1YVRHcXlKVk9CRTQralcrdlBndGpBN2tSNUVtVnBWeWJ6Umw1cWk1ckUyL2ZoKzJWT0lTZDg1MzRFK01IbWNWWjFmZnpwWk9pWE9uVWJYajNtakZGVjhrK3cyV2wzVlNXQmIxYktsUFkrU1VrWXc2Wm9xV2JvbzBSczRMNjBhWCtkNWo1RlRVRXJXcXR5c053YjNKTmthTDdERXRVdURaR1lYcmI4QVRCKzZKRnZ2MTdTV3ZuNUErWlpZajRrT1BmNmRpRVJobTdERGtmWGxYQXZjdGQrM3piK2JteUZEOFZ6R0E2eHd3M0l2WVdyUnNvMktOVStBWkdmZkNZdVZOY2d6M2g4ZmN1VlgzLzZ5K3dPOWo2UmdhTDlTYjZIaDFqdlZ6WHVxZDYxUXhEQVQxSC9wNkRlL0dQVWFmYzZqZmUyQmV0TG1JdGFHbXJjZFFOSXBYNysvSDlUdUdpNUtaWWN0bDFDWHo4M29LUEZISGtDdmVxck11ZE82VTFCdnBNem1zQS84bHhWNGtZeFJWM0gzM2p3dU1kOVFiNVRGOGFZZ2Y1Y0FGTGZORVJhMzVONUNQbTdtWlpXdzNiODU4eUpXRzlXbnZWV2NOL29ZM2NGRVRGUFo2WVRMYUtmNHpPVkVhYUdheXVtR2RYZEtmZVJWeXBMUWdHbXh3RWN1c3BXWjkwcFp4MnZzVjMyWW9MTEVYYldJRWFnTHRmMkVZNnRRS2ZxbUo0cHJ5UHlyWDZVd0VnbnBSeHN4MXMxSjZSZUZMREVNQjNHQ29hV2NjRWhUcUdPcTUyanRUSHVUYXk1NS9LQlN6cmJwRGRHRGVaSU4vOVNnTHc2Q2c1dWlaS2M1M0RpSm9VUURQYm9FZkdOU0xEalBYMFltM1R1ZVJFd0EvRkd5SEJWTTZSdjNmVFF6M0ZldWNrcnMzMDlueTdGa0hBaGNpTmlmZERJcUd5R2pEdlZFM2swY2NwR2dWNzVncHRuaXQ4bzQyM0gvNEJ1N3Rsc3ExNG55R1BhTmtsdW9iOWhJalhHTEV6eDZuOUFpdGVJOFU3N3l3SWpCcStNbDdldTJPVStEM25tUDErVno0MU5IcnR1dWp2OHprNlg2aXBTSmFyZ2JlOUZ6bUtLaE9QTDdRU3QrZmxJWjdQSSsvWldiVWNTazJ5azhUODB1ZnFRWnVIT3V5T3ZuTGIycDk5b0p6WG9MS3dXdG1TNzEyNWVTRlJGaXdYZDludndGdnNxVlFISHErN3dLQlRYSGdmcUQ0MjlMY2ZuNzBIeG9DdjdkOGN6OGxwbWp3anlKVk9pWHdmOEZ4bkZGUHFQV1c3WDdKdS80cVQzZDNQbHY1enJ2ZitJSGd1VzNHY0YrcUhqbG85Zi9KcDU3N1pXeXF1OVJmOXViWnNYOHp5OG1PZXo3WDVkTHArVFg0bDVCS2c5d2ROMnNaVlJoT0RuaHBCOHlJWHJBVlpOaGJuL3BNUDY5d0ZJaTFOMUo5eUg3TW5RQ2Jkc3VHdkk5Y3RiYzl0dWtmZjd3UGhlZFI3NS9EZUhqZEVTbTB0NnVmeHo0L3lLams0dU9Semw3SGtCK0dVZUcvcCtBS1JYcU1GaVdWSEoxc2FXNk9HaXpGanFQajN2U0xNYWt6T2xYZW9TVVllZ3paUUxuOFpIMDl0QUs0ODB0b0h5OUtsWUlUclZCb00yc2g2QktjcVJ2OGJXdFZWTnBuc1l5cTNscUgxbmltNjh4YVpQZzBWdVR2TmpMWTAvY2VHNFh6MFg2MkYyM3hJai9uTy9BV0FzdUpRZjE1Q3VUNU9mOWNTaCsxSWRCY25OMlBNTXJDRnhCTHRhNGtzcEtqQnZkNVhkUlc5T083NE1hcDlyWWFiU2pmVExpaWMyenUrOUg3Vk1mVEtQR2xYZnE4NUY2cThQN29VeUk5VzhtNXJrZmNseS9EV0h1MGxIZjhQcmZXL3hnYlBwVEpjOUxtNnV2cEh6VkpxNk5hL3JyU1dpSWE5YjMwcXFXaW9FU29wNnloU2tCN0lrdVJYTE5DcWkrdFFXYUxSQloxb3QyOXZxbVB0eXB6aTkxVG5nNy9sN2tvYXJYL09TbEZ6b2hiTkx0YXV6T3U5YmUzdDM4REFBRC8vOHhVVFd2Y01CRDlLMEs1cnIzZFc5RXQ5QU1LU1NnTkpJZXFsSWs4dTU2dXZ0RElUcGRsLzN1UnZmWnVBcUdVdEZBZGhEV2FlZlBtelZnTGFZSmYwMGFxdmR6WThBQzJmSTIyTzdEVVFLYmdwY3FwdzRVa3poUnV3Q0ZITUNqVmFLaDR4eG1kUEN5a1EyN2Z6WUJnRERKZmhjMUhzc1Y3MldDLzVOeUVMaGZuaEQzeGdDNkhXUEMwUnM1U3lhcXF0TDhRdDZGTEJwVVlzalRMakM1YXlNakwwVkR2d0ZudElkSWRwZ0trUkwvU2ZrdStVZUlXVTA4R0w0MEpuYy9hTzh6UVFBYWx2UkFlM0F5ci9WL0lOdFo4RGZIbFJOclAxcUtTRWxydXRkWlBSU29HVmJZenFjcnhvT1VyZUVLTXZEeVJmWS9SaHAzRDM4akNFYzFnVGhndEdXQWxWdVhJYU5Ia2tJWTdJUnhrMDE3QkExcFdZZzh4VGdqaVVCd21lcFAzZWI2eTdCZzVIVVVoZStKUURET1Bza3p3R2Noak9vVlVSOTROc1FrOXB0MEppeHhzVUFuOENTNWFyRTF3eTBnMlpMV3FWL1diMXlqYU9PTHltWEJEbk5Qd2w5VGJ0MXhUT0ZQNnVzdVF5Vy91OGFFTllUdE9TVGQ2djZ4OXhkU2dnVlNSL3pFb3JmM2pDRkNLdmhEM2xGdmhnMGlkUlY2STNLSzQvUHhKTUtZZWsvQllkZ1BXc3FCY2F6L3A4eHkxSHBMVlpUTEZjUGxodlVhVFdZbWI0TEVZNXlxL1lFLzRlS3llbGZqYXI3NFZCMk1KZlI3TE92YWpzS0FpNXY1OG1oWURoK0hWbUlzY0hvMHlKUCs2QzlNNzlzZDk2TWZBa0twenlrKzZNWW1ic0srUDdvWEQveUt0OW5JaElVYTcrKzR3dDZHUlNob0dlZmdGQUFELy93TUF6WnN4WlBFVUFBQT0=
kind: Secret
metadata:
  labels:
    createdAt: '1798709815'
    evenkeel.dev/owner: 14f01e22342f0c4b6748895fec1e319d
    modifiedAt: '1798709815'
    name: default-istiod
    owner: helm
    status: deployed
    version: '2'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:release":{}},"f:metadata":{"f:labels":{".":{},"f:createdAt":{},"f:evenkeel.dev/owner":{},"f:modifiedAt":{},"f:name":{},"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-31T09:36:56Z
  name: sh.helm.release.v1.default-istiod.v2
  namespace: istio-system
  uid: 040f1d3c-a529-4f43-9228-d017f6189498
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzVUTXNRNkNNQlNGNFZjeFp5Nm1GSzJ4YitEdTVHSnF1V2lUUWtudmxZUVEzOTNBNE81OHZ2OHNHSHhQY0dEeGowUlZvU2x5eklQNEowTnRJNDgrckNLeXhGenh6RUk5RkNZcUs0U3JGZUxRWmJobFBaRTN3NkdsTWVXWldpaTB4S0hFVVRhTHk4RGlVOXFGM0krSmhLRFF4Y0p5L3hVT1JodGIxYVpxNnFzK3U4YTY0Mmx2dEczMHdkcnpEUXJKL3hWOEZNTExGNEg3QWdBQS8vOXNVOUYyb2pBUS9aYzh1eTVnYWF2bjdFTmxWNGgxOVJTVlFQYjBJUUVNMkFtd0Vxamk4ZC8zeEtydHc3NGxtY25jbVh2bkh0RW1oN1JHb3ordlBRUmwvSVpHUlFQUVF6SlZMR0dLb2RFUnNTb1AwbDJkbHdVYW9kWkNQY1NxNnZQRjdKdDlBL1ZRd1dTS1JtaVh0cm1PS0NacTFFUHRMYzg0NTUxNnFJNnpWTElya2twbEJVeWRtemlpRDB5VURtcUZ2V25HWlFMWXNVbEU5aVlOZnpleERDd1d6aXR1MmV1SUpCMzJ6S0VqSis4c29CQVgrdjN1SHJ1VE4wNmdpeTFvZVRFRmFrR1hlTk1zY2FIbHViMWJlTDhiUmg3YlpQdnJtVm5RMEorbFdJV0JFWVYreFdVU1VqSXR1VFhjdlZqRGhrb29rdkR5VjFTS2huNUczWWtScmNwbjdJeWJpSml3eU1kVlBQQXJmakFQTktUVkdUYzNqWWpFS2gzVVlwYVBoNXRRUFdBWEpIWnR3TTVMczVaQlRjbWtvMHQ3b1d2RWczRVdXV3VCSlhRYWF4Yk83WGpnQTE5aXNRbU5jNTJwWXk4cDJVTVV6bUgyWm1lY0JGM3NUclowZWEwZk5OUVpEemN2cGNEdVBvdGtVTWVkN3ZOSllQZFNWMEk3Ry9nWjdVcHg2MDNuTzArQ2hYT0RrY2N6TjVyblJUNStTQTlQYnpPZ0dmY0NpQS8ybC9uR2o5ajFnY3FKeWIwWGdlWHRuSjgxS1JLSVpOWnlTM1VMVVNyczZuN1g5OWliVjlRTnRsR0lGU1AyWDBybUJoL2c1Z3UyNXJWanhBZWZVS25qY1ZlS2xSdzI5RHpYRjIxaENva0VTTXlyOW5hM3lNYzgyVTRTSjM4U2tiV3ZLTEdOcTQ0TDhURm5iQVdIUk1LV3JrcVJXcGUrTHZ4UVR6MWdMNmtTVjJpKy83TjNkemM5UG5XOThMNThGMXhPRkEzbjd4R1o2NzI0OERjRjdnWlpiSzJiMVplNDVnbDd4dk41MXorMSsvRnBwWnMxdmw5TjlVMjdxbjlnRXREcHRZZGFCbzAyemhFSktEa0RmY29hcmcyMFo3S0N0QitYVWxzdXIxVmVKbjRxUzVXaTBmR2tEVjVuVGxsc2N2RnhyM0lvbGY2L1N5dklZK2FVVGFIUXlPd2JwOVBwSHdBQUFQLy9USkpCYjlzd0RJWC9pc0JkN1JpOURib1c2Nm5yWVJ1NlExME1qRVE3WEdUSkVHa1hRWkgvWHNoSzJ0eWtwNCtQZklRYWNDa09QSUo5aHpHa1BZWnlxdG96QnZhb25DSll6UXMxd0tLY25uQWltZEVSMkNxMGNoS2xDYzROVENTSCswOURkSTVFSHRQNHdLSFFuYWUxRS9WcDBRSm5XbGsyZDRDdjJ4OGNCZXdMaU9JK0VMd1dWNHc4a0NoWWFOdTJqOS9NNzdSa1I5WmNpeFJINlpTbU9hQ1NkRmU1TGZydWhGUG9JODc4VExtbzFxQ2ZXTW94MDhpaWVRdTVPMzZYSGFkdXZldmprYU8zNXVlaXFCekh2N1EvcEhTc3daWks5M0VpUlkrS3RvL0dSSnpJbXJxTzIrNXRqVkdRZ0hzS3N0R21rcVdiNG1qTkYzVHprbW0xeHRPQVM5QSt2dFVaU24xNzZTYnN5V0Z1T2Y0bnB5bnZycVhGcUR6K0dBWnlLdFk4cGJpNWYrYitSU3ZUMjJVZllzM0xldmRhQUJlWW90YWdsMG1GOHNwbDErODNHWDJ6emJCOWcydnMrZ3ZNdVk5OWhBWnduc1BwMzBSNlNCNHNPRUU0ZndBQUFQLy9Bd0QwTHlhcWd3Y0FBQT09
kind: Secret
metadata:
  labels:
    createdAt: '1798709817'
    evenkeel.dev/owner: 5218425e60de37136f98aaed42db3984
    modifiedAt: '1798709817'
    name: stable-revisiontags
    owner: helm
    status: deployed
    version: '1'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:release":{}},"f:metadata":{"f:labels":{".":{},"f:createdAt":{},"f:evenkeel.dev/owner":{},"f:modifiedAt":{},"f:name":{},"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-31T09:36:57Z
  name: sh.helm.release.v1.stable-revisiontags.v1
  namespace: istio-system
  uid: a64d0383-f2d1-4081-ad87-ad9f03d4e5cc
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzVUTHNRNkNNQlJHNFZjeC8xd01MVUt3YitEdTVHS2Fjb2xOU3R0d0x5WklmSGNqZzd2cmwzTTJKRGNSTEY2eXBFUVJhZ2N1em44MXNJUmM4Y3BDRXhTZU5IUElDVllyaERSbTJBMHNUaGFHeFVBbDVwVUdLQXpFZmc1RjloYVh4T0ppUFBnOGxVaENVQmpEekhML0hSYW1ObDJsVGRYb2EzMjJUV2ZiL3Rqb1ZwK002WnNiRktMN2EzZ3IrSWViQmZZREFBRC8vMXlTUzIvaklCU0Yvd3ZycUdNN1RUck9MclpxVEo1S0pnWERxQXNERHFZQjI2cnRQSlgvUG9yYlNUdXpRSUlMOXp2M29ITUJXMjJ5R294K3YvYUFLY1VPaklyV21CNndXWlBLdEVuQjZBTFNTdVBzdmRabEFVWmc3NEVlS0ZLYmdSRTROMjFSWkFiMHdQNSs3ejY0RHc2NDlrQXQ4c3ltZjNsTlppdVROcDNVQlh5UUFVMkNDbHQ4RXA3Wjg3ZFMwU1E0aUpQdnpWZlZlMG9HdTZVT25pbkJEZmNHRzVhc3BweGdoNUoxTHVIek1OUmp4VzNVc0UycHNtTHRjanN3ZkZ5ZEJjUnZTMVVxRkM4TWgvaE5Rdi9VbmNPeDRpUnlxSmZQS1prWUhzK0hLRzV5RVkrSEtLNGNTUVl0STBmL3hwVVFOd0llY3dsZk9oMFVCZzFMMWptRGtVTTM1ZlRHNm5ndzBvd2N6MHNkUE4xbVgrcGdLR1BjY292cjdlcERVL1FEUTg5ZlBkVHpXd21qaXQ5OGY2dlBmZ1V0SmE1WjZxQVMvWFhGVCs1QldQOHgrK1IwQzVxR0VubDc4NVNkeGkyMlVTMEpQcy9zUngzRkI4VWd0alRCdFF6SHBZZ25GUzlXYWhvT0NDVkhseVh6bG5uSFBiVlJQYk81UzNYd0U4RzFZVFp5ZWJ4U3lPSkhTdHdEaHk4dDlmd0c2WjFDMnI5N1dtcWtacnRGU1pPSk16UE1pR0pSY2UreFFySGIvZHZkWXpJcHhMbFVwTjg4b1cvYUhQckZCbUtQa1lQYWhzR09FWlpMY25SUU9IRjVzVEF5UkdxYk9EV0svKzBURm50cDBtbjkzL2UxMTRHL3hjNzBLNTMzeVAzNHpPbkRLYlVHWEY5N1lKK2E5aGJGeS9YNkJ3QUEvLzkwa2pGUHd6QVFoZitLZGF4SlExZXZJQ2JFQUJJTFFlanFYRk1MKzJ6NUxoVUY5YjhqcDIyQWdkdjgzbWUvSjlzTnVNUmJQNEw5Z29HMk9BVjlwTDBYbnhnc1FBTmpTQnNNMVQ2Qnp4ajhnRHI3V2lacXdJdjY5SUNSSktNanNDZWhsWU1vUlRnMkVFbDJOMHNLT2tjaTkybTg4NkhTM1VEN1RuUklrMVk0bDdROUdSZzNubGloZ2ZLbjBhZE96RFJYS2lScEtvNXFPdGpGT2RaUVpMOGxVYkRRdG0zUFYrWnBScTA1VTUxU3pBR1ZwRHNycXdQRzBETm0vMHlsNWxtRE9VdTNYL2Y4N25tdzVoWXBKbjRpN1RtUzRvQ0t0bWRqR09QUHdUMUxKamZyUW9HY3BqSXZqSW1vYm5lUEd3cGl6UmZtdk93NVZ1QlM2RUwvVHFnVC90MXB6QkpaeHlWVzlFeEZGcWs5ZHp5OVRTN3A0M0N4alBFUlI3S0dQakRtUUN1WDR1Vks3SHExWGwzL2tGaEdzZVpsWWlGdHpQbkR2UGJjTXpTQU9ZZkRXeVRkcFFFc09FRTRmZ01BQVAvL0F3Q0dWZkFVUkFZQUFBPT0=
kind: Secret
metadata:
  labels:
    createdAt: '1798709818'
    evenkeel.dev/owner: 8f17b1887a6c0b282b5c7fda15f8e60e
    modifiedAt: '1798709818'
    name: ztunnel
    owner: helm
    status: deployed
    version: '1'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:release":{}},"f:metadata":{"f:labels":{".":{},"f:createdAt":{},"f:evenkeel.dev/owner":{},"f:modifiedAt":{},"f:name":{},"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-31T09:36:58Z
  name: sh.helm.release.v1.ztunnel.v1
  namespace: istio-system
  uid: 1099c493-ea24-4ad1-a6cd-b000f9f9b470
type: helm.sh/release.v1
---
apiVersion: v1
data:
  mesh: '{"accessLogFile":"/dev/stdout"}'
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: default-istiod
    meta.helm.sh/release-namespace: istio-system
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 97c7199232d14f67d75e0be2e6cc2bb7
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{"f:mesh":{}},"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:36:55Z
  name: istio
  namespace: istio-system
  uid: 33eefd12-28dc-4aa3-bf52-eb7b96537847
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: '1'
    meta.helm.sh/release-name: default-istiod
    meta.helm.sh/release-namespace: istio-system
  generation: 1
  labels:
    app.kubernetes.io/managed-by: Helm
    evenkeel.dev/release: 97c7199232d14f67d75e0be2e6cc2bb7
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{},"f:meta.helm.sh/release-namespace":{}},"f:labels":{"f:app.kubernetes.io/managed-by":{},"f:evenkeel.dev/release":{}}},"f:spec":{"f:replicas":{},"f:selector":{},"f:template":{"f:metadata":{"f:labels":{"f:app":{}}},"f:spec":{"f:containers":{"k:{\"name\":\"discovery\"}":{".":{},"f:image":{},"f:name":{}}}}}}}
    manager: evenkeel
    operation: Apply
    time: 2026-12-31T09:36:52Z
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata":{"f:annotations":{"f:deployment.kubernetes.io/revision":{}}},"f:status":{"f:availableReplicas":{},"f:conditions":{".":{},"k:{\"type\":\"Available\"}":{".":{},"f:lastTransitionTime":{},"f:lastUpdateTime":{},"f:message":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Progressing\"}":{".":{},"f:lastTransitionTime":{},"f:lastUpdateTime":{},"f:message":{},"f:reason":{},"f:status":{},"f:type":{}}},"f:observedGeneration":{},"f:readyReplicas":{},"f:replicas":{},"f:updatedReplicas":{}}}
    manager: kube-controller-manager-1.34.3
    operation: Update
    subresource: status
    time: 2026-12-31T09:36:53Z
  name: istiod
  namespace: istio-system
  uid: 6c562982-46e4-494e-955c-8ffe0bbbb0d0
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: istiod
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: istiod
    spec:
      containers:
      - image: example.com/pilot:1.1.0
        imagePullPolicy: IfNotPresent
        name: discovery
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
  - lastTransitionTime: 2026-12-31T09:36:53Z
    lastUpdateTime: 2026-12-31T09:36:53Z
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: 'True'
    type: Available
  - lastTransitionTime: 2026-12-31T09:36:52Z
    lastUpdateTime: 2026-12-31T09:36:53Z
    message: ReplicaSet "istiod-6f7c87dc88" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: 'True'
    type: Progressing
  observedGeneration: 1
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
---
apiVersion: v1
data:
  pin: H4sIAAAAAAAA/6xY3XPjNg7/Vzp89lr8ECnKb6nTTnOz3abJdjvTmz7wA7R5kUUdRTmby+R/v6FlJ3Zie9Np30jgRxAAQYDgI3IhrlRCMzJB4b6FiGaPaBHD0KEZ6pVvQgdRpRCnPqAJuvOtRTN01ScfbmDtex9aNEGtWkHfKQNohrZTNEMWnBqahJ4mqF+qmBdmEfCAZkiV2IJ0oJVSmCkquaxKwUVZM8elrZl2DEshmJOlEpgSioVWhklZCkKAogmCNkUPPZr9+xHFnS7Zjgiqz0N01fZJNQ1YNEHKJL9PRBO0gDbbtlu2Uq130KefVL/Mxi8V5WLmDOVaVbxylRVa1yWtqIGSOo6lYIY6LiTXGFupuNNEcSw146xiUsgac4OyPiZEe+kX0KfRdFpzULouhakp1nVFObYV5YQyySUIImtQtZEmWw1cGeNwzajCRKoqG2OWKqYvEEeTEZmSKc42ZvEUU/GB0A+MfMb1jIkZp1NclZwTXMk/0AT1w2qlYj6EW4hrb+DCmDC0qfD5VO13ylqwk+/moXV+8bPqRvqOfAldEx5W8Ab/85BU8u3id9DLEO7G5cPo3xH6ofcWjIoffPsfMCnE3dIvqvH2W4vXIyjED1thD32C1SgiWwUmgslWfQpp6dtFdlPoHn5xaNYOTZPtNgYgo2cpDjBBQ9vFsIYWzZxqenia7McR3Yuj2w7MfKnaxWEk/dYtorLwKpLoqUgiktQlcCpcbUvLDcVVWZFaAzjssHUUSlWzEnApia4FKTljooaKC0EZo/ptJBnHKw3SqdKWtgJiwHEiWKlpLYgxtlSU4JIbh3GtM5ARVjvigFba1oT95UjiUyZrQSgn9WEkvQ4WM3rr7x3tVsg/c7h/TpBvuyH1OcH1HZhsIGdWSFmVXAhbCaydLhVgITkDaUtmqCWaMYJtzWlVl1DzunSVqYhUgtU5CUWwmwuRfUcVMGo0AYOpxQSsYlwSTWhliANgGlvDGa8oWKGVo6yuKFGYWUmBUIEmaK2aIWc0hBWTRjIuDOegOAjMFFjMeV1y5mqACqoSpDQWC0IxlgRrS4Xigisw8vlkX6IPV6XWmipdUUqEpHWpnCkNCAm15EIoSbHWFS+d1bykXEhmpJKMSHDK8Dpn8c63G+9BdjOS1mpCFNdCKYyd5ECUrl3pdE0dmJIz5YwWumK4lLwGw4BgagVmUkpleNaxCebuVKQxSaTkguRIW8EqoNnj0+Twhvp+dwe3px7u2190Ti75mJ8mqAnhbui2k7tBw0uor8mUldPsKdX5LTkXE6Tsyvd5FmHh+zRG6vRO9lMfijXJC84jinOp8B3LX+7MxQ55HRpvHv7O2u99a8eL834Rp/TvPHxN0G48duiY45xiPvQprG6gD0M0cAnOt/5F2Gk/n+IVF9dX2+K1gXX9bsFmVMxDm2JoGoh7j5Qd81LBKrS3kPZpz1Vtj3gDXeONOkTeGtXsbVrcJpXADc0WNaQltMmbI8acYBW30LjbYRO1WVu4Pwf+HO6gPYCF6P93fLcjnOJjMKrZ7nZhDPT9t4Tt6/fXV9wMDbxjwSnxoTeq8e3i2ag9QvFTFhXapJrrYC+2PIivgfQN4cxKrZJZjrvthsU8hvZfQe+TxqmBmLzLhwSH9+A4o5i/kG/9ovXt4gb+O+RanstZiNa3b0/yOKP4CKrPcWh9b8Ia4sPBoiPU4ofWdsG36bYZrw2sob0DaKYW1sWaqKZbKnKKXsxzObmBZrttBqVDo1+Tih8yAU2Qa8K9GW/kVHW+h7iGeLD0G4jixybc35olrNQ7wNfRh+jTw0dYQ/M6d7WQ7kO88+1iunlrPKtwnFH87u1ic7P3+PuaHyMXV9cX1kbo+5OAdvEO9rxRpzGfRuJzYTgK2ubI+dXlTYYEC4fKHxCKm6FNfgW7bbuN6BH5PC6ug730fRy67NDvh613olZmejobnWMX82boE8SbsMmr74W+1LOzK94j9ZW4bZU6NOANsbiEjWu3zjoC2JW7eaP86h2Qz7DqGpXgPHR3e1/15qOab4nFplU/w5p/ujrD3Suf34J8VovjqD8+D20LzVHmc9I5xTqv5Bazt4NZgh1ymj84vmPk5zyxO8I+hagWh+f+hlbMb68uo19visVR7qewaQmP8m5H4lx1yvj0cBS2w5zSqvgSmmEFFykps9y+WM6AotdDgudcsrFqTYqXeN88l1ZdaKFN+TEzjLDiuaUbp7vqseXucvtm6MeOeDP76Fc+3eTGbZx/ev4aGqejd7aj6xi+PvyySSVbudf5Id4naNNowXHq7kqN+eh5MPrkUF6wP3wF85p2HWL6McR7Fe0b1ludgt27my8Pwwx5eWnuWOM1/XUIKRervRfjJh+buMmXL7n5YLL9iTmgvdVn+wYcXw5/bpqei87n3uXPCVr+s38OueuLYaxWs0cUh9w6YVdXplZEEWO5pRWaoNwnbDUY3wGbTqrrmoes4dD68dcth9zYkE+QU74ZIuw6+C4Gvf1CGQkLv4b2t26cPuX2PQsO+b/hEb2EZ7H/ZzBO0Az9BE2Oi1eOPYK1L+CzjdHZ760T/1vvFP2NP5Li3CfJ3ha5IXn9O3fc1KcJMtFu/hkqg4FWgoLiQpiaUCe0dRWFupKOUstrYyl2jGOsSs0rVuOaY4wlA1HV+avILIfYjiefrUwJ7PwfEv70fwAAAP//AwBSsNNZnxYAAA==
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
    time: 2026-12-31T09:36:56Z
  name: evenkeel.pin.istio-system.default-istiod
  namespace: mesh
  uid: 45962241-03f6-4d79-a95d-f8ac64e0e9d1
type: evenkeel.dev/pin
---
apiVersion: v1
data:
  pin: H4sIAAAAAAAA/6xY3XMjJxL/V654ljXMJzN6c+RNra82u47kbKpytQ9M00icEcwxjLyOy/97ipmRLdmS1lfJG3T/aJqmP2geibRuwz2ZxRNi7w06MnskK2e7hsxIy5W2DTrurZsqSybkThlBZuS69coucKtaZc0tX5EJMXyDbcMByYyM0yDB81ojeZqQds1dWBqE4AOZESkTKkqoY0BZUsGyFEWeljWWacZKkZUiYYWktM5KyYRkVcYFQCFSlJDnFZAJQeOdwpbM/vNI3KhNfxKHvA1Dcm1az7VGQSaEg1f7RDIhKzThdLtlG26UxNZ/5O06KL/mSV7MalpwLGlWQAqZSICKLIGsSBilcVwyJkAWkNOkEgBlXUFeQhknZYkICc9lSYI+YJ24UitsPZkRLEsqKyHzghaIWZUmdRoLAJpmmFeJrGgqSoZUyLIGUWQsBlmIgoq0qkQpMjIhsObOf0U3HJnQaTyl4YxBfEKT4iJOLtL4llaztJjlbJrQIqVZUVR/kAlpu82Gu3AJv3See2VWv2O9tvZubo1Uq24wSaTCLV/sDHvh+epiuM9/cSF6k7YIDiEI+mz9WpngCGCbhy+SzEynddgKADGgZ951OCGdaZzdoiEzyXWLT98mRJmm821wvLZBCK4BeZXnUOZVhUIykddcQMVZkqU8rVKaV0mdF0wwSkEUdQUJEyyndVoWMqdZ0VtcYKNtUC1OOKYJ1DECTQSNUfA0L+M6ThjEEjGtqYA8zVmCoqi5TNKKJTEPd5BgnARpW6674GdEJCmTWZJlNYJMCwmYU4ZlmlZClolIRZ5VtKCUFYyDzHKayyQrOGcxMp5l8e7mXrwrgxyrPBNS8FrGgss0zmqOKWQ1qyqRiiIFzGsOaSoKESc154WIa1okWSEhTUJsNcr01sNgZlKynEGepTyWDGldMhCcVlVCgx/HScmp4LysZMyxlJCXTMR5IrJaxFCzmgV/BW3h7oQnxSzPWMFYcKQNbiyZPT5NDsNPtb81K8cFjpfcp5Yv9X8R+mt+mhBt7V3XjJO7rsYXV97G0zSbpsGZGzWSQ4gTLjaqDTOHK9X6wUmnd2U7VTbaBtP+ABGd8/Z3LP/KtRK9gMsd8sZqBQ9/Z+1PyoghcN4v4pT+jcLvHk1vsUPDHOdE8671drPA1nYO8AqlMupF2Gk7n+JFlzfXS3RbBdjDmna3oB9Fc2u8s1qj2xWPPeYVx401S/T7tD6IN2j2iQtstAJ+iFwC13ubRkvPPcpOj6jOr9F4BUcOc4IVLVHLZdd7bdAW78+Bb+0dmgOYderP47sd4USfLHA97nYJgG37I2H7+v3/KxadxncsOCXetsC1MqvnQ+0Roo9BlDWe6xsrLkceutfA5A3hzMqae1gPu+2G0dxZ829b75OGKaDzSoZLwsM4OM6I5i/kpVoZZVYL/F8XanUoZ9YJZd7e5HFG9Al5G/xQqBbsFt3DwaIj1OiDEY1Vxi/1EDa4RXOHqKcCt9E25rpZ8/gUPZqHcrJAPW4bQP7w0K9J0YdAIBMitb2HISKnvFEtui26g6U/QEQ/a3u/hDVu+DvAN05Zp/zDJ9yifp27DPp76+6UWU37Z8ezCscZ0e9KrPrI3uPva36MHF3fXArhsG1PAszqHey55qcxnwfic2E4Chpz5Pz6ahEgVuCh8geEaNEZrza427bpRQ/I53F0Y8WVal3XBIP+1I3WcTWH6elsdI4dzXXXenQL2+fV90Jf6tnZFe+R+krcWKUOD/CGGF1hb9rRWEcAu3I311xt3gG5xU2jucfz0F30vuqZBjXfEqO+hTrDmn++PsPdK58/ggzt2RHUH7edMaiPMp+TzinWeSVHzN4OsEbRhTR/cH3HyM95YneFrbeOrw7v/Q0tmi+vr5za9sXiKPezFXiKtxyIc95wUP7hKGyHOaVV9NXqboOX3nNYjy+WMyCn6s7jcy7pT7WNoxd/759Lm8YaND48ZroBFt5QUq1+4c0w3VWPkbvL7f1QDR1vP/ukNsovuFkFI4Q89dyvD9PBOuPoxtnvD1/6VDLKvQkP8daj8cMJjlN3ITXko+fBYJNDeVZ8+I7wmnZjnf/ZunvuxBvWW52s2IvNl4dhgLy8NHesIUx/7awPxWrvxdjnY3B9vnzJzQeTSwDb7ew60t7qM74Bh5fDt77puWxU6F2+Tcj6n/1TCF2fs0O1mj0S14XWKYkFzUCyuoorWeSMTEjoE0YNhndA30k1jX4IGnZGDX8hweV2vZrkSncOdx1842w9fpEMhJXaovmtGaZPoX0Pgm34T3g838Sc/W04/d1AZuQjahHODE6ENrxvoztnwsGe/gIAAP//AwDzVuUnxBIAAA==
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
    time: 2026-12-31T09:36:57Z
  name: evenkeel.pin.istio-system.stable-revisiontags
  namespace: mesh
  uid: a3e46661-dd27-4851-a9df-fffa27fd2bd8
type: evenkeel.dev/pin
---
apiVersion: v1
data:
  pin: H4sIAAAAAAAA/6xY3XMjKQ7/V6549rgb6E+/ZZ3ZmlzNzuTs7GzVXs0DH8LmgqGPpp3JpvK/X9Hd/krsTK7u3kD6ISSBJMQTUs5vWEAzPEHuwYJHsye08q5r0Ay1TBvXgGfB+al2aILutZVohv6866wFgybIsg20DROAZmicohmSoFhnAnqeoHbNfFwSF8MjmqGK50AqnmYqq3hRpSRTeQWiwpSQVIlCVjJneVWXwGmGGVdQgmRFzSpRQZlJNEFgg9fQotk/n5CHrW61s70FHlgbh+jGtoEZAxHNRNDHRDRBK7DRqt2yDbNaQRs+sXYdzV4zkhczTPOUqYKmXNICylqStJZZBkTiIs8KUgop06xgmOaYc1WVOStxTcqa1hnLU4KiPsJ5ea1X0AY0QzWtRInLQmVlBYRVTKYgspxRIFTRjFVlRUuqalFDRbO8hkLSWvEyyytWlzJHEyTWzIdv4AeTEZ7iaRptjOJJSooPmHyg+C6tZ7SY5dWU4hxnhFT0TzRBbbfZMB8P4ZrBxtklhOSv0B/l35iUvbdaEB5ExHxxYa3tKm7qmsevCs1sZ0yUIgRARM+C72CCOtt4twWLZoqZFp6/T5C2TRfaeJfaBgSaISBZjqPZJSGK82hbUZeUlRgL4GlOS8JlmmZKVUWZEQl1AXnFcZYVJZZlNN2DhMa4qBomDCgRHINIiUwxSEbzCnNMSoEVAOWpFDnNSwKy4EwRWpcEs5TKigAmBZqgLTNdvEIIgOc1JRVhEkhFSQo5p7zEJVWsljLlqqoUrjmlvJYpZyAEKXjFalCVLFK+O5TDxREllUKmqQDF0wJzDixXBS7rtFRpniuZMRASK+BU1JTTOqcgCRE8F4wBUzFsGm1770F0MyrKNBPAK4ILqapCFRiXkOI6V7IusZK5KHKBq5KwrBaEKJoVpcgwlKUAghmNOhon7i9cEkKzKsdlheMl2cDGodnT8+Q0tHT7e7PyTMJ4yn26+Mr/BaI/5+cJMs7dd804ue84HK7pFk9pNo1qsEaP5Bi+iMmNbuPMw0q3YYjJ6X3VTrVLtjgueBuR/NYFFrRd/QF87dz93FmlV90Y3D9f/o0ZLXsBVzvkrTNaPP4va3/RVg6R834Rl/RvNPwIYHuPnTrmPCeZd21wmwW0rvMCrkFpqw/CLvv5Ei+5ur1Zgt9qAT2saXcL+lEydzZ4Zwz4xe6+HJj7PHNM66N4A/aYuIDGaMFOkUvBzNGmyTKwAKozI6oLa7BBizPGXGAlSzBq2fW3NmoLD2+B79w92BOY8/qv87ud4SSfnWBm3O1KCGjbnwk71u+/X7HoDLxjwSXxrhXMaLvaG3VESD5FUc4GZm6dvBp54F8CySvCGys5C2I97LYbJnPv7N8dPyYNUwE+aBUPCU7j4DwjmR/IS72y2q4W8O8u1uFYz5yX2r4+yfOM5DOwNt5DqVvhtuAfTxadoSYfrWyctmFphrCBLdh7ADOVsE22mJlmzfAlejKP9WQBZtw2gsKp0S9JycdIQBOkjHsQQ0ROWaNb8FvwJ0t/gkh+Ne5hKdawYe8A33rtvA6Pn2EL5mXushAenL/XdjXVbdBur8J5RvKHlqs+so/4x5qfIyc3t1dSemjbiwC7egd7bthlzJeBuC8MZ0FjjpzfXC8ixEk4Vf6EkCw6G/QGdts2vegBuR8nt05e69Z3TXToL93oHc+ZmF7ORm+xk7np2gB+4fq8+l7ooZ69ueI9Ul+IG6vUqQGviMk19K4dnXUGsCt3c8P05h2QO9g0hgV4G7qL3hd90KDma2JyEy/zG6z5l5s3uEfl82eQO7Y6jzo0Zq+Z+6RzifW2kiPmaAexBtnFNH9yfOfI+zyxO8I2OM9Wp+f+ipbMlzfXXm/7YnGW+8VJuMRbDsQ5a5jQ4fEsbIe5pFXyzZluA1chMLEeXyxvgLzmXYB9Lumt2uLkcN/759KmcRZsiI+ZboDFN5TSq99YM0x31WPk7nJ7P9RDN9vPPuuNDgtmV9EJMU/tm/FhOnhnHN169+Pxa59KRrm38SHeBrBhsOA8dRdSQz7aDwafnMpz8uMPEC9pt86HX51/YF6+Yr3Wycmj2Dw8DCPk8NLcsYYw/UfnQixWRy/GPh8L3+fLQ24+mVwJ4bqdX0faa33GN+DwcvjeNz1XjY69y/cJWv9//wueJ6jxbqhWsyfku9g6pXUlslQRnjNcMlWhCYp9wqjB8A7oO6mmMY9Rw87q4Z8jXrldr6aYNp2HXQvfeMfH74+BsNJbsL83w/Q59u9RsIt/BU/D8/vwY9CX7A/tYxtgs/s+QDP0CYyMJggvY1vdt8Wdt1HP5/8AAAD//wMABQ+Pr2cSAAA=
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
    time: 2026-12-31T09:36:59Z
  name: evenkeel.pin.istio-system.ztunnel
  namespace: mesh
  uid: a1ab2bc9-5e29-4a85-8840-13350c62eaf6
type: evenkeel.dev/pin
---
apiVersion: v1
data:
  pin: H4sIAAAAAAAA/9xYX3PjKBL/KlM8KxYIISG/ZZ3ZmlzNZnJ2drZqr+YBQcvmIoMOIWdyqXz3KyQ5thPbydXt071B94+m6Yb+wxOqrFsLj6YkQvbBgEPTJ7R0tmvQFLVC17YBJ7x1E21RhO61UWiKrluv7Rw2utXWoAgZsYa2ERLQFI1TNEUKKtHVHj1HqF0JFxYGEfCIpkgmKSjGFeOFwpzxpOQZL3BJSqUglwInSZlimuVFnhFQkjNCIJO8IrQAWqQoQmC809Ci6T+ekNvqEs7hQLRhiK5N60Vdg0IREtLrfSKK0BJMONt22VoYXUHrv4h2FQ6/EgnLpmVCSJFARjKiFLAihYJwWjAFRKaE87IqciYrRoFXlKWcQFEqhsuqkkriskBBH2mdutJLaD2aIixxhnFOy5TkOCkrEAXGiZClyKGs0pRQybI8JTwvEsZVVpV5kZa5lDjBFS05ipBcCee/gxuOjMiETHA4YxCf4CS7IMkFJXe4mNJsyuiEFjxhPMHJnyhCbbdeCxecsAC30RIupbSd8bEOXr1wIBS4i3bgXYiB+UkoBSr69F3UWgmvzfIPKFfW3s+sqfSyG+w4iFAXo+cvNgPaumF52BykAxk2v7F+pc0ynMY2j98qNDVdXQf1pAQI6Kl3HUSoM42zGzBoWom6hedo393JnrsXDcjZSpjlocN/b5ZOKHjl8OT/2OHZhBQ0zyjNyaHDjf1ky3+C9J/ki53+Ao/8iJA2TefbEDzaBmTQilGVcZ6nLMtUnuGyKlMBOOPBcCqlMlGkpJRgVbAkD1ZmRVrlMidcZLRIejMqaGobVCOJAJrIkoDEicIElKCMk5IkuSQVAC2xkoyyPAGVlaJKaJEnRGCqeAIkyVCENqLuQrRAWFAuOWWZZAwEgwxTAQozVqSMVgVADnkKnEuFM5JgzAkuVZIJljEBktOtO3ZXBmOSVZQWQqYFVkKFueJQijLPKU0rIYpcEaxERtKCJzLJFM1TWYFgOJNpESJko01vPQhmRnnGOVWKS8YoFawsBU9onhGaVTKtKkZJmaoMZ5IopiAvcy6xkEAVSzJcCRJ0rK28PxUP8pTzpCA8XI81rC2aPj1Hh89Kt9uHM3rdPphv/eUJbn6OUG3tfdeMk/uuhN393JAJTSfBUqLRIzkEaiTUWrdh5mCpWz88xsk9byfaxpug9juI+LfOnww/H1i+i1+XW+StrbV8/F/W/qKNGh7Ox0Wc0r/R8NOD6S12aJjjnHjWtd6u59Dazkm4gkobvRN22s6nePHl7fWYGHpY024X9KN4Zo13tq7B7RUAW+aVgLU1C/D7tP4Rr8HsE+fQ1FqKQ+RCinpv03jhhYeqq0dU51dgvJZHDnOCFS+grhZdf2uDtvBwDnxn78EcwKzT/z6+2xFO/NVKUY+7XUoJbfuesH39/vsV866GDyw4Jd62UtTaLF8OtUeIvwRR1nhR31p1OfLAvQYmbwhnVpbCy9Ww23YYz5w1f7PlPmmYSnBeV8FJcPgOjjPi2Y680EujzXIO/+pCAg7pzDqlzVtPHmfEX0G04R4q3Uq7Afd4sOgINf5sVGO18Yt6eDawAXMPUE8UbOINEXWz6oPyUXo8C+lkDvW4bQD5w0O/JsWfAwFFqKrtgxxe5EQ0OlRt4A6WvoOIf63tw0KuYC0+AL512jrtH7/CBurXscuAf7DuXpvlpK8DX1Q4zoj/0GrZv+w9/r7mx8jx9e2lUg7a9iTALD/AntXiNOZmIL4khqOgMUbOrq/mAWIVHCp/QIjnnfF6Ddttm170gHwZx7dWXenWdU0w6C/daB1XCjk5HY3OseNZ3bUe3Nz2cfWj0F0+O7viI1JfiRuz1OEB3hDjK+hNOxrrCGCb7ma10OsPQO5g3dTCw3no9vW+6nsHNd8S474NPsOa3Vyf4e6lz/cgd2J5HPXnXWcM1EeZL0HnFOu8kiNmbwe5AtWFMH/gvmPklzixdWHrrRPLQ7+/ocWzxfWV05s+WRzl3ti+jzvKWwzEmWiE1P7xKGyLOaVV/N3W3RouvRdyNVYsZ0BOl52Hl1jSn2pD4t1978uldWMNGB+KmW6AhRqq0svfRDNMt9lj5G5jez/UQxvbz77qtfbz0LgN85uXb5dhOlhnHN06+/PxWx9KRrm3oRBvPRg/nOA4dfukhnj0MhhscijPqs8/Qb6m3Vrnf7XuQTj1hvVWJ6v23uauMAyQXaW5ZQ3P9O+d9SFZ7VWMfTyWro+Xu9h8MBl/OQ5ob/UZa8ChcvjRNz2XjQ69y48Irf7aj4LQ9Tk7ZKvpE3JdaJ1YxRQrqlxmeZ5mTKIIhT5h1GCoA/pOqmnqx6BhZ/TwoxWu3NCQR6gSuu4cbDv4xtly/PcYCEu9AfN7M0yfQ/seBNvwSfCEXlls/BdqH1sP67OfRGiKvkDdf76c64Pe+UM6+Ym0Ff8cIelUaOX7VrxzJhjn+T8AAAD//wMAF/Vpk8wUAAA=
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
    time: 2026-12-31T09:36:56Z
  name: evenkeel.pin.mesh.default-base
  namespace: mesh
  uid: 498928f8-f9a1-4e5d-a29a-320f07b9ded8
type: evenkeel.dev/pin
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzVTTVFRcURNQlFGcjFMZU9oWk5VRFEzNkw2cmJrcWFmREVRazVBZkMwVjY5NkkzNlBiTnpOc1J6VXJRY0RTYkxkVG1aWmdnenBXenNRZGFpUmNJdkttd1R4RzZFL0J4VHRBN3VKcTZNVFI0eTFTWUhEa0lPR0piZks2bmpWdmtha0s0MkxUbVFQVjRuMzNoK25TVVEvcVFnNFpzNWRCMHNsSGR2WjIwR25TdnJtb2FaVC9LVmo0Z0VNeGZ3VmZBTHFaVTZCOEFBQUQvLzB4U3kzTGlNQkQ4RjUxZHJHMFdObkFMSkJZUEwxUmdMZG5heWtHeWhHVXpzbDN4SXdHS2Y5K3lROWhjWjNwNnVtZjZnZzRwcUFwTi83NWFDSXI0aUtaNUEyQWhvMm91ZWMzUjlJSjRtUkwxVnFWRmpxYW9kWkdGY200VW1pTEJLNFVzMU42YnpzQVoyT2hxb1NyV3l2QXZzbHFaRW5qZDc3bWdUMW9VaGJPU0dIS0tYV2hGVmlReWUxNXpGeHIyVkNTQlMwN1NRTVlDTDR2Y2lTUHlsN1dneEk3b1RrdjhQSjZuajRrd1hzMytGQWtQTnphbkQzVnNpR2FZblB4d0EzSE95c2dONm9odU1qRWtqWHdza2lVZWFVSEpPY1plMXMycFlaWDR3TFJZRUloUG8xemdTUnJSOSthVGI3S05xQVB4Y0tZak4wZ09vYjFXdzZwZUxtUXBjZko5N3NnbzA1SisySUVoTGc4M3BYQi85bmgvYjlkejQ3MXp3aURPKy9wNGliMmpvSER1UGVjcllDNmM1V0tsSllaV3BLTzM3ZUozdytsRCsvMFd4SGdWNzMxRHd4d0prZEd0Y09zbjRZNE1wOUtKamRmcGJlYkdBWW05WXhUdTlEYjU4aHVNbHhqT0hUK2JPM2V0ZnNpMHdOQmgyN2pIZnVqSWtDbytGNG5xTkdGb2ZRT3RQMXlCekc2M1NtZVR3MzQybWVmMUwzOC9BMkZlZXAvLzQzQi84NDh1R0lNVE40Q3VyeFpxT1RUZDd5OUlxZ052b042cE5yMGw1bFpCMStzL0FBQUEvLytja0xGcUF6RU1obC9GcU9zNW9WdnhWcnAzQ1NTTG9laHM1V0ppeTRmbE93Z2g3MTU4YnVqVXBac2tQc21mL3dGYzVuT1l3TnhoaW5uRTJLbytPMklNSG12SURLYVdoUVlJVWtQK3hFUXlveU13ZmFEbEpwVVNQQVlvdEFiWkZxQzFDVG1jU1NvWTBGcGJmbEdIdkJSSFJvMG90SytVNW9pVlpOL2EzUTFUdEl4ek9GSnBSNHhhWHkxZkEzdWpEbFRXNE9qZHVieHd0Wnlvb3NlS3hySlNqSW1NNmk2RjBGUFIwbm1OendXMVVadjNFKzNhbHYrbGhqNEZhV1doS1VndFcwNjc2NXZzUXQ3L2VqOHo1T2xFNHlYbjY4Y1c3ZEw1di8vaHRhY3pMckhxdFYvSXBSRVJSNHBpMUgyRDJsT0ZWcU4rV1BXd2JCa0d3SG1PdDY5RTlaSTlHSENDOFBnR0FBRC8vd01BUUFrYmgxWUZBQUE9
kind: Secret
metadata:
  labels:
    createdAt: '1798709813'
    evenkeel.dev/owner: 14f01e22342f0c4b6748895fec1e319d
    modifiedAt: '1798709816'
    name: default-base
    owner: helm
    status: superseded
    version: '1'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:release":{}},"f:metadata":{"f:labels":{".":{},"f:createdAt":{},"f:evenkeel.dev/owner":{},"f:modifiedAt":{},"f:name":{},"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-31T09:36:56Z
  name: sh.helm.release.v1.default-base.v1
  namespace: mesh
  uid: 48b8d882-840c-44d3-92b4-86971b0197a8
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFBLzRUTHl3NkNNQlNFNFZjeHN5NEUybkRyMWtkUU4yek1zUnd1Q1pTbUxTYUcrTzVHRm03ZHp2emZEa3NMUTZQam5yWTVKZzhLREhHc3daSDVYZ3VIRVFKUDltRmFMYlFVbUd5L1F1OElrZUlXRHU3bTljVWRCRG9PeGs4dUhpMXVidkRVOGNtc2k1czVzajVkSEp2elNIWTQ2bjd5SWQ1L1hFTm1za3h5bWFqOG1qVmFsYnBRcVdwcVdkUXlreTBFWnZvSHlqUnZWRlVxVmVVdDNnSm1KQitoUHdBQUFQLy9URkxMY3VJd0VQd1huVjJzYlJZMmNBc2tGZzh2VkdBdDJkcktRYktFWlRPeVhmRWpBWXAvMzdKRDJGeG5lbnE2Wi9xQ0RpbW9DazMvdmxvSWl2aUlwbmtEWUNHamFpNTV6ZEgwZ25pWkV2VldwVVdPcHFoMWtZVnliaFNhSXNFcmhTelUzcHZPd0JuWTZHcWhLdGJLOEMreVdwa1NlTjN2dWFCUFdoU0ZzNUlZY29wZGFFVldKREo3WG5NWEd2WlVKSUZMVHRKQXhnSXZpOXlKSS9LWHRhREVqdWhPUy93OG5xZVBpVEJlemY0VUNRODNOcWNQZFd5SVpwaWMvSEFEY2M3S3lBM3FpRzR5TVNTTmZDeVNKUjVwUWNrNXhsN1d6YWxobGZqQXRGZ1FpRStqWE9CSkd0SDM1cE52c28yb0EvRndwaU0zU0E2aHZWYkRxbDR1WkNseDhuM3V5Q2pUa243WWdTRXVEemVsY0gvMmVIOXYxM1BqdlhQQ0lNNzcrbmlKdmFPZ2NPNDk1eXRnTHB6bFlxVWxobGFrbzdmdDRuZkQ2VVA3L1JiRWVCWHZmVVBESEFtUjBhMXc2eWZoamd5bjBvbU4xK2x0NXNZQmliMWpGTzcwTnZueUc0eVhHTTRkUDVzN2Q2MSt5TFRBMEdIYnVNZCs2TWlRS2o0WGllbzBZV2g5QTYwL1hJSE1icmRLWjVQRGZqYVo1L1V2Zno4RFlWNTZuLy9qY0gvemp5NFlneE0zZ0s2dkZtbzVOTjN2TDBpcUEyK2czcWsydlNYbVZrSFg2ejhBQUFELy81eVFNV3ZETUJDRi80cTRybFpNdDZLdEZEcVZMb0YwRVpTemRIRkVwSlBSeVlZUTh0K0w3S2FkdW5RN0hkODl2ZmM2Y0ptUFlRUnpoVEhtQVdPYnR0MEJZL0JZUTJZd3RjelVRWkFhOGpzbWtna2RnZGtXV2k1U0tjR3RnMFJ5ZXZrUlJPZEk1QzJQcnlFMnV2ZTA5Rko5bm11REN5MUJWblZZYjVIRGthU0NBYTIxNVFlMXozTnhaTlNBUW4ybE5FV3NKSDE3N2k2WW9tV2N3b0ZLRXpGcWViUjhEdXlOMmxOWmdxTm41L0xNMVhLaWloNHJHc3RLTVNZeWFqTmVDRDBWTFJ1djhYNmdWbW9OZVVlM2pKYi9aUTE5Q3RMR1FtT1FXdFpTZCtjbjJZWGMvL3ErRjg3akJ3Mm5uTTlibGZQRy81M0RhMDlIbkdQVnk2YVFTeU1pRGhURnFPc0t0YThLTFVaOXMrcG0yVEowZ05NVUw1K0o2aWw3TU9BRTRmWUZBQUQvL3dNQWMxNXN2STRGQUFBPQ==
kind: Secret
metadata:
  labels:
    createdAt: '1798709816'
    evenkeel.dev/owner: 14f01e22342f0c4b6748895fec1e319d
    modifiedAt: '1798709816'
    name: default-base
    owner: helm
    status: deployed
    version: '2'
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1: {"f:data":{".":{},"f:release":{}},"f:metadata":{"f:labels":{".":{},"f:createdAt":{},"f:evenkeel.dev/owner":{},"f:modifiedAt":{},"f:name":{},"f:owner":{},"f:status":{},"f:version":{}}},"f:type":{}}
    manager: evenkeel
    operation: Update
    time: 2026-12-31T09:36:56Z
  name: sh.helm.release.v1.default-base.v2
  namespace: mesh
  uid: 01c0bdff-8e4a-4887-93fa-38e793ac2191
type: helm.sh/release.v1
