//! What it takes to name and place the objects of a manifest or of `crds/`, which is a small part of them.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::manifest::{ObjectKey, items};
use crate::storage::Record;

pub struct Outline {
    revision: u32,
    manifest: Arc<str>,
    documents: Vec<Value>,
}

impl Outline {
    /// `documents` are those of the record's manifest.
    pub fn of(record: &Record, documents: &[Value]) -> Self {
        let documents = documents.iter().map(outline_of).collect();
        Self { revision: record.version, manifest: record.manifest.clone(), documents }
    }

    pub fn is_newer_than(&self, record: &Record) -> bool {
        self.revision > record.version
    }

    /// None if the record has another manifest.
    pub fn documents_if_of(&self, record: &Record) -> Option<Vec<Value>> {
        (self.manifest == record.manifest).then(|| self.documents.clone())
    }
}

/// A CRD also keeps what says which kinds it adds to the API, and whether they have a namespace.
pub fn outline_of(document: &Value) -> Value {
    let (metadata, spec) = (&document["metadata"], &document["spec"]);
    let mut outline = json!({
        "apiVersion": document["apiVersion"], "kind": document["kind"],
        "metadata": {"name": metadata["name"], "namespace": metadata["namespace"]},
    });
    if ObjectKey::of(document).is_crd() {
        let version = |version: &Value| {
            let fields = ["name", "served", "subresources"];
            Value::from_iter(fields.map(|field| (field, version[field].clone())))
        };
        let versions = Vec::from_iter(items(&spec["versions"]).iter().map(version));
        outline["spec"] =
            json!({"group": spec["group"], "names": spec["names"], "scope": spec["scope"], "versions": versions});
    }
    outline
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::Catalog;
    use crate::objects::{Object, definitions};
    use crate::yaml::read_objects;

    #[test]
    fn outlines_have_the_places_and_the_kinds_of_their_objects() {
        let documents = read_objects(
            "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: zones.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Zone, plural: zones}
  versions: [{name: v1, served: true, subresources: {scale: {}}}, {name: v2, served: false}]
---
{apiVersion: example.com/v1, kind: Zone, metadata: {name: north, namespace: elsewhere}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {word: sesame}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: elsewhere}, spec: {replicas: 1}}",
        )
        .unwrap();
        let placed = |documents| {
            let objects = Object::place(documents, "shop", &Catalog::default(), &[]).unwrap();
            Vec::from_iter(objects.iter().map(|object| (object.key.clone(), object.api_version().to_owned())))
        };
        let outlines = Vec::from_iter(documents.iter().map(outline_of));
        assert_eq!(definitions::api_versions(&outlines), definitions::api_versions(&documents));
        assert_eq!(placed(outlines), placed(documents));
    }
}
