//! The finalizer that holds a resource until its release is dealt with.

use serde_json::{Value, json};

use super::adapter::{Adapter, owner_of};
use super::inbox::Inbox;
use super::site::Site;
use crate::cluster::Failure;
use crate::manifest::{items, text};

pub const OURS: &str = "evenkeel.dev/uninstall";

pub fn is_on(resource: &Value, finalizer: &str) -> bool {
    items(&resource["metadata"]["finalizers"]).iter().any(|present| present == finalizer)
}

/// Adds or removes our finalizer. Either way, that of the kind's earlier operator goes: nobody would remove it.
/// The change is made only to this very version of `resource`.
pub async fn set(site: &Site, adapter: &Adapter, inbox: &Inbox, resource: &Value, wanted: bool) -> Result<(), Failure> {
    let (owner, present) = (owner_of(resource), &resource["metadata"]["finalizers"]);
    let stays = |name: &&str| Some(*name) != adapter.predecessor_finalizer() && (wanted || *name != OURS);
    let mut finalizers: Vec<&str> = items(present).iter().map(text).filter(stays).collect();
    finalizers.extend((wanted && !is_on(resource, OURS)).then_some(OURS));
    let Some(kind) = adapter.kind(&*site.discovery.catalog().await?).filter(|_| finalizers != items(present)) else {
        return Ok(());
    };
    let patch =
        json!({"metadata": {"resourceVersion": resource["metadata"]["resourceVersion"], "finalizers": finalizers}});
    match site.api.merge(&kind.path(&owner.namespace, &owner.name), &patch).await {
        Ok(patched) => inbox.offer(patched, false),
        Err(error) if error.is_absent() && !wanted => {}
        Err(error) => return Err(Failure::from(error).about("changing the finalizer")),
    }
    Ok(())
}
