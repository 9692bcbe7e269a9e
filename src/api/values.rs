//! References to values in ConfigMaps and Secrets.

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
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum ValuesKind {
    ConfigMap,
    Secret,
}

fn default_values_key() -> String {
    "values.yaml".into()
}
