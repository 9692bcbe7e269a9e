//! Holds: a rollback that a person asks for, and that lasts until the spec changes or the person ends it.

use jiff::Timestamp;

use crate::api::requests::{HOLD, HoldRequest, Requests};
use crate::api::status::Cause;
use crate::failure::{Failure, Reason};
use crate::plan::{Content, Facts, State, Step, Stored, Wait, recovery};
use crate::storage::{Entry, Hold, Pin};

/// The pin keeps the ids of this many requests.
const REMEMBERED_REQUESTS: usize = 32;

/// The newest entry, if it has the held manifest and was made for the hold.
fn held_entry<'a>(pin: &'a Pin, hold: &Hold) -> Option<&'a Entry> {
    let is_held = |last: &&Entry| {
        last.revision >= hold.since && last.copy_of.is_some() && last.manifest_hash == hold.manifest_hash
    };
    pin.entries.last().filter(is_held)
}

/// Whether the newest revision is that of a hold, which may have ended since.
pub fn is_newest(pin: &Pin) -> bool {
    pin.hold.as_ref().is_some_and(|hold| held_entry(pin, hold).is_some())
}

fn unhandled<'a>(pin: &Pin, requests: &'a Requests) -> Option<&'a HoldRequest> {
    let request = requests.hold.as_ref().filter(|_| !pin.entries.is_empty() || pin.hold.is_some())?;
    (!is_handled(pin, request)).then_some(request)
}

fn is_handled(pin: &Pin, request: &HoldRequest) -> bool {
    let handled = &pin.hold_requests;
    let is_forgotten = request.id.parse().is_ok_and(|time: Timestamp| Some(time) <= handled.forgotten_until);
    is_forgotten || handled.ids.contains(&request.id)
}

/// Whether a hold may have been lost along with the pin: the records are the resource's, and its last request was for a rollback.
pub fn may_be_lost(facts: &Facts) -> bool {
    let stored = facts.stored;
    let asks_for_hold =
        |request: &HoldRequest| !request.resume && !request.is_malformed && !is_handled(&stored.pin, request);
    stored.state() == State::Unpinned
        && stored.is_labelled_ours()
        && facts.requests.hold.as_ref().is_some_and(asks_for_hold)
}

/// The revisions whose records a hold may need.
pub fn relevant_revisions(stored: &Stored, requests: &Requests) -> Vec<u32> {
    let asked = unhandled(&stored.pin, requests).and_then(|request| target(stored, request).ok());
    let is_settled = stored.state() == State::Deployed && is_newest(&stored.pin);
    let held = stored.pin.active_hold().filter(|_| !is_settled).map(|hold| hold.to);
    asked.map(|entry| entry.revision).into_iter().chain(held).collect()
}

/// The revision that a request goes back to, or why there is none.
pub fn target<'a>(stored: &'a Stored, request: &HoldRequest) -> Result<&'a Entry, String> {
    let pin = &stored.pin;
    let Some(to) = request.to else {
        // A revision that only rotated a Secret isn't what is to be undone, unless there is nothing else.
        let change = pin.entries.iter().rfind(|entry| !entry.provenance.is_rotation);
        let found = change.and_then(|change| before(pin, change)).or_else(|| before(pin, stored.last()?));
        return found.ok_or("no earlier revision with another manifest is left to go back to".into());
    };
    match pin.entry(to) {
        Some(entry) if entry.succeeded => Ok(entry),
        Some(_) => Err(format!("revision {to} was never applied whole")),
        None if stored.heads.contains_key(&to) => {
            Err(format!("revision {to} is not one that the operator made or adopted"))
        }
        None => Err(format!("there is no revision {to}")),
    }
}

/// The revision that undoes `entry`: the newest before it with another manifest, and one that was ready if there is any.
fn before<'a>(pin: &'a Pin, entry: &'a Entry) -> Option<&'a Entry> {
    // A copy stands for its original, so a second rollback goes further back and never to what the first undid.
    let original = |entry: &&Entry| pin.entry(entry.copy_of.filter(|old| *old < entry.revision)?);
    let oldest = std::iter::successors(Some(entry), original).last()?;
    let is_earlier = |entry: &&Entry| {
        entry.revision < oldest.copy_of.unwrap_or(oldest.revision) && entry.manifest_hash != oldest.manifest_hash
    };
    let mut earlier = pin.entries.iter().rev().filter(|entry| entry.succeeded).filter(is_earlier);
    earlier.clone().find(|entry| !entry.unproven).or_else(|| earlier.next())
}

