//! Why a revision was deleted, which decides what becomes of its releases.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::api::policy::DeletionPolicy;
use crate::api::{Owner, requests};
use crate::cluster::{Kind, Selection};
use crate::failure::{Failure, Reason};
use crate::kinds::sail::mesh::{self, ISTIO};
use crate::kinds::sail::restore::{self, Copies};
use crate::kinds::{PinnedRelease, Surroundings};
use crate::manifest::{is_being_deleted, text};
use crate::reconcile::Outlives;

/// How long a deleted revision waits for its Istio to be restored. After that it goes, and its releases
/// still stay.
const LONGEST_WAIT: SignedDuration = SignedDuration::from_mins(10);

pub enum Deletion {
    /// A person has deleted the revision or its Istio, or the Istio has pruned it.
    Meant,
    /// It is the active revision, and its Istio is about to make it again.
    OfActive,
    /// Its Istio went with the CRD, by which nobody means to uninstall the mesh.
    WithCrd,
    /// The garbage collector has deleted it, because its owner reference has a uid from before a restore.
    AfterRestore { awaits_istio_until: Option<Timestamp> },
}

impl Deletion {
    /// A revision that isn't being deleted gives [`Self::Meant`].
    pub fn of(revision: &Value, surroundings: &Surroundings) -> Self {
        if mesh::owner(revision).is_none() || !is_being_deleted(revision) {
            return Self::Meant;
        }
        let istio = istio_of(revision, surroundings).filter(|istio| !is_being_deleted(istio));
        if let Some(istio) = istio {
            if restore::has_stale_reference(revision, istio) {
                let is_copied = Copies::stored(istio).get(mesh::name(revision)).is_some();
                // The Istio will make its copy, however long that takes.
                return Self::after_restore(
                    revision,
                    !is_copied && !requests::is_ejected(istio),
                    surroundings.now,
                    surroundings.now,
                );
            }
            if mesh::active_name(istio) == mesh::name(revision) && mesh::namespace(istio) == mesh::namespace(revision) {
                return Self::OfActive;
            }
        }
        if mesh::of_kind(surroundings.watched, "CustomResourceDefinition").all(is_being_deleted) {
            return Self::WithCrd;
        }
        if is_restored_without_istio(revision, surroundings) {
            // Without a pin, the revision may as well be a new one that installed nothing, and no Istio will come.
            let has_pin = surroundings.gathered.pins.iter().any(|pin| pin.owner == Owner::of(revision));
            let deleted = text(&revision["metadata"]["deletionTimestamp"]).parse().unwrap_or_default();
            return Self::after_restore(revision, has_pin, deleted, surroundings.now);
        }
        Self::Meant
    }

    fn after_restore(revision: &Value, needs_istio: bool, since: Timestamp, now: Timestamp) -> Self {
        let end = since.checked_add(LONGEST_WAIT).ok();
        let may_wait = needs_istio && !requests::is_ejected(revision);
        Self::AfterRestore { awaits_istio_until: end.filter(|end| may_wait && *end > now) }
    }

    pub fn policy(&self) -> DeletionPolicy {
        match self {
            Self::Meant => DeletionPolicy::Uninstall,
            Self::OfActive | Self::WithCrd | Self::AfterRestore { .. } => DeletionPolicy::Orphan,
        }
    }

    pub fn outlives(&self) -> Outlives {
        match self {
            Self::Meant | Self::WithCrd => Outlives::Never,
            Self::OfActive => Outlives::IfGuarded,
            Self::AfterRestore { .. } => Outlives::Always,
        }
    }

    pub fn waits_until(&self) -> Option<Timestamp> {
        match self {
            Self::AfterRestore { awaits_istio_until } => *awaits_istio_until,
            _ => None,
        }
    }
}

/// What status says while a deleted revision waits for its Istio.
pub fn wait_for_istio(revision: &Value) -> Failure {
    let istio = mesh::owner(revision).map_or("", |owner| text(&owner["name"]));
    let message =
        format!("the revision's owner is gone, as after a restore; waiting for an {ISTIO} {istio} to make it again");
    Failure::new(Reason::DependencyNotReady, message)
}

/// The objects that [`Deletion::of`] and [`is_restored_without_istio`] go by.
pub fn watches(revision: &Value) -> Vec<Selection> {
    let Some(owner) = mesh::owner(revision) else { return Vec::new() };
    let istio = mesh::all(ISTIO).named(text(&owner["name"]));
    if is_being_deleted(revision) {
        vec![Selection::new(Kind::crd(), "").named(&istio.kind.crd_name()).metadata(), istio]
    } else if may_be_restored(revision) {
        vec![istio]
    } else {
        Vec::new()
    }
}

/// Whether the revision has an owner, and no operator has yet observed it. A restore drops status.
pub fn may_be_restored(revision: &Value) -> bool {
    mesh::owner(revision).is_some() && revision["status"]["observedGeneration"].as_i64().is_none_or(|seen| seen < 0)
}

/// Whether the revision was restored before its Istio. One whose Istio a person has deleted differs from it in that it
/// has been observed, or has installed its istiod itself. So status must leave such a revision unobserved.
///
/// The revision must have asked for the pin of its istiod.
pub fn is_restored_without_istio(revision: &Value, surroundings: &Surroundings) -> bool {
    if !may_be_restored(revision) || !surroundings.gathered.is_complete() || istio_of(revision, surroundings).is_some()
    {
        return false;
    }
    let owner = Owner::of(revision);
    let created = text(&revision["metadata"]["creationTimestamp"]).parse::<Timestamp>().ok();
    let is_own_install =
        |pin: &PinnedRelease| pin.owner == owner && pin.installed_at.is_some() && pin.installed_at >= created;
    !surroundings.gathered.pins.iter().any(is_own_install)
}

fn istio_of<'a>(revision: &Value, surroundings: &Surroundings<'a>) -> Option<&'a Value> {
    mesh::find(surroundings.watched, ISTIO, text(&mesh::owner(revision)?["name"]))
}
