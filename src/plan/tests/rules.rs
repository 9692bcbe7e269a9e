//! The rules, case by case.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::SignedDuration;

use super::fixtures::*;
use crate::api::policy::{DriftMode, OnFailure, Policy};
use crate::api::status::Cause;
use crate::failure::{Failure, Reason};
use crate::manifest::ObjectKey;
use crate::plan::pods::Replacing;
use crate::plan::probation::Uptime;
use crate::plan::tries::attempt;
use crate::plan::writes::{self, Accepted, Rendered, Write};
use crate::plan::{
    Changes, Content, Facts, Findings, Need, PinnedRender, State, Step, Stored, Unready, Verified, Wait, rollout,
};
use crate::storage::RecordStatus::*;
use crate::storage::{Action, Claim, Entry, Inputs};

#[test]
fn objects_count_as_untouched_only_behind_a_failed_hook_of_the_very_next_revision() {
    for (failed_event, finished_event, revision, expected) in [
        (Some("pre-upgrade"), None, 2, true),
        (Some("pre-upgrade"), None, 3, false),
        (Some("pre-upgrade"), Some("pre-upgrade"), 2, false),
        (Some("post-upgrade"), None, 2, false),
        (None, None, 2, false),
    ] {
        let mut pin = failed();
        pin.entries[1].revision = revision;
        pin.progress.events.extend(finished_event.map(String::from));
        pin.progress.hooks.extend(failed_event.map(|event| crate::storage::HookRun {
            event: event.into(),
            hook: 0,
            started: NOW,
            completed: NOW,
            succeeded: false,
            output: None,
        }));
        let is_untouched = crate::plan::repair::is_untouched_since(&pin, &pin.entries[0]);
        assert_eq!(is_untouched, expected, "{failed_event:?} {finished_event:?} {revision}");
    }
}

#[test]
fn the_state_follows_from_the_pin_and_the_newest_record() {
    let (none, done, begun, failed) = (empty_pin(), upgraded(true), upgraded(false), failed());
    let cases = [
        (&none, None, State::Absent),
        (&none, Some((4, Uninstalled, "x")), State::Absent),
        (&none, Some((4, Deployed, "x")), State::Unpinned),
        (&none, Some((4, Failed, "x")), State::Unpinned),
        (&none, Some((1, PendingInstall, "x")), State::Locked),
        (&done, Some((2, Deployed, "two")), State::Deployed),
        (&done, Some((2, Deployed, "forged")), State::Foreign),
        (&done, Some((3, Deployed, "two")), State::Foreign),
        (&done, Some((1, Superseded, "one")), State::Foreign),
        (&done, Some((2, Superseded, "two")), State::Unfinished),
        (&done, Some((3, PendingRollback, "one")), State::Locked),
        (&done, Some((2, Uninstalling, "two")), State::Locked),
        (&done, Some((2, Uninstalled, "two")), State::Removed),
        (&done, None, State::Removed),
        (&begun, Some((1, Deployed, "one")), State::Unwritten),
        (&begun, None, State::Unwritten),
        (&begun, Some((2, PendingUpgrade, "two")), State::Unfinished),
        (&begun, Some((2, Deployed, "two")), State::Unfinished),
        (&begun, Some((2, PendingUpgrade, "theirs")), State::Locked),
        (&begun, Some((2, Uninstalled, "two")), State::Removed),
        (&failed, Some((2, Failed, "two")), State::Unfinished),
        (&failed, Some((1, Deployed, "one")), State::Foreign),
        (&failed, None, State::Removed),
    ];
    for (row, (pin, newest, expected)) in cases.into_iter().enumerate() {
        assert_eq!(stored(pin, newest.as_slice()).state(), expected, "row {row}: {newest:?}");
    }
}

