//! What is done with a release when its resource is deleted, or when it makes way for another.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::writes::{self, Write};
use super::{State, Stored, history};
use crate::api::policy::DeletionPolicy;
use crate::failure::{Failure, Reason, Retry};
use crate::manifest::ObjectKey;
use crate::storage::{Claim, FailedTry, Pin, Predecessor, Progress, RecordStatus, UninstallCause, Uninstalling};

/// Whether there is a release that is the resource's to remove. `is_inherited` says that the kind's earlier operator has
/// driven it, and that the resource may adopt it.
pub fn is_ours(stored: &Stored, is_inherited: bool) -> bool {
    let is_elsewhere = matches!(stored.pin.predecessor, Some(Predecessor::Elsewhere(_)));
    stored.last().is_some() || stored.is_labelled_ours() || is_inherited && !is_elsewhere && stored.newest().is_some()
}

/// Whether there is no release, but there are objects that an earlier one has left to the resource.
pub fn has_only_spared(stored: &Stored) -> bool {
    stored.state() == State::Absent && !stored.pin.inventory.is_empty()
}

/// Notes an uninstall whose resource stays, so that one which is cut short goes on. `replaced` names the install that
/// is to follow.
pub fn begin(
    stored: &Stored,
    cause: UninstallCause,
    deletes: &BTreeMap<ObjectKey, Claim>,
    replaced: Predecessor,
) -> Pin {
    let mut pin = stored.pin.clone();
    pin.uninstalling = Some(Uninstalling { cause, deletes: Some(deletes.keys().cloned().collect()) });
    if stored.was_installed() || pin.predecessor.is_some() {
        pin.predecessor = Some(replaced);
    }
    pin
}

/// The pin of a release that is gone while its resource stays. It keeps the counters, and the objects that are `spared`.
pub fn end(mut pin: Pin, spared: &BTreeSet<ObjectKey>, now: Timestamp) -> Pin {
    let is_remedy = pin.uninstalling.take().is_some_and(|ended| ended.cause == UninstallCause::Remedy);
    pin.tries.last =
        pin.tries.last.filter(|_| is_remedy).map(|last| FailedTry { is_uninstalled: true, at: now, ..last });
    pin.entries.clear();
    pin.inventory = spared.iter().map(|key| (key.clone(), Claim::Spared)).collect();
    pin.progress = Progress::default();
    pin.hold = None;
    pin
}

/// Gives the pin of a successor the objects that the uninstall of `outgoing` has spared.
pub fn inherit(mut successor: Pin, outgoing: &Pin) -> Pin {
    for key in outgoing.inventory.keys() {
        successor.inventory.entry(key.clone()).or_insert(Claim::Spared);
    }
    successor
}

/// The policy for a resource that was deleted at one time, and whose CRD may have been deleted at another.
///
/// Deleting a CRD deletes all its resources, and nobody means by that to uninstall every release. An uninstall that was
/// asked for earlier, or has begun, goes on. `lacks_account` says that the release is to stay because its account is gone.
pub fn policy(
    asked: DeletionPolicy,
    stored: &Stored,
    deleted: Option<Timestamp>,
    crd_deleted: Option<Timestamp>,
    lacks_account: bool,
) -> DeletionPolicy {
    let has_begun = stored.pin.progress.uninstalling
        || stored.newest().is_some_and(|head| head.status == RecordStatus::Uninstalling);
    let went_with_crd = crd_deleted.is_some_and(|crd| deleted.is_none_or(|resource| crd <= resource));
    if (went_with_crd || lacks_account) && !has_begun { DeletionPolicy::Orphan } else { asked }
}

/// Leaves a plain Helm release, which `helm` can upgrade and another resource can adopt.
pub fn orphan(stored: &Stored) -> Vec<Write> {
    let labelled = stored.heads.values().filter(|head| head.owner.is_some());
    let mut all = writes::unlock(stored, "Orphaned unfinished");
    all.extend(labelled.map(|head| Write::SetOwned(head.revision, false)));
    all
}

/// What has been deleted around the release, perhaps along with its resource.
#[derive(Clone, Copy)]
pub struct Losses {
    /// No hook can be created in a namespace that is being deleted.
    pub is_target_going: bool,
    pub is_account_gone: bool,
    /// Whether rights that the release's account lacks will never come back. The operator never uses its own instead.
    pub are_rights_lost: bool,
}

impl Losses {
    /// Whether the uninstall notes a failure and goes on, because waiting wouldn't cure it.
    pub fn tolerates(self, failure: &Failure) -> bool {
        failure.retry() == Retry::OnChange || failure.reason == Reason::Forbidden && self.are_rights_lost
    }

    /// As [`Self::tolerates`], for the hooks of `event`. A failed hook protects nothing once the objects are gone, or
    /// if they were never all there.
    pub fn tolerates_in_hooks(self, failure: &Failure, stored: &Stored, event: &str) -> bool {
        let may_fail = event == "post-delete" || stored.last_success().is_none() && stored.deployed().is_none();
        may_fail && failure.retry() != Retry::Soon || self.tolerates(failure)
    }

    /// The revision whose delete hooks run, if any do.
    pub fn revision_with_hooks(self, stored: &Stored) -> Option<u32> {
        stored.record_with_delete_hooks().filter(|_| !self.is_target_going).map(|record| record.version)
    }
}

/// The pin with the progress of the delete hooks of `revision`, in place of that revision's own.
pub fn begin_hooks(mut pin: Pin, revision: u32) -> Pin {
    if !pin.progress.uninstalling {
        let run = history::run_id(&(&pin.progress.run, revision, "delete"));
        pin.progress = Progress { run, uninstalling: true, ..Progress::default() };
    }
    pin
}

pub fn mark_uninstalling(stored: &Stored) -> Option<Write> {
    let newest = stored
        .newest()
        .filter(|head| ![RecordStatus::Uninstalling, RecordStatus::Uninstalled].contains(&head.status))?;
    Some(Write::SetStatus(newest.revision, RecordStatus::Uninstalling, Some("Deletion in progress".into())))
}

/// What becomes of Helm's records once the objects are gone.
pub fn end_records(stored: &Stored, keeps_history: bool) -> Vec<Write> {
    let Some(newest) = stored.newest().filter(|_| keeps_history) else {
        return stored.heads.keys().copied().map(Write::DeleteRecord).collect();
    };
    let ended = Write::SetStatus(newest.revision, RecordStatus::Uninstalled, Some("Uninstallation complete".into()));
    let older = stored.heads.values().filter(|head| head.status == RecordStatus::Deployed && head != &newest);
    let labelled = stored.heads.values().filter(|head| head.owner.is_some());
    let superseded = older.map(|head| Write::SetStatus(head.revision, RecordStatus::Superseded, None));
    superseded.chain([ended]).chain(labelled.map(|head| Write::SetOwned(head.revision, false))).collect()
}
