//! When a chart's test hooks run, and what their result means.

use super::stored::{State, Stored};
use crate::api::policy::{OnFailure, Policy};
use crate::api::status::Cause;
use crate::failure::{Failure, Reason};
use crate::storage::{Action, Pin, TestResult};

pub const EVENT: &str = "test";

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
        && progress.probation.is_none()
        && progress.tests.is_none()
}

/// The failure of the newest revision's tests, if it counts.
pub fn failure(pin: &Pin, policy: &Policy) -> Option<Failure> {
    let Some(TestResult::Failed(message)) = &pin.progress.tests else { return None };
    (policy.tests.enable && !policy.tests.ignore_failures).then(|| Failure::new(Reason::TestFailed, message))
}

/// A revision whose tests have failed is no good one to go back to.
pub fn after_run(mut pin: Pin, result: TestResult, policy: &Policy) -> Pin {
    pin.progress.tests = Some(result);
    let has_failed = failure(&pin, policy).is_some();
    pin.entries.last_mut().into_iter().for_each(|last| last.unproven = has_failed);
    pin
}

/// Whether failed tests fail the revision, so that it is rolled back.
pub fn fail_revision(stored: &Stored, policy: &Policy) -> bool {
    let is_upgrade = stored.last().is_some_and(|last| last.action == Action::Upgrade);
    policy.on_failure == OnFailure::Rollback && is_upgrade && stored.pin.last_good().is_some()
}
