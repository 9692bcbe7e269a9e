# The specs of Flux's kinds, for a repository that doesn't have their CRDs.
#
# A name that ends in ! is required. A type is text, name, flag, number, duration, texts (a mapping of them), any, a choice
# such as a|b, a mapping of fields, or a list of one type.
parts:
  secret: &secret {name!: text}
  target: &target {group: text, version: text, kind: text, namespace: text, name: text, labelSelector: text, annotationSelector: text}
  metadata: &metadata {labels: texts, annotations: texts}
  identities: &identities [{issuer!: text, subject!: text}]
  chart: &chart
    chart!: text
    version: text
    reconcileStrategy: ChartVersion|Revision
    valuesFiles: [text]
    ignoreMissingValuesFiles: flag
  action: &action {timeout: duration, disableHooks: flag, disableWait: flag}
  revision: &revision
    <<: *action
    disableWaitForJobs: flag
    disableOpenAPIValidation: flag
    disableSchemaValidation: flag
    disableTakeOwnership: flag
    crds: Skip|Create|CreateReplace
    strategy: {name!: RemediateOnFailure|RetryOnFailure, retryInterval: duration}
  remediation: &remediation {retries: number, ignoreTestFailures: flag, remediateLastFailure: flag}
  source: &source {secretRef: *secret, suspend: flag, timeout: duration}
  fetched: &fetched {<<: *source, interval!: duration, ignore: text, proxySecretRef: *secret, serviceAccountName: text}

helm.toolkit.fluxcd.io/HelmRelease:
  interval!: duration
  chart:
    metadata: *metadata
    spec!:
      <<: *chart
      interval: duration
      sourceRef!: {apiVersion: text, kind!: HelmRepository|GitRepository|Bucket, name!: name, namespace: name}
      verify: {provider: cosign|notation, secretRef: *secret}
  chartRef: {apiVersion: text, kind!: OCIRepository|HelmChart|ExternalArtifact, name!: name, namespace: name}
  releaseName: name
  targetNamespace: name
  storageNamespace: name
  serviceAccountName: name
  kubeConfig: {configMapRef: *secret, secretRef: {name!: text, key: text}}
  values: any
  valuesFrom: [{kind!: Secret|ConfigMap, name!: name, valuesKey: text, targetPath: text, literal: flag, optional: flag}]
  commonMetadata: *metadata
  postRenderers:
  - kustomize:
      patches: [{patch!: text, target: *target}]
      images: [{name!: text, newName: text, newTag: text, digest: text}]
  postRenderStrategy: nohooks|combined|separate
  dependsOn: [{name!: text, namespace: text, readyExpr: text}]
  suspend: flag
  timeout: duration
  maxHistory: number
  persistentClient: flag
  waitStrategy: {name!: poller|legacy}
  healthCheckExprs: [{apiVersion!: text, kind: text, current!: text, inProgress: text, failed: text}]
  driftDetection: {mode: enabled|warn|disabled, ignore: [{paths!: [text], target: *target}]}
  install:
    <<: *revision
    remediation: *remediation
    createNamespace: flag
    replace: flag
    serverSideApply: flag
    skipCRDs: flag
  upgrade:
    <<: *revision
    remediation: {<<: *remediation, strategy: rollback|uninstall}
    chartNameChangeStrategy: InPlaceUpdate|Reinstall
    cleanupOnFail: flag
    force: flag
    preserveValues: flag
    serverSideApply: enabled|disabled|auto
  rollback:
    <<: *action
    disableWaitForJobs: flag
    cleanupOnFail: flag
    force: flag
    recreate: flag
    serverSideApply: enabled|disabled|auto
  uninstall: {<<: *action, keepHistory: flag, deletionPropagation: background|foreground|orphan}
  test: {enable: flag, ignoreFailures: flag, timeout: duration, filters: [{name!: name, exclude: flag}]}

source.toolkit.fluxcd.io/HelmChart:
  <<: *chart
  interval!: duration
  sourceRef!: {apiVersion: text, kind!: HelmRepository|GitRepository|Bucket, name!: text}
  suspend: flag
  verify: {provider: cosign|notation, secretRef: *secret, matchOIDCIdentity: *identities}

source.toolkit.fluxcd.io/HelmRepository:
  <<: *source
  url!: text
  type: default|oci
  interval: duration
  provider: generic|aws|azure|gcp
  certSecretRef: *secret
  insecure: flag
  passCredentials: flag
  accessFrom: {namespaceSelectors!: [{matchLabels: texts}]}

source.toolkit.fluxcd.io/OCIRepository:
  <<: *fetched
  url!: text
  ref: {tag: text, digest: text, semver: text, semverFilter: text}
  layerSelector: {mediaType: text, operation: extract|copy}
  provider: generic|aws|azure|gcp
  certSecretRef: *secret
  insecure: flag
  verify: {provider: cosign|notation, secretRef: *secret, trustedRootSecretRef: *secret, matchOIDCIdentity: *identities}

source.toolkit.fluxcd.io/GitRepository:
  <<: *fetched
  url!: text
  ref: {branch: text, tag: text, semver: text, name: text, commit: text}
  provider: generic|aws|azure|github
  include: [{repository!: *secret, fromPath: text, toPath: text}]
  recurseSubmodules: flag
  sparseCheckout: [text]
  verify: {mode: head|HEAD|Tag|TagAndHEAD, secretRef!: *secret}

source.toolkit.fluxcd.io/Bucket:
  <<: *fetched
  bucketName!: text
  endpoint!: text
  region: text
  prefix: text
  provider: generic|aws|azure|gcp
  certSecretRef: *secret
  insecure: flag
  sts: {provider!: aws|ldap, endpoint!: text, secretRef: *secret, certSecretRef: *secret}
