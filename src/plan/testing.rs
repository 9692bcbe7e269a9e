//! When a chart's test hooks run, and what their result means.

use super::{Facts, State, Stored, tries};
use crate::api::policy::Policy;
use crate::api::status::Cause;
use crate::failure::{Failure, Reason};
use crate::storage::{Action, Pin, TestResult};

/// Each install and upgrade is tested once, when it is deployed. A rollback is not.
pub fn are_due(stored: &Stored, policy: &Policy) -> bool {
    let progress = &stored.pin.progress;
    let inherited = policy.conventions.input_rule.as_ref().and_then(|rule| rule.inherited.tested);
    let is_inherited =
        stored.last().is_some_and(|last| last.cause == Cause::Adopted && inherited == Some(last.revision));
    policy.tests.enable
        && !is_inherited
        && stored.state() == State::Deployed
        && stored.last().is_some_and(|last| last.action != Action::Rollback)
        && progress.tests.is_none()
}

/// The failure of the newest revision's tests, if it counts.
pub fn failure(pin: &Pin, policy: &Policy) -> Option<Failure> {
    let Some(TestResult::Failed(message)) = &pin.progress.tests else { return None };
    (policy.tests.enable && !policy.tests.ignore_failures).then(|| Failure::new(Reason::TestFailed, message))
}

/// The pin with the result of the newest revision's tests. A revision whose tests have failed is no good one to go back to.
pub fn after_run(facts: &Facts, result: &TestResult) -> Pin {
    let mut pin = facts.stored.pin.clone();
    pin.progress.tests = Some(result.clone());
    let Some(last) = pin.entries.last_mut() else { return pin };
    last.unproven = false;
    if let TestResult::Failed(message) = result {
        last.unproven = !tries::remediation(facts, last.action).ignores_tests;
        pin.tries = tries::count(facts, &Failure::new(Reason::TestFailed, message), message);
    }
    pin
}

/// Whether failed tests fail the revision, so that it is rolled back.
pub fn fail_revision(stored: &Stored, policy: &Policy) -> bool {
    stored.last().is_some_and(|last| tries::has_probation(policy, last.action)) && stored.pin.last_good().is_some()
}
