//! Keeping an object from taking along the claims that it owns. A StatefulSet owns its claims under the retention policy
//! `whenDeleted: Delete`, and a database's custom resource often does.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};

use super::leaving::disown;
use crate::cluster::{Kind, Selection};
use crate::failure::Failure;
use crate::manifest::{ObjectKey, items};
use crate::objects::Scope;

/// The pauses, in milliseconds, in which the StatefulSet's controller may take in a new policy.
const PAUSES: [u64; 7] = [20, 50, 100, 200, 400, 800, 1600];

/// Readies an object for a deletion that is to delete no claim. Gives the reason why it must stay, if that can't be ensured.
/// Only a StatefulSet with claim templates, or a custom resource, costs any request.
pub(super) async fn detach_claims(
    scope: &Scope,
    kind: &Kind,
    key: &ObjectKey,
    live: &Value,
) -> Result<Option<String>, Failure> {
    let makes_claims = key.is("apps", "StatefulSet") && !items(&live["spec"]["volumeClaimTemplates"]).is_empty();
    let is_custom = key.group.contains('.') && !key.group.ends_with(".k8s.io");
    if !makes_claims && !is_custom {
        return Ok(None);
    }
    let uid = &live["metadata"]["uid"];
    let deletes_claims =
        makes_claims && live["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete";
    let unlisted = || "the claims that would go with it can't be listed".to_owned();
    let Some(mut owned) = claims_owned_by(scope, &key.namespace, uid).await? else {
        return Ok(deletes_claims.then(unlisted));
    };
    if deletes_claims {
        retain_claims(scope, &kind.path_of(key)).await?;
        owned.extend(claims_owned_by(scope, &key.namespace, uid).await?.unwrap_or_default());
    }
    if owned.is_empty() {
        return Ok(None);
    }
    disown(scope, owned, uid).await?;
    Ok(match claims_owned_by(scope, &key.namespace, uid).await? {
        Some(still_owned) => still_owned.first().map(|claim| format!("{claim} would go with it")),
        None => Some(unlisted()),
    })
}

/// Changes the policy, and gives the controller time to see that. Until it has, it puts its owner references back.
async fn retain_claims(scope: &Scope, path: &str) -> Result<(), Failure> {
    let patch = json!({"spec": {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain"}}});
    let generation = scope.api.merge(path, &patch).await?["metadata"]["generation"].as_i64();
    for pause in PAUSES {
        tokio::time::sleep(Duration::from_millis(pause)).await;
        if scope.api.get(path).await?.is_none_or(|live| live["status"]["observedGeneration"].as_i64() >= generation) {
            break;
        }
    }
    Ok(())
}

/// None if the release's account may not list claims.
async fn claims_owned_by(scope: &Scope, namespace: &str, uid: &Value) -> Result<Option<BTreeSet<ObjectKey>>, Failure> {
    let claims = Kind::new("v1", "PersistentVolumeClaim", "persistentvolumeclaims", true);
    let mut owned = BTreeSet::new();
    let note = |claim: Value| {
        if items(&claim["metadata"]["ownerReferences"]).iter().any(|owner| owner["uid"] == *uid) {
            owned.insert(ObjectKey::of(&claim));
        }
    };
    match scope.api.visit(&Selection::new(claims, namespace).metadata(), note).await {
        Ok(_) => Ok(Some(owned)),
        Err(error) if error.lacks_right() => Ok(None),
        Err(error) => Err(error.into()),
    }
}
