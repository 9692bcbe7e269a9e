//! A reference to one of Flux's sources, which both a ChartRelease and a HelmRelease may have.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::schema::{NAME_PATTERN, NAMESPACE_PATTERN};
use crate::manifest::{ObjectKey, text};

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
