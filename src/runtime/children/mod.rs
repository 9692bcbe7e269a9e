//! Applies and deletes the children that a kind asks for.

mod ownership;
mod write;

use serde_json::Value;

use self::write::ChildWriter;
use super::resource::ServedResource;
use crate::api::Owner;
use crate::cluster::events::{self, Severity};
use crate::cluster::subscriptions::Listener;
use crate::failure::{Failure, Reason, Retry};
use crate::kinds::{Child, Ownership};
use crate::manifest::{ObjectKey, is_being_deleted, text};
use crate::message::{ValueFree, value_free};
use crate::objects::health;
use crate::reconcile::Resource;

pub struct Applied {
    /// The live children in order, with null for each that failed.
    pub live: Vec<Value>,
    /// The failure that is to be tried again soonest.
    pub failure: Option<Failure>,
}

/// Applies each child, whether or not the others can be.
pub async fn apply_all(parent: &ServedResource<'_>, listener: &Listener, children: &[Child]) -> Applied {
    let mut live = Vec::new();
    let mut failures = Vec::new();
    for child in children {
        match apply(parent, listener, child).await {
            Ok(object) => live.push(object),
            Err(failure) => {
                live.push(Value::Null);
                failures.push(failure);
            }
        }
    }
    let soonest_first = [Retry::Soon, Retry::Later, Retry::Rarely, Retry::OnChange];
    let rank = |failure: &Failure| soonest_first.iter().position(|class| *class == failure.retry());
    Applied { live, failure: failures.into_iter().min_by_key(rank) }
}

/// Returns the live child.
async fn apply(parent: &ServedResource<'_>, listener: &Listener, child: &Child) -> Result<Value, Failure> {
    let cluster = &parent.context.cluster;
    let catalog = cluster.catalog().await?;
    let mut key = ObjectKey::of(&child.object);
    let unknown = || Failure::new(Reason::UnknownKind, format!("{key}: the cluster doesn't serve its kind"));
    let kind = catalog.kind(text(&child.object["apiVersion"]), &key.kind).ok_or_else(unknown)?;
    let has_reference = child.ownership == Ownership::Reference;
    if has_reference {
        key = ownership::place(&key, kind, &Owner::of(&parent.object))?;
    }
    listener.listen(kind, &key.namespace, &key.name);
    if !has_reference {
        // No garbage collector deletes this child, so the parent must stay until the operator has.
        parent.add_finalizer().await?;
    }
    let path = kind.path_of(&key);
    let live = cluster.api.get(&path).await.map_err(|error| Failure::from(error).about(&key))?;
    if let Some(live) = &live {
        ownership::check(live, &child.ownership, &parent.object)?;
    }
    let written = ChildWriter { parent, child, key: &key, path: &path }.write(live.as_ref()).await?;
    if written.is_some() && !has_reference {
        announce(parent, &key, if live.is_some() { "Configured" } else { "Created" }).await;
    }
    Ok(written.or(live).unwrap_or_default())
}

/// Deletes those of the children that exist and are the parent's. Returns false, and deletes none, if the parent has
/// changed meanwhile.
pub async fn delete_all(parent: &ServedResource<'_>, children: &[Child]) -> Result<bool, Failure> {
    let cluster = &parent.context.cluster;
    let mut is_known_current = false;
    for child in children {
        let key = ObjectKey::of(&child.object);
        let Some(path) = cluster.catalog().await?.kind_of(&key).map(|kind| kind.path_of(&key)) else { continue };
        let live = match child.ownership {
            // The kind has judged this very object, so a newer one of the same name must not go.
            Ownership::Reference => Some(child.object.clone()),
            Ownership::Labels(_) => cluster.api.get(&path).await?,
        };
        let Some(live) = live else { continue };
        if is_being_deleted(&live) || ownership::check(&live, &child.ownership, &parent.object).is_err() {
            continue;
        }
        if !is_known_current && !parent.is_current().await? {
            return Ok(false);
        }
        is_known_current = true;
        cluster.api.delete(&path, &live).await.map_err(|error| Failure::from(error).about(&key))?;
        if child.ownership == Ownership::Reference {
            let message = value_free!("{} is no longer wanted, and is deleted", key);
            tracing::info!("{message}");
            events::emit(&cluster.api, &parent.object, Severity::Normal, "Pruned", message).await;
        } else {
            announce(parent, &key, "Deleted").await;
        }
    }
    Ok(true)
}

/// Records what was done to a child that no owner reference ties to its parent.
async fn announce(parent: &ServedResource<'_>, key: &ObjectKey, verb: &str) {
    let reason = format!("{}{verb}", key.kind);
    let message = ValueFree::vouched(format!("{verb} {}/{}/{}", key.kind, key.namespace, key.name));
    events::emit(&parent.context.cluster.api, &parent.object, Severity::Normal, &reason, message).await;
}

/// What is wrong with a live child, if anything.
pub fn complaint(live: &Value) -> Option<String> {
    let key = ObjectKey::of(live);
    health::assess(&key, live).complaint().map(|complaint| format!("{key} {complaint}"))
}
