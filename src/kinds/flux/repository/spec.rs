//! The fields of Flux's Kustomization that decide which objects it applies.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::api::values::ValuesKind;
use crate::manifest::ObjectKey;

pub const GROUP: &str = "kustomize.toolkit.fluxcd.io";
pub const SOURCE_GROUP: &str = "source.toolkit.fluxcd.io";

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct KustomizationSpec {
    pub source_ref: Reference,
    pub path: String,
    pub target_namespace: String,
    pub name_prefix: String,
    pub name_suffix: String,
    pub patches: Vec<Value>,
    /// This field and the next are only in the beta versions.
    pub patches_strategic_merge: Vec<Value>,
    pub patches_json6902: Vec<Value>,
    pub images: Vec<Map<String, Value>>,
    pub components: Vec<String>,
    pub ignore_missing_components: bool,
    pub build_metadata: Vec<String>,
    pub common_metadata: CommonMetadata,
    pub post_build: Option<PostBuild>,
    pub depends_on: Vec<Reference>,
    pub kube_config: Option<Value>,
}

impl KustomizationSpec {
    /// Fields that are left empty count as absent, as for the API server.
    pub fn of(kustomization: &Value) -> Result<Self, String> {
        let mut spec = kustomization["spec"].clone();
        drop_nulls(&mut spec, 2);
        serde_path_to_error::deserialize(spec).map_err(|error| format!("spec.{}: {}", error.path(), error.inner()))
    }
}

/// The deeper levels are patches, in which a null has a meaning.
fn drop_nulls(value: &mut Value, levels: usize) {
    if let Some(fields) = value.as_object_mut().filter(|_| levels > 0) {
        fields.retain(|_, inner| !inner.is_null());
        fields.values_mut().for_each(|inner| drop_nulls(inner, levels - 1));
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Reference {
    pub kind: String,
    pub name: String,
    pub namespace: String,
}

impl Reference {
    /// `namespace` is that of the object which has the reference.
    pub fn to_source(&self, namespace: &str) -> ObjectKey {
        self.to(SOURCE_GROUP, &self.kind, namespace)
    }

    pub fn to(&self, group: &str, kind: &str, namespace: &str) -> ObjectKey {
        ObjectKey::new(group, kind, if self.namespace.is_empty() { namespace } else { &self.namespace }, &self.name)
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct CommonMetadata {
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PostBuild {
    /// A variable that has come out empty is null here.
    pub substitute: BTreeMap<String, Option<String>>,
    pub substitute_from: Vec<SubstituteFrom>,
    pub substitute_strategy: String,
}

#[derive(Clone, Deserialize)]
pub struct SubstituteFrom {
    pub kind: ValuesKind,
    pub name: String,
    #[serde(default)]
    pub optional: bool,
}
