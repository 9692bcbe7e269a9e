//! Status in the words that Sail's users know.

use serde::Deserialize;
use serde_json::Value;

use crate::api::status::{Condition, READY, RECONCILED, RECONCILING, Status, Truth, UPGRADE_PENDING};
use crate::failure::Reason;

pub const IN_USE: &str = "InUse";
pub const DEPENDENCIES_HEALTHY: &str = "DependenciesHealthy";
pub const RECONCILE_ERROR: &str = "ReconcileError";
pub const NAME_ALREADY_EXISTS: &str = "NameAlreadyExists";

/// Gives `Reconciled` and `Ready` Sail's reasons. The precise one stays in `Stalled` or `Reconciling`.
pub fn reword(status: &mut Status, when_unreconciled: &str, when_unready: &str) {
    // Nothing is wrong with a release whose new spec only waits at the gate.
    let is_trouble =
        |condition: &&mut Condition| condition.status != Truth::True && condition.reason != UPGRADE_PENDING;
    for condition in status.conditions.iter_mut().filter(is_trouble) {
        match (condition.kind.as_str(), condition.status) {
            (RECONCILED, _) => condition.reason = when_unreconciled.into(),
            (READY, Truth::Unknown) => condition.reason = "ReadinessCheckFailed".into(),
            (READY, _) => condition.reason = when_unready.into(),
            _ => {}
        }
    }
}

/// The reason of a `Reconciled` that is false. Sail has no word for a wait, in which nothing has gone wrong.
pub fn error_or_wait(summary: &Status) -> &'static str {
    let waits = [Reason::Progressing, Reason::DependencyNotReady].map(Reason::name);
    match summary.condition(RECONCILING) {
        Some(condition) if waits.contains(&condition.reason.as_str()) => Reason::Progressing.name(),
        _ => RECONCILE_ERROR,
    }
}

pub fn stored(resource: &Value) -> Status {
    Status::deserialize(&resource["status"]).unwrap_or_default()
}

/// Adds a condition, or replaces the one of its type.
pub fn set(status: &mut Status, condition: Condition) {
    match status.conditions.iter_mut().find(|old| old.kind == condition.kind) {
        Some(old) => *old = condition,
        None => status.conditions.push(condition),
    }
}

/// The reason of the first of these conditions that isn't true, else `Healthy`.
pub fn state(status: &Status, kinds: &[&str]) -> Option<String> {
    let mut summed_up = kinds.iter().filter_map(|kind| status.condition(kind));
    Some(summed_up.find(|condition| condition.status != Truth::True).map_or("Healthy", |found| &found.reason).into())
}
