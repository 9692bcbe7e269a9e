//! An object that two releases hold stays for as long as either of them does.

use serde_json::json;

use crate::api::Owner;
use crate::failure::Failure;
use crate::manifest::{ObjectKey, is_being_deleted};
use crate::objects::{Scope, prune};
use crate::reconcile::Release;

/// Gives those of `unwanted` that another release holds to that release, so that this one doesn't delete them.
pub async fn hand_over(release: &Release<'_>, scope: &Scope, unwanted: Vec<ObjectKey>) -> Result<(), Failure> {
    if !scope.action.takes_objects {
        return Ok(());
    }
    for (holder, objects) in release.context.holders.besides(&release.desired.owner, &unwanted).await? {
        Box::pin(hand_to(release, scope, &holder, objects)).await?;
    }
    Ok(())
}

/// A status can list any object, so the holder must also have the right to write it.
async fn hand_to(release: &Release<'_>, scope: &Scope, holder: &Owner, objects: Vec<ObjectKey>) -> Result<(), Failure> {
    let context = release.context;
    let resource = context.read_resource(holder).await?.filter(|resource| !is_being_deleted(resource));
    let theirs = resource.and_then(|resource| (context.releases_of)(&resource)).unwrap_or_default();
    let Some(desired) = theirs.first().filter(|desired| desired.id.cluster == scope.id.cluster) else { return Ok(()) };
    let api = Release::connected(context, desired).await?.scope.api.dry_run().tersely();
    let catalog = scope.catalog().await?;
    let mut writable = Vec::new();
    for key in objects {
        let Some(kind) = catalog.kind_of(&key) else { continue };
        match api.merge(&kind.path_of(&key), &json!({})).await {
            Err(error) if error.lacks_right() || error.is_absent() => {}
            Err(error) => return Err(Failure::from(error).about(&key)),
            Ok(_) => writable.push(key),
        }
    }
    prune::hand_over(scope, writable, &desired.id, &desired.target_namespace).await
}
