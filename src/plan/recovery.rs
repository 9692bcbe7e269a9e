//! How work that has passed the gate goes on: an unfinished revision is finished, a failed one is tried again or remedied,
//! and what others have done to the release is undone. None of this waits at the gate.

use jiff::Timestamp;

use super::writes::{self, Write};
use super::{
    Content, Facts, State, Step, Stored, Successor, Wait, churn, history, hooks, probation, rollout, takeover, testing,
    tries, uninstall,
};
use crate::api::conventions::{Remediation, Remedy, Retrying};
use crate::api::status::Cause;
use crate::failure::{Failure, Reason};
use crate::storage::{Action, Entry, FailedTry, Inputs, RecordStatus, Tries, UninstallCause};

/// The step while the inputs call for nothing new.
pub(super) fn step(facts: &Facts, inputs: &Inputs, crds_digest: &str) -> Step {
    let stored = facts.stored;
    if tries::uninstalling(facts, Some(inputs)).is_some() {
        return Step::Uninstall;
    }
    if stored.state() == State::Locked {
        // A controller whose revisions follow inputs takes itself for the only one, and any lock for its own leftover.
        return if facts.policy.follows_inputs() { Step::BreakLock } else { await_lock(facts) };
    }
    if let Some(failure) = tries::inherited_stall(facts, inputs) {
        return Step::Fail(failure);
    }
    let recovery = Recovery { facts, stored, tries: tries::current(facts, Some(inputs)), has_chart: true };
    let are_crds_due = !facts.policy.follows_inputs() && rollout::are_crds_due(&stored.pin, crds_digest);
    recovery.step().unwrap_or(if are_crds_due { Step::ApplyCrds } else { Step::Rest })
}

/// The step while a change waits, if there is one that needs no chart. What has failed is remedied, but not tried again.
pub(super) fn meanwhile(facts: &Facts) -> Option<Step> {
    Recovery { facts, stored: facts.stored, tries: tries::current(facts, None), has_chart: false }.step()
}

/// The step of a release that has a successor, unless its replacement has yet to pass the gate.
pub(super) fn of_outgoing(facts: &Facts) -> Option<Step> {
    let successor = facts.successor?;
    if facts.stored.pin.uninstalling.is_some() {
        return match successor {
            Successor::Awaited => Some(Step::GiveWay { is_gone: false }),
            // While nothing is deleted, the successor must still be the one that was let through.
            Successor::Ready => (!facts.stored.is_whole()).then_some(Step::Uninstall),
        };
    }
    let is_there = uninstall::is_ours(facts.stored, facts.is_inherited) && facts.stored.state() != State::Absent;
    (!is_there).then_some(Step::GiveWay { is_gone: true })
}

/// The step while someone else is in the middle of a Helm operation.
pub(super) fn await_lock(facts: &Facts) -> Step {
    let left = facts.stored.time_left(facts.policy.timeout, facts.now);
    if left.is_zero() { Step::BreakLock } else { Step::Wait(Wait::Lock(left)) }
}

/// The wait that the churn guard puts before a revision with this cause, if it puts one.
pub(super) fn churn_delay(facts: &Facts, cause: Cause) -> Option<Step> {
    churn::delay_of(&facts.stored.pin, cause, facts.now).map(|time| Step::Wait(Wait::Churn(time, cause)))
}

/// Goes on with the newest revision where it stopped, unless its tries are used up.
pub(super) fn resume(facts: &Facts) -> Step {
    let Some(last) = facts.stored.last() else { return Step::Resume };
    let remediation = tries::remediation(facts, last.action);
    let tries = tries::current(facts, None);
    let is_in_place = remediation.retrying == Retrying::InPlace;
    tries::exhausted(&tries, remediation).filter(|_| is_in_place).map_or(Step::Resume, Step::Fail)
}

/// What the failure of the newest revision writes.
pub struct Failed {
    pub writes: Vec<Write>,
    pub next: AfterFailure,
}

#[derive(Debug, PartialEq)]
pub enum AfterFailure {
    /// The revision is resumed after a backoff.
    Backoff,
    /// The revision is given up, which is worth an Event.
    GiveUp,
    /// The next decision goes by the schedule in the pin.
    Decide,
}

/// `message` is that of `failure`, without secrets.
pub fn fail(facts: &Facts, failure: &Failure, message: &str) -> Failed {
    let stored = facts.stored;
    let remediation = tries::remediation(facts, stored.last().map_or(Action::Install, |last| last.action));
    let tries = tries::count(facts, failure, message);
    let is_remedied = remediation.after_last_try.is_some() && stored.pin.progress.failure.is_none();
    let next = if remediation.retrying == Retrying::Scheduled {
        AfterFailure::Decide
    } else if tries::exhausted(&tries, remediation).is_some()
        || is_remedied && !tries::are_left(facts.policy, &tries, remediation)
    {
        AfterFailure::GiveUp
    } else {
        AfterFailure::Backoff
    };
    Failed { writes: writes::fail(stored, tries, message), next }
}

