//! Looking after the objects that stay in the cluster when their release, or its resource, goes or no longer has them.

use std::collections::BTreeSet;

use futures::{StreamExt, stream};
use serde_json::{Value, json};

use super::contents::may_pass;
use crate::api::ReleaseId;
use crate::failure::Failure;
use crate::fields::ownership;
use crate::manifest::{ObjectKey, items};
use crate::objects::owner::{self, Belongs};
use crate::objects::{IN_FLIGHT, Scope};

/// Those of `objects` that the server says don't exist. One that can't be read is not among them.
pub async fn known_to_be_gone(scope: &Scope, objects: Vec<ObjectKey>) -> Result<Vec<ObjectKey>, Failure> {
    let catalog = scope.catalog().await?;
    let mut gone = Vec::new();
    for key in objects {
        if let Some(kind) = catalog.kind_of(&key)
            && let Ok(None) = scope.api.get(&kind.path_of(&key)).await
        {
            gone.push(key);
        }
    }
    Ok(gone)
}

/// Marks those of `objects` that are still this release's as the objects of `successor`. That release can then take them into
/// its manifest without a conflict, and deletes them along with its resource.
pub async fn hand_over(
    scope: &Scope,
    objects: Vec<ObjectKey>,
    successor: &ReleaseId,
    target_namespace: &str,
) -> Result<(), Failure> {
    let catalog = scope.catalog().await?;
    for key in objects {
        let Some(path) = catalog.kind_of(&key).map(|kind| kind.path_of(&key)) else { continue };
        let written = match scope.api.get(&path).await {
            Ok(Some(live)) if owner::of(scope, &live).await? == Belongs::ToUs => {
                let mut patch = ownership::takeover(&live, successor, scope.managers());
                ownership::mark(&mut patch, successor, target_namespace);
                scope.api.tersely().merge(&path, &patch).await.map(drop)
            }
            other => other.map(drop),
        };
        match written {
            Err(error) if may_pass(&error, &key.group, &catalog) => return Err(Failure::from(error).about(&key)),
            // An object that is out of reach for good must not keep the successor from being installed.
            Err(_) => {
                tracing::warn!(object = %key, "it can't be handed to the release {successor}, and stays as it is")
            }
            Ok(()) => {}
        }
    }
    Ok(())
}

/// Takes the references to an owner off some objects, so that the garbage collector leaves them when that owner goes.
/// An earlier operator of the owner's kind may have put them there.
pub async fn disown(scope: &Scope, objects: BTreeSet<ObjectKey>, uid: &Value) -> Result<(), Failure> {
    let catalog = scope.catalog().await?;
    let disown_one = async |key: &ObjectKey| {
        let Some(path) = catalog.kind_of(key).map(|kind| kind.path_of(key)) else { return Ok(()) };
        let metadata = scope.api.get(&path).await?.unwrap_or_default()["metadata"].clone();
        let (dropped, kept): (Vec<_>, Vec<_>) =
            items(&metadata["ownerReferences"]).iter().partition(|reference| reference["uid"] == *uid);
        if !dropped.is_empty() {
            let patch = json!({"metadata": {"resourceVersion": metadata["resourceVersion"], "ownerReferences": kept}});
            scope.api.tersely().merge(&path, &patch).await?;
        }
        Ok(())
    };
    let requests: Vec<_> = objects.iter().map(disown_one).collect();
    let outcomes: Vec<_> = stream::iter(requests).buffered(IN_FLIGHT).collect().await;
    // An object that is out of reach for good must not keep the owner from going.
    let mut errors = objects.iter().zip(outcomes).filter_map(|(key, outcome)| Some((key, outcome.err()?)));
    let passing = errors.find(|(key, error)| may_pass(error, &key.group, &catalog));
    passing.map_or(Ok(()), |(key, error)| Err(Failure::from(error).about(key)))
}
