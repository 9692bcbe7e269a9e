//! Moving an ejected release to the namespace in which its kind's own operator looks for it.

use std::sync::Arc;

use serde_json::json;

use crate::api::ReleaseId;
use crate::cluster::Kind;
use crate::failure::{Failure, Reason};
use crate::objects::owner::{self, Belongs};
use crate::objects::prune;
use crate::reconcile::{self, Release};

/// Copies the records to `namespace`, marks the objects as that release's, and deletes the old records. No object may rely on
/// the release's namespace for its own. This can be repeated after a failure. Returns the release's new identity.
pub async fn relocate(release: &Release<'_>, namespace: &str) -> Result<ReleaseId, Failure> {
    let scope = &release.scope;
    let moved = ReleaseId::local(namespace, &scope.id.name);
    match scope.api.create(&Kind::namespace().collection(""), &json!({"metadata": {"name": namespace}})).await {
        Err(error) if !error.is_conflict() => return Err(error.into()),
        _ => {}
    }
    let refusal = |why: String| Failure::new(Reason::Conflict, format!("the release can't move to {namespace}: {why}"));
    // A copy of a pending record would lock Helm out.
    reconcile::orphan_records(release).await?;
    let records = scope.records();
    let mut heads = records.heads().await?;
    heads.sort_by_key(|head| head.revision);
    let mut newest = None;
    for head in &heads {
        let Some((_, Some(record))) = records.read(head.revision).await? else {
            return Err(refusal(format!("its revision {} can't be read", head.revision)));
        };
        if !records.copy(&record, head, &moved).await? {
            return Err(refusal(format!("that namespace has another revision {} of it", head.revision)));
        }
        newest = Some(Arc::new(record));
    }
    let Some(newest) = newest else { return Ok(moved) };
    let objects = Vec::from_iter(release.objects_of(&newest, &[]).await?.into_iter().map(|object| object.key));
    prune::hand_over(scope, objects.clone(), &moved, namespace).await?;
    let catalog = scope.catalog().await?;
    for (key, kind) in objects.iter().filter_map(|key| Some((key, catalog.kind_of(key)?))) {
        if let Some(live) = scope.api.get(&kind.path_of(key)).await?
            && owner::of(scope, &live).await? == Belongs::ToUs
        {
            return Err(refusal(format!("{key} can't be marked")));
        }
    }
    for head in &heads {
        records.delete(head).await?;
    }
    Ok(moved)
}
