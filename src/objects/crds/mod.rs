//! Installing the CRDs under a chart's `crds/`.

mod established;
mod schema;

use serde_json::{Value, json};

pub use self::established::await_definition;
use self::established::established;
use super::apply;
use super::owner::{self, Belongs};
use super::roles::{self, EarlierRoles};
use super::{Object, Scope};
use crate::api::policy::CrdPolicy;
use crate::cluster::Kind;
use crate::failure::Failure;
use crate::fields::ceded::Ceded;
use crate::fields::ownership::{self, RELEASE_LABEL};
use crate::message::some_of;

/// Marks a CRD that more than its first release has written, so that none of them takes anything out of it.
const SHARED_ANNOTATION: &str = "evenkeel.dev/shared";

/// Applies the content of `crds/` by the release's policy, and returns once the server has established it. Gives a
/// warning for each CRD that wasn't replaced because it would have lost something.
pub async fn install(scope: &Scope, objects: &[Object], earlier: &EarlierRoles) -> Result<Vec<String>, Failure> {
    let mut warnings = Vec::new();
    for object in objects {
        warnings.extend(install_one(scope, object, earlier).await.map_err(|failure| failure.about(&object.key))?);
    }
    for object in objects.iter().filter(|object| object.key.is_crd()) {
        established(scope, object).await?;
    }
    if !objects.is_empty() {
        scope.discovery.refresh().await?;
    }
    Ok(warnings)
}

/// What the release creates gets its label, which says whose it is, but not Helm's annotations, which would let it be
/// deleted.
async fn install_one(scope: &Scope, object: &Object, earlier: &EarlierRoles) -> Result<Option<String>, Failure> {
    let kind = scope.kind_for(object).await?;
    let path = kind.path_of(&object.key);
    let _turn = match scope.tracked() {
        Some(tracked) => Some(tracked.turn(&object.key).await),
        None => None,
    };
    let mut body = object.body.clone();
    let Some(mut live) = scope.api.get(&path).await? else {
        ownership::label(&mut body, &scope.id);
        apply::write(&scope.api, &kind, &object.key, &body).await?;
        return Ok(None);
    };
    if scope.policy.crds == CrdPolicy::Create {
        return Ok(None);
    }
    let is_own = match owner::of(scope, &live).await? {
        Belongs::To(_) => return Ok(None),
        Belongs::ToUs => {
            if ownership::has_helm_fields(&live) {
                live = scope.api.merge(&path, &ownership::takeover(&live, &scope.id)).await?;
            }
            true
        }
        Belongs::ToNobody if roles::is_from_unknown_release(&live) => {
            let copy = earlier.under_crds(&object.key).await?;
            copy.is_some_and(|copy| schema::losses(&live, copy).is_empty())
        }
        Belongs::ToNobody => ownership::is_labelled(&live, &scope.id),
    };
    if let Some(warning) = widen_if_others(scope, object, &live, is_own).await? {
        return Ok(Some(warning));
    }
    let label = &live["metadata"]["labels"][RELEASE_LABEL];
    if is_own {
        ownership::label(&mut body, &scope.id);
    } else if !label.is_null() {
        body["metadata"]["labels"][RELEASE_LABEL] = label.clone();
    }
    if is_shared(&live) || !is_own && !label.is_null() {
        body["metadata"]["annotations"][SHARED_ANNOTATION] = "true".into();
    }
    Ceded::of(&object.key, &body, &scope.policy.drift).respect(&mut body, &live, &[]);
    apply::write(&scope.api, &kind, &object.key, &body).await?;
    Ok(None)
}

fn is_shared(live: &Value) -> bool {
    !live["metadata"]["annotations"][SHARED_ANNOTATION].is_null()
}

/// Keeps the chart's copy from taking a version or a field out of a CRD that isn't this release's alone. Such a CRD
/// only gains what the copy adds, and a warning is returned. None means that the copy may be applied.
///
/// `is_own` says that the release installed the CRD.
pub(super) async fn widen_if_others(
    scope: &Scope,
    Object { key, body }: &Object,
    live: &Value,
    is_own: bool,
) -> Result<Option<String>, Failure> {
    let is_ours_alone = is_own && !is_shared(live) && !roles::has_other_author(live);
    let lost = if key.is_crd() && !is_ours_alone { schema::losses(live, body) } else { Vec::new() };
    if lost.is_empty() {
        return Ok(None);
    }
    if let Some(versions) = schema::widened_versions(live, body) {
        let metadata =
            json!({"resourceVersion": live["metadata"]["resourceVersion"], "annotations": {SHARED_ANNOTATION: "true"}});
        let patch = json!({"metadata": metadata, "spec": {"versions": versions}});
        scope.api.tersely().merge(&Kind::crd().path_of(key), &patch).await?;
    }
    let lost = some_of(lost, ", ");
    Ok(Some(format!("{key} isn't this release's alone, so it keeps what the chart's copy lacks: {lost}")))
}
