//! Cheap hashes that tell whether something has changed. They are never stored.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use super::ownership;

/// The Deployment controller writes this annotation along with status.
const ROLLOUT_ANNOTATION: &str = "deployment.kubernetes.io/revision";

pub fn hash_of(data: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    data.hash(&mut hasher);
    hasher.finish()
}

/// A hash that changes with everything in a live object but its status.
pub fn fingerprint(live: &Value) -> u64 {
    let entries = |map| Value::as_object(map).into_iter().flatten();
    let metadata = &live["metadata"];
    let content: Vec<_> = entries(live).filter(|(name, _)| !["status", "metadata"].contains(&name.as_str())).collect();
    let annotations: Vec<_> =
        entries(&metadata["annotations"]).filter(|(name, _)| *name != ROLLOUT_ANNOTATION).collect();
    let rest = ["uid", "labels", "ownerReferences", "finalizers", "deletionTimestamp"].map(|name| &metadata[name]);
    hash_of((content, annotations, rest, ownership::has_helm_fields(live)))
}
