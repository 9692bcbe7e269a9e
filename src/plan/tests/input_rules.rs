//! The rules for a release whose revisions follow its inputs, case by case.

use std::time::Duration;

use super::fixtures::*;
use crate::api::conventions::{Conventions, InputRule, Remediation, Remedy};
use crate::api::policy::Policy;
use crate::api::status::Cause;
use crate::api::upgrades::{Approval, WaitsFor};
use crate::failure::{Failure, Reason};
use crate::plan::{Content, Facts, Findings, Gate, Step, Stored, Wait, decide, tries};
use crate::storage::RecordStatus::*;
use crate::storage::{Action, Entry, Inputs, UninstallCause};

const ROLL_BACK: Step = Step::Revise(Cause::RolledBack, Content::CopyOf(1));

fn policy(retries: u32, between_tries: Option<Remedy>, after_last_try: Option<Remedy>, approval: Approval) -> Policy {
    let upgrade = Remediation { retries: Some(retries), between_tries, after_last_try, ..Remediation::default() };
    let conventions =
        Conventions { input_rule: Some(InputRule { upgrade, ..InputRule::default() }), ..Conventions::default() };
    with(Policy { conventions, ..Policy::default() }, |policy| policy.upgrades.approval = approval)
}

/// Revision 2 has failed for the first time.
fn after_failure(policy: &Policy) -> Stored {
    let mut stored = unfinished(&failed());
    stored.pin.tries = tries::current(&Facts { policy, ..facts(&stored) }, Some(&Inputs::default()));
    stored.pin.tries = tries::count(&Facts { policy, ..facts(&stored) }, &Failure::new(Reason::Timeout, ""), "late");
    stored
}

fn later<'a>(stored: &'a Stored, policy: &'a Policy) -> Facts<'a> {
    let now = NOW + Duration::from_secs(60);
    Facts { policy, now, pass_began: now, ..facts(stored) }
}

#[test]
fn the_next_try_is_never_made_in_the_pass_of_the_failure() {
    let policy = policy(1, None, None, Approval::Automatic);
    let stored = after_failure(&policy);
    let slow = Facts { pass_began: NOW - Duration::from_secs(1), ..later(&stored, &policy) };
    let told = Wait::NextTry(Duration::ZERO, Failure::new(Reason::Retrying, "late"));
    assert_eq!(step(&slow, &unchanged(&stored)), Ok(Step::Wait(told)));
}

#[test]
fn a_failed_upgrade_is_remedied_or_tried_again_while_it_has_tries() {
    let exhausted = Step::Fail(Failure::new(Reason::RetriesExceeded, "Failed to upgrade after 1 attempt(s)"));
    for (retries, between, last, expected) in [
        (1, None, None, Step::Reopen),
        (1, Some(Remedy::Rollback), None, ROLL_BACK),
        (1, Some(Remedy::Uninstall), None, Step::BeginUninstall(UninstallCause::Remedy)),
        (0, Some(Remedy::Rollback), None, exhausted),
        (0, None, Some(Remedy::Rollback), ROLL_BACK),
    ] {
        let policy = policy(retries, between, last, Approval::Automatic);
        let stored = after_failure(&policy);
        assert_eq!(step(&later(&stored, &policy), &unchanged(&stored)), Ok(expected), "{retries} {between:?} {last:?}");
    }
}

#[test]
fn neither_a_rollback_nor_the_try_after_it_waits_for_an_approval() {
    let policy = policy(1, Some(Remedy::Rollback), None, Approval::Manual);
    let mut stored = after_failure(&policy);
    let newer = changing(unchanged(&stored), |inputs| inputs.values = "new".into());
    let decision = decide(&later(&stored, &policy), &newer).unwrap();
    assert_eq!(
        (decision.step, decision.gate),
        (ROLL_BACK, Gate::Closed { waits_for: WaitsFor::Approval, until: None })
    );

    let rollback = Entry { copy_of: Some(1), succeeded: true, ..entry(3, Cause::RolledBack, Action::Rollback, "one") };
    stored.pin.entries.push(rollback);
    stored.pin.progress = Default::default();
    stored.pin.progress.given_up = Some("late".into());
    let stored =
        super::fixtures::stored(&stored.pin, &[(1, Superseded, "one"), (2, Failed, "two"), (3, Deployed, "one")]);
    assert_eq!(
        step(&later(&stored, &policy), &unchanged(&stored)),
        Ok(Step::Revise(Cause::SpecChanged, Content::Pinned))
    );
}

#[test]
fn an_input_makes_a_revision_whatever_the_output_and_another_output_is_only_offered() {
    let policy = policy(0, None, None, Approval::Automatic);
    let done = deployed(&upgraded(true));
    let facts = later(&done, &policy);
    assert_eq!(
        step(&facts, &changing(unchanged(&done), |inputs| inputs.values = "new".into())),
        revise(Cause::ValuesChanged)
    );
    assert_eq!(
        step(&facts, &changing(unchanged(&done), |inputs| inputs.chart = "new".into())),
        revise(Cause::ChartChanged)
    );
    let mut looked_up = Findings { fresh_hash: Some("three".into()), ..rendered(&done, "other") };
    assert_eq!(step(&facts, &looked_up), Ok(Step::Rest));
    looked_up.pinned.as_mut().unwrap().changed_lookups.push("Secret/db".into());
    assert!(matches!(step(&facts, &looked_up), Ok(Step::Wait(Wait::Plan { is_applied: true, .. }))));
}
