//! The next step of a release whose revisions follow its inputs.

use std::time::Duration;

use super::tries;
use crate::api::conventions::{InputRule, Remedy, values_digest};
use crate::api::status::Cause;
use crate::failure::{Failure, Reason};
use crate::plan::{Content, Facts, Findings, Need, State, Step, Wait, testing};
use crate::storage::{Action, Entry, FailedTry, Inputs, Record, Removal, Tries};

pub fn step(facts: &Facts, findings: &Findings, inputs: &Inputs, rule: &InputRule) -> Result<Step, Need> {
    let tries = tries::current(facts, rule, inputs);
    Rule { facts, findings, inputs, rule, tries }.step()
}

struct Rule<'a> {
    facts: &'a Facts<'a>,
    findings: &'a Findings,
    inputs: &'a Inputs,
    rule: &'a InputRule,
    tries: Tries,
}

impl Rule<'_> {
    fn step(&self) -> Result<Step, Need> {
        let (stored, state) = (self.facts.stored, self.facts.stored.state());
        if let Some(why) = self.tries.uninstalling {
            return Ok(Step::Uninstall(why));
        }
        let is_installed = !matches!(state, State::Absent | State::Removed);
        Ok(match (state, stored.last()) {
            (State::Locked, _) => Step::BreakLock,
            _ if is_installed && tries::has_other_chart(stored, self.rule, self.inputs) => {
                Step::Uninstall(Removal::OtherChart)
            }
            _ if self.rule.force.as_ref().is_some_and(|force| *force != self.tries.forced) => {
                Step::Revise(if is_installed { Cause::Redeployed } else { Cause::Installed }, Content::Fresh)
            }
            (State::Unpinned | State::Foreign, _) => self.when_anothers()?,
            (State::Removed, _) | (_, None) => self.when_absent(),
            (_, Some(last)) => match self.input_change() {
                Some(cause) => Step::Revise(cause, Content::Fresh),
                None if state == State::Unwritten => self.when_unwritten(last)?,
                None => self.when_unchanged(state, last),
            },
        })
    }

    fn input_change(&self) -> Option<Cause> {
        let (was, is) = (&self.facts.stored.pin.inputs, self.inputs);
        let changes = [
            (was.chart != is.chart, Cause::ChartChanged),
            (was.values != is.values, Cause::ValuesChanged),
            (was.spec != is.spec, Cause::SpecChanged),
        ];
        changes.into_iter().find_map(|(has_changed, cause)| has_changed.then_some(cause))
    }

    /// The earlier controller's verdict stands for as long as the inputs that it was about.
    fn inherited_stall(&self) -> Option<Step> {
        let (version, values, message) = self.rule.inherited.exhausted.as_ref()?;
        let is_same = version == self.inputs.name_and_version().1 && *values == self.inputs.values;
        is_same.then(|| Step::Fail(Failure::new(Reason::RetriesExceeded, message)))
    }

    /// The newest record is one that the operator didn't make. It stands if it is of the present inputs.
    fn when_anothers(&self) -> Result<Step, Need> {
        let (stored, findings) = (self.facts.stored, self.findings);
        if let Some(stall) = self.inherited_stall().filter(|_| self.tries.all == 0) {
            return Ok(stall);
        }
        let fits = |record: &Record| {
            (&*record.chart_field("name"), &*record.chart_field("version")) == self.inputs.name_and_version()
                && values_digest(&record.config.clone().unwrap_or_default()) == self.inputs.values
        };
        let stands = findings.deployed_hash.is_some()
            && stored.newest_record().is_some_and(|record| fits(record))
            && match stored.last() {
                _ if findings.is_vouched_for
                    && stored.newest().is_some_and(|h| stored.pin.entry(h.revision).is_none()) =>
                {
                    true
                }
                Some(last) => {
                    self.input_change().is_none() && findings.deployed_hash.as_ref() == Some(&last.manifest_hash)
                }
                None => findings.resembles.ok_or(Need::Resemblance)?,
            };
        // The earlier controller's revision enters the pin before it is upgraded, so that a rollback has a target. A preview,
        // which has no spec's digest, goes straight to that upgrade.
        let is_kept_first = findings.is_vouched_for && findings.deployed_hash.is_some() && self.facts.spec.is_some();
        Ok(match stored.last() {
            _ if stands => Step::Accept(Content::Fresh),
            None if is_kept_first => Step::Accept(Content::Fresh),
            None => Step::Revise(Cause::Adopted, Content::Fresh),
            Some(_) => self.undo(),
        })
    }

    /// Undoes what someone else has done to the release.
    fn undo(&self) -> Step {
        let cause = self.input_change();
        let delay = self.facts.churn_delay(Cause::Reverted).filter(|_| cause.is_none());
        delay.unwrap_or(Step::Revise(cause.unwrap_or(Cause::Reverted), Content::Fresh))
    }

    fn when_absent(&self) -> Step {
        let install = Step::Revise(Cause::Installed, Content::Fresh);
        match self.tries.last.as_ref().filter(|failed| failed.is_uninstalled) {
            _ if self.facts.stored.last().is_some() => self.undo(),
            Some(failed) => self.next_try(failed, install),
            None => self.inherited_stall().unwrap_or(install),
        }
    }

    /// The pin names a revision whose record was never written.
    fn when_unwritten(&self, last: &Entry) -> Result<Step, Need> {
        if let Some(original) = last.copy_of.filter(|original| self.facts.stored.intact(*original).is_some()) {
            return Ok(Step::Revise(last.cause, Content::CopyOf(original)));
        }
        let pinned = self.findings.pinned.as_ref().ok_or(Need::PinnedRender)?;
        let is_repeatable = pinned.hash.as_ref() == Some(&last.manifest_hash);
        Ok(Step::Revise(last.cause, if is_repeatable { Content::Pinned } else { Content::Fresh }))
    }

    fn when_unchanged(&self, state: State, last: &Entry) -> Step {
        let (stored, policy) = (self.facts.stored, self.facts.policy);
        let has_failed = stored.pin.progress.failure.is_some();
        match (state, &self.tries.last) {
            (State::Unfinished, _) if !has_failed => Step::Resume,
            (_, Some(failed)) if last.action == Action::Rollback && failed.revision < last.revision => {
                let cause = stored.pin.entry(failed.revision).map_or(Cause::SpecChanged, |entry| entry.cause);
                self.next_try(failed, Step::Revise(cause, Content::Fresh))
            }
            (_, Some(failed)) if failed.revision == last.revision && (has_failed || self.fails_tests(last)) => {
                self.remedy(failed)
            }
            (State::Unfinished, _) => Step::Retry,
            _ if testing::are_due(stored, policy) => Step::Test,
            _ => Step::Rest,
        }
    }

    fn fails_tests(&self, last: &Entry) -> bool {
        last.unproven && self.facts.policy.tests.enable && !tries::remediation_for(last.action, self.rule).ignores_tests
    }

    fn is_exhausted(&self, failed: &FailedTry) -> bool {
        let retries = tries::remediation_for(failed.action, self.rule).retries;
        retries.is_some_and(|retries| tries::failures_of(failed.action, &self.tries) > retries)
    }

    /// The step for a failure that nothing has been done about yet.
    fn remedy(&self, failed: &FailedTry) -> Step {
        let (stored, remediation) = (self.facts.stored, tries::remediation_for(failed.action, self.rule));
        let remedy = if self.is_exhausted(failed) { remediation.after_last_try } else { remediation.between_tries };
        let target = stored.pin.entries.iter().rev().skip(1).find(|entry| entry.succeeded && !entry.unproven);
        match (remedy.filter(|_| tries::failures_of(failed.action, &self.tries) > 0), target) {
            (Some(Remedy::Uninstall), _) => Step::Uninstall(Removal::Remedy),
            (Some(Remedy::Rollback), Some(target)) if stored.intact(target.revision).is_some() => {
                Step::Revise(Cause::RolledBack, Content::CopyOf(target.revision))
            }
            (Some(Remedy::Rollback), None) => {
                let message = "Failed to perform remediation: missing target release for rollback";
                Step::Fail(Failure::new(Reason::MissingRollbackTarget, message))
            }
            _ => self.next_try(failed, Step::Retry),
        }
    }

    /// `step`, once the gap after the failure is over, unless no tries are left.
    fn next_try(&self, failed: &FailedTry, step: Step) -> Step {
        if self.is_exhausted(failed) {
            let (action, count) = (failed.action.word(), tries::failures_of(failed.action, &self.tries));
            return Step::Fail(Failure::new(
                Reason::RetriesExceeded,
                format!("Failed to {action} after {count} attempt(s)"),
            ));
        }
        match tries::time_left(&self.tries, failed, tries::remediation_for(failed.action, self.rule), self.facts.now) {
            Duration::ZERO => step,
            left => Step::Wait(Wait::NextTry(left, Failure::new(Reason::Retrying, &failed.message))),
        }
    }
}
