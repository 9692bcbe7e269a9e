//! The one state machine. It puts together what has changed, whether that has to wait, and how earlier work goes on.

use std::time::Duration;

use super::change::{self, Found};
use super::gate::{self, hold, plans, promotion};
use super::{Change, Content, Decision, Facts, Findings, Gate, Need, Purpose, Step, Wait, recovery, takeover, tries};
use crate::api::status::Cause;
use crate::api::upgrades::WaitsFor;
use crate::failure::{Failure, Reason};
use crate::storage::UninstallCause;

/// Status says nothing of a source that answers within this time.
const SOURCE_GRACE: Duration = Duration::from_secs(2);
/// The same for a release that only has to be verified, so that a restart writes no status although an index is large.
const SOURCE_GRACE_WHEN_APPLIED: Duration = Duration::from_secs(30);

/// Gives the decision, or asks for something that has to be found out first. The caller then adds that to `findings`
/// and asks again.
pub fn decide(facts: &Facts, findings: &Findings) -> Result<Decision, Need> {
    let failure_of = |need| findings.failure.as_ref().ok_or(need);
    let mut decision = match choose(facts, findings) {
        Ok(decision) => decision,
        Err(need) => when_unanswered(facts, need, failure_of(need)?),
    };
    if let Err(need) = add_plan(facts, findings, &mut decision) {
        // A change that can't be rendered has no plan. Its failure is shown once nothing holds it back.
        decision.gate = gate_after(failure_of(need)?);
    }
    pace(facts, findings, &mut decision);
    if decision.gate == Gate::Idle {
        plans::withdraw(&mut decision);
    }
    tries::update_pin(facts, findings, &mut decision);
    Ok(decision)
}

fn decision(facts: &Facts, step: Step, gate: Gate) -> Decision {
    let pin = facts.stored.pin.clone();
    Decision { step, uses_chart: false, change: None, gate, plan_id: None, attempt: None, pin, is_pin_due: false }
}

fn choose(facts: &Facts, findings: &Findings) -> Result<Decision, Need> {
    if let Some(decision) = without_inputs(facts) {
        return Ok(decision);
    }
    let inputs = match findings.inputs.as_ref().ok_or(Need::Inputs)? {
        Ok(inputs) => inputs,
        Err(failure) => return Ok(when_inputs_fail(facts, failure.clone())),
    };
    let with_chart = |step, gate| Decision { uses_chart: true, ..decision(facts, step, gate) };
    let recover = || recovery::step(facts, inputs, &findings.crds_digest);
    let found = guard_takeover(facts, findings, change::find(facts, findings, inputs)?)?;
    let change = match found {
        Found::Due(change) | Found::Offered(change) => change,
        Found::Accept(content) => return Ok(with_chart(Step::Accept(content), Gate::Idle)),
        Found::Nothing => return Ok(with_chart(recover(), Gate::Idle)),
        Found::Busy => return Ok(with_chart(recover(), Gate::Unknown)),
    };
    let Some(blocked) = gate::check(facts, findings, inputs, found)? else {
        let step = match change {
            Change::Revision(cause, content) => Step::Revise(cause, content),
            Change::Replacement(cause) => Step::BeginUninstall(cause),
            Change::Crds => recover(),
        };
        if findings.changes.is_none() && facts.blocked_attempt != tries::attempt(facts, findings, &step) {
            return Err(Need::Changes(change, Purpose::Apply));
        }
        return Ok(Decision { change: Some(change), ..with_chart(step, Gate::Passed) });
    };
    // Recovery never waits at the gate. A wait of a moment is over before it would matter.
    let meanwhile = recovery::meanwhile(facts).filter(|_| blocked.gate != Gate::Unknown);
    Ok(Decision { change: Some(change), ..decision(facts, meanwhile.unwrap_or(blocked.step), blocked.gate) })
}

/// The decisions that need neither the chart nor the values.
fn without_inputs(facts: &Facts) -> Option<Decision> {
    let Facts { stored, policy, .. } = *facts;
    let closed = |waits_for| Gate::Closed { waits_for, until: None };
    if let Some(left) = stored.test_time_left(policy.timeout, facts.now) {
        return Some(decision(facts, Step::Wait(Wait::Briefly(left)), Gate::Unknown));
    }
    match hold::step(facts) {
        Some(Step::Wait(Wait::Hold)) if facts.successor.is_some() => {
            let message = "the release is held; give it its old name and namespaces, or resume it";
            return Some(decision(facts, Step::Fail(Failure::new(Reason::InvalidSpec, message)), Gate::Idle));
        }
        Some(step @ Step::Wait(Wait::Hold)) => return Some(decision(facts, step, closed(WaitsFor::Hold))),
        Some(step) => return Some(decision(facts, step, Gate::Unknown)),
        None => {}
    }
    // An object that can't be read must not hold up the change that may mend it. But it must not be taken for unready
    // either, which during a probation would cause a rollback.
    let is_applied = change::is_applied(facts);
    let depends_on_objects = policy.suspend || is_applied && stored.pin.progress.probation.is_some();
    if let Some(failure) = facts.repair_failure.filter(|_| depends_on_objects) {
        return Some(decision(facts, Step::Fail(failure.clone()), Gate::Unknown));
    }
    let outgoing = recovery::of_outgoing(facts);
    if policy.suspend && outgoing != Some(Step::GiveWay { is_gone: true }) {
        return Some(decision(facts, Step::Suspend { is_applied }, closed(WaitsFor::Suspension)));
    }
    outgoing.map(|step| decision(facts, step, Gate::Unknown))
}

