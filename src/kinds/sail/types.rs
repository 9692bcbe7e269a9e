//! The types from which the CRDs of Istio, IstioRevision, IstioRevisionTag and ZTunnel are generated.

use kube::CustomResource;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::spec::{Profile, RULES, crd_with, default_version, make_singleton, make_spec_optional};
use super::values::{MESH_KEYS, Values};
use crate::api::schema::NAMESPACE_PATTERN;
use crate::api::status::{Condition, Status};

pub const ISTIO_NAMESPACE: &str = "istio-system";
pub const ZTUNNEL_NAMESPACE: &str = "ztunnel";

/// The control plane that is wanted.
#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "sailoperator.io",
    version = "v1",
    kind = "Istio",
    plural = "istios",
    category = "istio-io",
    status = "IstioStatus",
    doc = "An Istio control plane, as one or more IstioRevisions.",
    printcolumn = r#"{"name":"Namespace","type":"string","jsonPath":".spec.namespace"}"#,
    printcolumn = r#"{"name":"Profile","type":"string","jsonPath":".spec.profile"}"#,
    printcolumn = r#"{"name":"Revisions","type":"string","jsonPath":".status.revisions.total"}"#,
    printcolumn = r#"{"name":"Ready","type":"string","jsonPath":".status.revisions.ready"}"#,
    printcolumn = r#"{"name":"In use","type":"string","jsonPath":".status.revisions.inUse"}"#,
    printcolumn = r#"{"name":"Active Revision","type":"string","jsonPath":".status.activeRevisionName"}"#,
    printcolumn = r#"{"name":"Status","type":"string","jsonPath":".status.state"}"#,
    printcolumn = r#"{"name":"Version","type":"string","jsonPath":".spec.version"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase")]
pub struct IstioSpec {
    /// The Istio version, such as v1.30.3 or v1.30-latest. `latest` follows the newest stable chart at hand. Without a version,
    /// the newest is installed, and stays.
    #[serde(default = "default_version")]
    pub version: String,
    /// The namespace to install into. It is never created. Immutable.
    #[serde(default = "istio_namespace")]
    #[schemars(
        length(min = 1, max = 63),
        pattern(NAMESPACE_PATTERN),
        extend("x-kubernetes-validations" = [{"rule": "self == oldSelf", "message": "namespace is immutable"}])
    )]
    pub namespace: String,
    /// A built-in set of values, under those given here.
    pub profile: Option<Profile>,
    /// What a change of the version does.
    #[serde(default)]
    pub update_strategy: UpdateStrategy,
    /// Values for Istio's charts. A key left empty means "not set".
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    #[schemars(schema_with = "mesh_values")]
    pub values: Values,
}

fn istio_namespace() -> String {
    ISTIO_NAMESPACE.into()
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UpdateStrategy {
    /// InPlace upgrades the one revision. RevisionBased makes a revision for each version, beside the old one.
    #[serde(default)]
    pub r#type: StrategyType,
    /// How long an inactive revision must have been unused before it is deleted. Default: 30.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0))]
    pub inactive_revision_deletion_grace_period_seconds: Option<i64>,
    /// It has no effect, as with the Sail operator: workloads are never moved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub update_workloads: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub enum StrategyType {
    #[default]
    InPlace,
    RevisionBased,
}

/// The revisions, and how the active one is doing.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct IstioStatus {
    /// The generation that this status describes; -1 until the operator has seen the resource.
    #[serde(default)]
    pub observed_generation: i64,
    /// Those of the active revision, apart from InUse.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
    /// The reason of the first of Reconciled, Ready and DependenciesHealthy that isn't True, else Healthy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<String>,
    /// The name of the IstioRevision that has the present spec.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub active_revision_name: Option<String>,
    /// Counts of its IstioRevisions. All are -1 while they can't be listed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revisions: Option<RevisionCounts>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RevisionCounts {
    /// How many there are.
    pub total: i64,
    /// How many are ready.
    pub ready: i64,
    /// How many are in use.
    pub in_use: i64,
}