#[test]
fn with_unchanged_inputs_only_unfinished_or_foreign_work_is_touched() {
    let (done, begun) = (upgraded(true), upgraded(false));
    let adopted = with(upgraded(true), |pin| pin.render.hash = "with other passwords".into());
    let (one, two, theirs) = ((1, Superseded, "one"), (2, Superseded, "two"), (3, Deployed, "theirs"));
    let reverted = |content| Step::Revise(Cause::Reverted, content);
    let cases = [
        (stored(&empty_pin(), &[]), Step::Revise(Cause::Installed, Content::Fresh)),
        (deployed(&done), Step::Rest),
        (stored(&begun, &[(1, Deployed, "one"), (2, PendingUpgrade, "two")]), Step::Resume),
        (unfinished(&failed()), Step::Resume),
        (stored(&begun, &[(1, Deployed, "one")]), Step::Revise(Cause::SpecChanged, Content::Pinned)),
        (stored(&done, &[one, two, (3, Deployed, "two")]), Step::Accept(Content::Pinned)),
        (stored(&done, &[one, two, theirs]), reverted(Content::CopyOf(2))),
        (stored(&done, &[one, theirs]), reverted(Content::Pinned)),
        (stored(&adopted, &[one, theirs]), reverted(Content::Fresh)),
        (stored(&done, &[]), reverted(Content::Reseeded)),
    ];
    for (row, (stored, expected)) in cases.into_iter().enumerate() {
        assert_eq!(step(&facts(&stored), &unchanged(&stored)), Ok(expected), "row {row}");
    }
}

#[test]
fn someone_elses_operation_has_the_timeout_to_finish_even_if_the_spec_changes() {
    let locked = stored(&upgraded(true), &[(3, PendingRollback, "one")]);
    let waiting = Ok(Step::Wait(Wait::Lock(POLICY.timeout - IDLE)));
    assert_eq!(step(&facts(&locked), &fetched(&locked)), waiting);
    assert_eq!(step(&facts(&locked), &changing(fetched(&locked), |inputs| inputs.spec = "new".into())), waiting);
    assert_eq!(step(&Facts { now: NOW + POLICY.timeout, ..facts(&locked) }, &fetched(&locked)), Ok(Step::BreakLock));
}

#[test]
fn a_change_makes_a_revision_unless_a_true_upgrade_would_change_nothing() {
    let (done, failed) = (deployed(&upgraded(true)), unfinished(&failed()));
    let new_chart = |stored, fresh_hash: Option<&str>| {
        let findings = Findings { fresh_hash: fresh_hash.map(String::from), ..rendered(stored, "other") };
        changing(findings, |inputs| inputs.chart = "new".into())
    };
    let cases = [
        (&done, Findings::default(), Err(Need::Inputs)),
        (&done, fetched(&done), Err(Need::PinnedRender)),
        (&done, changing(rendered(&done, "other"), |inputs| inputs.spec = "new".into()), revise(Cause::SpecChanged)),
        (
            &done,
            changing(unchanged(&done), |inputs| inputs.spec = "new".into()),
            Ok(Step::Revise(Cause::SpecChanged, Content::Reseeded)),
        ),
        (&done, changing(fetched(&done), |inputs| inputs.redeploy = "new".into()), revise(Cause::Redeployed)),
        (&done, new_chart(&done, None), Err(Need::FreshRender)),
        (&done, new_chart(&done, Some("two")), Ok(Step::Accept(Content::Fresh))),
        (&done, new_chart(&done, Some("three")), revise(Cause::ChartChanged)),
        (&failed, new_chart(&failed, Some("two")), revise(Cause::ChartChanged)),
    ];
    for (row, (stored, findings, expected)) in cases.into_iter().enumerate() {
        assert_eq!(step(&facts(stored), &findings), expected, "row {row}");
    }
}

