---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: chartreleases.evenkeel.dev
spec:
  group: evenkeel.dev
  names:
    kind: ChartRelease
    plural: chartreleases
    singular: chartrelease
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.chart.name
      name: Chart
      type: string
    - jsonPath: .status.chartVersion
      name: Version
      type: string
    - jsonPath: .status.revision
      name: Revision
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A Helm release that is upgraded only when its spec or its rendered manifest changes.
        properties:
          spec:
            description: The release that is wanted.
            properties:
              adoptionPolicy:
                default: Never
                description: |-
                  What may be taken over: nothing (Never), an existing Helm release (Release), or loose objects too (Objects).
                  Never what belongs to another resource or release.
                enum:
                - Never
                - Release
                - Objects
                type: string
              chart:
                description: The chart to render.
                nullable: true
                properties:
                  digest:
                    description: Pins the chart's archive, as sha256:HEX.
                    nullable: true
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  name:
                    description: The name in Chart.yaml.
                    maxLength: 253
                    minLength: 1
                    type: string
                  repository:
                    description: 'Where the chart is fetched. Omitted: a bundled chart, or one under the operator''s --charts-dir.'
                    nullable: true
                    properties:
                      interval:
                        default: 10m
                        description: How often the repository is asked whether the chart has changed.
                        minLength: 2
                        pattern: ^([0-9]{1,6}h)?([0-9]{1,6}m)?([0-9]{1,6}s)?([0-9]{1,6}ms)?$
                        type: string
                      secretRef:
                        description: A Secret in this resource's namespace with credentials and a CA.
                        nullable: true
                        properties:
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            minLength: 1
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                        required:
                        - name
                        type: object
                      url:
                        description: An oci:// address without the chart's name, or a Helm repository's https:// address.
                        pattern: ^(oci|https?)://.+
                        type: string
                    required:
                    - url
                    type: object
                  version:
                    description: 'An exact version or a range. Default: the newest.'
                    nullable: true
                    type: string
                required:
                - name
                type: object
              chartRef:
                description: One of Flux's sources, whose artifact is the chart. It takes the place of `chart`.
                nullable: true
                properties:
                  kind:
                    description: OCIRepository, HelmChart or ExternalArtifact.
                    enum:
                    - OCIRepository
                    - HelmChart
                    - ExternalArtifact
                    type: string
                  name:
                    description: The source's name.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  namespace:
                    description: 'Its namespace. Default: this resource''s.'
                    maxLength: 63
                    minLength: 1
                    nullable: true
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - kind
                - name
                type: object
              commonMetadata:
                description: Labels and annotations for every object, over the chart's own.
                nullable: true
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for every object.
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels for every object. Selectors and Pod templates don't get them.
                    type: object
                type: object
              crds:
                default: Update
                description: 'What to do with the chart''s crds/ folder: Update, Create or Skip. These CRDs are never deleted.'
                enum:
                - Update
                - Create
                - Skip
                type: string
              createNamespace:
                default: false
                description: Create the target namespace if it is missing. It is never deleted.
                type: boolean
              deletionPolicy:
                default: Uninstall
                description: 'When this resource is deleted: Uninstall the release, or Orphan it.'
                enum:
                - Uninstall
                - Orphan
                type: string
              dependsOn:
                description: ChartReleases that must be Ready before this one is installed or upgraded.
                items:
                  properties:
                    name:
                      description: The ChartRelease's name.
                      maxLength: 253
                      minLength: 1
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    namespace:
                      description: 'Its namespace. Default: this resource''s.'
                      maxLength: 63
                      minLength: 1
                      nullable: true
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                  required:
                  - name
                  type: object
                type: array
              drift:
                default:
                  mode: Repair
                description: What to do when live objects differ from the deployed manifest.
                properties:
                  ignore:
                    description: Fields that are left to others, in upgrades too.
                    items:
                      properties:
                        kind:
                          description: 'The objects'' kind. Default: any.'
                          nullable: true
                          type: string
                        name:
                          description: 'The object''s name. Default: any.'
                          nullable: true
                          type: string
                        paths:
                          description: |-
                            JSON pointers, such as /spec/replicas. A segment `*` stands for every item or key. Under `ignore`, no paths
                            or the empty path mean the whole object.
                          items:
                            pattern: ^(/.*)?$
                            type: string
                          type: array
                      type: object
                    type: array
                  mode:
                    default: Repair
                    description: Repair drift, only Report it, or don't look for it (Disabled).
                    enum:
                    - Repair
                    - Report
                    - Disabled
                    type: string
                  shared:
                    description: Lists that others may add to.
                    items:
                      properties:
                        kind:
                          description: 'The objects'' kind. Default: any.'
                          nullable: true
                          type: string
                        name:
                          description: 'The object''s name. Default: any.'
                          nullable: true
                          type: string
                        paths:
                          description: |-
                            JSON pointers, such as /spec/replicas. A segment `*` stands for every item or key. Under `ignore`, no paths
                            or the empty path mean the whole object.
                          items:
                            pattern: ^(/.*)?$
                            type: string
                          type: array
                      type: object
                    type: array
                type: object
              generatedValues:
                description: |-
                  What an upgrade keeps of the chart's random values: those that reach a Secret (KeepSecrets, the default), none
                  (Regenerate), or all of them and the certificates too, until `redeploy` changes (Keep).
                enum:
                - KeepSecrets
                - Regenerate
                - Keep
                - null
                nullable: true
                type: string
              healthCheckExprs:
                description: Rules in CEL that say when the objects of a kind are ready.
                items:
                  properties:
                    apiVersion:
                      description: The objects' API version. Only its group counts.
                      type: string
                    current:
                      description: A CEL expression over the object's top-level fields that is true once it is ready.
                      type: string
                    failed:
                      description: An expression that is true once it has failed. It is asked second.
                      type: string
                    inProgress:
                      description: An expression that is true while it is not ready yet. It is asked first.
                      type: string
                    kind:
                      description: 'The objects'' kind. Default: every kind of the group that has no entry of its own.'
                      type: string
                  required:
                  - apiVersion
                  - current
                  type: object
                type: array
              historyLimit:
                default: 10
                description: How many revisions are kept. 0 keeps all.
                format: uint32
                maximum: 100000.0
                minimum: 0.0
                type: integer
              kubeConfig:
                description: 'The cluster that holds the release''s objects and records. Default: this one.'
                nullable: true
                properties:
                  secretRef:
                    description: A Secret in this resource's namespace, with a kubeconfig whose credentials are inline.
                    properties:
                      key:
                        description: 'The key to read. Default: value, else value.yaml.'
                        nullable: true
                        type: string
                      name:
                        description: The Secret's name.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - name
                    type: object
                required:
                - secretRef
                type: object
              onFailure:
                default: Retry
                description: 'After a failed upgrade: try it again with growing gaps (Retry), or go back and wait for a change (Rollback).'
                enum:
                - Retry
                - Rollback
                type: string
              onImmutable:
                default: Fail
                description: |-
                  When an upgrade changes an immutable field: Fail, or Recreate the object (never a PersistentVolumeClaim,
                  PersistentVolume, Namespace or CustomResourceDefinition).
                enum:
                - Fail
                - Recreate
                type: string
              postRenderers:
                description: Changes to the chart's output, hooks included, in order.
                items:
                  properties:
                    kustomize:
                      description: 'Changes as kustomize makes them: first the patches, then the images.'
                      nullable: true
                      properties:
                        images:
                          description: Other names, tags or digests for container images.
                          items:
                            properties:
                              digest:
                                description: The digest to use instead. By itself it drops the tag.
                                type: string
                              name:
                                description: A regular expression for the whole image, less its tag and digest.
                                type: string
                              newName:
                                description: The name to use instead.
                                type: string
                              newTag:
                                description: The tag to use instead. By itself it drops the digest.
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                        patches:
                          description: Patches, each of which sees the result of the one before.
                          items:
                            properties:
                              patch:
                                description: A strategic merge patch, or a JSON patch (RFC 6902), as YAML or JSON.
                                type: string
                              target:
                                description: 'The objects to patch. Default: the one that a strategic merge patch names.'
                                nullable: true
                                properties:
                                  annotationSelector:
                                    description: A selector of annotations, in the syntax of label selectors.
                                    type: string
                                  group:
                                    description: A regular expression for the whole API group.
                                    type: string
                                  kind:
                                    description: A regular expression for the whole kind.
                                    type: string
                                  labelSelector:
                                    description: A label selector.
                                    type: string
                                  name:
                                    description: A regular expression for the whole name.
                                    type: string
                                  namespace:
                                    description: A regular expression for the whole namespace. An object that names none counts as being in `default`.
                                    type: string
                                  version:
                                    description: A regular expression for the whole version.
                                    type: string
                                type: object
                            required:
                            - patch
                            type: object
                          type: array
                      type: object
                  type: object
                type: array
              redeploy:
                description: Change this text to force one upgrade.
                type: string
              releaseName:
                description: 'The Helm release''s name. Default: metadata.name. Immutable.'
                maxLength: 53
                minLength: 1
                nullable: true
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              retries:
                description: |-
                  How often a revision is tried again after a refusal or a failed hook. Default: 3 times after a failed hook, and
                  without limit after a refusal.
                format: uint32
                maximum: 100000.0
                minimum: 0.0
                nullable: true
                type: integer
              serviceAccountName:
                description: |-
                  The account in this resource's namespace that does everything for the release. Default: the operator itself
                  in a trusted namespace, else the account `default`.
                maxLength: 253
                minLength: 1
                nullable: true
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              storageNamespace:
                description: 'The namespace that holds Helm''s records. It is never created. Default: the target namespace. Immutable.'
                maxLength: 63
                minLength: 1
                nullable: true
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              suspend:
                default: false
                description: Stops upgrades and repairs.
                type: boolean
              targetNamespace:
                description: 'The namespace that the chart is installed into. Default: metadata.namespace. Immutable.'
                maxLength: 63
                minLength: 1
                nullable: true
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              test:
                description: The chart's test hooks. Enabling them implies `wait`.
                nullable: true
                properties:
                  enable:
                    default: false
                    description: Run the chart's test hooks once for each install and upgrade.
                    type: boolean
                  filters:
                    description: Which tests run. If any entry includes one, only those that are included do.
                    items:
                      properties:
                        exclude:
                          default: false
                          description: Leave this test out.
                          type: boolean
                        name:
                          description: The name of a test's object.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  ignoreFailures:
                    default: false
                    description: A failed test doesn't count against the release.
                    type: boolean
                  timeout:
                    description: 'How long each test may run. Default: the release''s timeout.'
                    minLength: 2
                    nullable: true
                    pattern: ^([0-9]{1,6}h)?([0-9]{1,6}m)?([0-9]{1,6}s)?([0-9]{1,6}ms)?$
                    type: string
                type: object
              timeout:
                default: 5m
                description: How long a hook may run, and workloads may take to roll out.
                minLength: 2
                pattern: ^([0-9]{1,6}h)?([0-9]{1,6}m)?([0-9]{1,6}s)?([0-9]{1,6}ms)?$
                type: string
              upgrades:
                description: What an upgrade waits for. A first install, a repair and a rollback never wait.
                nullable: true
                properties:
                  after:
                    description: An upgrade that changes the chart, or a listed value, waits until each of these resources has run exactly that.
                    items:
                      description: A resource in which an upgrade must have proven itself.
                      properties:
                        kind:
                          description: 'The resource''s kind. Default: this resource''s.'
                          maxLength: 63
                          minLength: 1
                          nullable: true
                          type: string
                        kubeConfig:
                          description: 'The way to the resource''s cluster. Default: the operator''s own cluster.'
                          nullable: true
                          properties:
                            secretRef:
                              description: A Secret with a kubeconfig whose credentials are inline. It is in this resource's namespace, or else in the operator's.
                              properties:
                                key:
                                  description: 'The key to read. Default: value, else value.yaml.'
                                  nullable: true
                                  type: string
                                name:
                                  description: The Secret's name.
                                  maxLength: 253
                                  minLength: 1
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  type: string
                              required:
                              - name
                              type: object
                          required:
                          - secretRef
                          type: object
                        name:
                          description: The resource's name.
                          maxLength: 253
                          minLength: 1
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        namespace:
                          description: 'The resource''s namespace. Default: this resource''s.'
                          maxLength: 63
                          minLength: 1
                          nullable: true
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        soak:
                          description: 'How long the resource must have been Ready without a break. Default: 0s.'
                          maxLength: 32
                          minLength: 2
                          nullable: true
                          pattern: ^([0-9]{1,6}h)?([0-9]{1,6}m)?([0-9]{1,6}s)?([0-9]{1,6}ms)?$
                          type: string
                        values:
                          description: JSON pointers, such as /image/tag, to the values that must have been proven there too.
                          items:
                            maxLength: 253
                            pattern: ^/
                            type: string
                          maxItems: 64
                          type: array
                      required:
                      - name
                      type: object
                    maxItems: 16
                    type: array
                  approval:
                    default: Automatic
                    description: With Manual, an upgrade waits until the annotation evenkeel.dev/approve has its plan's id.
                    enum:
                    - Automatic
                    - Manual
                    type: string
                  windows:
                    description: 'An upgrade begins only within one of these. Default: at any time.'
                    items:
                      properties:
                        days:
                          description: 'The days on which the window opens. Default: every day.'
                          items:
                            enum:
                            - Mon
                            - Tue
                            - Wed
                            - Thu
                            - Fri
                            - Sat
                            - Sun
                            type: string
                          type: array
                        end:
                          description: When it closes. A time that isn't after the start is on the next day.
                          pattern: ^(([01]?[0-9]|2[0-3]):[0-5][0-9]|24:00)$
                          type: string
                        start:
                          description: When it opens, such as "22:00".
                          pattern: ^([01]?[0-9]|2[0-3]):[0-5][0-9]$
                          type: string
                        timeZone:
                          description: 'The zone whose wall clock counts, such as Europe/Berlin. Default: UTC.'
                          nullable: true
                          type: string
                      required:
                      - end
                      - start
                      type: object
                    maxItems: 64
                    type: array
                type: object
              values:
                description: Values for the chart, merged last.
                nullable: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              valuesFrom:
                description: Values from ConfigMaps and Secrets in this resource's namespace, merged in order.
                items:
                  properties:
                    key:
                      default: values.yaml
                      description: The key to read.
                      type: string
                    kind:
                      description: ConfigMap or Secret.
                      enum:
                      - ConfigMap
                      - Secret
                      type: string
                    name:
                      description: The object's name.
                      maxLength: 253
                      minLength: 1
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    optional:
                      default: false
                      description: A missing object or key is passed over.
                      type: boolean
                    targetPath:
                      description: Sets the key's text as one string at this path (a.b[0].c), instead of merging it as YAML.
                      nullable: true
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                type: array
              volumeClaims:
                description: |-
                  When the release no longer has a PersistentVolumeClaim or a PersistentVolume: Keep it until this resource is deleted
                  (the default), or Prune it.
                enum:
                - Keep
                - Prune
                - null
                nullable: true
                type: string
              wait:
                description: |-
                  Make readiness a part of each revision: the post-install and post-upgrade hooks wait for it, and without it the
                  revision fails.
                type: boolean
            type: object
            x-kubernetes-validations:
            - message: releaseName is immutable
              rule: 'has(self.releaseName) ? has(oldSelf.releaseName) && self.releaseName == oldSelf.releaseName : !has(oldSelf.releaseName)'
            - message: targetNamespace is immutable
              rule: 'has(self.targetNamespace) ? has(oldSelf.targetNamespace) && self.targetNamespace == oldSelf.targetNamespace : !has(oldSelf.targetNamespace)'
            - message: storageNamespace is immutable
              rule: 'has(self.storageNamespace) ? has(oldSelf.storageNamespace) && self.storageNamespace == oldSelf.storageNamespace : !has(oldSelf.storageNamespace)'
            - message: whether there is a kubeConfig is immutable
              rule: has(self.kubeConfig) == has(oldSelf.kubeConfig)
            - message: give either chart or chartRef
              rule: has(self.chart) != has(self.chartRef)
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
            type: object
        required:
        - spec
        title: ChartRelease
        type: object
    served: true
    storage: true
    subresources:
      status: {}
