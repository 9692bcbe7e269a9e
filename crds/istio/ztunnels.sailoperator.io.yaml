---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ztunnels.sailoperator.io
spec:
  group: sailoperator.io
  names:
    categories:
    - istio-io
    kind: ZTunnel
    plural: ztunnels
    singular: ztunnel
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.namespace
      name: Namespace
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.state
      name: Status
      type: string
    - jsonPath: .spec.version
      name: Version
      type: string
    - jsonPath: .status.istioRevision
      name: Revision
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: The node proxy of Istio's ambient mode, as the Helm release ztunnel.
        properties:
          spec:
            default: {}
            description: The ztunnel installation that is wanted.
            properties:
              namespace:
                default: ztunnel
                description: The namespace to install into. It is never created. A change moves the release.
                maxLength: 63
                minLength: 1
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              targetRef:
                description: A revision to take `global`, `meshConfig` and `revision` from.
                nullable: true
                properties:
                  kind:
                    description: An Istio stands for its active revision.
                    enum:
                    - Istio
                    - IstioRevision
                    type: string
                  name:
                    description: The resource's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - kind
                - name
                type: object
              values:
                description: Values for the chart. A key left empty means "not set".
                properties:
                  global:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  ztunnel:
                    properties:
                      logLevel:
                        default: info
                        type: string
                      terminationGracePeriodSeconds:
                        default: 30
                        type: integer
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              version:
                description: |-
                  The Istio version, such as v1.30.3 or v1.30-latest. `latest` follows the newest stable chart at hand. Without a version,
                  the newest is installed, and stays.
                type: string
            type: object
          status:
            default:
              observedGeneration: -1
            description: What was deployed, and how it is doing.
            nullable: true
            properties:
              chartVersion:
                description: The deployed chart's version.
                nullable: true
                type: string
              conditions:
                description: |-
                  Reconciled and Ready; and, only while true, Reconciling, Stalled, Drifted, Contested, Shared, UpgradePending and
                  Held. Healthy is false if workloads are unready while a new spec waits.
                items:
                  properties:
                    lastTransitionTime:
                      description: When its status last changed.
                      format: date-time
                      nullable: true
                      type: string
                    message:
                      default: ''
                      description: The cause, for people.
                      type: string
                    observedGeneration:
                      description: The generation that it describes.
                      format: int64
                      nullable: true
                      type: integer
                    reason:
                      default: ''
                      description: The cause, as one word.
                      type: string
                    status:
                      description: True, False or Unknown.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              history:
                description: Revisions and their causes, newest first.
                items:
                  properties:
                    approvedBy:
                      description: Who approved its plan, as the annotation evenkeel.dev/approved-by said.
                      nullable: true
                      type: string
                    chartDigest:
                      description: A digest of its chart's files.
                      nullable: true
                      type: string
                    chartVersion:
                      description: Its chart's version.
                      type: string
                    deployedAt:
                      description: When it was made.
                      format: date-time
                      type: string
                    failure:
                      description: Why it failed, if it did.
                      nullable: true
                      type: string
                    generation:
                      description: The resource's generation at the time.
                      format: int64
                      type: integer
                    manifestHash:
                      description: The canonical hash of its manifest.
                      type: string
                    ready:
                      description: The time for which it was Ready without a break, if it was so until the spec moved on.
                      nullable: true
                      properties:
                        since:
                          description: Its start.
                          format: date-time
                          type: string
                        until:
                          description: Its end.
                          format: date-time
                          type: string
                      required:
                      - since
                      - until
                      type: object
                    reason:
                      description: Why it was made.
                      enum:
                      - Installed
                      - Adopted
                      - SpecChanged
                      - ValuesChanged
                      - ChartChanged
                      - CapabilitiesChanged
                      - LookupChanged
                      - Redeployed
                      - RolledBack
                      - Reverted
                      - External
                      type: string
                    revision:
                      description: The Helm revision.
                      format: uint32
                      minimum: 0.0
                      type: integer
                    status:
                      description: Its status, in Helm's words.
                      type: string
                    summary:
                      description: The objects that it added, changed and removed.
                      type: string
                    unproven:
                      description: Whether the next revision came before this one had shown that its workloads become ready.
                      type: boolean
                    valueDigests:
                      description: Digests of the values that it has from ConfigMaps, for a promotion to compare. Only the newest revision has them.
                      nullable: true
                      type: string
                  required:
                  - chartVersion
                  - deployedAt
                  - generation
                  - manifestHash
                  - reason
                  - revision
                  - status
                  - summary
                  type: object
                type: array
              istioRevision:
                description: The IstioRevision that targetRef stands for.
                nullable: true
                type: string
              lastHandledReconcileAt:
                description: The text of the annotation evenkeel.dev/reconcile that was last acted on.
                nullable: true
                type: string
              manifestHash:
                description: The canonical hash of the deployed manifest.
                nullable: true
                type: string
              newerVersion:
                description: The newest version that the chart's source lists, if the spec doesn't allow it.
                nullable: true
                type: string
              observedGeneration:
                default: -1
                description: The generation that this status describes; -1 until the operator has seen the resource.
                format: int64
                type: integer
              plan:
                description: The upgrade that is due and held back.
                nullable: true
                properties:
                  awaited:
                    description: The uids of the resources that this one waits for, and that those wait for in turn. A cycle shows by them.
                    items:
                      type: string
                    type: array
                  changes:
                    description: The objects that change. What changes only because it is generated again is left out.
                    items:
                      properties:
                        change:
                          description: Added, Changed or Removed.
                          enum:
                          - Added
                          - Changed
                          - Removed
                          type: string
                        kind:
                          description: The object's kind.
                          type: string
                        name:
                          description: Its name.
                          type: string
                        namespace:
                          description: Its namespace, unless that is the release's target namespace.
                          type: string
                        paths:
                          description: The fields that change, as JSON pointers.
                          items:
                            type: string
                          type: array
                      required:
                      - change
                      - kind
                      - name
                      type: object
                    type: array
                  chartVersion:
                    description: The version of the chart that would be deployed.
                    type: string
                  hooks:
                    description: The hooks that run, in order.
                    items:
                      type: string
                    type: array
                  id:
                    description: It changes exactly when what would be applied changes. The annotation evenkeel.dev/approve takes it.
                    type: string
                  leaves:
                    description: The objects that the release no longer has, and that stay in the cluster.
                    items:
                      type: string
                    type: array
                  missing:
                    description: What each stage in upgrades.after has yet to prove.
                    items:
                      type: string
                    type: array
                  notBefore:
                    description: When the next window opens or the soak ends, if the upgrade waits for that.
                    format: date-time
                    nullable: true
                    type: string
                  reason:
                    description: Why the upgrade is due.
                    enum:
                    - Installed
                    - Adopted
                    - SpecChanged
                    - ValuesChanged
                    - ChartChanged
                    - CapabilitiesChanged
                    - LookupChanged
                    - Redeployed
                    - RolledBack
                    - Reverted
                    - External
                    type: string
                  recreates:
                    description: The objects that are deleted and created again, because an immutable field changes.
                    items:
                      type: string
                    type: array
                  regenerates:
                    description: The objects whose random values, certificates or times are generated again.
                    items:
                      type: string
                    type: array
                  release:
                    description: The release, if the resource has several.
                    nullable: true
                    type: string
                  restarts:
                    description: The workloads whose Pods are replaced.
                    items:
                      type: string
                    type: array
                  uninstalls:
                    description: The releases that are uninstalled.
                    items:
                      type: string
                    type: array
                  waitsFor:
                    description: What holds the upgrade back.
                    enum:
                    - Approval
                    - Window
                    - Hold
                    - Suspension
                    - Dependency
                    - Promotion
                    type: string
                  warnings:
                    description: What is dangerous.
                    items:
                      type: string
                    type: array
                required:
                - chartVersion
                - id
                - reason
                - waitsFor
                type: object
              revision:
                description: The deployed Helm revision.
                format: uint32
                minimum: 0.0
                nullable: true
                type: integer
              state:
                description: The reason of the first of Reconciled and Ready that isn't True, else Healthy.
                nullable: true
                type: string
            type: object
        title: ZTunnel
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be 'default'
          rule: self.metadata.name == 'default'
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.namespace
      name: Namespace
      type: string
    - jsonPath: .spec.profile
      name: Profile
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.state
      name: Status
      type: string
    - jsonPath: .spec.version
      name: Version
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    deprecated: true
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: The node proxy of Istio's ambient mode, as the Helm release ztunnel.
        properties:
          spec:
            default: {}
            description: The ztunnel installation that is wanted.
            properties:
              namespace:
                default: ztunnel
                description: The namespace to install into. It is never created. A change moves the release.
                maxLength: 63
                minLength: 1
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              profile:
                default: ambient
                description: It has no effect.
                type: string
              targetRef:
                description: A revision to take `global`, `meshConfig` and `revision` from.
                nullable: true
                properties:
                  kind:
                    description: An Istio stands for its active revision.
                    enum:
                    - Istio
                    - IstioRevision
                    type: string
                  name:
                    description: The resource's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - kind
                - name
                type: object
              values:
                description: Values for the chart. A key left empty means "not set".
                properties:
                  global:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  ztunnel:
                    properties:
                      logLevel:
                        default: info
                        type: string
                      terminationGracePeriodSeconds:
                        default: 30
                        type: integer
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              version:
                description: |-
                  The Istio version, such as v1.30.3 or v1.30-latest. `latest` follows the newest stable chart at hand. Without a version,
                  the newest is installed, and stays.
                type: string
            type: object
          status:
            default:
              observedGeneration: -1
            description: What was deployed, and how it is doing.
            nullable: true
            properties:
              chartVersion:
                description: The deployed chart's version.
                nullable: true
                type: string
              conditions:
                description: |-
                  Reconciled and Ready; and, only while true, Reconciling, Stalled, Drifted, Contested, Shared, UpgradePending and
                  Held. Healthy is false if workloads are unready while a new spec waits.
                items:
                  properties:
                    lastTransitionTime:
                      description: When its status last changed.
                      format: date-time
                      nullable: true
                      type: string
                    message:
                      default: ''
                      description: The cause, for people.
                      type: string
                    observedGeneration:
                      description: The generation that it describes.
                      format: int64
                      nullable: true
                      type: integer
                    reason:
                      default: ''
                      description: The cause, as one word.
                      type: string
                    status:
                      description: True, False or Unknown.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              history:
                description: Revisions and their causes, newest first.
                items:
                  properties:
                    approvedBy:
                      description: Who approved its plan, as the annotation evenkeel.dev/approved-by said.
                      nullable: true
                      type: string
                    chartDigest:
                      description: A digest of its chart's files.
                      nullable: true
                      type: string
                    chartVersion:
                      description: Its chart's version.
                      type: string
                    deployedAt:
                      description: When it was made.
                      format: date-time
                      type: string
                    failure:
                      description: Why it failed, if it did.
                      nullable: true
                      type: string
                    generation:
                      description: The resource's generation at the time.
                      format: int64
                      type: integer
                    manifestHash:
                      description: The canonical hash of its manifest.
                      type: string
                    ready:
                      description: The time for which it was Ready without a break, if it was so until the spec moved on.
                      nullable: true
                      properties:
                        since:
                          description: Its start.
                          format: date-time
                          type: string
                        until:
                          description: Its end.
                          format: date-time
                          type: string
                      required:
                      - since
                      - until
                      type: object
                    reason:
                      description: Why it was made.
                      enum:
                      - Installed
                      - Adopted
                      - SpecChanged
                      - ValuesChanged
                      - ChartChanged
                      - CapabilitiesChanged
                      - LookupChanged
                      - Redeployed
                      - RolledBack
                      - Reverted
                      - External
                      type: string
                    revision:
                      description: The Helm revision.
                      format: uint32
                      minimum: 0.0
                      type: integer
                    status:
                      description: Its status, in Helm's words.
                      type: string
                    summary:
                      description: The objects that it added, changed and removed.
                      type: string
                    unproven:
                      description: Whether the next revision came before this one had shown that its workloads become ready.
                      type: boolean
                    valueDigests:
                      description: Digests of the values that it has from ConfigMaps, for a promotion to compare. Only the newest revision has them.
                      nullable: true
                      type: string
                  required:
                  - chartVersion
                  - deployedAt
                  - generation
                  - manifestHash
                  - reason
                  - revision
                  - status
                  - summary
                  type: object
                type: array
              istioRevision:
                description: The IstioRevision that targetRef stands for.
                nullable: true
                type: string
              lastHandledReconcileAt:
                description: The text of the annotation evenkeel.dev/reconcile that was last acted on.
                nullable: true
                type: string
              manifestHash:
                description: The canonical hash of the deployed manifest.
                nullable: true
                type: string
              newerVersion:
                description: The newest version that the chart's source lists, if the spec doesn't allow it.
                nullable: true
                type: string
              observedGeneration:
                default: -1
                description: The generation that this status describes; -1 until the operator has seen the resource.
                format: int64
                type: integer
              plan:
                description: The upgrade that is due and held back.
                nullable: true
                properties:
                  awaited:
                    description: The uids of the resources that this one waits for, and that those wait for in turn. A cycle shows by them.
                    items:
                      type: string
                    type: array
                  changes:
                    description: The objects that change. What changes only because it is generated again is left out.
                    items:
                      properties:
                        change:
                          description: Added, Changed or Removed.
                          enum:
                          - Added
                          - Changed
                          - Removed
                          type: string
                        kind:
                          description: The object's kind.
                          type: string
                        name:
                          description: Its name.
                          type: string
                        namespace:
                          description: Its namespace, unless that is the release's target namespace.
                          type: string
                        paths:
                          description: The fields that change, as JSON pointers.
                          items:
                            type: string
                          type: array
                      required:
                      - change
                      - kind
                      - name
                      type: object
                    type: array
                  chartVersion:
                    description: The version of the chart that would be deployed.
                    type: string
                  hooks:
                    description: The hooks that run, in order.
                    items:
                      type: string
                    type: array
                  id:
                    description: It changes exactly when what would be applied changes. The annotation evenkeel.dev/approve takes it.
                    type: string
                  leaves:
                    description: The objects that the release no longer has, and that stay in the cluster.
                    items:
                      type: string
                    type: array
                  missing:
                    description: What each stage in upgrades.after has yet to prove.
                    items:
                      type: string
                    type: array
                  notBefore:
                    description: When the next window opens or the soak ends, if the upgrade waits for that.
                    format: date-time
                    nullable: true
                    type: string
                  reason:
                    description: Why the upgrade is due.
                    enum:
                    - Installed
                    - Adopted
                    - SpecChanged
                    - ValuesChanged
                    - ChartChanged
                    - CapabilitiesChanged
                    - LookupChanged
                    - Redeployed
                    - RolledBack
                    - Reverted
                    - External
                    type: string
                  recreates:
                    description: The objects that are deleted and created again, because an immutable field changes.
                    items:
                      type: string
                    type: array
                  regenerates:
                    description: The objects whose random values, certificates or times are generated again.
                    items:
                      type: string
                    type: array
                  release:
                    description: The release, if the resource has several.
                    nullable: true
                    type: string
                  restarts:
                    description: The workloads whose Pods are replaced.
                    items:
                      type: string
                    type: array
                  uninstalls:
                    description: The releases that are uninstalled.
                    items:
                      type: string
                    type: array
                  waitsFor:
                    description: What holds the upgrade back.
                    enum:
                    - Approval
                    - Window
                    - Hold
                    - Suspension
                    - Dependency
                    - Promotion
                    type: string
                  warnings:
                    description: What is dangerous.
                    items:
                      type: string
                    type: array
                required:
                - chartVersion
                - id
                - reason
                - waitsFor
                type: object
              revision:
                description: The deployed Helm revision.
                format: uint32
                minimum: 0.0
                nullable: true
                type: integer
              state:
                description: The reason of the first of Reconciled and Ready that isn't True, else Healthy.
                nullable: true
                type: string
            type: object
        title: ZTunnel
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be 'default'
          rule: self.metadata.name == 'default'
    served: true
    storage: false
    subresources:
      status: {}