#[test]
fn the_cause_that_is_blamed_is_one_that_had_an_effect() {
    let done = deployed(&upgraded(true));
    let differs = || Findings { fresh_hash: Some("three".into()), ..rendered(&done, "other") };
    let new_values = |findings| changing(findings, |inputs| inputs.values = "new".into());
    let new_capabilities = |is_same_with_old_capabilities| {
        let pinned = Some(PinnedRender { have_capabilities_changed: true, ..PinnedRender::default() });
        new_values(Findings { pinned, is_same_with_old_capabilities, ..differs() })
    };
    let verified = Verified::from(&done.pin, &new_values(unchanged(&done)));
    let of_another_pin = with(done.clone(), |stored| stored.pin.render.hash = "earlier".into());
    let outdated = Verified::from(&of_another_pin.pin, &new_values(unchanged(&of_another_pin)));
    let cases = [
        (differs(), None, revise(Cause::LookupChanged)),
        (new_values(differs()), None, revise(Cause::ValuesChanged)),
        (new_values(differs()), verified.as_ref(), revise(Cause::LookupChanged)),
        (new_values(differs()), outdated.as_ref(), revise(Cause::ValuesChanged)),
        (new_capabilities(None), None, Err(Need::RenderWithOldCapabilities)),
        (new_capabilities(Some(true)), None, revise(Cause::CapabilitiesChanged)),
        (new_capabilities(Some(false)), None, revise(Cause::ValuesChanged)),
    ];
    for (row, (findings, verified, expected)) in cases.into_iter().enumerate() {
        assert_eq!(step(&Facts { verified, ..facts(&done) }, &findings), expected, "row {row}");
    }
}

#[test]
fn new_values_that_change_no_output_are_still_due_in_a_later_pass() {
    let done = deployed(&upgraded(true));
    let findings = changing(unchanged(&done), |inputs| (inputs.spec, inputs.values) = ("new".into(), "new".into()));
    let verified = Verified::from(&done.pin, &findings);
    let facts = Facts { spec: spec("new"), is_remote: true, verified: verified.as_ref(), ..facts(&done) };
    assert_eq!(step(&facts, &findings), Ok(Step::Revise(Cause::SpecChanged, Content::Reseeded)));
}

#[test]
fn a_record_with_no_pin_stands_if_the_inputs_could_have_made_it() {
    for (status, resembles, expected) in [
        (Deployed, None, Err(Need::Resemblance)),
        (Deployed, Some(true), Ok(Step::Accept(Content::Fresh))),
        (Deployed, Some(false), revise(Cause::Adopted)),
        (Failed, None, revise(Cause::Adopted)),
    ] {
        let stored = stored(&empty_pin(), &[(4, status, "x")]);
        assert_eq!(step(&facts(&stored), &Findings { resembles, ..fetched(&stored) }), expected);
    }
}

#[test]
fn only_a_failed_upgrade_is_rolled_back_and_only_to_an_intact_record() {
    let policy = Policy { on_failure: OnFailure::Rollback, ..Policy::default() };
    let install = with(failed(), |pin| pin.entries[1].action = Action::Install);
    let probation = |end| deployed(&with(upgraded(true), |pin| pin.progress.probation = Some(end)));
    let without_first = |stored: Stored| with(stored, |stored| drop(stored.records.remove(&1)));
    let cases = [
        (unfinished(&failed()), false, Step::Revise(Cause::RolledBack, Content::CopyOf(1))),
        (unfinished(&upgraded(false)), false, Step::Resume),
        (unfinished(&install), false, Step::Resume),
        (without_first(unfinished(&failed())), false, Step::Resume),
        (probation(NOW + policy.timeout), false, Step::Rest),
        (probation(NOW), false, Step::FailProbation),
        (probation(NOW), true, Step::EndProbation),
        (without_first(probation(NOW)), false, Step::EndProbation),
    ];
    for (row, (stored, is_ready, expected)) in cases.into_iter().enumerate() {
        let uptime = if is_ready { Uptime::since(NOW - IDLE) } else { Uptime::default() };
        let facts = Facts { policy: &policy, is_ready, uptime, ..facts(&stored) };
        assert_eq!(step(&facts, &unchanged(&stored)), Ok(expected), "row {row}");
    }
}

