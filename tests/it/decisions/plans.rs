//! Making a resource of any kind wait, and reading the plan that it then has.

use jiff::{SignedDuration, Timestamp};

use crate::flux::helm_release::condition;
use crate::support::*;

/// A list of windows, none of which opens within the next hours.
pub fn closed_windows() -> Value {
    let in_hours = |hours| (Timestamp::now() + SignedDuration::from_hours(hours)).strftime("%H:00").to_string();
    json!([{"start": in_hours(10), "end": in_hours(12)}])
}

/// Asks for approvals on a kind whose spec has no field for that.
pub fn require_approval(resource: &Object) {
    resource.patch(json!({"metadata": {"annotations": {"evenkeel.dev/policy": "upgrades: {approval: Manual}"}}}));
}

/// Runs a command that takes a resource's name, such as `rollback --reason=slow`.
pub fn command_on(t: &Scenario, resource: &Object, command: &str) -> Output {
    t.evenkeel(&format!("{command} {}", resource.to_string().to_lowercase()))
}

/// What `evenkeel why` says, which has the whole plan even where the kind's CRD drops it from status.
#[track_caller]
pub fn why(t: &Scenario, resource: &Object) -> Value {
    command_on(t, resource, "why -o json").json()
}

/// Waits until the present generation has a plan that waits for `what`, and returns that plan.
#[track_caller]
pub fn wait_plan(t: &Scenario, resource: &Object, what: &str) -> Value {
    retry(&format!("the plan of {resource}"), || {
        resource.wait_until(&format!("a plan that waits for {what}"), |live| {
            let pending = condition(live, "UpgradePending");
            pending["reason"] == what && pending["observedGeneration"] == live["metadata"]["generation"]
        });
        let story = why(t, resource);
        if story["planId"].is_null() {
            return Err(format!("{story:#}"));
        }
        let mut plan = story["plan"].clone();
        plan["id"] = story["planId"].clone();
        Ok(plan)
    })
}

#[track_caller]
pub fn wait_no_plan(resource: &Object) {
    resource.wait_until("to have no plan", |live| condition(live, "UpgradePending").is_null());
}
