//! The types from which the CRD of `ChartRelease` is generated.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::api::actions::TestPolicy;
use crate::api::health::HealthCheck;
use crate::api::policy::{
    AdoptionPolicy, CrdPolicy, DEFAULT_HISTORY_LIMIT, DEFAULT_TIMEOUT_MINUTES, DeletionPolicy, DriftPolicy, OnFailure,
    OnImmutable, VolumeClaims,
};
use crate::api::schema::{DURATION_PATTERN, NAME_PATTERN, NAMESPACE_PATTERN, free_form, null_as_empty};
use crate::api::status::Status;
use crate::api::upgrades::{GeneratedValues, Upgrades};
use crate::api::values::{SecretKeyRef, ValuesRef};
use crate::kinds::source_ref::SourceRef;
use crate::manifest::post_render::{CommonMetadata, PostRenderer};

/// The release that is wanted.
#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "evenkeel.dev",
    version = "v1alpha1",
    kind = "ChartRelease",
    namespaced,
    status = "Status",
    doc = "A Helm release that is upgraded only when its spec or its rendered manifest changes.",
    printcolumn = r#"{"name":"Chart","type":"string","jsonPath":".spec.chart.name"}"#,
    printcolumn = r#"{"name":"Version","type":"string","jsonPath":".status.chartVersion"}"#,
    printcolumn = r#"{"name":"Revision","type":"integer","jsonPath":".status.revision"}"#,
    printcolumn = r#"{"name":"Ready","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].status"}"#,
    printcolumn = r#"{"name":"Status","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].reason"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {
        "rule": "has(self.releaseName) ? has(oldSelf.releaseName) && self.releaseName == oldSelf.releaseName : !has(oldSelf.releaseName)",
        "message": "releaseName is immutable"
    },
    {
        "rule": "has(self.targetNamespace) ? has(oldSelf.targetNamespace) && self.targetNamespace == oldSelf.targetNamespace : !has(oldSelf.targetNamespace)",
        "message": "targetNamespace is immutable"
    },
    {
        "rule": "has(self.storageNamespace) ? has(oldSelf.storageNamespace) && self.storageNamespace == oldSelf.storageNamespace : !has(oldSelf.storageNamespace)",
        "message": "storageNamespace is immutable"
    },
    {
        "rule": "has(self.kubeConfig) == has(oldSelf.kubeConfig)",
        "message": "whether there is a kubeConfig is immutable"
    },
    {"rule": "has(self.chart) != has(self.chartRef)", "message": "give either chart or chartRef"}
]))]
pub struct ChartReleaseSpec {
    /// The chart to render.
    pub chart: Option<ChartRef>,
    /// One of Flux's sources, whose artifact is the chart. It takes the place of `chart`.
    pub chart_ref: Option<SourceRef>,
    /// The cluster that holds the release's objects and records. Default: this one.
    pub kube_config: Option<KubeConfig>,
    /// The Helm release's name. Default: metadata.name. Immutable.
    #[schemars(length(min = 1, max = 53), pattern(NAME_PATTERN))]
    pub release_name: Option<String>,
    /// The namespace that the chart is installed into. Default: metadata.namespace. Immutable.
    #[schemars(length(min = 1, max = 63), pattern(NAMESPACE_PATTERN))]
    pub target_namespace: Option<String>,
    /// The namespace that holds Helm's records. It is never created. Default: the target namespace. Immutable.
    #[schemars(length(min = 1, max = 63), pattern(NAMESPACE_PATTERN))]
    pub storage_namespace: Option<String>,
    /// Create the target namespace if it is missing. It is never deleted.
    #[serde(default)]
    pub create_namespace: bool,
    /// The account in this resource's namespace that does everything for the release. Default: the operator itself
    /// in a trusted namespace, else the account `default`.
    #[schemars(length(min = 1, max = 253), pattern(NAME_PATTERN))]
    pub service_account_name: Option<String>,
    /// Values from ConfigMaps and Secrets in this resource's namespace, merged in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values_from: Vec<ValuesRef>,
    /// Values for the chart, merged last.
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "Map::is_empty")]
    #[schemars(schema_with = "free_form")]
    pub values: Map<String, Value>,
    /// Changes to the chart's output, hooks included, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub post_renderers: Vec<PostRenderer>,
    /// Labels and annotations for every object, over the chart's own.
    pub common_metadata: Option<CommonMetadata>,
    /// ChartReleases that must be Ready before this one is installed or upgraded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub depends_on: Vec<Dependency>,
    /// Stops upgrades and repairs.
    #[serde(default)]
    pub suspend: bool,
    /// Change this text to force one upgrade.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub redeploy: String,
    /// What may be taken over: nothing (Never), an existing Helm release (Release), or loose objects too (Objects).
    /// Never what belongs to another resource or release.
    #[serde(default)]
    pub adoption_policy: AdoptionPolicy,
    /// How many revisions are kept. 0 keeps all.
    #[serde(default = "default_history_limit")]
    #[schemars(range(max = 100_000))]
    pub history_limit: u32,
    /// How long a hook may run, and workloads may take to roll out.
    #[serde(default = "default_timeout")]
    #[schemars(length(min = 2), pattern(DURATION_PATTERN))]
    pub timeout: String,
    /// Make readiness a part of each revision: the post-install and post-upgrade hooks wait for it, and without it the
    /// revision fails.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub wait: bool,
    /// Rules in CEL that say when the objects of a kind are ready.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub health_check_exprs: Vec<HealthCheck>,
    /// The chart's test hooks. Enabling them implies `wait`.
    pub test: Option<TestPolicy>,
    /// After a failed upgrade: try it again with growing gaps (Retry), or go back and wait for a change (Rollback).
    #[serde(default)]
    pub on_failure: OnFailure,
    /// When an upgrade changes an immutable field: Fail, or Recreate the object (never a PersistentVolumeClaim,
    /// PersistentVolume, Namespace or CustomResourceDefinition).
    #[serde(default)]
    pub on_immutable: OnImmutable,
    /// When the release no longer has a PersistentVolumeClaim or a PersistentVolume: Keep it until this resource is deleted
    /// (the default), or Prune it.
    pub volume_claims: Option<VolumeClaims>,
    /// What to do with the chart's crds/ folder: Update, Create or Skip. These CRDs are never deleted.
    #[serde(default)]
    pub crds: CrdPolicy,
    /// When this resource is deleted: Uninstall the release, or Orphan it.
    #[serde(default)]
    pub deletion_policy: DeletionPolicy,
    /// What to do when live objects differ from the deployed manifest.
    #[serde(default)]
    pub drift: DriftPolicy,
    /// What an upgrade waits for. A first install, a repair and a rollback never wait.
    pub upgrades: Option<Upgrades>,
    /// What an upgrade keeps of the chart's random values: those that reach a Secret (KeepSecrets, the default), none
    /// (Regenerate), or all of them and the certificates too, until `redeploy` changes (Keep).
    pub generated_values: Option<GeneratedValues>,
    /// How often a revision is tried again after a refusal or a failed hook. Default: 3 times after a failed hook, and
    /// without limit after a refusal.
    #[schemars(range(max = 100_000))]
    pub retries: Option<u32>,
}