#[test]
fn a_probation_holds_up_no_test_and_counts_only_against_a_revision_that_is_unready() {
    let policy = with(Policy { on_failure: OnFailure::Rollback, ..Policy::default() }, |it| it.tests.enable = true);
    let stored = deployed(&with(upgraded(true), |pin| pin.progress.probation = Some(NOW + IDLE)));
    let facts = Facts { policy: &policy, uptime: Uptime::since(NOW), ..facts(&stored) };
    assert_eq!(step(&facts, &unchanged(&stored)), Ok(Step::Test));

    let findings = changing(rendered(&stored, "other"), |inputs| inputs.spec = "new".into());
    for is_ready in [true, false] {
        let decision = crate::plan::decide(&Facts { spec: spec("new"), is_ready, ..facts }, &findings).unwrap();
        assert_eq!(decision.pin.entries[1].unproven, !is_ready);
    }
}

#[test]
fn no_pod_is_replaced_while_suspended_or_for_drift_that_is_not_repaired() {
    let correction = with(upgraded(true), |pin| pin.entries[0].unproven = true);
    let cases = [
        (deployed(&upgraded(true)), DriftMode::Repair, false, true, Replacing::Carefully),
        (deployed(&correction), DriftMode::Repair, true, false, Replacing::Nothing),
        (deployed(&correction), DriftMode::Disabled, false, false, Replacing::All),
        (deployed(&correction), DriftMode::Disabled, false, true, Replacing::Nothing),
        (deployed(&correction), DriftMode::Report, false, true, Replacing::Nothing),
        (unfinished(&upgraded(false)), DriftMode::Report, false, true, Replacing::Carefully),
    ];
    for (row, (stored, mode, suspend, was_ever_ready, expected)) in cases.into_iter().enumerate() {
        let policy = with(Policy { suspend, ..Policy::default() }, |policy| policy.drift.mode = mode);
        assert_eq!(Replacing::of(&stored, &policy, was_ever_ready), expected, "row {row}");
    }
}

#[test]
fn a_loop_holds_back_only_the_revisions_that_nobody_asked_for() {
    let looping = deployed(&with(upgraded(true), |pin| pin.churn = vec![NOW; 5]));
    let lookup = Findings { fresh_hash: Some("three".into()), ..rendered(&looping, "other") };
    let pinned = Some(PinnedRender { have_capabilities_changed: true, ..PinnedRender::default() });
    let capabilities = Findings { pinned, is_same_with_old_capabilities: Some(true), ..lookup.clone() };
    let delayed = |cause| Ok(Step::Wait(Wait::Churn(NOW + SignedDuration::from_mins(1), cause)));
    for (findings, expected) in [
        (lookup.clone(), delayed(Cause::LookupChanged)),
        (capabilities, delayed(Cause::CapabilitiesChanged)),
        (changing(lookup.clone(), |inputs| inputs.values = "new".into()), revise(Cause::ValuesChanged)),
        (changing(lookup, |inputs| inputs.chart = "new".into()), revise(Cause::ChartChanged)),
    ] {
        assert_eq!(step(&facts(&looping), &findings), expected);
    }
}

#[test]
fn a_suspended_release_stays_so_whatever_its_inputs_are() {
    let (done, policy) = (deployed(&upgraded(true)), Policy { suspend: true, ..Policy::default() });
    for (spec, is_applied) in [(spec(""), true), (spec("new"), false), (None, false)] {
        let facts = Facts { policy: &policy, spec, ..facts(&done) };
        assert_eq!(step(&facts, &without_chart()), Ok(Step::Suspend { is_applied }));
    }
}

#[test]
fn an_outage_of_the_source_is_a_failure_only_if_the_spec_is_not_applied() {
    let (done, outage) = (deployed(&upgraded(true)), Failure::new(Reason::SourceUnavailable, "down"));
    let findings = Findings { inputs: Some(Err(outage.clone())), ..Findings::default() };
    assert_eq!(step(&facts(&done), &findings), Ok(Step::Wait(Wait::Source(outage.clone()))));
    assert_eq!(step(&Facts { spec: spec("new"), ..facts(&done) }, &findings), Ok(Step::Fail(outage)));
}

