//! The one place that decides what a pass does, and so whether a release is upgraded.

use std::time::Duration;

use jiff::Timestamp;

use super::{Content, Facts, Findings, Need, State, Step, Wait, churn};
use crate::api::policy::OnFailure;
use crate::api::status::Cause;
use crate::failure::{Failure, Reason};
use crate::fields::hash_of;
use crate::storage::{Action, Entry, Inputs};

/// Status says nothing of a source that answers within this time.
const SOURCE_GRACE: Duration = Duration::from_secs(2);
/// The same for a release that only has to be verified, so that a restart writes no status although an index is large.
const SOURCE_GRACE_WHEN_APPLIED: Duration = Duration::from_secs(30);

/// A release with dependencies waits this long before a revision, in case a change to one of them is on its way.
const DEPENDENCY_GRACE: Duration = Duration::from_millis(1500);

/// Gives the next step, or asks for something that has to be found out first. The caller then adds that to `findings`
/// and asks again.
pub fn decide(facts: &Facts, findings: &Findings) -> Result<Step, Need> {
    if let Some(step) = without_inputs(facts) {
        return Ok(step);
    }
    let inputs = match findings.inputs.as_ref().ok_or(Need::Inputs)? {
        Ok(inputs) => inputs,
        Err(failure) => return Ok(when_inputs_fail(facts, failure.clone())),
    };

    let step = Rule { facts, findings, inputs }.step()?;
    if matches!(step, Step::Revise(..) | Step::Resume) && facts.blocked_attempt == attempt(facts, findings, &step) {
        return Ok(Step::Wait(Wait::Retry));
    }
    if let Step::Revise(_, Content::Fresh) | Step::Revise(Cause::SpecChanged, _) = step {
        if let Some((wanted, age)) = facts.last_wanted {
            let age = if Some(wanted) == attempt(facts, findings, &step) { age } else { Duration::ZERO };
            if age < DEPENDENCY_GRACE {
                return Ok(Step::Wait(Wait::Briefly(DEPENDENCY_GRACE - age)));
            }
        }
        let unready = findings.unready_dependencies.as_ref().ok_or(Need::Dependencies)?;
        if !unready.is_empty() {
            return Ok(Step::Wait(Wait::Dependencies(unready.clone())));
        }
    }
    Ok(step)
}

/// A number that stands for what `step` tries to reach. The gaps between failed tries grow while it stays the same.
/// None for a step that tries nothing.
pub fn attempt(facts: &Facts, findings: &Findings, step: &Step) -> Option<u64> {
    if matches!(step, Step::Wait(_) | Step::Fail(_) | Step::Suspend { .. }) {
        return None;
    }
    let inputs = findings.inputs.as_ref()?.as_ref().ok()?;
    let pinned_hash = findings.pinned.as_ref().and_then(|pinned| pinned.hash.as_ref());
    let changed_hash = pinned_hash.filter(|hash| **hash != facts.stored.pin.render.hash);
    // The generation stands for a new spec, both before its revision has begun and after.
    let changed_hash = changed_hash.filter(|_| facts.stored.pin.inputs.spec == inputs.spec);
    let is_rollback = matches!(step, Step::Revise(Cause::RolledBack, _));
    Some(hash_of((facts.generation, &inputs.values, &inputs.chart, changed_hash, is_rollback)))
}

/// The steps that need neither the chart nor the values.
fn without_inputs(facts: &Facts) -> Option<Step> {
    let Facts { stored, policy, .. } = facts;
    if let Some(left) = stored.test_time_left(policy.timeout, facts.now) {
        return Some(Step::Wait(Wait::Briefly(left)));
    }
    // An object that can't be read must not hold up the change that may mend it. But it must not be taken for unready
    // either, which during a probation would cause a rollback.
    let depends_on_objects = policy.suspend || is_applied(facts) && stored.pin.progress.probation.is_some();
    if let Some(failure) = facts.repair_failure.filter(|_| depends_on_objects) {
        return Some(Step::Fail(failure.clone()));
    }
    policy.suspend.then(|| Step::Suspend { is_applied: is_applied(facts) })
}

/// A source's silence or outage says nothing against a release whose spec is applied.
fn when_inputs_fail(facts: &Facts, failure: Failure) -> Step {
    let is_applied = is_applied(facts);
    let grace = if is_applied { SOURCE_GRACE_WHEN_APPLIED } else { SOURCE_GRACE };
    match failure.reason {
        Reason::ChartPending if facts.chart_pending_for < grace => {
            Step::Wait(Wait::Briefly(grace - facts.chart_pending_for))
        }
        Reason::ChartPending | Reason::SourceUnavailable if is_applied => Step::Wait(Wait::Source(failure)),
        Reason::ChartPending => Step::Wait(Wait::Chart(failure)),
        _ => Step::Fail(failure),
    }
}

