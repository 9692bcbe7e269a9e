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
use crate::manifest::{is_being_deleted, items, text};
use crate::reconcile::Outlives;

/// How long a deleted revision waits for its Istio to be restored. After that it goes, and its releases
/// still stay.
const LONGEST_WAIT: SignedDuration = SignedDuration::from_mins(10);
/// How soon the garbage collector deletes a restored revision whose owner is missing, at the latest.
const COLLECTED_WITHIN: SignedDuration = SignedDuration::from_mins(10);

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
            let deleted = time(&revision["metadata"]["deletionTimestamp"]).unwrap_or_default();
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

/// Whether the revision has an owner, and looks as a restore leaves it. Most tools drop status, and some put it back.
pub fn may_be_restored(revision: &Value) -> bool {
    mesh::owner(revision).is_some() && (is_unobserved(revision) || is_collected_with_restored_status(revision))
}

fn is_unobserved(revision: &Value) -> bool {
    revision["status"]["observedGeneration"].as_i64().is_none_or(|seen| seen < 0)
}

/// Whether the revision was deleted soon after it was created, and has a condition that is older than itself. Such a
/// condition may stay for good, so it says nothing about a later deletion.
fn is_collected_with_restored_status(revision: &Value) -> bool {
    let Some(created) = time(&revision["metadata"]["creationTimestamp"]) else { return false };
    let Some(deleted) = time(&revision["metadata"]["deletionTimestamp"]) else { return false };
    let is_older = |condition: &Value| time(&condition["lastTransitionTime"]).is_some_and(|since| since < created);
    deleted.duration_since(created) <= COLLECTED_WITHIN && items(&revision["status"]["conditions"]).iter().any(is_older)
}

/// Whether the revision was restored before its Istio. One whose Istio a person has deleted differs from it in that it
/// has been observed since it was created, or has installed its istiod itself. So status must leave such a revision unobserved.
///
/// The revision must have asked for the pin of its istiod.
pub fn is_restored_without_istio(revision: &Value, surroundings: &Surroundings) -> bool {
    if !may_be_restored(revision) || !surroundings.gathered.is_complete() || istio_of(revision, surroundings).is_some()
    {
        return false;
    }
    !surroundings.gathered.pins.iter().any(|pin| is_own_work(pin, revision))
}

/// Whether the pin shows work for this very revision, and not only for one from before a restore. If the revision has
/// been observed, a takeover or an upgrade counts as well as an install.
fn is_own_work(pin: &PinnedRelease, revision: &Value) -> bool {
    let worked_at = if is_unobserved(revision) { pin.installed_at } else { pin.revised_at };
    pin.owner == Owner::of(revision)
        && worked_at.is_some()
        && worked_at >= time(&revision["metadata"]["creationTimestamp"])
}

fn time(value: &Value) -> Option<Timestamp> {
    text(value).parse().ok()
}

fn istio_of<'a>(revision: &Value, surroundings: &Surroundings<'a>) -> Option<&'a Value> {
    mesh::find(surroundings.watched, ISTIO, text(&mesh::owner(revision)?["name"]))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::api::ReleaseId;

    #[test]
    fn a_status_that_is_older_than_a_promptly_deleted_revision_shows_a_restore() {
        let at = |clock: &str| json!(format!("2026-01-01T{clock}:00Z"));
        for (condition, revised, deleted, expected) in [
            ("09:00", "09:00", at("12:00"), true),
            ("09:00", "09:00", at("12:05"), true),
            ("09:00", "09:00", at("13:00"), false),
            ("09:00", "09:00", Value::Null, false),
            ("09:00", "12:01", at("12:05"), false),
            ("12:00", "09:00", at("12:05"), false),
        ] {
            let revision = json!({
                "apiVersion": mesh::API_VERSION, "kind": mesh::REVISION,
                "metadata": {
                    "name": "blue", "creationTimestamp": at("12:00"), "deletionTimestamp": deleted,
                    "ownerReferences": [{"apiVersion": mesh::API_VERSION, "kind": ISTIO, "name": "mesh"}],
                },
                "status": {"observedGeneration": 1, "conditions": [{"lastTransitionTime": at(condition)}]},
            });
            let pin = PinnedRelease {
                id: ReleaseId::local("istio-system", "blue-istiod"),
                owner: Owner::of(&revision),
                installed_at: time(&at("08:00")),
                revised_at: time(&at(revised)),
                chart_version: None,
            };
            let is_restored = may_be_restored(&revision) && !is_own_work(&pin, &revision);
            assert_eq!(is_restored, expected, "revised at {revised}: {revision}");
        }
    }
}