#[test]
fn an_unreadable_object_holds_up_no_change_and_fails_no_probation() {
    let forbidden = Failure::new(Reason::Forbidden, "no");
    let on_probation = deployed(&with(upgraded(true), |pin| pin.progress.probation = Some(NOW)));
    let facts = Facts { repair_failure: Some(&forbidden), ..facts(&on_probation) };
    assert_eq!(step(&facts, &unchanged(&on_probation)), Ok(Step::Fail(forbidden.clone())));
    let findings = changing(rendered(&on_probation, "other"), |inputs| inputs.spec = "new".into());
    assert_eq!(step(&Facts { spec: spec("new"), ..facts }, &findings), revise(Cause::SpecChanged));
}

#[test]
fn dependencies_hold_up_a_new_render_and_nothing_else() {
    let (absent, failed) = (stored(&empty_pin(), &[]), unfinished(&failed()));
    let db = Unready { each: vec!["db".into()], ..Unready::default() };
    for (stored, dependencies, expected) in [
        (&absent, None, Err(Need::Dependencies)),
        (&absent, Some(db.clone()), Ok(Step::Wait(Wait::Dependencies(db.clone())))),
        (&failed, Some(db), Ok(Step::Resume)),
    ] {
        assert_eq!(step(&facts(stored), &Findings { dependencies, ..unchanged(stored) }), expected);
    }
}

#[test]
fn an_attempt_that_has_just_failed_waits_and_any_other_goes_ahead() {
    let failed = unfinished(&failed());
    let facts =
        Facts { blocked_attempt: attempt(&facts(&failed), &unchanged(&failed), &Step::Resume), ..facts(&failed) };
    assert_eq!(step(&facts, &unchanged(&failed)), Ok(Step::Wait(Wait::Retry)));
    assert_eq!(step(&Facts { generation: 2, ..facts }, &unchanged(&failed)), Ok(Step::Resume));
    assert_eq!(step(&facts, &rendered(&failed, "other")), revise(Cause::LookupChanged));
}

#[test]
fn an_object_is_not_pruned_because_discovery_has_changed_its_mind_about_the_namespace() {
    let key = |namespace| ObjectKey::new("example.com", "Widget", namespace, "main");
    for (held, wanted, pruned) in [("", "shop", 0), ("shop", "", 0), ("shop", "shop", 0), ("shop", "bank", 1)] {
        let pin = with(empty_pin(), |pin| pin.inventory = [(key(held), Claim::Held)].into());
        assert_eq!(rollout::unwanted(&pin, &BTreeSet::from([key(wanted)])).len(), pruned, "{held:?} {wanted:?}");
    }
}

#[test]
fn new_inputs_and_a_rollback_are_other_attempts() {
    let failed = unfinished(&failed());
    let attempt = |findings, step| attempt(&facts(&failed), &findings, &step);
    let attempts = BTreeSet::from([
        attempt(unchanged(&failed), Step::Resume),
        attempt(changing(unchanged(&failed), |inputs| inputs.values = "new".into()), Step::Resume),
        attempt(changing(unchanged(&failed), |inputs| inputs.chart = "new".into()), Step::Resume),
        attempt(unchanged(&failed), Step::Revise(Cause::RolledBack, Content::CopyOf(1))),
    ]);
    assert_eq!(attempts.len(), 4);
}

#[test]
fn a_suspended_release_shows_a_rollback_and_an_unreadable_object() {
    let (policy, forbidden) = (Policy { suspend: true, ..Policy::default() }, Failure::new(Reason::Forbidden, "no"));
    let rolled_back = deployed(&with(upgraded(true), |pin| pin.progress.given_up = Some("why".into())));
    let (facts, none) = (Facts { policy: &policy, ..facts(&rolled_back) }, without_chart());
    assert_eq!(step(&facts, &none), Ok(Step::Suspend { is_applied: false }));
    assert_eq!(step(&Facts { repair_failure: Some(&forbidden), ..facts }, &none), Ok(Step::Fail(forbidden.clone())));
}

