//! Which release a live object belongs to.

use serde_json::Value;

use super::Scope;
use crate::api::ReleaseId;
use crate::cluster::Kind;
use crate::failure::{Failure, Reason};
use crate::fields::ownership::{self, RELEASE_LABEL};
use crate::manifest::ObjectKey;
use crate::storage::Pins;

#[derive(Debug, PartialEq)]
pub enum Belongs {
    ToUs,
    To(ReleaseId),
    ToNobody,
}

pub async fn of(scope: &Scope, live: &Value) -> Result<Belongs, Failure> {
    let Some((namespace, name)) = ownership::annotated_release(live) else { return Ok(Belongs::ToNobody) };
    if namespace != scope.target_namespace || name != scope.id.name {
        return Ok(Belongs::To(ReleaseId { namespace: namespace.into(), name: name.into(), ..scope.id.clone() }));
    }
    // Helm's annotations are the same for two releases that differ only in their storage namespace, but our label is
    // not. The other release's label counts only while that release has a pin, so that records can be moved.
    let label = live["metadata"]["labels"][RELEASE_LABEL].as_str().filter(|label| *label != scope.id.label());
    let Some(label) = label else { return Ok(Belongs::ToUs) };
    let other = scope.pins.namesakes(&scope.id).await?.into_iter().find(|other| other.label() == label);
    Ok(other.map_or(Belongs::ToUs, Belongs::To))
}

/// As [`of`], but an object of another release is a [conflict], unless the action takes such objects.
pub async fn unless_anothers(scope: &Scope, kind: &Kind, key: &ObjectKey, live: &Value) -> Result<Belongs, Failure> {
    match of(scope, live).await? {
        Belongs::To(other) if scope.action.takes_objects && !is_driven(scope, &other).await? => Ok(Belongs::ToNobody),
        Belongs::To(other) => Err(conflict(scope, kind, key, &other)),
        belongs => Ok(belongs),
    }
}

/// The failure for an object that belongs to the release `other`. The release is woken when that may have ended.
pub(super) fn conflict(scope: &Scope, kind: &Kind, key: &ObjectKey, other: &ReleaseId) -> Failure {
    scope.listen(kind, &key.namespace, &key.name);
    if other.name == scope.id.name {
        scope.listen(&Kind::secret(), &scope.pins.namespace, &Pins::name_for(other));
    }
    Failure::new(Reason::Conflict, format!("{key} belongs to the release {other}"))
}

/// Whether the operator drives a release that an object names. The namespace of `other` may be its target namespace.
async fn is_driven(scope: &Scope, other: &ReleaseId) -> Result<bool, Failure> {
    for id in scope.pins.namesakes(other).await? {
        let pin = scope.pins.read(&id).await?.1.filter(|pin| !pin.entries.is_empty());
        if pin.is_some_and(|pin| id == *other || pin.target_namespace.as_ref() == Some(&other.namespace)) {
            return Ok(true);
        }
    }
    Ok(false)
}
