//! The one place that decides what a pass does, and so whether a release is upgraded.

use std::time::Duration;

use jiff::Timestamp;

use super::upgrades::{hold, windows};
use super::{
    Content, Facts, Findings, Need, Pending, State, Step, Upgrade, Wait, remediation, retry, rollout, testing,
};
use crate::api::policy::OnFailure;
use crate::api::status::Cause;
use crate::api::upgrades::{Approval, WaitsFor};
use crate::failure::{Failure, Reason};
use crate::fields::hash_of;
use crate::storage::{Action, Entry, Inputs, Removal};

/// Status says nothing of a source that answers within this time.
const SOURCE_GRACE: Duration = Duration::from_secs(2);
/// The same for a release that only has to be verified, so that a restart writes no status although an index is large.
const SOURCE_GRACE_WHEN_APPLIED: Duration = Duration::from_secs(30);

/// A release with dependencies waits this long before a revision, in case a change to one of them is on its way.
const DEPENDENCY_GRACE: Duration = Duration::from_millis(1500);

/// Gives the next step, or asks for something that has to be found out first. The caller then adds that to `findings`
/// and asks again.
pub fn decide(facts: &Facts, findings: &Findings) -> Result<Step, Need> {
    let step = match without_inputs(facts) {
        Some(step) => step,
        None => match findings.inputs.as_ref().ok_or(Need::Inputs)? {
            Ok(inputs) => Rule { facts, findings, inputs }.permitted_step()?,
            Err(failure) => return Ok(when_inputs_fail(facts, failure.clone())),
        },
    };
    if let Some(attempt) =
        attempt(facts, findings, &step).filter(|_| matches!(step.inner(), Step::Revise(..) | Step::Resume))
    {
        if let Some(failure) = retry::exceeded(facts, attempt, step.inner()) {
            return Ok(Step::Fail(failure));
        } else if facts.blocked_attempt == Some(attempt) {
            return Ok(Step::Wait(Wait::Retry));
        }
    }
    let begins_reinstall =
        step == Step::Uninstall(Removal::OtherChart) && facts.stored.pin.tries.uninstalling.is_none();
    if begins_reinstall || matches!(step, Step::Revise(_, Content::Fresh) | Step::Revise(Cause::SpecChanged, _)) {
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

/// Says whether `step` holds an upgrade back. It asks for what it needs as [`decide`] does.
pub fn pending(facts: &Facts, findings: &Findings, step: &Step) -> Result<Pending, Need> {
    let is_passing = |failure: &Failure| {
        matches!(failure.reason, Reason::ChartPending | Reason::SourceUnavailable | Reason::ApiUnavailable)
    };
    let waits_for = match step {
        Step::Wait(Wait::Upgrade { upgrade, waits_for, .. }) => return Ok(Pending::Upgrade(*upgrade, *waits_for)),
        Step::Wait(Wait::Hold) => WaitsFor::Hold,
        Step::Suspend { .. } => WaitsFor::Suspension,
        Step::Wait(Wait::Dependencies(_)) => WaitsFor::Dependency,
        Step::Wait(Wait::Churn(..)) => return Ok(Pending::Nothing),
        Step::Wait(_) | Step::WithoutChart(_) | Step::RefuseHold(_) | Step::BreakLock => return Ok(Pending::Unknown),
        Step::Fail(failure) if is_passing(failure) => return Ok(Pending::Unknown),
        _ => return Ok(Pending::Nothing),
    };
    // Without a pin, a plan could keep its id only by a write, which is made only if someone has to approve it.
    let is_unpinned =
        facts.stored.last().is_none() && (facts.policy.suspend || !facts.policy.upgrades.are_restricted());
    if is_unpinned || !rollout::is_installed(facts.stored) {
        return Ok(Pending::Nothing);
    }
    let inputs = match findings.inputs.as_ref().ok_or(Need::Inputs)? {
        Ok(inputs) => inputs,
        Err(failure) => return Ok(if is_passing(failure) { Pending::Unknown } else { Pending::Nothing }),
    };
    let rule = Rule { facts, findings, inputs };
    let Due::Upgrade(upgrade) = rule.due(rule.step_by_inputs()?)? else { return Ok(Pending::Nothing) };
    findings.plan_id.as_ref().ok_or(Need::PlanId(upgrade))?;
    Ok(Pending::Upgrade(upgrade, waits_for))
}

/// A number that stands for what `step` tries to reach. The gaps between failed tries grow while it stays the same.
/// None for a step that tries nothing.
pub fn attempt(facts: &Facts, findings: &Findings, step: &Step) -> Option<u64> {
    let (pin, round) = (&facts.stored.pin, (facts.generation, &facts.requests.reconcile));
    match step {
        Step::Wait(_) | Step::Fail(_) | Step::Suspend { .. } | Step::ChangeHold(_) | Step::RefuseHold(_) => {
            return None;
        }
        Step::WithoutChart(inner) => {
            let is_rollback = pin.hold.is_none() && matches!(**inner, Step::Revise(Cause::RolledBack, _));
            return Some(hash_of((round, &pin.hold_request, is_rollback)));
        }
        _ => {}
    }
    let inputs = findings.inputs.as_ref()?.as_ref().ok()?;
    let pinned_hash = findings.pinned.as_ref().and_then(|pinned| pinned.hash.as_ref());
    let changed_hash = pinned_hash.filter(|hash| **hash != pin.render.hash);
    // The generation stands for a new spec, both before its revision has begun and after.
    let changed_hash = changed_hash.filter(|_| pin.inputs.spec == inputs.spec);
    let is_rollback = matches!(step, Step::Revise(Cause::RolledBack, _));
    Some(hash_of((round, &inputs.values, &inputs.chart, changed_hash, is_rollback)))
}

/// The steps that need neither the chart nor the values.
fn without_inputs(facts: &Facts) -> Option<Step> {
    let Facts { stored, policy, .. } = facts;
    if let Some(left) = stored.test_time_left(policy.timeout, facts.now) {
        return Some(Step::Wait(Wait::Briefly(left)));
    }
    if let Some(step) = hold::step(facts) {
        return Some(step);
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
        Reason::SourceNotFound | Reason::SourceNotReady if is_applied => Step::Wait(Wait::Source(failure)),
        Reason::ChartPending | Reason::DependencyNotReady | Reason::SourceNotFound | Reason::SourceNotReady => {
            Step::Wait(Wait::Chart(failure))
        }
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

enum Due {
    /// The policy may hold this back.
    Upgrade(Upgrade),
    /// An install, or work on a revision that has been decided on before.
    Other(Step),
}

/// The revision rule: a revision is made when the spec has changed, or when a render under the pinned circumstances
/// no longer has the pinned hash.
struct Rule<'a> {
    facts: &'a Facts<'a>,
    findings: &'a Findings,
    inputs: &'a Inputs,
}

impl Rule<'_> {
    /// What is due, unless it is an upgrade that has to wait for an approval or a window.
    fn permitted_step(&self) -> Result<Step, Need> {
        let Facts { stored, policy, requests, now, .. } = *self.facts;
        let by_inputs = self.step_by_inputs()?;
        let upgrade = match self.due(by_inputs.clone())? {
            Due::Upgrade(upgrade) => upgrade,
            Due::Other(step) => return Ok(step),
        };
        // Where revisions follow inputs, a change of the output alone is made only if someone approves it.
        let needs_approval =
            policy.upgrades.approval == Approval::Manual || by_inputs == Some(Step::Rest) && upgrade.content.is_some();
        // There the spec's digest leaves out the chart and the values, so only the generation shows that they are new.
        let may_follow_new_spec = by_inputs.as_ref().is_some_and(|step| *step != Step::Rest)
            && stored.last().is_some_and(|last| last.generation != self.facts.generation);
        let step = match (by_inputs, upgrade.content) {
            (Some(uninstall @ Step::Uninstall(_)), _) => uninstall,
            (_, Some(content)) => Step::Revise(upgrade.cause, content),
            (_, None) => stored.last().map_or(Step::Rest, |last| self.when_unchanged(last)),
        };
        if !needs_approval && !policy.upgrades.are_restricted() {
            return Ok(step);
        }
        let id = self.findings.plan_id.as_ref().ok_or(Need::PlanId(upgrade))?;
        let (waits_for, until) = if needs_approval && !requests.approved.contains(id) {
            (WaitsFor::Approval, None)
        } else if !windows::is_open(&policy.upgrades.windows, now) {
            (WaitsFor::Window, windows::next_opening(&policy.upgrades.windows, now))
        } else {
            return Ok(step);
        };
        let is_applied = is_applied(self.facts) && !may_follow_new_spec;
        let wait = Wait::Upgrade { upgrade, waits_for, until, is_applied };
        Ok(self.meanwhile().unwrap_or(Step::Wait(wait)))
    }

    /// The work on the newest revision that goes on while its successor waits. One that has failed is not tried again.
    fn meanwhile(&self) -> Option<Step> {
        let (stored, last) = (self.facts.stored, self.facts.stored.last()?);
        let step = match stored.state() {
            State::Foreign | State::Removed => {
                self.unless_churning(Cause::Reverted, Content::CopyOf(self.same_content_as(last).original()?))
            }
            _ => self.when_unchanged(last),
        };
        let needs_no_chart = match step {
            Step::Resume => stored.pin.progress.failure.is_none(),
            Step::Revise(_, content) => matches!(content, Content::CopyOf(_)),
            _ => matches!(step, Step::BeginProbation(_) | Step::EndProbation | Step::FailProbation),
        };
        needs_no_chart.then(|| step.without_chart())
    }

    /// The step for a release whose revisions follow its inputs. The end of a hold is the same for every release.
    fn step_by_inputs(&self) -> Result<Option<Step>, Need> {
        let rule = self.facts.policy.conventions.input_rule.as_ref().filter(|_| self.facts.stored.pin.hold.is_none());
        rule.map(|rule| remediation::step(self.facts, self.findings, self.inputs, rule)).transpose()
    }

    fn due(&self, by_inputs: Option<Step>) -> Result<Due, Need> {
        let (stored, pin) = (self.facts.stored, &self.facts.stored.pin);
        let revision = |cause, content| match rollout::is_installed(stored) {
            true => Due::Upgrade(Upgrade { cause, content: Some(content) }),
            false => Due::Other(Step::Revise(cause, content)),
        };
        match by_inputs {
            Some(Step::Revise(cause, Content::Fresh)) => return Ok(revision(cause, Content::Fresh)),
            Some(Step::Uninstall(Removal::OtherChart)) if pin.tries.uninstalling.is_none() => {
                let upgrade = Upgrade { cause: Cause::ChartChanged, content: Some(Content::Fresh) };
                return Ok(Due::Upgrade(upgrade));
            }
            Some(Step::Rest) => {
                // New content under a chart's old version is no change of these inputs, and can't be told from here.
                let has_lookups = self.findings.pinned.iter().any(|pinned| !pinned.changed_lookups.is_empty());
                let cause = self.output_change()?.filter(|cause| *cause != Cause::LookupChanged || has_lookups);
                return match cause.map(|cause| self.when_changed(cause)).transpose()? {
                    Some(Step::Revise(cause, content)) => Ok(revision(cause, content)),
                    Some(accept @ Step::Accept(_)) => Ok(Due::Other(accept)),
                    _ => self.with_crds(Step::Rest),
                };
            }
            Some(step) => return self.with_crds(step),
            None => {}
        }
        let (state, last) = match (stored.state(), stored.last()) {
            (State::Locked, _) => return Ok(Due::Other(self.facts.when_locked())),
            (State::Unpinned, _) if self.resembles()? => return Ok(Due::Other(Step::Accept(Content::Fresh))),
            (State::Unpinned, _) => return Ok(revision(Cause::Adopted, Content::Fresh)),
            (_, None) => return Ok(revision(Cause::Installed, Content::Fresh)),
            (state, Some(last)) => (state, last),
        };
        // The pin's render is of what the hold has undone, so only the held manifest can be compared with.
        if let Some(hold) = &pin.hold {
            // Where revisions follow inputs, the record must name the chart's present version.
            let may_repeat = self.facts.policy.conventions.input_rule.is_none();
            let is_same = may_repeat
                && state == State::Deployed
                && pin.inputs.redeploy == self.inputs.redeploy
                && self.resembles()?;
            let content = if is_same { Content::Revalued(last.revision) } else { Content::Fresh };
            return Ok(revision(self.spec_change().unwrap_or(hold.undone), content));
        }
        // An install that never got its record is still the install, whatever has changed since.
        let is_install = state == State::Unwritten && last.cause == Cause::Installed;
        let or_install = |cause| if is_install { Cause::Installed } else { cause };
        if let Some(cause) = self.spec_change() {
            return Ok(revision(or_install(cause), self.content_for(cause, last)?));
        }
        match self.output_change()?.map(or_install) {
            Some(cause) => Ok(match self.when_changed(cause)? {
                Step::Revise(cause, content) => revision(cause, content),
                step => Due::Other(step),
            }),
            None => self.with_crds(self.when_unchanged(last)),
        }
    }

    /// A step on an unchanged manifest also applies `crds/`. If those have changed, that is an upgrade of its own.
    fn with_crds(&self, step: Step) -> Result<Due, Need> {
        let (Facts { stored, policy, .. }, digest) = (self.facts, &self.findings.crds_digest);
        let may_change_crds = policy.upgrades.are_restricted()
            && rollout::is_installed(stored)
            && rollout::are_crds_due(&stored.pin, digest)
            && stored.pin.admitted_crds != *digest;
        if !may_change_crds || !self.findings.do_crds_differ.ok_or(Need::CrdChanges)? {
            return Ok(Due::Other(step));
        }
        let only_crds = Due::Upgrade(Upgrade { cause: Cause::ChartChanged, content: None });
        Ok(match step {
            Step::Rest => only_crds,
            Step::Resume if stored.pin.progress.failure.is_some() => only_crds,
            Step::Revise(cause, content) if !matches!(content, Content::CopyOf(_)) => {
                Due::Upgrade(Upgrade { cause, content: Some(content) })
            }
            Step::Resume | Step::Revise(..) | Step::EndProbation => Due::Other(step.without_chart()),
            step => Due::Other(step),
        })
    }

    /// Whether the deployed record could have come from the present inputs.
    fn resembles(&self) -> Result<bool, Need> {
        Ok(self.findings.deployed_hash.is_some() && self.findings.resembles.ok_or(Need::Resemblance)?)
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
            State::Unfinished => {
                match self.rollback_target(last).filter(|_| progress.failure.is_some() && !retry::has_tries_left(facts))
                {
                    Some(revision) => Step::Revise(Cause::RolledBack, Content::CopyOf(revision)),
                    None => Step::Resume,
                }
            }
            State::Unwritten => Step::Revise(last.cause, self.same_content_as(last)),
            State::Foreign if last.succeeded && self.findings.deployed_hash.as_ref() == Some(&last.manifest_hash) => {
                Step::Accept(Content::Pinned)
            }
            State::Foreign => self.unless_churning(Cause::Reverted, self.same_content_as(last)),
            State::Removed => self.unless_churning(Cause::Reverted, Content::Reseeded),
            _ => match progress.probation {
                Some(_) if facts.is_ready || self.rollback_target(last).is_none() => Step::EndProbation,
                Some(deadline) if facts.now >= deadline => Step::FailProbation,
                None if testing::are_due(facts.stored, facts.policy) => Step::Test,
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
        self.facts.churn_delay(cause).unwrap_or(Step::Revise(cause, content))
    }
}