/// The step that a request or a hold calls for, which needs no chart. None if the release is free to follow its spec.
pub fn step(facts: &Facts) -> Option<Step> {
    let stored = facts.stored;
    let pin = &stored.pin;
    if let Some(request) = unhandled(pin, facts.requests) {
        return Some(answer(facts, request));
    }
    let hold = pin.active_hold()?;
    if facts.written.is_some() && facts.written != hold.spec.as_deref() {
        return Some(Step::ChangeHold(ended(pin)));
    }
    let entry = held_entry(pin, hold);
    let originals = [entry.map(|entry| entry.revision), entry.and_then(|entry| entry.copy_of), Some(hold.to)];
    let original = originals.into_iter().flatten().find(|old| {
        stored.intact(*old).is_some() && pin.entry(*old).is_some_and(|old| old.manifest_hash == hold.manifest_hash)
    });
    let copy = |cause| match original {
        Some(original) => Step::Revise(cause, Content::CopyOf(original)),
        None => {
            let message =
                format!("the record of the held revision {} is gone; `evenkeel resume` ends the hold", hold.to);
            Step::Fail(Failure::new(Reason::RolledBack, message))
        }
    };
    Some(match (stored.state(), entry) {
        (State::Locked, _) => recovery::await_lock(facts),
        (_, None) => copy(Cause::RolledBack),
        (State::Unwritten, Some(entry)) => copy(entry.cause),
        (State::Unfinished, _) => recovery::resume(facts),
        (State::Deployed, _) => Step::Wait(Wait::Hold),
        _ if facts.policy.suspend => Step::Suspend { is_applied: false },
        _ => recovery::churn_delay(facts, Cause::Reverted).unwrap_or_else(|| copy(Cause::Reverted)),
    })
}

fn answer(facts: &Facts, request: &HoldRequest) -> Step {
    let stored = facts.stored;
    let pin = &stored.pin;
    if request.is_malformed {
        return Step::RefuseHold(format!("the annotation {HOLD} is not as `evenkeel rollback` writes it"));
    } else if request.resume {
        return Step::ChangeHold(ended(pin));
    }
    let entry = match target(stored, request) {
        Ok(entry) if stored.intact(entry.revision).is_some() => entry,
        Ok(entry) => return Step::RefuseHold(format!("the record of revision {} is gone or altered", entry.revision)),
        Err(refusal) => return Step::RefuseHold(refusal),
    };
    let is_a_change = |cause: &Cause| {
        matches!(cause, Cause::ValuesChanged | Cause::ChartChanged | Cause::SpecChanged | Cause::Redeployed)
    };
    let undone = pin.entries.iter().rev().take_while(|later| later.revision > entry.revision);
    Step::ChangeHold(Some(Hold {
        reason: request.reason.clone(),
        to: entry.revision,
        manifest_hash: entry.manifest_hash.clone(),
        since: stored.next_revision(),
        spec: facts.written.map(String::from),
        undone: undone.map(|later| later.cause).find(is_a_change).unwrap_or(Cause::SpecChanged),
        has_ended: false,
    }))
}

/// What is left of a hold when it ends. It is remembered for as long as the newest revision isn't the one that the pin's
/// render gave.
pub fn ended(pin: &Pin) -> Option<Hold> {
    let is_copy = pin.entries.last().is_some_and(|last| last.copy_of.is_some());
    pin.hold.clone().filter(|_| is_copy).map(|hold| Hold { has_ended: true, ..hold })
}

/// The pin with `hold`, and with the present request marked as acted on.
pub fn with(mut pin: Pin, hold: Option<Hold>, requests: &Requests, now: Timestamp) -> Pin {
    if let Some(request) = unhandled(&pin, requests) {
        let handled = &mut pin.hold_requests;
        handled.ids.push(request.id.clone());
        if handled.ids.len() > REMEMBERED_REQUESTS {
            let time = handled.ids.remove(0).parse().ok().filter(|time| *time <= now);
            handled.forgotten_until = handled.forgotten_until.max(time);
        }
    }
    pin.hold = hold;
    pin
}

/// The message of the condition Held, while there is a hold.
pub fn message(pin: &Pin) -> Option<String> {
    let hold = pin.active_hold()?;
    let what = match held_entry(pin, hold).filter(|entry| entry.succeeded) {
        Some(entry) => format!("revision {} holds the manifest of revision {}", entry.revision, hold.to),
        None => format!("going back to revision {}", hold.to),
    };
    Some(if hold.reason.is_empty() { what } else { format!("{what}: {}", hold.reason) })
}
