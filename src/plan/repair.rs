//! Which manifest the live objects are held to, and what is done about one that differs from it.

use serde_json::Value;

use super::{State, Stored, rollout};
use crate::api::ReleaseId;
use crate::api::policy::{DriftMode, Policy};
use crate::fields::ownership::{self, RELEASE_LABEL};
use crate::fields::{self, Managed, Path, ceded};
use crate::manifest::ObjectKey;
use crate::objects::Object;
use crate::objects::tracker::Seen;
use crate::storage::{Entry, Pin, Replacement};

/// The revision whose manifest is kept up, and a later one that is only partly applied. Both have intact records.
pub fn revisions(stored: &Stored) -> Option<(&Entry, Option<&Entry>)> {
    let (kept, attempt) = match stored.state() {
        State::Deployed | State::Unwritten => (stored.last_success(), None),
        State::Unfinished if rollout::is_applied(&stored.pin) => (stored.last(), None),
        State::Unfinished => (stored.last_success(), stored.last()),
        _ => (None, None),
    };
    // After someone else's revision, our last success says nothing of what should be there.
    let is_overtaken = |entry: &&Entry| stored.deployed().is_some_and(|head| head.revision > entry.revision);
    let is_intact = |entry: &&Entry| stored.intact(entry.revision).is_some();
    Some((kept.filter(|entry| !is_overtaken(entry)).filter(is_intact)?, attempt.filter(is_intact)))
}

/// Whether all objects are known to be as the revision `kept` left them, because a hook has stopped the only later one
/// before it applied any. The end of an event is written before the first object is, so this holds after a restart too.
pub fn is_untouched_since(pin: &Pin, kept: &Entry) -> bool {
    let Some(attempt) = pin.entries.last().filter(|last| last.revision == kept.revision + 1) else { return false };
    let event = format!("pre-{}", attempt.action.word());
    !pin.progress.events.contains(&event) && pin.progress.hooks.iter().any(|run| run.event == event && !run.succeeded)
}

/// Whether an unfinished revision has deleted this object for a successor. A repair would put the old one in its way.
pub fn awaits_successor(stored: &Stored, key: &ObjectKey) -> bool {
    stored.pin.progress.replacements.get(key) == Some(&Replacement::Begun)
}

/// Whether only the health of the deployed workloads is followed. No object is then compared, or given our label.
pub fn follows_only_health(policy: &Policy) -> bool {
    policy.follows_inputs() && (policy.drift.mode == DriftMode::Disabled || policy.suspend)
}

/// A suspended release only reports its drift.
fn mode(policy: &Policy) -> DriftMode {
    match policy.drift.mode {
        _ if follows_only_health(policy) => DriftMode::Disabled,
        DriftMode::Repair if policy.suspend => DriftMode::Report,
        mode => mode,
    }
}

/// What is done about a missing object. None if its absence is fine. `seen` is what the watch last saw of it.
pub fn when_absent(object: &Object, seen: Option<Seen>, policy: &Policy) -> Option<DriftMode> {
    // Running a finished task again does harm, so one is made again only if it was seen deleted before its end.
    let never_restarts = matches!(object.body["spec"]["restartPolicy"].as_str(), Some("Never" | "OnFailure"));
    let can_end = object.key.is_task() && (object.key.kind == "Job" || never_restarts);
    let was_cut_short = seen.is_some_and(|seen| !seen.vanished && !seen.health.has_ended());
    let may_be_absent = can_end && !was_cut_short || ceded::is_ignored(&policy.drift, &object.key, &object.body);
    (!may_be_absent).then(|| mode(policy))
}

/// What is done with an object that exists.
pub struct WhenPresent {
    /// What is done about its drift.
    pub mode: DriftMode,
    /// Whether the object must first get our label, and have Helm's fields in it taken over.
    pub needs_takeover: bool,
}

/// `is_changing` says that an unfinished revision may or may not have changed the object.
pub fn when_present(object: &Object, live: &Value, is_changing: bool, id: &ReleaseId, policy: &Policy) -> WhenPresent {
    let is_left =
        is_changing || ceded::is_ignored(&policy.drift, &object.key, &object.body) || ceded::is_exempt(policy, live);
    let mode = if is_left { DriftMode::Disabled } else { mode(policy) };
    // A label that someone took off an object of ours is drift like any other, and needs no claim.
    // One that we set for another storage namespace is still our field, so it would never show as drift.
    let label = Path::default().field("metadata").field("labels").field(RELEASE_LABEL);
    let is_taken_off = !fields::ours(live).is_null() && label.managed_by(fields::ours(live)) != Managed::Whole;
    let is_mended_by_repair = mode == DriftMode::Repair && !ownership::has_helm_fields(live) && is_taken_off;
    let may_write = !policy.suspend && !follows_only_health(policy);
    WhenPresent { mode, needs_takeover: ownership::needs_takeover(live, id) && may_write && !is_mended_by_repair }
}
