//! Marks a child as its parent's, and tells whether a live object is.

use serde_json::{Value, json};

use crate::api::Owner;
use crate::cluster::Kind;
use crate::failure::{Failure, Reason};
use crate::kinds::{Child, Ownership};
use crate::manifest::{ObjectKey, items, split_api_version, text};
use crate::reconcile::SHARD_LABEL;

/// The child's object, with the owner reference and the shard's label that it is to have.
pub fn marked(child: &Child, parent: &Value, shard: &str) -> Value {
    let mut object = child.object.clone();
    if child.ownership != Ownership::Reference {
        return object;
    }
    let mut reference = json!({
        "apiVersion": parent["apiVersion"], "kind": parent["kind"], "name": parent["metadata"]["name"],
        "uid": parent["metadata"]["uid"], "controller": true,
    });
    if child.owns_spec {
        reference["blockOwnerDeletion"] = true.into();
    }
    object["metadata"]["ownerReferences"] = json!([reference]);
    if !shard.is_empty() {
        object["metadata"]["labels"][SHARD_LABEL] = shard.into();
    }
    object
}

/// A parent is known by its kind and name, so that one restored from a backup keeps its children.
pub fn refers_to(reference: &Value, parent: &Value) -> bool {
    let group = |object: &Value| split_api_version(text(&object["apiVersion"])).0.to_owned();
    group(reference) == group(parent)
        && reference["kind"] == parent["kind"]
        && reference["name"] == parent["metadata"]["name"]
}

/// Fails with a conflict unless the live object is the parent's.
pub fn check(live: &Value, ownership: &Ownership, parent: &Value) -> Result<(), Failure> {
    let metadata = &live["metadata"];
    let is_contradicted = |(name, own): (&String, &String)| metadata["labels"].get(name).is_some_and(|it| it != own);
    let problem = match ownership {
        Ownership::Reference if !items(&metadata["ownerReferences"]).iter().any(|it| refers_to(it, parent)) => {
            "isn't this resource's"
        }
        Ownership::Labels(labels) if labels.iter().any(is_contradicted) => "is another resource's",
        _ => return Ok(()),
    };
    Err(Failure::new(Reason::Conflict, format!("{} exists, and {problem}", ObjectKey::of(live))))
}

/// The key of a child that has an owner reference. Its namespace is the parent's unless it names one.
///
/// An owner reference can't point into another namespace. The garbage collector would delete such a child each time
/// that it was created, and would never delete a cluster-scoped child of a namespaced parent.
pub fn place(key: &ObjectKey, kind: &Kind, parent: &Owner) -> Result<ObjectKey, Failure> {
    let placed = kind.key(if key.namespace.is_empty() { &parent.namespace } else { &key.namespace }, &key.name);
    let problem = if key.name.is_empty() {
        "has no name"
    } else if kind.namespaced && placed.namespace.is_empty() {
        "has no namespace"
    } else if !parent.namespace.is_empty() && placed.namespace != parent.namespace {
        "is outside the resource's namespace"
    } else {
        return Ok(placed);
    };
    Err(Failure::new(Reason::InvalidSpec, format!("the child {key} {problem}")))
}