/// Whether the deployed revision is of the present spec.
fn is_applied(facts: &Facts) -> bool {
    let pin = &facts.stored.pin;
    facts.stored.state() == State::Deployed
        && facts.spec == Some((&pin.inputs.spec, &pin.inputs.redeploy))
        && pin.progress.given_up.is_none()
}

/// The revision rule: a revision is made when the spec has changed, or when a render under the pinned circumstances
/// no longer has the pinned hash.
struct Rule<'a> {
    facts: &'a Facts<'a>,
    findings: &'a Findings,
    inputs: &'a Inputs,
}

impl Rule<'_> {
    fn step(&self) -> Result<Step, Need> {
        let Facts { stored, policy, now, .. } = *self.facts;
        match (stored.state(), stored.last()) {
            (State::Locked, _) => {
                let left = stored.time_left(policy.timeout, now);
                Ok(if left.is_zero() { Step::BreakLock } else { Step::Wait(Wait::Lock(left)) })
            }
            (State::Unpinned, _) => {
                let stands =
                    self.findings.deployed_hash.is_some() && self.findings.resembles.ok_or(Need::Resemblance)?;
                Ok(if stands { Step::Accept(Content::Fresh) } else { Step::Revise(Cause::Adopted, Content::Fresh) })
            }
            (_, None) => Ok(Step::Revise(Cause::Installed, Content::Fresh)),
            (state, Some(last)) => {
                // An install that never got its record is still the install, whatever has changed since.
                let is_install = state == State::Unwritten && last.cause == Cause::Installed;
                let or_install = |cause| if is_install { Cause::Installed } else { cause };
                if let Some(cause) = self.spec_change() {
                    return Ok(Step::Revise(or_install(cause), self.content_for(cause, last)?));
                }
                match self.output_change()? {
                    Some(cause) => self.when_changed(or_install(cause)),
                    None => Ok(self.when_unchanged(last)),
                }
            }
        }
    }

    fn spec_change(&self) -> Option<Cause> {
        let (pin, is) = (&self.facts.stored.pin, self.inputs);
        // The same archive from another address, with the same values, is the same release.
        let was = self.verified_inputs();
        let has_only_moved = self.facts.is_remote && was.chart == is.chart && was.values == is.values;
        (pin.inputs.spec != is.spec && !has_only_moved)
            .then_some(Cause::SpecChanged)
            .or((pin.inputs.redeploy != is.redeploy).then_some(Cause::Redeployed))
    }

    /// The latest inputs that are known to render the pinned manifest.
    fn verified_inputs(&self) -> &Inputs {
        let pin = &self.facts.stored.pin;
        self.facts.verified.and_then(|verified| verified.inputs_for(pin)).unwrap_or(&pin.inputs)
    }

    /// A change of the spec that changes no output keeps what the chart has generated. `redeploy` never does.
    fn content_for(&self, cause: Cause, last: &Entry) -> Result<Content, Need> {
        let (stored, pin) = (self.facts.stored, &self.facts.stored.pin);
        let may_keep = cause == Cause::SpecChanged
            && pin.inputs.redeploy == self.inputs.redeploy
            && matches!(stored.state(), State::Deployed | State::Unfinished | State::Unwritten);
        if !may_keep || self.findings.pinned.as_ref().ok_or(Need::PinnedRender)?.hash.as_ref() != Some(&pin.render.hash)
        {
            return Ok(Content::Fresh);
        }
        // What an adopted manifest has generated came from no seed of ours.
        let is_adopted = pin.render.hash != last.manifest_hash && pin.progress.given_up.is_none();
        let is_copied =
            is_adopted && stored.intact(last.revision).is_some() && self.verified_inputs().chart == self.inputs.chart;
        Ok(if is_copied { Content::Revalued(last.revision) } else { Content::Reseeded })
    }

    /// The cause that is blamed if the pinned render differs from the pin, or fails.
    fn output_change(&self) -> Result<Option<Cause>, Need> {
        let (pin, pinned) = (&self.facts.stored.pin, self.findings.pinned.as_ref().ok_or(Need::PinnedRender)?);
        if pinned.hash.as_ref() == Some(&pin.render.hash) {
            return Ok(None);
        }
        // Capabilities are tried first, because that test is certain. The chart or the values may have changed long
        // ago and to no effect.
        if pinned.have_capabilities_changed
            && self.findings.is_same_with_old_capabilities.ok_or(Need::RenderWithOldCapabilities)?
        {
            return Ok(Some(Cause::CapabilitiesChanged));
        }
        let was = self.verified_inputs();
        Ok(Some(if was.chart != self.inputs.chart {
            Cause::ChartChanged
        } else if was.values != self.inputs.values {
            Cause::ValuesChanged
        } else {
            Cause::LookupChanged
        }))
    }

    /// Makes a revision, unless a true upgrade would give exactly what is deployed.
    fn when_changed(&self, cause: Cause) -> Result<Step, Need> {
        let revise = self.unless_churning(cause, Content::Fresh);
        let is_comparable = matches!(self.facts.stored.state(), State::Deployed | State::Foreign);
        match self.findings.deployed_hash.as_ref().filter(|_| is_comparable && !matches!(revise, Step::Wait(_))) {
            Some(deployed) if self.findings.fresh_hash.as_ref().ok_or(Need::FreshRender)? == deployed => {
                Ok(Step::Accept(Content::Fresh))
            }
            _ => Ok(revise),
        }
    }

    /// Finishes our own work, and undoes other people's.
    fn when_unchanged(&self, last: &Entry) -> Step {
        let (facts, progress) = (self.facts, &self.facts.stored.pin.progress);
        match facts.stored.state() {
            State::Unfinished => match self.rollback_target(last).filter(|_| progress.failure.is_some()) {
                Some(revision) => Step::Revise(Cause::RolledBack, Content::CopyOf(revision)),
                None => Step::Resume,
            },
            State::Unwritten => Step::Revise(last.cause, self.same_content_as(last)),
            State::Foreign if last.succeeded && self.findings.deployed_hash.as_ref() == Some(&last.manifest_hash) => {
                Step::Accept(Content::Pinned)
            }
            State::Foreign => self.unless_churning(Cause::Reverted, self.same_content_as(last)),
            State::Removed => self.unless_churning(Cause::Reverted, Content::Reseeded),
            _ => match progress.probation {
                Some(_) if facts.is_ready || self.rollback_target(last).is_none() => Step::EndProbation,
                Some(deadline) if facts.now >= deadline => Step::FailProbation,
                None => self.late_probation(last).map_or(Step::Rest, Step::BeginProbation),
                Some(_) => Step::Rest,
            },
        }
    }

    /// The deadline for an upgrade that was applied before `onFailure` asked for a rollback, and has never been ready.
    fn late_probation(&self, last: &Entry) -> Option<Timestamp> {
        let Facts { stored, policy, is_ready, was_never_ready, .. } = *self.facts;
        let is_untried = was_never_ready && !is_ready && !stored.pin.progress.proven && last.cause != Cause::Adopted;
        // The record to go back to is read once the probation has begun.
        let can_go_back = policy.on_failure == OnFailure::Rollback
            && last.action == Action::Upgrade
            && stored.pin.last_good().is_some();
        stored.deployed()?.written.checked_add(policy.timeout).ok().filter(|_| is_untried && can_go_back)
    }

    /// The revision to go back to if `last` fails. Only an upgrade is rolled back: nothing is uninstalled to recover.
    fn rollback_target(&self, last: &Entry) -> Option<u32> {
        let (stored, policy) = (self.facts.stored, self.facts.policy);
        let good = stored.pin.last_good()?.revision;
        let is_wanted = policy.on_failure == OnFailure::Rollback && last.action == Action::Upgrade;
        (is_wanted && stored.intact(good).is_some()).then_some(good)
    }

    /// How to get the manifest of `last` again, so that no password changes.
    fn same_content_as(&self, last: &Entry) -> Content {
        let stored = self.facts.stored;
        match [Some(last.revision), last.copy_of].into_iter().flatten().find(|old| stored.intact(*old).is_some()) {
            Some(revision) if last.cause == Cause::SpecChanged && Some(revision) == last.copy_of => {
                Content::Revalued(revision)
            }
            Some(revision) => Content::CopyOf(revision),
            None if stored.pin.render.hash == last.manifest_hash => Content::Pinned,
            None => Content::Fresh,
        }
    }

    fn unless_churning(&self, cause: Cause, content: Content) -> Step {
        match churn::delayed_until(&self.facts.stored.pin.churn, self.facts.now).filter(|_| churn::counts(cause)) {
            Some(time) => Step::Wait(Wait::Churn(time, cause)),
            None => Step::Revise(cause, content),
        }
    }
}
