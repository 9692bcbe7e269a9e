//! The conditions that tell how a HelmRelease's last actions ended, in helm-controller's words.

use super::status::Snapshot;
use crate::api::status::{Condition, Truth};
use crate::status_format::ReleaseView;
use crate::storage::{Action, FailedTry, TestResult};

pub const RELEASED: &str = "Released";
pub const TEST_SUCCESS: &str = "TestSuccess";
pub const REMEDIATED: &str = "Remediated";

/// `newest` is the first snapshot of the history.
pub fn of_release(release: &ReleaseView, newest: Option<&Snapshot>) -> Vec<Condition> {
    let (pin, mut all) = (&release.stored.pin, Vec::new());
    let name = |revision: u32, chart: &str| format!("release {}.v{revision} with chart {chart}", release.name);
    let failed = pin.tries.last.as_ref();
    let of_failure = |failed: &FailedTry| match failed.is_test {
        true => vec![
            succeeded(failed.action, &name(failed.revision, &failed.chart)),
            tests_failed(&name(failed.revision, &failed.chart), &failed.message),
        ],
        false => vec![action_failed(
            failed.action,
            &format!("release {} with chart {}", release.name, failed.chart),
            &failed.message,
        )],
    };
    let Some(last) = pin.entries.last() else {
        if let Some(failed) = failed.filter(|failed| failed.is_uninstalled) {
            let message = format!("Helm uninstall remediation for {} succeeded", name(failed.revision, &failed.chart));
            all = of_failure(failed);
            all.push(Condition::new(REMEDIATED, Truth::True, "UninstallSucceeded", message));
        }
        return all;
    };
    let failure = pin.progress.failure.as_ref();
    let chart = |snapshot: &Snapshot| format!("{}@{}", snapshot.chart_name, snapshot.chart_version);
    let newest = newest.filter(|newest| newest.version == last.revision);
    match (last.action, newest) {
        // A hold is what a person wants, and no remedy, so the release is ready and its dependents go on.
        (Action::Rollback, Some(newest)) if pin.hold.is_some() && last.succeeded => {
            let target = name(last.copy_of.unwrap_or_default(), &chart(newest));
            let message = format!("Helm rollback to previous {target} succeeded");
            all.push(Condition::new(RELEASED, Truth::True, "RollbackSucceeded", message));
        }
        (Action::Rollback, _) => {
            all.extend(failed.map(of_failure).unwrap_or_default());
            let target = name(last.copy_of.unwrap_or_default(), &newest.map(chart).unwrap_or_default());
            let (truth, reason, end) = match failure {
                Some(message) => (Truth::False, "RollbackFailed", format!("failed: {message}")),
                None if last.succeeded => (Truth::True, "RollbackSucceeded", "succeeded".into()),
                None => return all,
            };
            all.push(Condition::new(REMEDIATED, truth, reason, format!("Helm rollback to previous {target} {end}")));
        }
        (action, Some(newest)) if last.succeeded => {
            let (name, is_install) =
                (name(last.revision, &chart(newest)), newest.is_of_install() || last.revision == 1);
            all.push(succeeded(if is_install { Action::Install } else { action }, &name));
            all.extend(release.policy.tests.enable.then(|| tests(&name, newest, pin.progress.tests.as_ref())));
        }
        (action, _) => {
            let subject = format!("release {} with chart {}", release.name, pin.inputs.chart);
            all.extend(failure.map(|message| action_failed(action, &subject, message)));
        }
    }
    all
}

/// The start of the message of a failed action, which names only the action, the release and the chart.
pub fn without_cause(message: &str) -> &str {
    message.split_once(": ").map_or("Helm failed", |(action, _)| action)
}

fn succeeded(action: Action, subject: &str) -> Condition {
    let reason = if action == Action::Install { "InstallSucceeded" } else { "UpgradeSucceeded" };
    Condition::new(RELEASED, Truth::True, reason, format!("Helm {} succeeded for {subject}", action.word()))
}

pub fn action_failed(action: Action, subject: &str, message: &str) -> Condition {
    let reason = if action == Action::Install { "InstallFailed" } else { "UpgradeFailed" };
    Condition::new(RELEASED, Truth::False, reason, format!("Helm {} failed for {subject}: {message}", action.word()))
}

fn tests_failed(subject: &str, message: &str) -> Condition {
    Condition::new(TEST_SUCCESS, Truth::False, "TestFailed", format!("Helm test failed for {subject}: {message}"))
}

fn tests(subject: &str, snapshot: &Snapshot, result: Option<&TestResult>) -> Condition {
    let Some(hooks) = &snapshot.test_hooks else {
        return Condition::new(
            TEST_SUCCESS,
            Truth::Unknown,
            "AwaitingTests",
            format!("Helm {subject} is awaiting tests"),
        );
    };
    let outcome = match (result, hooks.iter().find(|(_, run)| run.phase.as_deref() == Some("Failed")), hooks.len()) {
        (Some(TestResult::Failed(message)), ..) => return tests_failed(subject, message),
        (None, Some((name, _)), _) => return tests_failed(subject, &format!("the hook {name} has failed")),
        (.., 0) => "no test hooks".into(),
        (.., 1) => "1 test hook completed successfully".into(),
        (.., count) => format!("{count} test hooks completed successfully"),
    };
    Condition::new(TEST_SUCCESS, Truth::True, "TestSucceeded", format!("Helm test succeeded for {subject}: {outcome}"))
}
