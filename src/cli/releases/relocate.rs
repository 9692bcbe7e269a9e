//! Moving an ejected release to the namespace in which its kind's own operator looks for it.

use std::sync::Arc;

use serde_json::json;

use crate::api::ReleaseId;
use crate::cluster::Kind;
use crate::failure::Failure;
use crate::objects::prune;
use crate::reconcile::Release;

/// Copies the records to `namespace`, marks the objects as that release's, and deletes the old records. No object may rely on
/// the release's namespace for its own. This can be repeated after a failure. Returns the release's new identity.
pub async fn relocate(release: &Release<'_>, namespace: &str) -> Result<ReleaseId, Failure> {
    let scope = &release.scope;
    let moved = ReleaseId::local(namespace, &scope.id.name);
    match scope.api.create(&Kind::namespace().collection(""), &json!({"metadata": {"name": namespace}})).await {
        Err(error) if !error.is_conflict() => return Err(error.into()),
        _ => {}
    }
    let records = scope.records();
    let mut heads = records.heads().await?;
    heads.sort_by_key(|head| head.revision);
    let mut objects = Vec::new();
    for head in &heads {
        let Some((_, Some(record))) = records.read(head.revision).await? else { continue };
        let record = Arc::new(record);
        objects = release.objects_of(&record, &[]).await?.into_iter().map(|object| object.key).collect();
        records.copy(&record, head, &moved).await?;
    }
    prune::hand_over(scope, objects, &moved, namespace).await?;
    for head in &heads {
        records.delete(head).await?;
    }
    Ok(moved)
}
