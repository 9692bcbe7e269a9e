//! What users write about post-renderers. Digests of these types are stored, and follow the order of
//! their fields and what is left out of them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct PostRenderer {
    /// Changes as kustomize makes them: first the patches, then the images.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kustomize: Option<Kustomize>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Kustomize {
    /// Patches, each of which sees the result of the one before.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patches: Vec<Patch>,
    /// Other names, tags or digests for container images.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Patch {
    /// A strategic merge patch, or a JSON patch (RFC 6902), as YAML or JSON.
    pub patch: String,
    /// The objects to patch. Default: the one that a strategic merge patch names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<Target>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    /// A regular expression for the whole API group.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub group: String,
    /// A regular expression for the whole version.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub version: String,
    /// A regular expression for the whole kind.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub kind: String,
    /// A regular expression for the whole namespace. An object that names none counts as being in `default`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    /// A regular expression for the whole name.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// A selector of annotations, in the syntax of label selectors.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub annotation_selector: String,
    /// A label selector.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub label_selector: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    /// A regular expression for the whole image, less its tag and digest.
    pub name: String,
    /// The name to use instead.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub new_name: String,
    /// The tag to use instead. By itself it drops the digest.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub new_tag: String,
    /// The digest to use instead. By itself it drops the tag.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub digest: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct CommonMetadata {
    /// Annotations for every object.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
    /// Labels for every object. Selectors and Pod templates don't get them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
}
