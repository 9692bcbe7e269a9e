//! Carries an Istio's revisions through a restore from a backup.
//!
//! A restore gives the Istio a new uid, and may leave the old one in its revisions' owner references. The garbage
//! collector then deletes those revisions. Each waits until the Istio has a copy of it in an annotation, and goes
//! without touching its releases. The Istio makes it again from that copy, and then drops the copy. So a restart of the
//! operator at any point loses no revision.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::mesh::{self, REVISION};
use crate::kinds::Annotations;
use crate::manifest::{is_being_deleted, text};

const ANNOTATION: &str = "evenkeel.dev/revisions-to-recreate";

/// The revisions that an Istio is to make again, by name.
pub struct Copies(BTreeMap<String, Value>);

impl Copies {
    /// The copies in the Istio's annotation. Anything there but a revision in the Istio's namespace is passed over.
    pub fn stored(istio: &Value) -> Self {
        let all: Vec<Value> =
            serde_json::from_str(text(&istio["metadata"]["annotations"][ANNOTATION])).unwrap_or_default();
        let usable =
            all.iter().filter(|copy| mesh::namespace(copy) == mesh::namespace(istio) && !mesh::name(copy).is_empty());
        Self(usable.map(|copy| (mesh::name(copy).into(), copy_of(copy))).collect())
    }

    /// The copies that the Istio should have now. `objects` must have all revisions.
    pub fn wanted(istio: &Value, objects: &[Value]) -> Self {
        let mut copies = Self::stored(istio);
        for revision in mesh::of_kind(objects, REVISION) {
            if is_being_deleted(revision) && has_stale_reference(revision, istio) {
                copies.0.insert(mesh::name(revision).into(), copy_of(revision));
            } else {
                copies.0.remove(mesh::name(revision));
            }
        }
        copies
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Value> {
        self.0.values()
    }

    /// The annotation that stores these copies on the Istio. None if there are none to store or to remove.
    pub fn as_annotation(&self, istio: &Value) -> Option<Annotations> {
        let stored = &istio["metadata"]["annotations"][ANNOTATION];
        if self.0.is_empty() && stored.is_null() {
            return None;
        }
        let text = (!self.0.is_empty()).then(|| json!(Vec::from_iter(self.iter())).to_string());
        Some(Annotations { object: istio.clone(), wanted: json!({ANNOTATION: text}) })
    }
}

/// Whether the revision refers to this Istio by a uid that the Istio doesn't have. An Istio's namespace can't change,
/// so one that has another namespace is no restored one.
pub fn has_stale_reference(revision: &Value, istio: &Value) -> bool {
    mesh::owner(revision).is_some_and(|owner| owner["name"] == mesh::name(istio))
        && !mesh::is_owned_by(revision, istio)
        && mesh::namespace(revision) == mesh::namespace(istio)
}

/// A revision without what the server and the operator add to it.
fn copy_of(revision: &Value) -> Value {
    let mut metadata = json!({"name": mesh::name(revision)});
    for field in ["labels", "annotations"] {
        if let Some(marks) = revision["metadata"][field].as_object() {
            metadata[field] = marks.clone().into();
        }
    }
    json!({"apiVersion": mesh::API_VERSION, "kind": REVISION, "metadata": metadata, "spec": revision["spec"]})
}