/// A source's silence or outage says nothing against a release whose spec is applied.
fn when_inputs_fail(facts: &Facts, failure: Failure) -> Decision {
    let is_applied = change::is_applied(facts);
    let grace = if is_applied { SOURCE_GRACE_WHEN_APPLIED } else { SOURCE_GRACE };
    let gate = gate_after(&failure);
    let step = match failure.reason {
        Reason::ChartPending if facts.chart_pending_for < grace => {
            Step::Wait(Wait::Briefly(grace - facts.chart_pending_for))
        }
        Reason::ChartPending | Reason::SourceUnavailable if is_applied => Step::Wait(Wait::Source(failure)),
        Reason::VersionWithdrawn if is_applied => Step::Wait(Wait::Source(failure)),
        Reason::SourceNotFound | Reason::SourceNotReady if is_applied => Step::Wait(Wait::Source(failure)),
        Reason::ChartPending | Reason::DependencyNotReady | Reason::SourceNotFound | Reason::SourceNotReady => {
            Step::Wait(Wait::Chart(failure))
        }
        _ => Step::Fail(failure),
    };
    decision(facts, step, gate)
}

/// A change that can't be rendered doesn't keep a failed upgrade from being rolled back.
fn when_unanswered(facts: &Facts, need: Need, failure: &Failure) -> Decision {
    let is_lasting = matches!(need, Need::Changes(..)) && !failure.is_outage();
    let is_rollback = facts.stored.last().is_some_and(|last| last.copy_of.is_some());
    let remedy = recovery::meanwhile(facts).filter(|step| is_lasting && (*step != Step::Resume || is_rollback));
    decision(facts, remedy.unwrap_or_else(|| Step::Fail(failure.clone())), gate_after(failure))
}

/// A plan outlasts a failure that is expected to pass, and is withdrawn by any other.
fn gate_after(failure: &Failure) -> Gate {
    match failure.reason {
        Reason::ChartPending | Reason::DependencyNotReady | Reason::ApiUnavailable => Gate::Unknown,
        Reason::SourceUnavailable | Reason::SourceNotFound | Reason::SourceNotReady => Gate::Unknown,
        _ => Gate::Idle,
    }
}

/// Gives a closed gate its plan. Behind a hold or a suspension, the change has yet to be looked for.
fn add_plan(facts: &Facts, findings: &Findings, decision: &mut Decision) -> Result<(), Need> {
    if !matches!(decision.gate, Gate::Closed { .. }) {
        return Ok(());
    }
    if !gate::can_have_plan(facts) {
        decision.gate = Gate::Idle;
        return Ok(());
    }
    let inputs = match findings.inputs.as_ref().ok_or(Need::Inputs)? {
        Ok(inputs) => inputs,
        Err(failure) => {
            decision.gate = gate_after(failure);
            return Ok(());
        }
    };
    let found = guard_takeover(facts, findings, change::find(facts, findings, inputs)?)?;
    let Some(change) = found.change() else {
        decision.gate = if found == Found::Busy { Gate::Unknown } else { Gate::Idle };
        return Ok(());
    };
    decision.change = Some(change);
    let purpose = if gate::is_binding(facts, inputs, found) { Purpose::Plan } else { Purpose::Show };
    plans::keep(decision, findings.changes.as_ref().ok_or(Need::Changes(change, purpose))?, purpose);
    promotion::remember(findings, decision);
    Ok(())
}

/// Holds back an attempt that has just failed, or that the checks before it have refused too often.
fn pace(facts: &Facts, findings: &Findings, decision: &mut Decision) {
    decision.attempt = match &decision.step {
        Step::Wait(_) | Step::Fail(_) | Step::Suspend { .. } => None,
        Step::ChangeHold(_) | Step::RefuseHold(_) | Step::GiveWay { .. } => None,
        step if decision.uses_chart => tries::attempt(facts, findings, step),
        step => Some(tries::attempt_without_chart(facts, step)),
    };
    let Some(attempt) = decision.attempt else { return };
    let is_replacement = matches!(decision.step, Step::BeginUninstall(cause) if cause != UninstallCause::Remedy);
    if !matches!(decision.step, Step::Revise(..) | Step::Resume | Step::Uninstall) && !is_replacement {
        return;
    }
    if let Some(failure) = tries::too_often_refused(facts, attempt) {
        decision.step = Step::Fail(failure);
        decision.attempt = None;
    } else if facts.blocked_attempt == Some(attempt) {
        decision.step = Step::Wait(Wait::Retry);
        decision.attempt = None;
    }
}

/// What is due, given what was `found`. A takeover that would replace Pods is only offered.
fn guard_takeover(facts: &Facts, findings: &Findings, found: Found) -> Result<Found, Need> {
    let change = match found {
        Found::Due(change @ Change::Revision(..)) => change,
        // Recovery would undo the earlier operator's revision, and never waits.
        Found::Nothing => Change::Revision(Cause::Adopted, Content::Fresh),
        _ => return Ok(found),
    };
    if !takeover::is_due(facts) {
        return Ok(found);
    }
    let would_replace_pods = findings.would_replace_pods.ok_or(Need::Restarts(change))?;
    Ok(if would_replace_pods { Found::Offered(change) } else { Found::Due(change) })
}