/// The revision that is wanted.
#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "sailoperator.io",
    version = "v1",
    kind = "IstioRevision",
    plural = "istiorevisions",
    shortname = "istiorev",
    category = "istio-io",
    status = "IstioRevisionStatus",
    doc = "One istiod, as the Helm release NAME-istiod. An Istio makes these.",
    printcolumn = r#"{"name":"Namespace","type":"string","jsonPath":".spec.namespace"}"#,
    printcolumn = r#"{"name":"Profile","type":"string","jsonPath":".spec.values.profile"}"#,
    printcolumn = r#"{"name":"Ready","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].status"}"#,
    printcolumn = r#"{"name":"Status","type":"string","jsonPath":".status.state"}"#,
    printcolumn = r#"{"name":"In use","type":"string","jsonPath":".status.conditions[?(@.type==\"InUse\")].status"}"#,
    printcolumn = r#"{"name":"Version","type":"string","jsonPath":".spec.version"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase")]
pub struct IstioRevisionSpec {
    /// An exact Istio version, such as v1.30.3.
    #[schemars(pattern(r"^v?[0-9]+\.[0-9]+\.[0-9]+([-+].+)?$"))]
    pub version: String,
    /// The namespace to install into. It is never created. Immutable.
    #[schemars(
        length(min = 1, max = 63),
        pattern(NAMESPACE_PATTERN),
        extend("x-kubernetes-validations" = [{"rule": "self == oldSelf", "message": "namespace is immutable"}])
    )]
    pub namespace: String,
    /// The values that Istio's charts are given.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    #[schemars(schema_with = "mesh_values")]
    pub values: Values,
}

/// What was deployed, and how it is doing. The conditions include DependenciesHealthy and InUse.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct IstioRevisionStatus {
    #[serde(flatten)]
    pub release: Status,
    /// The reason of the first of Reconciled, Ready and DependenciesHealthy that isn't True, else Healthy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<String>,
}

/// The tag that is wanted.
#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "sailoperator.io",
    version = "v1",
    kind = "IstioRevisionTag",
    plural = "istiorevisiontags",
    shortname = "istiorevtag",
    category = "istio-io",
    status = "IstioRevisionTagStatus",
    doc = "A second name for an IstioRevision, as the Helm release NAME-revisiontags.",
    printcolumn = r#"{"name":"Status","type":"string","jsonPath":".status.state"}"#,
    printcolumn = r#"{"name":"In use","type":"string","jsonPath":".status.conditions[?(@.type==\"InUse\")].status"}"#,
    printcolumn = r#"{"name":"Revision","type":"string","jsonPath":".status.istioRevision"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase")]
pub struct IstioRevisionTagSpec {
    /// The revision that the tag stands for.
    pub target_ref: TargetRef,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct TargetRef {
    /// An Istio stands for its active revision.
    pub kind: TargetKind,
    /// The resource's name.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
pub enum TargetKind {
    Istio,
    IstioRevision,
}

/// What was deployed, and where it leads. The conditions include InUse.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct IstioRevisionTagStatus {
    #[serde(flatten)]
    pub release: Status,
    /// The reason of the first of Reconciled and InUse that isn't True, else Healthy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<String>,
    /// The IstioRevision that the tag leads to now.
    #[serde(default)]
    pub istio_revision: String,
    /// That revision's namespace.
    #[serde(default)]
    pub istiod_namespace: String,
}

/// The ztunnel installation that is wanted.
#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "sailoperator.io",
    version = "v1",
    kind = "ZTunnel",
    plural = "ztunnels",
    category = "istio-io",
    status = "ZTunnelStatus",
    doc = "The node proxy of Istio's ambient mode, as the Helm release ztunnel.",
    printcolumn = r#"{"name":"Namespace","type":"string","jsonPath":".spec.namespace"}"#,
    printcolumn = r#"{"name":"Ready","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].status"}"#,
    printcolumn = r#"{"name":"Status","type":"string","jsonPath":".status.state"}"#,
    printcolumn = r#"{"name":"Version","type":"string","jsonPath":".spec.version"}"#,
    printcolumn = r#"{"name":"Revision","type":"string","jsonPath":".status.istioRevision"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase")]
pub struct ZTunnelSpec {
    /// The Istio version, such as v1.30.3 or v1.30-latest. `latest` follows the newest stable chart at hand. Without a version,
    /// the newest is installed, and stays.
    #[serde(default = "default_version")]
    pub version: String,
    /// The namespace to install into. It is never created. A change moves the release.
    #[serde(default = "ztunnel_namespace")]
    #[schemars(length(min = 1, max = 63), pattern(NAMESPACE_PATTERN))]
    pub namespace: String,
    /// A revision to take `global`, `meshConfig` and `revision` from.
    pub target_ref: Option<TargetRef>,
    /// Values for the chart. A key left empty means "not set".
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    #[schemars(schema_with = "ztunnel_values")]
    pub values: Values,
}

fn ztunnel_namespace() -> String {
    ZTUNNEL_NAMESPACE.into()
}

/// What was deployed, and how it is doing.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ZTunnelStatus {
    #[serde(flatten)]
    pub release: Status,
    /// The reason of the first of Reconciled and Ready that isn't True, else Healthy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<String>,
    /// The IstioRevision that targetRef stands for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub istio_revision: Option<String>,
}

