//! References to other objects: values in ConfigMaps and Secrets, and a kubeconfig.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::schema::NAME_PATTERN;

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
    /// The text is set as one string, and the inline values win over it.
    #[default]
    Plain,
    /// The text goes through the parser of `--set`, and may win over the inline values.
    Parsed,
    /// The text is set as one string, and may win over the inline values.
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
