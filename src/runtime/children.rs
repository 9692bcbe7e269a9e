//! The child resources that a kind asks for. Kubernetes' garbage collector deletes them with their parent.

use serde_json::{Value, json};

use crate::cluster::subscriptions::Listener;
use crate::failure::{Failure, Reason};
use crate::fields::fingerprint;
use crate::manifest::{ObjectKey, items, text};
use crate::objects::health;
use crate::reconcile::{Context, SHARD_LABEL};

/// Makes a child what `wanted` says, with no write if it is that already. Returns the live child.
pub async fn apply(
    context: &Context,
    listener: &Listener,
    parent: &Value,
    mut wanted: Value,
) -> Result<Value, Failure> {
    let (api, key, catalog) = (&context.cluster.api, ObjectKey::of(&wanted), context.cluster.catalog().await?);
    let unknown = || Failure::new(Reason::UnknownKind, format!("{key}: the cluster doesn't serve its kind"));
    let kind = catalog.kind(text(&wanted["apiVersion"]), &key.kind).ok_or_else(unknown)?;
    let (path, metadata) = (kind.path_of(&key), &parent["metadata"]);
    wanted["metadata"]["ownerReferences"] = json!([{
        "apiVersion": parent["apiVersion"], "kind": parent["kind"], "name": metadata["name"], "uid": metadata["uid"],
        "controller": true,
    }]);
    if !context.settings.shard.is_empty() {
        wanted["metadata"]["labels"][SHARD_LABEL] = context.settings.shard.as_str().into();
    }
    listener.listen(kind, &key.namespace, &key.name);
    let about = |error| Failure::from(error).about(&key);
    if let Some(live) = api.get(&path).await.map_err(about)? {
        // A parent is known by its kind and name, so that one restored from a backup keeps its children.
        let is_parent = |owner: &Value| owner["kind"] == parent["kind"] && owner["name"] == metadata["name"];
        if !items(&live["metadata"]["ownerReferences"]).iter().any(is_parent) {
            return Err(Failure::new(Reason::Conflict, format!("{key} exists, and isn't this resource's")));
        }
        if fingerprint(&api.dry_run().apply(&path, &wanted).await.map_err(about)?) == fingerprint(&live) {
            return Ok(live);
        }
    }
    api.apply(&path, &wanted).await.map_err(about)
}

/// What is wrong with a live child, if anything.
pub fn complaint(live: &Value) -> Option<String> {
    let key = ObjectKey::of(live);
    health::assess(&key, live).complaint().map(|complaint| format!("{key} {complaint}"))
}