const OPEN: &str = "x-kubernetes-preserve-unknown-fields";

/// Only the top-level keys are fixed, and the two values that rules refer to.
fn mesh_values(_: &mut SchemaGenerator) -> Schema {
    let of_key = |key| match key {
        "compatibilityVersion" | "defaultRevision" | "profile" | "revision" => json!({"type": "string"}),
        "experimental" | "gatewayClasses" => json!({OPEN: true}),
        "global" => json!({"type": "object", OPEN: true, "properties": {"istioNamespace": {"type": "string"}}}),
        _ => json!({"type": "object", OPEN: true}),
    };
    json_schema!({"type": "object", "properties": Map::from_iter(MESH_KEYS.map(|key| (key.into(), of_key(key))))})
}

fn ztunnel_values(_: &mut SchemaGenerator) -> Schema {
    let defaults = json!({
        "logLevel": {"type": "string", "default": "info"},
        "terminationGracePeriodSeconds": {"type": "integer", "default": 30},
    });
    let ztunnel = json!({"type": "object", OPEN: true, "properties": defaults});
    json_schema!({"type": "object", "properties": {"global": {"type": "object", OPEN: true}, "ztunnel": ztunnel}})
}

const SAME_NAMESPACE: &str = "spec.values.global.istioNamespace must match spec.namespace";

pub fn istio_crd() -> serde_json::Result<Value> {
    crd_with::<Istio>(|schema| {
        make_spec_optional(schema);
        let rule = "!has(self.values) || !has(self.values.global) || !has(self.values.global.istioNamespace) || \
            self.values.global.istioNamespace == self.__namespace__";
        let spec = &mut schema["properties"]["spec"];
        spec[RULES] = json!([{"rule": rule, "message": SAME_NAMESPACE}]);
        // Sail's CRD admits this profile, although neither operator has it, and a stored resource must stay valid.
        if let Some(profiles) = spec["properties"]["profile"]["enum"].as_array_mut() {
            profiles.insert(0, "external".into());
        }
    })
}

pub fn revision_crd() -> serde_json::Result<Value> {
    crd_with::<IstioRevision>(|schema| {
        let rule = "has(self.values) && has(self.values.global) && has(self.values.global.istioNamespace) && \
            self.values.global.istioNamespace == self.__namespace__";
        schema["properties"]["spec"][RULES] = json!([{"rule": rule, "message": SAME_NAMESPACE}]);
        let rule = "(has(self.spec.values) && has(self.spec.values.revision) ? self.spec.values.revision : '') == \
            (self.metadata.name == 'default' ? '' : self.metadata.name)";
        let message = "spec.values.revision must match metadata.name or be empty when the name is 'default'";
        schema[RULES] = json!([{"rule": rule, "message": message}]);
    })
}

pub fn tag_crd() -> serde_json::Result<Value> {
    crd_with::<IstioRevisionTag>(|_| {})
}

pub fn ztunnel_crd() -> serde_json::Result<Value> {
    let mut crd = crd_with::<ZTunnel>(make_singleton)?;
    let current = crd["spec"]["versions"][0].take();
    let mut older = current.clone();
    (older["name"], older["storage"], older["deprecated"]) = ("v1alpha1".into(), false.into(), true.into());
    older["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]["profile"] =
        json!({"type": "string", "default": "ambient", "description": "It has no effect."});
    if let Some(columns) = older["additionalPrinterColumns"].as_array_mut() {
        columns.retain(|column| column["name"] != "Revision");
        columns.insert(1, json!({"name": "Profile", "type": "string", "jsonPath": ".spec.profile"}));
    }
    crd["spec"]["versions"] = json!([current, older]);
    Ok(crd)
}
