---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: istios.sailoperator.io
spec:
  group: sailoperator.io
  names:
    categories:
    - istio-io
    kind: Istio
    plural: istios
    singular: istio
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.namespace
      name: Namespace
      type: string
    - jsonPath: .spec.profile
      name: Profile
      type: string
    - jsonPath: .status.revisions.total
      name: Revisions
      type: string
    - jsonPath: .status.revisions.ready
      name: Ready
      type: string
    - jsonPath: .status.revisions.inUse
      name: In use
      type: string
    - jsonPath: .status.activeRevisionName
      name: Active Revision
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
    name: v1
    schema:
      openAPIV3Schema:
        description: An Istio control plane, as one or more IstioRevisions.
        properties:
          spec:
            default: {}
            description: The control plane that is wanted.
            properties:
              namespace:
                default: istio-system
                description: The namespace to install into. It is never created. Immutable.
                maxLength: 63
                minLength: 1
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: namespace is immutable
                  rule: self == oldSelf
              profile:
                description: A built-in set of values, under those given here.
                enum:
                - external
                - default
                - empty
                - ambient
                - demo
                - preview
                - remote
                - stable
                - openshift
                - openshift-ambient
                - null
                nullable: true
                type: string
              updateStrategy:
                default:
                  type: InPlace
                description: What a change of the version does.
                properties:
                  inactiveRevisionDeletionGracePeriodSeconds:
                    description: 'How long an inactive revision must have been unused before it is deleted. Default: 30.'
                    format: int64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  type:
                    default: InPlace
                    description: InPlace upgrades the one revision. RevisionBased makes a revision for each version, beside the old one.
                    enum:
                    - InPlace
                    - RevisionBased
                    type: string
                  updateWorkloads:
                    description: 'It has no effect, as with the Sail operator: workloads are never moved.'
                    nullable: true
                    type: boolean
                type: object
              values:
                description: Values for Istio's charts. A key left empty means "not set".
                properties:
                  base:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  compatibilityVersion:
                    type: string
                  defaultRevision:
                    type: string
                  experimental:
                    x-kubernetes-preserve-unknown-fields: true
                  gatewayClasses:
                    x-kubernetes-preserve-unknown-fields: true
                  global:
                    properties:
                      istioNamespace:
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  istiodRemote:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  meshConfig:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  pilot:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  profile:
                    type: string
                  revision:
                    type: string
                  sidecarInjectorWebhook:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  telemetry:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              version:
                description: |-
                  The Istio version, such as v1.30.3 or v1.30-latest. `latest` follows the newest stable chart at hand. Without a version,
                  the newest is installed, and stays.
                type: string
            type: object
            x-kubernetes-validations:
            - message: spec.values.global.istioNamespace must match spec.namespace
              rule: '!has(self.values) || !has(self.values.global) || !has(self.values.global.istioNamespace) || self.values.global.istioNamespace == self.__namespace__'
          status:
            default:
              observedGeneration: -1
            description: The revisions, and how the active one is doing.
            nullable: true
            properties:
              activeRevisionName:
                description: The name of the IstioRevision that has the present spec.
                nullable: true
                type: string
              conditions:
                description: Those of the active revision, apart from InUse.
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
              observedGeneration:
                default: 0
                description: The generation that this status describes; -1 until the operator has seen the resource.
                format: int64
                type: integer
              revisions:
                description: Counts of its IstioRevisions. All are -1 while they can't be listed.
                nullable: true
                properties:
                  inUse:
                    description: How many are in use.
                    format: int64
                    type: integer
                  ready:
                    description: How many are ready.
                    format: int64
                    type: integer
                  total:
                    description: How many there are.
                    format: int64
                    type: integer
                required:
                - inUse
                - ready
                - total
                type: object
              state:
                description: The reason of the first of Reconciled, Ready and DependenciesHealthy that isn't True, else Healthy.
                nullable: true
                type: string
            type: object
        title: Istio
        type: object
    served: true
    storage: true
    subresources:
      status: {}
