//! Which release a live object belongs to.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Scope;
use crate::api::ReleaseId;
use crate::cluster::{Kind, Selection};
use crate::failure::{Failure, Reason};
use crate::fields;
use crate::fields::ownership::{self, RELEASE_LABEL};
use crate::manifest::{ObjectKey, text};
use crate::storage::{PIN_TYPE, Pins};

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
    let elsewhere = pins_elsewhere(scope, &scope.id).await?.unwrap_or_default();
    for pins in [&scope.pins].into_iter().chain(&elsewhere) {
        if let Some(other) = pins.namesakes(&scope.id).await?.into_iter().find(|other| other.label() == label) {
            return Ok(Belongs::To(other));
        }
    }
    Ok(Belongs::ToUs)
}

/// As [`of`], but an object of another release is a [conflict], unless the action takes such objects.
pub async fn unless_anothers(scope: &Scope, kind: &Kind, key: &ObjectKey, live: &Value) -> Result<Belongs, Failure> {
    match of(scope, live).await? {
        Belongs::To(other) if scope.action.takes_objects && !is_driven(scope, &other, live).await? => {
            Ok(Belongs::ToNobody)
        }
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

/// Whether this operator, or another that is live, drives the release that an object names.
async fn is_driven(scope: &Scope, other: &ReleaseId, live: &Value) -> Result<bool, Failure> {
    if has_pin(&scope.pins, other).await? {
        return Ok(true);
    }
    // A tenant can forge a pin and a Lease, so those count only for an object that some operator has written.
    if live["metadata"]["labels"][RELEASE_LABEL].is_null() && fields::ours(live).is_null() {
        return Ok(false);
    }
    let Some(elsewhere) = pins_elsewhere(scope, other).await? else { return Ok(true) };
    for pins in &elsewhere {
        if has_pin(pins, other).await? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The pins of each other live operator that has a release with the name of `id`. None if there is such an operator, and
/// its pins may not be searched.
async fn pins_elsewhere(scope: &Scope, id: &ReleaseId) -> Result<Option<Vec<Pins>>, Failure> {
    let operators = scope.other_operators.live_in("").await?;
    if operators.is_empty() {
        return Ok(Some(Vec::new()));
    }
    let api = &scope.pins.api;
    let all = Selection { fields: format!("type={PIN_TYPE}"), ..Selection::new(Kind::secret(), "") };
    let mut namespaces = BTreeSet::new();
    let note = |secret: Value| {
        if text(&secret["metadata"]["name"]).ends_with(&format!(".{}", id.name)) {
            namespaces.insert(text(&secret["metadata"]["namespace"]).to_owned());
        }
    };
    match api.visit(&all.metadata(), note).await {
        Err(error) if error.lacks_right() => return Ok(None),
        listed => listed?,
    };
    namespaces.retain(|namespace| operators.iter().any(|operator| operator.lease.namespace == *namespace));
    Ok(Some(namespaces.into_iter().map(|namespace| Pins { api: api.clone(), namespace }).collect()))
}

/// Whether there is a pin of a release that an object names. The namespace of `other` may be its target namespace.
async fn has_pin(pins: &Pins, other: &ReleaseId) -> Result<bool, Failure> {
    for id in pins.namesakes(other).await? {
        let pin = pins.read(&id).await?.1.filter(|pin| !pin.entries.is_empty());
        if pin.is_some_and(|pin| id == *other || pin.target_namespace.as_ref() == Some(&other.namespace)) {
            return Ok(true);
        }
    }
    Ok(false)
}
