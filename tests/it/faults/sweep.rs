//! Each kind of fault at each point of each operation, compared with an undisturbed run.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::LazyLock;

use super::round::{self, MOST_TRIALS};
use super::trial::{Fault, Operation, Outcome, Trial};

/// Chooses the points of the quick tests.
const SEED: u64 = 1;

static UNDISTURBED: LazyLock<BTreeMap<Operation, (Trial, Outcome)>> = LazyLock::new(|| {
    let runs = round::run(Fault::None, &Operation::ALL.map(|operation| (operation, 1)));
    runs.into_iter().map(|run| (run.0.operation, run)).collect()
});

fn points(fault: Fault, operation: Operation) -> Vec<(Operation, usize)> {
    let (run, _) = &UNDISTURBED[&operation];
    let last = if fault == Fault::Error { run.requests } else { run.writes };
    (1..=last).map(|point| (operation, point)).collect()
}

fn every_point(fault: Fault, operations: &[Operation]) -> Vec<(Operation, usize)> {
    operations.iter().flat_map(|operation| points(fault, *operation)).collect()
}

/// Two points of each operation.
fn some_points(fault: Fault, operations: &[Operation]) -> Vec<(Operation, usize)> {
    let two = |operation: &Operation| {
        let mut points = points(fault, *operation);
        points.sort_by_key(|point| BuildHasherDefault::<DefaultHasher>::default().hash_one((SEED, fault, point)));
        points.into_iter().take(2)
    };
    operations.iter().flat_map(two).collect()
}

fn assert_harmless(fault: Fault, points: &[(Operation, usize)]) {
    let (mut tried, mut harm) = (BTreeMap::<Operation, usize>::new(), Vec::new());
    for (trial, outcome) in points.chunks(MOST_TRIALS).flat_map(|points| round::run(fault, points)) {
        *tried.entry(trial.operation).or_default() += usize::from(trial.is_struck);
        let (_, expected) = &UNDISTURBED[&trial.operation];
        if outcome != *expected {
            harm.push(format!("{trial:?}\n  ended with {outcome:?}\n  instead of {expected:?}"));
        }
    }
    let total: usize = tried.values().sum();
    println!("{fault:?}: {total} fault points tried, {tried:?}");
    assert!(harm.is_empty(), "{} runs differ from the undisturbed one:\n{}", harm.len(), harm.join("\n"));
    assert!(2 * total > points.len(), "only {total} of {} runs came as far as their fault", points.len());
}

#[test]
fn the_undisturbed_runs_do_what_their_names_say() {
    let outcome = |operation| &UNDISTURBED[&operation].1;
    let history = |operation| outcome(operation).objects["ChartRelease/NAME"].as_str();
    let hooks = |operation| outcome(operation).created.iter().filter(|name| name.starts_with("pods/")).count();
    assert!(history(Operation::Install).ends_with(r#"1,[[1,"deployed","Installed"]]]"#));
    assert!(history(Operation::Upgrade).contains(r#"[2,"deployed","SpecChanged"],[1,"superseded","Installed"]"#));
    assert!(history(Operation::Rollback).contains(r#"[3,"deployed","RolledBack"],[1,"superseded","Installed"]"#));
    assert!(history(Operation::Hold).contains(r#"[3,"deployed","RolledBack"]"#));
    assert!(history(Operation::Resume).contains(r#"[4,"deployed","SpecChanged"]"#));
    assert_eq!(outcome(Operation::Upgrade).deleted, ["configmaps/NAME-edition-1"]);
    assert_eq!(outcome(Operation::Uninstall).objects, BTreeMap::new());
    assert_eq!(Operation::ALL.map(hooks), [0, 0, 2, 1, 2, 0, 0, 1, 0, 0]);
    assert_eq!(Operation::ALL.map(|operation| outcome(operation).passwords_used), [2, 3, 3, 3, 2, 2, 3, 3, 4, 3]);
    assert!(Operation::ALL.into_iter().all(|operation| outcome(operation).passwords_are_as_recorded));
}

#[test]
fn a_kill_after_any_write_of_an_install_or_an_upgrade_leaves_no_trace() {
    assert_harmless(Fault::Kill, &every_point(Fault::Kill, &Operation::ALL[..2]));
}

#[test]
fn a_kill_in_any_other_operation_leaves_no_trace() {
    assert_harmless(Fault::Kill, &some_points(Fault::Kill, &Operation::ALL[2..]));
}

#[test]
fn a_failed_request_leaves_no_trace() {
    assert_harmless(Fault::Error, &some_points(Fault::Error, &Operation::ALL));
}

#[test]
fn a_lost_reply_leaves_no_trace() {
    assert_harmless(Fault::LostReply, &some_points(Fault::LostReply, &Operation::ALL));
}

#[test]
fn dropped_events_and_stale_lists_leave_no_trace() {
    assert_harmless(Fault::StaleView, &some_points(Fault::StaleView, &Operation::ALL));
}

#[test]
fn failing_discovery_of_one_group_leaves_no_trace() {
    assert_harmless(Fault::Discovery, &some_points(Fault::Discovery, &Operation::ALL));
}

/// `cargo test --test it faults::sweep::whole -- --ignored --nocapture`
mod whole {
    use super::*;

    fn sweep(fault: Fault) {
        assert_harmless(fault, &every_point(fault, &Operation::ALL));
    }

    #[test]
    #[ignore = "takes minutes"]
    fn a_kill_after_every_write() {
        sweep(Fault::Kill);
    }

    #[test]
    #[ignore = "takes minutes"]
    fn an_error_for_every_request() {
        sweep(Fault::Error);
    }

    #[test]
    #[ignore = "takes minutes"]
    fn a_lost_reply_for_every_write() {
        sweep(Fault::LostReply);
    }

    #[test]
    #[ignore = "takes minutes"]
    fn a_stale_view_after_every_write() {
        sweep(Fault::StaleView);
    }

    #[test]
    #[ignore = "takes minutes"]
    fn failing_discovery_after_every_write() {
        sweep(Fault::Discovery);
    }
}