#[test]
fn a_revision_that_never_got_its_record_stays_an_install_or_a_copy() {
    let install = with(empty_pin(), |pin| pin.entries = vec![entry(1, Cause::Installed, Action::Install, "one")]);
    let install = stored(&install, &[]);
    let new_spec = changing(rendered(&install, "other"), |inputs| inputs.spec = "new".into());
    assert_eq!(step(&facts(&install), &new_spec), revise(Cause::Installed));

    let copy = Entry { copy_of: Some(1), ..entry(3, Cause::RolledBack, Action::Rollback, "one") };
    let copy = unfinished(&with(upgraded(false), |pin| pin.entries.push(copy)));
    assert_eq!(step(&facts(&copy), &unchanged(&copy)), Ok(Step::Revise(Cause::RolledBack, Content::CopyOf(1))));
}

#[test]
fn a_record_that_a_running_helm_test_has_rewritten_is_not_reverted() {
    let hook = serde_json::json!({"name": "check", "events": ["test"], "last_run": {"phase": "Running"}});
    let testing = with(record(2, "two"), |record| record.hooks = vec![serde_json::from_value(hook).unwrap()]);
    let stored = with(deployed(&upgraded(true)), |stored| add_record(stored, Arc::new(testing), Deployed, NOW - IDLE));
    assert_eq!(step(&facts(&stored), &Findings::default()), Ok(Step::Wait(Wait::Briefly(POLICY.timeout - IDLE))));
}

#[test]
fn at_rest_only_a_chart_with_lookups_has_its_new_inputs_written() {
    let inputs = with(Inputs::default(), |inputs| inputs.values = "new".into());
    assert!(writes::rest(&deployed(&upgraded(true)), &inputs, None).is_none());
    let looks_up = with(upgraded(true), |pin| pin.render.lookups = [Default::default()].into());
    let written = writes::rest(&deployed(&looks_up), &inputs, None);
    assert!(matches!(written, Some(Write::Pin(pin)) if pin.inputs == inputs));
}

#[test]
fn a_rollback_is_forgotten_once_another_render_is_accepted() {
    let rolled_back = deployed(&with(upgraded(true), |pin| pin.progress.given_up = Some("why".into())));
    for (hash, is_forgotten) in [("two", false), ("other", true)] {
        let render = with(rolled_back.pin.render.clone(), |render| render.hash = hash.into());
        let written = writes::accept(
            &rolled_back,
            Accepted { render: Rendered { inputs: Inputs::default(), snapshot: render }, adopted: None },
            &Policy::default(),
            NOW,
        )
        .pop();
        assert!(matches!(written, Some(Write::Pin(pin)) if pin.progress.given_up.is_none() == is_forgotten), "{hash}");
    }
}

/// The writes that begin a rollback to revision 1, after revision 2 has failed its probation.
fn begin_rollback(stored: &Stored, policy: &Policy) -> Vec<Write> {
    let revision = revision(Cause::RolledBack, Content::CopyOf(1), record(3, "one"), None);
    writes::begin(stored, revision, &Changes::default(), policy, NOW)
}

#[test]
fn a_failure_that_only_the_pin_has_is_put_on_the_record_before_the_next_revision() {
    let written = begin_rollback(&deployed(&failed()), &POLICY);
    assert!(matches!(written[..], [Write::SetStatus(2, Failed, _), Write::Pin(_), Write::CreateRecord(..)]));
}

#[test]
fn history_is_trimmed_to_its_limit_but_for_the_original_of_a_copy() {
    let policy = Policy { history_limit: 1, ..Policy::default() };
    let mut stored = stored(&failed(), &[(1, Superseded, "one"), (2, Failed, "two")]);
    let Write::Pin(pin) = begin_rollback(&stored, &policy).remove(0) else { panic!("the pin is written first") };
    stored.pin = *pin;
    assert!(matches!(rollout::trim_history(&stored, &policy)[..], [Write::DeleteRecord(2)]));
}
