//! The types from which the CRD of `IstioCNI` is generated, and what the CRDs of Sail's other kinds share with it.

use kube::{CustomResource, CustomResourceExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::api::schema::{NAMESPACE_PATTERN, free_form, null_as_empty};
use crate::api::status::Status;

/// The Istio CNI installation that is wanted.
#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "sailoperator.io",
    version = "v1",
    kind = "IstioCNI",
    root = "IstioCni",
    plural = "istiocnis",
    category = "istio-io",
    status = "IstioCniStatus",
    doc = "The Istio CNI node agent, as the Helm release istio-cni.",
    printcolumn = r#"{"name":"Namespace","type":"string","jsonPath":".spec.namespace"}"#,
    printcolumn = r#"{"name":"Profile","type":"string","jsonPath":".spec.profile"}"#,
    printcolumn = r#"{"name":"Ready","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].status"}"#,
    printcolumn = r#"{"name":"Status","type":"string","jsonPath":".status.state"}"#,
    printcolumn = r#"{"name":"Version","type":"string","jsonPath":".spec.version"}"#,
    printcolumn = r#"{"name":"Revision","type":"integer","jsonPath":".status.revision"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
pub struct IstioCniSpec {
    /// The Istio version, such as v1.30.3 or v1.30-latest. `latest` follows the newest stable chart at hand. Without a version,
    /// the newest is installed, and stays.
    #[serde(default = "default_version")]
    pub version: String,
    /// The namespace to install into. It is never created. Immutable.
    #[serde(default = "default_namespace")]
    #[schemars(
        length(min = 1, max = 63),
        pattern(NAMESPACE_PATTERN),
        extend("x-kubernetes-validations" = [{"rule": "self == oldSelf", "message": "namespace is immutable"}])
    )]
    pub namespace: String,
    /// A built-in set of values, under those given here.
    pub profile: Option<Profile>,
    /// Values for the chart, under `cni` and `global`. A key left empty means "not set".
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "Map::is_empty")]
    #[schemars(schema_with = "free_form")]
    pub values: Map<String, Value>,
}

/// The version that an install takes if none is written. A stored digest has this text, so it stays the same.
pub fn default_version() -> String {
    "latest".into()
}

pub fn default_namespace() -> String {
    "istio-cni".into()
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Profile {
    Default,
    Empty,
    Ambient,
    Demo,
    Preview,
    Remote,
    Stable,
    Openshift,
    OpenshiftAmbient,
}

/// What was deployed, and how it is doing.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct IstioCniStatus {
    #[serde(flatten)]
    pub release: Status,
    /// The reason of the first of Reconciled and Ready that isn't True, else Healthy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<String>,
}

pub const RULES: &str = "x-kubernetes-validations";

/// A CRD, with what the derive can't say added to its schema.
pub fn crd_with<K: CustomResourceExt>(add: impl FnOnce(&mut Value)) -> serde_json::Result<Value> {
    let mut crd = serde_json::to_value(K::crd())?;
    crd.pointer_mut("/spec/versions/0/schema/openAPIV3Schema").map(add);
    Ok(crd)
}

/// Admits a resource that has no spec. The server fills in no version, because `latest` means something else than none.
pub fn make_spec_optional(schema: &mut Value) {
    if let Some(Value::Object(version)) = schema.pointer_mut("/properties/spec/properties/version") {
        version.remove("default");
    }
    schema["properties"]["spec"]["default"] = json!({});
    schema.as_object_mut().map(|schema| schema.remove("required"));
}

/// Admits only a resource that is named `default`, and that needs no spec.
pub fn make_singleton(schema: &mut Value) {
    make_spec_optional(schema);
    schema[RULES] = json!([{"rule": "self.metadata.name == 'default'", "message": "metadata.name must be 'default'"}]);
}

/// The CRD, with what the derive can't say: the fixed name, an optional spec, and the older version with the same schema.
pub fn crd() -> serde_json::Result<Value> {
    let mut crd = crd_with::<IstioCni>(make_singleton)?;
    let current = crd["spec"]["versions"][0].take();
    let mut older = current.clone();
    older["name"] = "v1alpha1".into();
    older["storage"] = false.into();
    crd["spec"]["versions"] = json!([current, older]);
    Ok(crd)
}
