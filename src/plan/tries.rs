//! The one counter of failed tries: what uses a try, how many are left, and what starts the count again.

use std::time::Duration;

use jiff::Timestamp;

use super::{Decision, Facts, Findings, Gate, State, Step, history, probation};
use crate::api::conventions::{Remediation, Remedy, Retrying};
use crate::api::policy::{DEFAULT_HOOK_RETRIES, OnFailure, Policy};
use crate::api::status::Cause;
use crate::failure::{Failure, Reason, Retry};
use crate::fields::hash_of;
use crate::manifest::digest;
use crate::storage::{Action, FailedTry, Inputs, Predecessor, Progress, Tries, UninstallCause};

const FIRST_GAP: Duration = Duration::from_millis(750);
const LONGEST_GAP: Duration = Duration::from_mins(15);

/// How the policy has a failure of `action` dealt with.
pub fn remediation_for(policy: &Policy, action: Action) -> Remediation {
    match &policy.conventions.input_rule {
        Some(rule) if action == Action::Install => rule.install,
        Some(rule) => rule.upgrade,
        None => preset(policy, action),
    }
}

/// `onFailure` and `retries` as a remediation. Only an upgrade is rolled back, and nothing is uninstalled to recover.
fn preset(policy: &Policy, action: Action) -> Remediation {
    Remediation {
        retrying: Retrying::InPlace,
        retries: if has_default_limit(policy) { Some(DEFAULT_HOOK_RETRIES) } else { policy.retries },
        after_last_try: has_probation(policy, action).then_some(Remedy::Rollback),
        ignores_tests: policy.tests.ignore_failures,
        ..Remediation::default()
    }
}

/// Whether only a failed hook uses a try, because nobody has set a limit.
fn has_default_limit(policy: &Policy) -> bool {
    policy.retries.is_none() && !policy.follows_inputs()
}

/// Whether a revision is rolled back if its workloads don't roll out in time.
pub(super) fn has_probation(policy: &Policy, action: Action) -> bool {
    policy.on_failure == OnFailure::Rollback && action == Action::Upgrade
}

/// Whether a failed upgrade may ever be rolled back.
pub fn may_roll_back(policy: &Policy) -> bool {
    let Remediation { retries, between_tries, after_last_try, .. } = remediation_for(policy, Action::Upgrade);
    after_last_try == Some(Remedy::Rollback) || between_tries == Some(Remedy::Rollback) && retries != Some(0)
}

/// A hold's revision has no remedy, and is tried again in place.
pub(super) fn remediation(facts: &Facts, action: Action) -> Remediation {
    match facts.stored.pin.active_hold() {
        Some(_) => Remediation {
            retries: facts.policy.retries.or(Some(DEFAULT_HOOK_RETRIES)),
            ..preset(facts.policy, Action::Rollback)
        },
        None => remediation_for(facts.policy, action),
    }
}

/// What scheduled tries are counted for, as [`Tries::of`] has it.
pub fn subject(generation: i64, inputs: &Inputs) -> String {
    digest(&(generation, &inputs.chart, &inputs.values))
}

/// The pin's counters, or cleared ones if the count starts again. Scheduled tries are of a generation and its inputs, so
/// without `inputs` they stay as they are. Other tries are of a generation and a request to reconcile.
pub(super) fn current(facts: &Facts, inputs: Option<&Inputs>) -> Tries {
    let mut tries = facts.stored.pin.tries.clone();
    let mut reset = None;
    let of = match (&facts.policy.conventions.input_rule, inputs) {
        (Some(_), None) => return Tries { of_hold: of_hold(facts), ..tries },
        (Some(rule), Some(inputs)) => {
            reset = rule.reset.as_ref().filter(|reset| **reset != tries.reset);
            subject(facts.generation, inputs)
        }
        (None, _) => digest(&(facts.generation, &facts.requests.reconcile)).chars().take(16).collect(),
    };
    if tries.of != of || reset.is_some() {
        let reset = reset.unwrap_or(&tries.reset).clone();
        let is_left_running =
            |failed: &FailedTry| failed.action == Action::Install && !failed.is_uninstalled && !failed.has_remedy;
        let spares_install = facts.policy.follows_inputs()
            && facts.stored.is_installing()
            && tries.last.as_ref().is_some_and(is_left_running);
        tries = Tries { of, reset, spares_install, installs: 0, upgrades: 0, all: 0, ..tries };
    }
    tries
}

