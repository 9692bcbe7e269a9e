//! Whether the kubeconfig of a deleted resource will ever be read again.

use crate::cluster::Kind;
use crate::failure::{Failure, Reason};
use crate::manifest::is_being_deleted;
use crate::reconcile::Release;
use crate::storage::Action;

/// `why` is what has kept the release from connecting.
///
/// Deleting a namespace also deletes the account that reads the Secret, and its rights, so the answer is then a refusal
/// and never that the Secret is absent. As for a local release, a right counts as lost once its account or its namespace
/// is going, or the `timeout` has passed.
pub(super) async fn is_kubeconfig_lost(release: &Release<'_>, why: &Failure) -> Result<bool, Failure> {
    if why.reason != Reason::Forbidden {
        return Ok(why.reason == Reason::KubeConfigNotFound);
    }
    let namespace = &release.desired.owner.namespace;
    let accounts = Kind::new("v1", "ServiceAccount", "serviceaccounts", true);
    let account = release.context.settings.account(release.desired).map(|name| accounts.path(namespace, name));
    for path in account.into_iter().chain([Kind::namespace().path("", namespace)]) {
        match release.context.cluster.api.get(&path).await {
            Ok(object) if object.as_ref().is_none_or(is_being_deleted) => return Ok(true),
            Err(error) if !error.lacks_right() => return Err(error.into()),
            _ => {}
        }
    }
    let deleted = release.resource.map(|resource| &resource["metadata"]["deletionTimestamp"]);
    Ok(deleted.is_some_and(|deleted| release.scope_for(Action::Delete).time_left(deleted).is_zero()))
}