fn default_history_limit() -> u32 {
    DEFAULT_HISTORY_LIMIT
}

fn default_timeout() -> String {
    format!("{DEFAULT_TIMEOUT_MINUTES}m")
}

fn default_interval() -> String {
    "10m".into()
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct ChartRef {
    /// The name in Chart.yaml.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
    /// An exact version or a range. Default: the newest.
    pub version: Option<String>,
    /// Pins the chart's archive, as sha256:HEX.
    #[schemars(pattern("^sha256:[0-9a-f]{64}$"))]
    pub digest: Option<String>,
    /// Where the chart is fetched. Omitted: a bundled chart, or one under the operator's --charts-dir.
    pub repository: Option<RepositoryRef>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RepositoryRef {
    /// An oci:// address without the chart's name, or a Helm repository's https:// address.
    #[schemars(pattern("^(oci|https?)://.+"))]
    pub url: String,
    /// A Secret in this resource's namespace with credentials and a CA.
    pub secret_ref: Option<SecretRef>,
    /// How often the repository is asked whether the chart has changed.
    #[serde(default = "default_interval")]
    #[schemars(length(min = 2), pattern(DURATION_PATTERN))]
    pub interval: String,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct SecretRef {
    /// The Secret's name.
    #[schemars(length(min = 1, max = 253), pattern(NAME_PATTERN))]
    pub name: String,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct Dependency {
    /// The ChartRelease's name.
    #[schemars(length(min = 1, max = 253), pattern(NAME_PATTERN))]
    pub name: String,
    /// Its namespace. Default: this resource's.
    #[schemars(length(min = 1, max = 63), pattern(NAMESPACE_PATTERN))]
    pub namespace: Option<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KubeConfig {
    /// A Secret in this resource's namespace, with a kubeconfig whose credentials are inline.
    pub secret_ref: SecretKeyRef,
}
