//! What a new revision does to the pin's entries and inventory, and to Helm's history.

use std::collections::BTreeSet;

use super::churn;
use crate::api::status::Cause;
use crate::manifest::{ObjectKey, digest};
use crate::storage::{Claim, Entry, Pin, Progress, RecordStatus};

/// The pin and status keep no more entries than this, even when Helm's history is unlimited.
const MOST_ENTRIES: usize = 100;

/// The records to delete before one more is created: the oldest, sparing the latest deployed one, as Helm does.
pub fn surplus(oldest_first: &[(u32, RecordStatus)], limit: u32) -> Vec<u32> {
    let Some(room) = limit.checked_sub(1) else { return Vec::new() };
    let deployed = oldest_first.iter().rfind(|(_, status)| *status == RecordStatus::Deployed).map(|record| record.0);
    let others = oldest_first.iter().map(|record| record.0).filter(|revision| Some(*revision) != deployed);
    others.take(oldest_first.len().saturating_sub(room as usize)).collect()
}

/// Announces a revision that holds `wanted`. `retained` are the revisions whose records stay.
pub(super) fn announce(pin: &mut Pin, entry: Entry, wanted: &BTreeSet<ObjectKey>, retained: &[u32]) {
    let repeated = pin.entries.last().is_some_and(|last| last.revision == entry.revision && !last.succeeded);
    if churn::counts(entry.cause) && !repeated {
        churn::note(&mut pin.churn, entry.at);
    }
    for claim in pin.inventory.values_mut() {
        *claim = claim_after(*claim, entry.cause);
    }
    // Each revision puts back what someone has deleted or changed of `crds/`.
    pin.crds.clear();
    pin.inventory.extend(wanted.iter().map(|key| (key.clone(), Claim::Held)));
    let old = std::mem::take(&mut pin.progress);
    if !matches!(entry.cause, Cause::RolledBack | Cause::Reverted) {
        pin.hold = None;
        pin.planned = None;
    }
    let given_up = match (entry.cause, old.failure) {
        _ if pin.hold.is_some() => None,
        (Cause::RolledBack, Some(message)) => Some(message),
        _ => old.given_up.filter(|_| entry.copy_of.is_some()),
    };
    pin.progress = Progress { run: run_id(&(&pin.key, entry.revision, entry.at)), given_up, ..Progress::default() };
    enter(pin, entry, retained);
}

/// The claim on an object that a revision with this cause no longer has.
pub(super) fn claim_after(claim: Claim, cause: Cause) -> Claim {
    match (claim, cause) {
        (Claim::Held, Cause::LookupChanged | Cause::CapabilitiesChanged) => Claim::Spared,
        (Claim::Spared, Cause::SpecChanged | Cause::ValuesChanged | Cause::ChartChanged | Cause::Redeployed) => {
            Claim::Held
        }
        (claim, _) => claim,
    }
}

/// Makes `entry` the newest, and forgets those whose records are gone.
pub(super) fn enter(pin: &mut Pin, entry: Entry, retained: &[u32]) {
    pin.entries.retain(|old| old.revision < entry.revision && retained.contains(&old.revision));
    pin.entries.iter_mut().for_each(|old| old.provenance.value_digests = None);
    pin.entries.push(entry);
    pin.entries.drain(..pin.entries.len().saturating_sub(MOST_ENTRIES));
}

/// An id for one run of a revision's hooks.
pub fn run_id(from: &impl serde::Serialize) -> String {
    digest(from).chars().take(16).collect()
}

#[cfg(test)]
mod tests {
    use RecordStatus::{Deployed, Failed, Superseded};

    use super::*;

    #[test]
    fn history_is_pruned_as_helm_prunes_it() {
        let records = [(1, Superseded), (2, Deployed), (3, Failed), (4, Failed)];
        for (limit, deleted) in [(0, &[][..]), (10, &[]), (4, &[1]), (3, &[1, 3]), (1, &[1, 3, 4])] {
            assert_eq!(surplus(&records, limit), deleted, "limit {limit}");
        }
    }
}
