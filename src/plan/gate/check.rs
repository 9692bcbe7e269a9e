//! The checks that a change has to pass, in their order. A hold and a suspension come before any of them.

use std::time::Duration;

use super::{hold, plans, windows};
use crate::api::upgrades::{Approval, WaitsFor};
use crate::plan::change::{self, Found};
use crate::plan::{
    Change, Facts, Findings, Gate, Need, Promotion, Purpose, State, Step, Wait, recovery, takeover, tries,
};
use crate::storage::{Inputs, Planned};

/// A release with dependencies waits this long before a revision, in case a change to one of them is on its way.
const DEPENDENCY_GRACE: Duration = Duration::from_millis(1500);

/// A change that has to wait.
pub struct Blocked {
    /// The step, if there is nothing else to do meanwhile.
    pub step: Step,
    pub gate: Gate,
}

/// None lets the change through.
pub fn check(facts: &Facts, findings: &Findings, inputs: &Inputs, found: Found) -> Result<Option<Blocked>, Need> {
    let Some(change) = found.change().filter(|_| !has_passed(facts, inputs)) else { return Ok(None) };
    if let Some(step) = recovery::churn_delay(facts, change.cause()) {
        // Nobody waits for a change that is only offered.
        let step = if matches!(found, Found::Offered(_)) { Step::Rest } else { step };
        return Ok(Some(Blocked { step, gate: Gate::Idle }));
    }
    if is_binding(facts, inputs, found) {
        let changes = findings.changes.as_ref().ok_or(Need::Changes(change, Purpose::Plan))?;
        let promotion = match &findings.promotion {
            None if !facts.policy.upgrades.after.is_empty() => return Err(Need::Promotion),
            known => known.as_ref().filter(|promotion| !promotion.missing.is_empty()),
        };
        if let Some(blocked) = check_permission(facts, found, promotion, plans::id(&facts.stored.pin, &changes.changes))
        {
            return Ok(Some(blocked));
        }
    }
    if change == Change::Crds {
        return Ok(None);
    }
    check_dependencies(facts, findings)
}

/// Whether this is the install that an earlier release has made way for. That was let through along with the uninstall.
fn has_passed(facts: &Facts, inputs: &Inputs) -> bool {
    let is_remedied = facts.stored.pin.tries.last.as_ref().is_some_and(|failed| failed.is_uninstalled);
    tries::is_admitted(facts, inputs) && !is_remedied && !facts.stored.was_installed() && facts.successor.is_none()
}

/// Who has approved the change that has just passed the gate, if anyone has.
pub fn approver<'a>(facts: &Facts<'a>, findings: &Findings) -> Option<&'a str> {
    let (pin, requests) = (&facts.stored.pin, facts.requests);
    let is_approved = |planned: &Planned| requests.approved.contains(&plans::id(pin, &planned.changes));
    let follows_uninstall = facts.policy.upgrades.approval == Approval::Manual
        && findings.inputs.iter().flatten().any(|inputs| has_passed(facts, inputs));
    requests.approved_by.as_deref().filter(|_| findings.changes.as_ref().is_some_and(is_approved) || follows_uninstall)
}

/// A first install changes nothing that runs, so it needs no promotion, no approval and no window. But one that
/// brings a newer version beside an older one is what its stages are there for.
pub fn is_first_install(facts: &Facts) -> bool {
    let is_promoted = facts.policy.succeeds_older_version && !facts.policy.upgrades.after.is_empty();
    !facts.stored.was_installed() && facts.stored.pin.predecessor.is_none() && !is_promoted
}

/// Whether the change is made only as a plan that has been approved, or that has waited for its window.
pub fn is_binding(facts: &Facts, inputs: &Inputs, found: Found) -> bool {
    let is_restricted = facts.policy.upgrades.are_restricted() || matches!(found, Found::Offered(_));
    is_restricted && !is_first_install(facts) && !has_passed(facts, inputs)
}

/// Without a pin, a plan could keep its id only by a write, which is made only if someone has to approve it.
pub fn can_have_plan(facts: &Facts) -> bool {
    let is_pinned = facts.stored.last().is_some() || facts.stored.pin.predecessor.is_some();
    let has_to_wait = facts.policy.upgrades.are_restricted() || hold::may_be_lost(facts) || takeover::is_due(facts);
    !is_first_install(facts) && (is_pinned || has_to_wait && !facts.policy.suspend)
}

fn check_permission(facts: &Facts, found: Found, unproven: Option<&Promotion>, id: String) -> Option<Blocked> {
    let upgrades = &facts.policy.upgrades;
    let is_offered = matches!(found, Found::Offered(_));
    let needs_approval = upgrades.approval == Approval::Manual || is_offered;
    let mut until = None;
    let waits_for = if let Some(promotion) = unproven {
        until = promotion.until;
        WaitsFor::Promotion
    } else if needs_approval && !facts.requests.approved.contains(&id) {
        WaitsFor::Approval
    } else if !windows::is_open(&upgrades.windows, facts.now) {
        until = windows::next_opening(&upgrades.windows, facts.now);
        WaitsFor::Window
    } else {
        return None;
    };
    // Where revisions follow inputs, the spec's digest leaves out the chart and the values, so only the generation shows
    // that they are new.
    let may_follow_new_spec = facts.policy.follows_inputs()
        && !is_offered
        && facts.stored.last().is_some_and(|last| last.generation != facts.generation);
    let is_applied = change::is_applied(facts) && !may_follow_new_spec;
    let step = Step::Wait(Wait::Plan { id, waits_for, until, is_applied });
    Some(Blocked { step, gate: Gate::Closed { waits_for, until } })
}

fn check_dependencies(facts: &Facts, findings: &Findings) -> Result<Option<Blocked>, Need> {
    if let Some(last) = facts.last_wanted {
        let is_same = Some(last.attempt) == tries::attempt(facts, findings, &Step::Rest);
        let left = if is_same { DEPENDENCY_GRACE.saturating_sub(last.age) } else { DEPENDENCY_GRACE };
        if !left.is_zero() {
            return Ok(Some(Blocked { step: Step::Wait(Wait::Briefly(left)), gate: Gate::Unknown }));
        }
    }
    let unready = findings.dependencies.as_ref().ok_or(Need::Dependencies)?;
    if unready.each.is_empty() && unready.held.is_empty() {
        return Ok(None);
    }
    let is_running = facts.stored.state() == State::Deployed
        && facts.stored.pin.progress.given_up.is_none()
        && facts.successor.is_none();
    let wait = if unready.each.is_empty() && is_running {
        Wait::HeldDependencies(unready.held.clone())
    } else {
        Wait::Dependencies(unready.clone())
    };
    let gate = Gate::Closed { waits_for: WaitsFor::Dependency, until: None };
    Ok(Some(Blocked { step: Step::Wait(wait), gate }))
}