/// Opens the newest revision for another try: of its tests if it is deployed, else of all but its finished hooks.
pub fn reopen(stored: &Stored) -> Vec<Write> {
    let mut pin = stored.pin.clone();
    let Some(last) = pin.entries.last_mut() else { return Vec::new() };
    last.unproven = false;
    pin.progress.hooks.retain(|run| run.succeeded && run.event != hooks::TEST);
    pin.progress.failure = None;
    pin.progress.tests = None;
    if last.succeeded {
        pin.progress.run = history::run_id(&pin.progress.run);
        return vec![pin.into()];
    }
    let reopened = Write::SetStatus(last.revision, RecordStatus::during(last.action), Some("Trying again".into()));
    vec![reopened, rollout::before_apply(pin).into()]
}

struct Recovery<'a> {
    facts: &'a Facts<'a>,
    stored: &'a Stored,
    tries: Tries,
    /// Whether the chart at hand is that of the newest revision.
    has_chart: bool,
}

impl Recovery<'_> {
    /// None if there is nothing to do.
    fn step(&self) -> Option<Step> {
        let progress = &self.stored.pin.progress;
        let Some(last) = self.stored.last() else {
            let content = if self.renders_anew() { Content::Fresh } else { Content::Reseeded };
            return self.next_try(self.tries.last.as_ref()?, Step::Revise(Cause::Installed, content));
        };
        let is_scheduled = tries::remediation(self.facts, last.action).retrying == Retrying::Scheduled;
        let remedied = self
            .tries
            .last
            .as_ref()
            .filter(|failed| is_scheduled && last.action == Action::Rollback && failed.revision < last.revision);
        match self.stored.state() {
            State::Unwritten => self.revise(last.cause, self.same_content_as(last)),
            State::Foreign | State::Removed => self.revert(last),
            State::Unfinished if progress.failure.is_none() => Some(Step::Resume),
            _ if remedied.is_some() => self.upgrade_again(remedied?),
            State::Unfinished => self.after_failure(last),
            _ if is_scheduled && self.has_failed_tests(last) => self.after_failure(last),
            _ if testing::are_due(self.stored, self.facts.policy) => Some(Step::Test),
            _ => match progress.probation {
                Some(_) if self.rollback_target(last).is_none() => Some(Step::EndProbation),
                Some(deadline) => probation::step(self.facts.uptime, deadline, self.facts.now),
                None => self.late_probation(last).map(Step::BeginProbation),
            },
        }
    }

    fn revise(&self, cause: Cause, content: Content) -> Option<Step> {
        (self.has_chart || matches!(content, Content::CopyOf(_))).then_some(Step::Revise(cause, content))
    }

    /// Whether a revision that is made again is rendered anew, as the controller whose revisions follow inputs would. What
    /// someone had to approve is always repeated as it was.
    fn renders_anew(&self) -> bool {
        self.facts.policy.follows_inputs() && !self.facts.policy.upgrades.are_restricted()
    }

    /// Undoes someone else's revision or uninstall.
    fn revert(&self, last: &Entry) -> Option<Step> {
        let content = match self.stored.state() {
            _ if takeover::is_due(self.facts) => return None,
            _ if self.renders_anew() => Content::Fresh,
            State::Removed if self.has_chart => Content::Reseeded,
            _ if self.has_chart => self.same_content_as(last),
            _ => Content::CopyOf(self.same_content_as(last).original()?),
        };
        let step = self.revise(Cause::Reverted, content)?;
        match churn_delay(self.facts, Cause::Reverted) {
            Some(delay) => self.has_chart.then_some(delay),
            None => Some(step),
        }
    }

    /// How to get the manifest of `last` again, so that no password changes.
    fn same_content_as(&self, last: &Entry) -> Content {
        let originals = [Some(last.revision), last.copy_of];
        match originals.into_iter().flatten().find(|old| self.stored.intact(*old).is_some()) {
            Some(revision) if last.cause == Cause::SpecChanged && Some(revision) == last.copy_of => {
                Content::Revalued(revision)
            }
            Some(revision) => Content::CopyOf(revision),
            None if self.stored.pin.render.hash == last.manifest_hash => Content::Pinned,
            None => Content::Fresh,
        }
    }

    fn has_failed_tests(&self, last: &Entry) -> bool {
        last.unproven
            && self.facts.policy.tests.enable
            && !tries::remediation(self.facts, last.action).ignores_tests
            && self.tries.last.as_ref().is_some_and(|failed| failed.revision == last.revision)
    }

    /// The step for a failure of the newest revision that nothing has been done about yet.
    fn after_failure(&self, last: &Entry) -> Option<Step> {
        let remediation = tries::remediation(self.facts, last.action);
        let is_scheduled = remediation.retrying == Retrying::Scheduled;
        let failed = self.tries.last.as_ref().filter(|failed| failed.revision == last.revision);
        // A failure from before the count started again is only tried again.
        let is_uncounted = is_scheduled && (failed.is_none() || tries::failures(&self.tries) == 0);
        let remedy = tries::remedy(self.facts.policy, &self.tries, remediation, last.action).filter(|_| !is_uncounted);
        match remedy {
            // A change that needs nobody's permission takes the place of the failed revision, and so spares the uninstall.
            Some(Remedy::Uninstall) => {
                let is_due = self.has_chart || self.facts.policy.upgrades.are_restricted();
                return is_due.then_some(Step::BeginUninstall(UninstallCause::Remedy));
            }
            Some(Remedy::Rollback) => {
                if let Some(step) = self.roll_back(last, remediation) {
                    return Some(step);
                }
            }
            None => {}
        }
        if !is_scheduled {
            // A rollback is itself a remedy, so its tries go on while a change waits.
            let step = resume(self.facts);
            return (self.has_chart || last.action == Action::Rollback && step == Step::Resume).then_some(step);
        }
        match failed {
            Some(failed) => self.next_try(failed, Step::Reopen),
            None => self.has_chart.then_some(Step::Reopen),
        }
    }

    fn roll_back(&self, last: &Entry, remediation: Remediation) -> Option<Step> {
        if let Some(target) = self.rollback_target(last) {
            return Some(Step::Revise(Cause::RolledBack, Content::CopyOf(target)));
        }
        let has_none = self.stored.pin.last_good().is_none_or(|good| good.unproven);
        let message = "Failed to perform remediation: missing target release for rollback";
        (has_none && self.has_chart && remediation.retrying == Retrying::Scheduled)
            .then(|| Step::Fail(Failure::new(Reason::MissingRollbackTarget, message)))
    }

    /// The revision to go back to if `last` fails.
    fn rollback_target(&self, last: &Entry) -> Option<u32> {
        let remediation = tries::remediation(self.facts, last.action);
        let is_wanted = [remediation.between_tries, remediation.after_last_try].contains(&Some(Remedy::Rollback));
        // Under scheduled tries, a revision is unproven only if its tests have failed.
        let is_good = |good: &&Entry| !good.unproven || remediation.retrying == Retrying::InPlace;
        let good = self.stored.pin.last_good().filter(is_good)?.revision;
        (is_wanted && self.stored.intact(good).is_some()).then_some(good)
    }

    /// The next try of an upgrade that has been rolled back.
    fn upgrade_again(&self, failed: &FailedTry) -> Option<Step> {
        let cause = self.stored.pin.entry(failed.revision).map_or(Cause::SpecChanged, |entry| entry.cause);
        let content = if self.renders_anew() { Content::Fresh } else { Content::Pinned };
        self.next_try(failed, Step::Revise(cause, content))
    }

    /// `step`, once the gap after the failure is over, unless no tries are left.
    fn next_try(&self, failed: &FailedTry, step: Step) -> Option<Step> {
        if !self.has_chart {
            return None;
        }
        let remediation = tries::remediation(self.facts, failed.action);
        // The install that follows the uninstall of a failed upgrade is no further try of that upgrade.
        let is_reinstall = failed.is_uninstalled && failed.action != Action::Install;
        if let Some(failure) = tries::exhausted(&self.tries, remediation).filter(|_| !is_reinstall) {
            return Some(Step::Fail(failure));
        }
        let left = tries::time_left(&self.tries, remediation, self.facts.now);
        // However slow a pass is, it ends between two tries, so that status and Events tell of the failure and its remedy.
        let is_told = failed.at <= self.facts.pass_began;
        if left.is_zero() && is_told {
            return Some(step);
        }
        Some(Step::Wait(Wait::NextTry(left, Failure::new(Reason::Retrying, &failed.message))))
    }

    /// The deadline for an upgrade that was applied before `onFailure` asked for a rollback, and has never been ready.
    fn late_probation(&self, last: &Entry) -> Option<Timestamp> {
        let Facts { stored, policy, is_ready, was_never_ready, .. } = *self.facts;
        let is_untried = was_never_ready && !is_ready && !stored.pin.progress.proven && last.cause != Cause::Adopted;
        // The record to go back to is read once the probation has begun.
        let can_go_back = tries::has_probation(policy, last.action) && stored.pin.last_good().is_some();
        stored.deployed()?.written.checked_add(policy.timeout).ok().filter(|_| is_untried && can_go_back)
    }
}
