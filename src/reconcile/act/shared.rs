//! An object that two releases hold stays for as long as either of them does.

use serde_json::json;

use crate::api::Owner;
use crate::failure::Failure;
use crate::manifest::{ObjectKey, is_being_deleted};
use crate::objects::{Scope, prune};
use crate::reconcile::{Desired, Release};

/// Gives those of `unwanted` that another release holds to that release, so that this one doesn't delete them.
pub async fn hand_over(release: &Release<'_>, scope: &Scope, unwanted: Vec<ObjectKey>) -> Result<(), Failure> {
    if !scope.action.takes_objects {
        return Ok(());
    }
    for (holder, objects) in release.context.holders.besides(&release.desired.owner, &unwanted).await? {
        let Some(theirs) = holding_release(release, &holder).await? else { continue };
        let writable = match Box::pin(writable_by(release, &theirs, objects)).await {
            Err(failure) if failure.is_outage() => return Err(failure),
            // Whatever else is wrong with another's resource must not hold up this release.
            outcome => outcome.unwrap_or_default(),
        };
        prune::hand_over(scope, writable, &theirs.id, &theirs.target_namespace).await?;
    }
    Ok(())
}

/// The release of a resource that stays, if that is in the cluster of `release`.
async fn holding_release(release: &Release<'_>, holder: &Owner) -> Result<Option<Desired>, Failure> {
    let context = release.context;
    let resource = context.read_resource(holder).await?.filter(|resource| !is_being_deleted(resource));
    let theirs = resource.and_then(|resource| (context.releases_of)(&resource)).unwrap_or_default();
    Ok(theirs.into_iter().next().filter(|desired| desired.id.cluster == release.scope.id.cluster))
}

/// A status can list any object, so the holder must also have the right to write it.
async fn writable_by(
    release: &Release<'_>,
    holder: &Desired,
    objects: Vec<ObjectKey>,
) -> Result<Vec<ObjectKey>, Failure> {
    let api = Release::connected(release.context, holder).await?.scope.api.dry_run().tersely();
    let catalog = release.scope.catalog().await?;
    let mut writable = Vec::new();
    for key in objects {
        let Some(kind) = catalog.kind_of(&key) else { continue };
        let Err(error) = api.merge(&kind.path_of(&key), &json!({})).await else {
            writable.push(key);
            continue;
        };
        let (is_absent, failure) = (error.is_absent(), Failure::from(error));
        if failure.is_outage() && !is_absent {
            return Err(failure.about(&key));
        }
    }
    Ok(writable)
}