/// The counters of the present hold's revision. They start again with another hold, generation or request to reconcile.
fn of_hold(facts: &Facts) -> Option<Box<Tries>> {
    let pin = &facts.stored.pin;
    let of = digest(&(pin.active_hold()?.since, facts.generation, &facts.requests.reconcile));
    let earlier = pin.tries.of_hold.clone().filter(|tries| tries.of == of);
    Some(earlier.unwrap_or_else(|| Box::new(Tries { of, ..Tries::default() })))
}

/// How often the action that last failed has failed.
pub(super) fn failures(tries: &Tries) -> u32 {
    match &tries.last {
        Some(failed) if failed.action == Action::Install => tries.installs,
        Some(_) => tries.upgrades,
        None => 0,
    }
}

/// Whether the last failure was counted, and has left a try that comes before any remedy. The default limit puts off no remedy.
pub(super) fn are_left(policy: &Policy, tries: &Tries, remediation: Remediation) -> bool {
    !has_default_limit(policy) && tries.last.is_some() && exhausted(tries, remediation).is_none()
}

/// What is done about the failure of `action` that was counted last.
pub(super) fn remedy(policy: &Policy, tries: &Tries, remediation: Remediation, action: Action) -> Option<Remedy> {
    if action == Action::Install && tries.spares_install {
        None
    } else if are_left(policy, tries, remediation) {
        remediation.between_tries
    } else {
        remediation.after_last_try
    }
}

/// The failure that stands in the place of another try, once they are used up.
pub(super) fn exhausted(tries: &Tries, remediation: Remediation) -> Option<Failure> {
    let tries = tries.of_hold.as_deref().filter(|_| remediation.retrying == Retrying::InPlace).unwrap_or(tries);
    let failed = tries.last.as_ref()?;
    let count = failures(tries);
    if count <= remediation.retries? {
        return None;
    }
    let message = match remediation.retrying {
        Retrying::Scheduled => format!("Failed to {} after {count} attempt(s)", failed.action.word()),
        Retrying::InPlace if count == 1 => format!("gave up after 1 try: {}", failed.message),
        Retrying::InPlace => format!("gave up after {count} tries: {}", failed.message),
    };
    Some(Failure::new(Reason::RetriesExceeded, message))
}

/// How long the next scheduled try has to wait.
pub(super) fn time_left(tries: &Tries, remediation: Remediation, now: Timestamp) -> Duration {
    let (Some(failed), Some(earlier)) = (&tries.last, failures(tries).checked_sub(1)) else { return Duration::ZERO };
    let gap = remediation.interval.unwrap_or((FIRST_GAP * (1 << earlier.min(16))).min(LONGEST_GAP));
    gap.saturating_sub(now.duration_since(failed.at).try_into().unwrap_or_default())
}

/// Whether a failure uses up a try in place. An immutable field waits for a person anyway, and a namespace is watched for.
fn uses_a_try(policy: &Policy, failure: &Failure) -> bool {
    if has_default_limit(policy) {
        return failure.reason == Reason::HookFailed;
    }
    let is_awaited = matches!(
        failure.reason,
        Reason::ImmutableField | Reason::NamespaceNotFound | Reason::NamespaceGone | Reason::Timeout
    );
    matches!(failure.retry(), Retry::Later | Retry::Rarely) && !is_awaited
}

fn with_failure(mut tries: Tries, facts: &Facts, action: Action, revision: u32, message: &str) -> Tries {
    tries.all += 1;
    if action == Action::Install {
        tries.installs += 1;
    } else {
        tries.upgrades += 1;
    }
    let chart = facts.stored.pin.inputs.chart.clone();
    tries.last = Some(FailedTry::new(action, revision, chart, message.into(), facts.now));
    tries
}

/// The counters after a failure of the newest revision, or of its tests. `message` is that of `failure`, without secrets.
pub(super) fn count(facts: &Facts, failure: &Failure, message: &str) -> Tries {
    let mut tries = current(facts, None);
    let Some(last) = facts.stored.last() else { return tries };
    let remediation = remediation(facts, last.action);
    let is_test = failure.reason == Reason::TestFailed;
    match remediation.retrying {
        Retrying::InPlace if facts.policy.follows_inputs() => {
            if let Some(held) = tries.of_hold.take_if(|_| failure.reason == Reason::HookFailed) {
                tries.of_hold = Some(Box::new(with_failure(*held, facts, last.action, last.revision, message)));
            }
        }
        Retrying::InPlace if !uses_a_try(facts.policy, failure) => return Tries::default(),
        Retrying::Scheduled if last.action == Action::Rollback || is_test && remediation.ignores_tests => {
            tries.all += 1
        }
        _ => {
            tries = with_failure(tries, facts, last.action, last.revision, message);
            let has_remedy = remedy(facts.policy, &tries, remediation, last.action).is_some();
            tries.last = tries.last.map(|failed| FailedTry { is_test, has_remedy, ..failed });
        }
    }
    tries
}

