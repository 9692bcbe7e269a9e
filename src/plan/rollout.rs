//! The phases in which a revision is carried out, and what each leaves in the pin.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;

use super::changeset::is_among;
use super::pods::Replacing;
use super::stored::APPLIED;
use super::writes::Write;
use super::{Stored, history};
use crate::api::actions::ActionPolicy;
use crate::api::policy::Policy;
use crate::failure::{Failure, Retry};
use crate::manifest::ObjectKey;
use crate::objects::roles::EarlierRoles;
use crate::storage::{Action, Claim, Pin, Replacement};

/// This name stands among the finished hook events once the objects have been ready.
const AWAITED: &str = "wait";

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
    /// Wait until the objects are ready.
    Wait,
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

/// Adds the wait for readiness to some phases. As in Helm, pruning then comes first, because an old object may hold a
/// port or a volume that a new one needs.
pub fn with_wait(mut phases: Vec<Phase>, pin: &Pin, action: ActionPolicy) -> Vec<Phase> {
    if action.waits && !pin.progress.events.contains(AWAITED) {
        phases.retain(|phase| *phase != Phase::Prune);
        let is_post = |phase: &Phase| matches!(phase, Phase::Hooks(event) if event.starts_with("post"));
        let place = phases.iter().position(is_post).unwrap_or(phases.len());
        phases.splice(place..place, [Phase::Prune, Phase::Wait]);
    }
    phases
}

/// Notes when a wait began, so that a restart doesn't prolong it. None if that is noted already.
pub fn begin_wait(stored: &Stored, now: Timestamp) -> Option<Write> {
    stored.pin.progress.waiting_since.is_none().then(|| {
        let mut pin = stored.pin.clone();
        pin.progress.waiting_since = Some(now);
        pin.into()
    })
}

pub fn wait_time_left(pin: &Pin, timeout: Duration, now: Timestamp) -> Duration {
    let waited = pin.progress.waiting_since.and_then(|since| now.duration_since(since).try_into().ok());
    timeout.saturating_sub(waited.unwrap_or_default())
}

/// The pin of a revision that is to be applied and awaited again.
pub fn before_apply(mut pin: Pin) -> Pin {
    pin.progress.events.retain(|event| event != APPLIED && event != AWAITED);
    pin.progress.waiting_since = None;
    pin
}

pub fn after_wait(mut pin: Pin) -> Pin {
    pin.progress.events.insert(AWAITED.into());
    pin.progress.waiting_since = None;
    pin
}

/// Whether `crds/` is to be applied. That of a chart which was rolled back is not.
pub fn are_crds_due(pin: &Pin, digest: &str) -> bool {
    pin.crds != digest && pin.progress.given_up.is_none()
}

/// Notes the `crds/` that come with the next revision. With no chart at hand, those that were last applied stay admitted.
pub fn admit_crds(mut pin: Pin, digest: Option<&str>) -> Pin {
    let applied = Some(&*pin.crds).filter(|applied| !applied.is_empty());
    pin.admitted_crds = digest.or(applied).unwrap_or(&pin.admitted_crds).to_owned();
    pin
}

/// Whether the newest revision, which has just succeeded, is followed by a probation, or is a recovery that tries or the
/// deletion of Pods may follow.
pub fn has_sequel(stored: &Stored, policy: &Policy) -> bool {
    stored.pin.progress.probation.is_some() || Replacing::of(stored, policy, false) == Replacing::All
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

/// Notes how far the replacement of an object has come. None if that is noted already.
pub fn note_replacement(stored: &Stored, key: &ObjectKey, step: Replacement) -> Option<Write> {
    let mut pin = stored.pin.clone();
    (pin.progress.replacements.insert(key.clone(), step) != Some(step)).then(|| pin.into())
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
    for key in objects {
        pin.inventory.remove(key);
    }
    pin
}

/// What the revisions before `revision` held outside their manifests.
pub fn earlier_roles(stored: &Stored, revision: u32) -> EarlierRoles {
    let records = stored.records.range(..revision).map(|(_, read)| read.record.clone());
    EarlierRoles::new(records.collect(), !stored.pin.crds.is_empty())
}

/// What is pruned once a revision that holds `wanted` is applied.
pub fn unwanted(pin: &Pin, wanted: &BTreeSet<ObjectKey>) -> BTreeMap<ObjectKey, Claim> {
    let is_wanted = is_among(wanted);
    let gone = pin.inventory.iter().filter(|(key, claim)| **claim != Claim::Spared && !is_wanted(key));
    gone.map(|(key, claim)| (key.clone(), *claim)).collect()
}

/// Whether a failure marks the revision failed. Transient faults do so only once they have gone on for the whole
/// timeout. They can't be retried for ever, because the pending record locks Helm's users out.
pub fn fails_revision(failure: &Failure, transient_for: Option<Duration>, policy: &Policy) -> bool {
    failure.retry() != Retry::Soon || transient_for.is_some_and(|span| span >= policy.timeout)
}
