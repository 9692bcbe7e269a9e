//! The phases in which a revision is carried out, and what each leaves in the pin.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::stored::APPLIED;
use super::writes::Write;
use super::{Stored, history};
use crate::api::policy::{OnFailure, Policy};
use crate::failure::{Failure, Retry};
use crate::manifest::ObjectKey;
use crate::storage::{Action, Claim, Pin};

#[derive(Debug, PartialEq)]
pub enum Phase {
    /// Apply the chart's `crds/`.
    InstallCrds,
    /// Run the hooks of this event.
    Hooks(String),
    /// Apply the manifest.
    Apply,
    /// Delete what earlier revisions had and this one lacks.
    Prune,
}

/// The phases that the newest revision has yet to finish, in order. Each is safe to repeat.
pub fn phases(pin: &Pin, crds_digest: &str) -> Vec<Phase> {
    let Some(action) = pin.entries.last().map(|entry| entry.action) else { return Vec::new() };
    let hooks =
        |when: &str| Some(format!("{when}-{}", action.word())).filter(|event| !pin.progress.events.contains(event));
    let phases = [
        // A rollback leaves the failed chart's CRDs as they are, because applying them may be what failed.
        (action != Action::Rollback && are_crds_due(pin, crds_digest)).then_some(Phase::InstallCrds),
        hooks("pre").map(Phase::Hooks),
        (!is_applied(pin)).then_some(Phase::Apply),
        hooks("post").map(Phase::Hooks),
        Some(Phase::Prune),
    ];
    phases.into_iter().flatten().collect()
}

/// Whether `crds/` is to be applied. That of a chart which was rolled back is not.
pub fn are_crds_due(pin: &Pin, digest: &str) -> bool {
    pin.crds != digest && pin.progress.given_up.is_none()
}

/// Whether the newest revision's manifest has been applied whole.
pub fn is_applied(pin: &Pin) -> bool {
    pin.progress.events.contains(APPLIED)
}

/// Deletes the records that made room for the newest revision. The pin forgot them when it announced that revision.
pub fn trim_history(stored: &Stored, policy: &Policy) -> Vec<Write> {
    let newest = stored.last().map_or(0, |entry| entry.revision);
    let earlier: Vec<_> = stored.heads.range(..newest).map(|(old, head)| (*old, head.status)).collect();
    let surplus = history::surplus(&earlier, policy.history_limit).into_iter();
    surplus.filter(|old| stored.pin.entry(*old).is_none()).map(Write::DeleteRecord).collect()
}

pub fn after_crds(mut pin: Pin, digest: &str) -> Pin {
    pin.crds = digest.into();
    pin
}

pub fn after_apply(mut pin: Pin) -> Pin {
    pin.progress.events.insert(APPLIED.into());
    pin
}

/// The pin without some objects, which are gone or are no longer the release's to delete.
pub fn forget<'a>(mut pin: Pin, objects: impl IntoIterator<Item = &'a ObjectKey>) -> Pin {
    objects.into_iter().for_each(|key| _ = pin.inventory.remove(key));
    pin
}

/// What is pruned once a revision that holds `wanted` is applied.
pub fn unwanted(pin: &Pin, wanted: &BTreeSet<ObjectKey>) -> BTreeMap<ObjectKey, Claim> {
    // While discovery doesn't know a kind, its objects are taken to be namespaced. So one object may have two keys.
    let unplaced = |key: &ObjectKey| ObjectKey { namespace: String::new(), ..key.clone() };
    let anywhere: BTreeSet<ObjectKey> = wanted.iter().map(unplaced).collect();
    let is_wanted = |key| wanted.contains(key) || anywhere.contains(key) || wanted.contains(&unplaced(key));
    let gone = pin.inventory.iter().filter(|(key, claim)| **claim != Claim::Spared && !is_wanted(key));
    gone.map(|(key, claim)| (key.clone(), *claim)).collect()
}

/// Whether a failure marks the revision failed. Transient faults do so only once they have gone on for the whole
/// timeout, because until then the pending record locks Helm's users out.
pub fn fails_revision(failure: &Failure, transient_for: Option<Duration>, policy: &Policy) -> bool {
    failure.retry() != Retry::Soon || transient_for.is_some_and(|span| span >= policy.timeout)
}

/// Whether a failure of the newest revision is followed at once by a rollback. Ask before the failure is written.
pub fn rolls_back(stored: &Stored, policy: &Policy) -> bool {
    policy.on_failure == OnFailure::Rollback
        && stored.pin.progress.failure.is_none()
        && stored.last().is_some_and(|last| last.action == Action::Upgrade)
}
