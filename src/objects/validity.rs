//! Whether objects could be created at all, for an install whose predecessor has to be uninstalled first.

use futures::{StreamExt, TryStreamExt, stream};

use super::apply::ApplyRequest;
use super::{IN_FLIGHT, Scope};
use crate::cluster::Kind;
use crate::failure::Failure;
use crate::fields::repeats;

/// Fails if the server finds an object invalid in itself, or gives no answer. Any other refusal may come from the predecessor, or from an object
/// that has yet to be made.
///
/// The server validates nothing in a namespace that doesn't exist, so such an object is tried in `other_namespace`. Objects of
/// the `changing` kinds are passed over, as their CRDs come with them.
pub async fn check(
    scope: &Scope,
    requests: &[ApplyRequest<'_>],
    changing: &[Kind],
    other_namespace: &str,
) -> Result<(), Failure> {
    let is_tried =
        |request: &&ApplyRequest| !changing.iter().any(|kind| request.object.key.is(&kind.group, &kind.name));
    let checks: Vec<_> =
        requests.iter().filter(is_tried).map(|request| check_one(scope, request, other_namespace)).collect();
    stream::iter(checks).buffered(IN_FLIGHT).try_collect().await
}

async fn check_one(scope: &Scope, request: &ApplyRequest<'_>, other_namespace: &str) -> Result<(), Failure> {
    let key = &request.object.key;
    let catalog = scope.catalog().await?;
    let Some(kind) = request.object.kind(&catalog) else { return Ok(()) };
    let mut body = repeats::collapsed(&request.body(scope, None).await?).into_owned();
    let api = scope.api.dry_run().tersely();
    let mut answer = api.create(&kind.collection(&key.namespace), &body).await;
    if answer.as_ref().is_err_and(|error| error.is_missing_namespace()) {
        body["metadata"]["namespace"] = other_namespace.into();
        answer = api.create(&kind.collection(other_namespace), &body).await;
    }
    match answer {
        Err(error) if error.is_invalid() && !error.says(422, &["already allocated"]) => {
            Err(Failure::from(error).about(key))
        }
        Err(error) if matches!(error.code(), None | Some(408 | 429 | 500..)) && !error.says(500, &["webhook"]) => {
            Err(Failure::from(error).about(key))
        }
        _ => Ok(()),
    }
}