/// The counters after the checks before a revision have refused `attempt`. None if that uses no try.
pub fn count_refusal(facts: &Facts, attempt: u64, failure: &Failure, message: &str) -> Option<Tries> {
    if facts.policy.retries.is_none() || !uses_a_try(facts.policy, failure) {
        return None;
    }
    let of = attempt.to_string();
    let earlier = facts.refused.filter(|tries| tries.of == of).cloned().unwrap_or(Tries { of, ..Tries::default() });
    Some(with_failure(earlier, facts, facts.stored.next_action(), facts.stored.next_revision(), message))
}

/// The failure that stands in the place of `attempt`, once those refusals have used up its tries.
pub fn too_often_refused(facts: &Facts, attempt: u64) -> Option<Failure> {
    let tries = facts.refused.filter(|tries| facts.policy.retries.is_some() && tries.of == attempt.to_string())?;
    exhausted(tries, preset(facts.policy, Action::Upgrade))
}

/// See [`Decision::attempt`]. None until the inputs are known.
pub fn attempt(facts: &Facts, findings: &Findings, step: &Step) -> Option<u64> {
    let pin = &facts.stored.pin;
    let inputs = findings.inputs.as_ref()?.as_ref().ok()?;
    let pinned_hash = findings.pinned.as_ref().and_then(|pinned| pinned.hash.as_ref());
    // The generation stands for a new spec, both before its revision has begun and after.
    let changed_hash = pinned_hash.filter(|hash| **hash != pin.render.hash && pin.inputs.spec == inputs.spec);
    let is_rollback = matches!(step, Step::Revise(Cause::RolledBack, _));
    let round = (facts.generation, &facts.requests.reconcile);
    Some(hash_of((round, &inputs.values, &inputs.chart, changed_hash, is_rollback)))
}

pub(super) fn attempt_without_chart(facts: &Facts, step: &Step) -> u64 {
    let pin = &facts.stored.pin;
    let is_remedy = pin.hold.is_none() && matches!(step, Step::Revise(Cause::RolledBack, _));
    hash_of((facts.generation, &facts.requests.reconcile, pin.hold_requests.ids.last(), is_remedy))
}

/// The earlier controller's verdict that no tries are left. It stands for as long as the inputs that it was about, and
/// until the operator has made a revision or a try of its own.
pub(super) fn inherited_stall(facts: &Facts, inputs: &Inputs) -> Option<Failure> {
    let stall = facts.policy.conventions.input_rule.as_ref()?.inherited.stall.as_ref()?;
    let tries = current(facts, Some(inputs));
    let is_theirs = match facts.stored.state() {
        State::Unpinned | State::Foreign => tries.all == 0,
        State::Absent | State::Removed => !is_own_stall(facts, &tries),
        _ => false,
    };
    let is_same = stall.chart_version == inputs.name_and_version().1 && stall.values == inputs.values;
    (is_theirs && is_same).then(|| Failure::new(Reason::RetriesExceeded, &stall.message))
}

/// Whether the pin's own tries account for a stall, or a request has just cleared them. Otherwise the pin is from before the
/// other controller's last try.
fn is_own_stall(facts: &Facts, tries: &Tries) -> bool {
    let Some(failed) = tries.last.as_ref().filter(|_| facts.stored.pin.tries.of == tries.of) else { return false };
    tries.all == 0 || exhausted(tries, remediation(facts, failed.action)).is_some()
}

/// The request for a revision that has yet to be carried out, if there is one.
pub fn force<'a>(facts: &Facts<'a>) -> Option<&'a String> {
    let tries = &facts.stored.pin.tries;
    let conventions = &facts.policy.conventions;
    let waiting = conventions.requests.force.as_ref().filter(|force| **force == tries.waiting_force);
    conventions.input_rule.as_ref()?.force.as_ref().or(waiting).filter(|force| **force != tries.forced)
}

