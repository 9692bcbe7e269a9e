//! References to other objects: values in ConfigMaps and Secrets, a kubeconfig, and Flux's sources.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::schema::{NAME_PATTERN, NAMESPACE_PATTERN};
use crate::manifest::{ObjectKey, text};

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ValuesRef {
    /// ConfigMap or Secret.
    pub kind: ValuesKind,
    /// The object's name.
    #[schemars(length(min = 1, max = 253), pattern(NAME_PATTERN))]
    pub name: String,
    /// The key to read.
    #[serde(default = "default_values_key")]
    pub key: String,
    /// Sets the key's text as one string at this path (a.b[0].c), instead of merging it as YAML.
    pub target_path: Option<String>,
    /// A missing object or key is passed over.
    #[serde(default)]
    pub optional: bool,
    #[serde(skip)]
    pub path_rule: PathRule,
}

/// How a key's text is set at a `targetPath`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum PathRule {
    /// As one string, under the inline values.
    #[default]
    Plain,
    /// By Flux's rules, through the parser of `--set`.
    Parsed,
    /// By Flux's rules, as one string.
    Literal,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum ValuesKind {
    ConfigMap,
    Secret,
}

fn default_values_key() -> String {
    "values.yaml".into()
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct SecretKeyRef {
    /// The Secret's name.
    #[schemars(length(min = 1, max = 253), pattern(NAME_PATTERN))]
    pub name: String,
    /// The key to read. Default: value, else value.yaml.
    pub key: Option<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct SourceRef {
    /// OCIRepository, HelmChart or ExternalArtifact.
    pub kind: SourceKind,
    /// The source's name.
    #[schemars(length(min = 1, max = 253), pattern(NAME_PATTERN))]
    pub name: String,
    /// Its namespace. Default: this resource's.
    #[schemars(length(min = 1, max = 63), pattern(NAMESPACE_PATTERN))]
    pub namespace: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum SourceKind {
    #[serde(rename = "OCIRepository")]
    OciRepository,
    HelmChart,
    ExternalArtifact,
}

impl SourceRef {
    /// `namespace` is that of the resource which has the reference.
    pub fn key(&self, namespace: &str) -> ObjectKey {
        let (kind, namespace) = (serde_json::json!(self.kind), self.namespace.as_deref().unwrap_or(namespace));
        ObjectKey::new("source.toolkit.fluxcd.io", text(&kind), namespace, &self.name)
    }
}
