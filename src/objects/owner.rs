//! Which release a live object belongs to.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Scope;
use crate::api::{Owner, ReleaseId};
use crate::cluster::{Kind, Selection};
use crate::failure::{Failure, Reason};
use crate::fields;
use crate::fields::ownership::{self, RELEASE_LABEL};
use crate::manifest::{ObjectKey, is_kept, text};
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

/// What a write has to do with an object of a release of the same kind.
#[derive(Clone, Copy, PartialEq)]
pub enum Stake {
    /// This release has had the object before.
    Held,
    /// This release's manifest gains the object.
    Gained,
    /// The write is a hook's or a repair's, which takes nothing from a release that an operator drives.
    None,
}

impl Stake {
    pub fn of_manifest(is_held: bool) -> Self {
        if is_held { Self::Held } else { Self::Gained }
    }
}

/// As [`of`], but an object of another release is a [conflict], unless the action takes such objects.
///
/// Even then it takes none from a release that an operator drives. The exception is a release of the same kind, from which it
/// takes an object that this release holds too, or that the other would leave behind anyway.
pub async fn unless_anothers(
    scope: &Scope,
    kind: &Kind,
    key: &ObjectKey,
    live: &Value,
    stake: Stake,
) -> Result<Belongs, Failure> {
    let other = match of(scope, live).await? {
        Belongs::To(other) => other,
        belongs => return Ok(belongs),
    };
    let may_take = scope.action.takes_objects
        && match driver(scope, &other, live).await? {
            Driver::Nobody => true,
            Driver::SameKind => match stake {
                Stake::Held => true,
                // A shard can't tell whether another shard's release still needs the object, and might later delete it.
                Stake::Gained => is_kept(live) && !scope.policy.conventions.is_sharded,
                Stake::None => false,
            },
            Driver::Other => false,
        };
    if may_take { Ok(Belongs::ToNobody) } else { Err(conflict(scope, kind, key, &other)) }
}

/// Whether one of the release's objects has been taken by a release that may share it. Repairs leave it to that one. An
/// object of any other release is a [conflict], as for a write without a [`Stake`].
pub async fn is_shared(scope: &Scope, kind: &Kind, key: &ObjectKey, live: &Value) -> Result<bool, Failure> {
    let Belongs::To(other) = of(scope, live).await? else { return Ok(false) };
    if scope.action.takes_objects {
        match driver(scope, &other, live).await? {
            Driver::Nobody => return Ok(false),
            Driver::SameKind => return Ok(true),
            Driver::Other => {}
        }
    }
    Err(conflict(scope, kind, key, &other))
}

/// The failure for an object that belongs to the release `other`. The release is woken when that may have ended.
pub(super) fn conflict(scope: &Scope, kind: &Kind, key: &ObjectKey, other: &ReleaseId) -> Failure {
    scope.listen(kind, &key.namespace, &key.name);
    if other.name == scope.id.name {
        scope.listen(&Kind::secret(), &scope.pins.namespace, &Pins::name_for(other));
    }
    Failure::new(Reason::Conflict, format!("{key} belongs to the release {other}"))
}

/// What drives another release.
#[derive(PartialEq)]
enum Driver {
    Nobody,
    /// A resource of this operator, and of the same kind as this release's.
    SameKind,
    /// A resource of another kind, or another live operator.
    Other,
}

async fn driver(scope: &Scope, other: &ReleaseId, live: &Value) -> Result<Driver, Failure> {
    if let Some(owner) = pinned_owner(&scope.pins, other).await? {
        return Ok(if owner.kind == scope.owner_kind { Driver::SameKind } else { Driver::Other });
    }
    // A tenant can forge a pin and a Lease, so those count only for an object that some operator has written.
    if live["metadata"]["labels"][RELEASE_LABEL].is_null() && fields::ours(live).is_null() {
        return Ok(Driver::Nobody);
    }
    let Some(elsewhere) = pins_elsewhere(scope, other).await? else { return Ok(Driver::Other) };
    for pins in &elsewhere {
        if pinned_owner(pins, other).await?.is_some() {
            return Ok(Driver::Other);
        }
    }
    Ok(Driver::Nobody)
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

/// The resource that has a pin for a release that an object names. The namespace of `other` may be its target namespace.
async fn pinned_owner(pins: &Pins, other: &ReleaseId) -> Result<Option<Owner>, Failure> {
    for id in pins.namesakes(other).await? {
        let pin = pins.read(&id).await?.1.filter(|pin| !pin.entries.is_empty());
        if let Some(pin) = pin.filter(|pin| id == *other || pin.target_namespace.as_ref() == Some(&other.namespace)) {
            return Ok(Some(pin.owner));
        }
    }
    Ok(None)
}