/// Whether that request has been found to wait at the gate.
pub fn is_force_waiting(facts: &Facts) -> bool {
    force(facts) == Some(&facts.stored.pin.tries.waiting_force)
}

/// Whether the resource has come to ask for a chart of another name. What someone else has installed by hand is no such wish.
pub(super) fn has_other_chart(facts: &Facts, inputs: &Inputs) -> bool {
    let stored = facts.stored;
    let Some(rule) = facts.policy.conventions.input_rule.as_ref().filter(|rule| rule.reinstalls_other_chart) else {
        return false;
    };
    let wanted = inputs.name_and_version().0;
    let asked_before =
        stored.last().map(|_| stored.pin.inputs.name_and_version().0).or(rule.inherited.chart.as_deref());
    asked_before.is_some_and(|name| name != wanted)
        && stored.newest_record().is_some_and(|record| record.chart_field("name") != wanted)
}

/// Whether this is the very install that an earlier release makes way for.
pub(super) fn is_admitted(facts: &Facts, inputs: &Inputs) -> bool {
    facts.stored.pin.predecessor == Some(Predecessor::replaced_by(facts.place, inputs))
}

/// The cause of the uninstall that is under way. One that has lost its cause is called off, for as long as it has deleted
/// nothing.
pub(super) fn uninstalling(facts: &Facts, inputs: Option<&Inputs>) -> Option<UninstallCause> {
    let stored = facts.stored;
    let cause = stored.pin.uninstalling.as_ref()?.cause;
    let is_moving = facts.successor.is_some();
    let Some(inputs) = inputs.filter(|_| !is_moving || cause == UninstallCause::Moved) else { return Some(cause) };
    let is_same_successor = stored.pin.predecessor.is_none() || is_admitted(facts, inputs);
    let has_cause = match cause {
        UninstallCause::Remedy if stored.state() == State::Foreign => false,
        UninstallCause::Remedy => facts.policy.upgrades.are_restricted() || current(facts, Some(inputs)).all > 0,
        UninstallCause::OtherChart => is_same_successor && has_other_chart(facts, inputs),
        UninstallCause::Moved => is_same_successor && is_moving,
    };
    (has_cause || !stored.is_whole()).then_some(cause)
}

/// Brings the counters and the requests in a decision's pin up to date. What answers a request is written at once, because the
/// request is not repeated.
pub(super) fn update_pin(facts: &Facts, findings: &Findings, decision: &mut Decision) {
    let pin = &mut decision.pin;
    let is_revision = matches!(decision.step, Step::Revise(..));
    if is_revision
        && probation::is_unproven(facts)
        && let Some(last) = pin.entries.last_mut().filter(|last| last.succeeded)
    {
        last.unproven = true;
    }
    let Some(Ok(inputs)) = &findings.inputs else { return };
    if pin.uninstalling.is_some() && uninstalling(facts, Some(inputs)).is_none() {
        pin.uninstalling = None;
        pin.predecessor = None;
        if pin.progress.uninstalling {
            pin.progress = Progress { run: history::run_id(&pin.progress.run), ..Progress::default() };
        }
        decision.is_pin_due = true;
    }
    // While a change waits, the counters are still about the revision before it.
    if decision.uses_chart && facts.policy.follows_inputs() {
        let mut tries = current(facts, Some(inputs));
        let outdated = tries.last.take_if(|_| inherited_stall(facts, inputs).is_some());
        decision.is_pin_due |= tries.all < pin.tries.all || outdated.is_some();
        pin.tries = tries;
    }
    match (force(facts), decision.gate) {
        (Some(force), Gate::Passed) if is_revision => pin.tries.forced.clone_from(force),
        (Some(force), Gate::Closed { .. }) if *force != pin.tries.waiting_force => {
            pin.tries.waiting_force.clone_from(force);
            decision.is_pin_due = true;
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gap_between_tries_doubles_up_to_a_quarter_of_an_hour() {
        let at = Timestamp::UNIX_EPOCH;
        let last = FailedTry::new(Action::Upgrade, 2, String::new(), String::new(), at);
        let tries = |upgrades| Tries { upgrades, last: Some(last.clone()), ..Tries::default() };
        let gap = |count| time_left(&tries(count), Remediation::default(), at).as_millis();
        assert_eq!([1, 2, 3, 12, 99].map(gap), [750, 1500, 3000, 900_000, 900_000]);
    }
}
