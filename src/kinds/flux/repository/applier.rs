//! What a Kustomization does to the objects that it applies, and when it deletes them.

use serde_json::Value;

use super::spec::{GROUP, KustomizationSpec};
use crate::kinds::flux::describe::inventory_key;
use crate::manifest::{ObjectKey, items, text};

/// Whether an object has other objects applied.
pub fn is_applier(key: &ObjectKey) -> bool {
    key.is(GROUP, "Kustomization")
}

/// The objects that a live applier has applied.
pub fn inventory_of(applier: &Value) -> Vec<ObjectKey> {
    let entries = items(&applier["status"]["inventory"]["entries"]);
    entries.iter().filter_map(|entry| inventory_key(text(&entry["id"]))).collect()
}

/// Whether `applier` deletes an object that its files no longer have, or that it had when it `is_deleted` itself.
pub fn prunes(applier: &Value, is_deleted: bool, object: &Value) -> bool {
    let is_disabled = |mark| has_mark(object, mark, "disabled");
    let spec = &applier["spec"];
    let deletes = match text(&spec["deletionPolicy"]) {
        "Delete" | "WaitForTermination" if is_deleted => true,
        "Orphan" if is_deleted => false,
        _ => spec["prune"] == true,
    };
    deletes && !is_disabled("prune") && !is_disabled("reconcile")
}

/// Whether an applier leaves `live` as it is, whatever `wanted` says. `live` is null for an object that doesn't exist.
pub fn is_left_alone(wanted: &Value, live: &Value) -> bool {
    let is_excluded = |object| has_mark(object, "reconcile", "disabled") || has_mark(object, "ssa", "Ignore");
    is_excluded(wanted) || is_excluded(live) || !live.is_null() && has_mark(wanted, "ssa", "IfNotPresent")
}

/// Gives an object from a plain file the labels that its applier has added to `live`.
pub fn keep_applier_labels(wanted: &mut Value, live: &Value) {
    for label in [format!("{GROUP}/name"), format!("{GROUP}/namespace")] {
        let (value, labels) = (&live["metadata"]["labels"][&label], &wanted["metadata"]["labels"]);
        if value.is_string() && labels[&label].is_null() && (labels.is_null() || labels.is_object()) {
            wanted["metadata"]["labels"][&label] = value.clone();
        }
    }
}

fn has_mark(object: &Value, mark: &str, value: &str) -> bool {
    let has_it =
        |place: &&str| text(&object["metadata"][*place][format!("{GROUP}/{mark}")]).eq_ignore_ascii_case(value);
    ["labels", "annotations"].iter().any(has_it)
}

/// Adds `commonMetadata`, and the labels that name the Kustomization.
pub(super) fn add_metadata(object: &mut Value, applier: &ObjectKey, spec: &KustomizationSpec) {
    let Some(Value::Object(metadata)) = object.get_mut("metadata") else { return };
    let mut labels = spec.common_metadata.labels.clone();
    labels.insert(format!("{GROUP}/name"), applier.name.clone());
    labels.insert(format!("{GROUP}/namespace"), applier.namespace.clone());
    for (place, added) in [("labels", labels), ("annotations", spec.common_metadata.annotations.clone())] {
        if !added.is_empty() {
            let mut all = metadata.remove(place).and_then(|own| own.as_object().cloned()).unwrap_or_default();
            all.extend(added.into_iter().map(|(name, value)| (name, value.into())));
            metadata.insert(place.into(), all.into());
        }
    }
}
