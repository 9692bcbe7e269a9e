//! A HelmRelease's status, from the one that it has, what a pass has found, and how that pass ended.

use serde::Deserialize;
use serde_json::Value;

use super::conditions::{self, RELEASED, REMEDIATED, TEST_SUCCESS};
use super::describe::Description;
use super::status::{HelmReleaseStatus, ReleaseAction};
use crate::api::status::{
    Condition, DRIFTED, HEALTHY, HELD, READY, RECONCILED, RECONCILING, STALLED, Status, Truth, UPGRADE_PENDING,
};
use crate::failure::{Failure, Reason};
use crate::manifest::{is_being_deleted, text};
use crate::message::{printable, some_of};
use crate::plan::Outcome;
use crate::plan::status::{Details, Report};
use crate::status_format::StatusInput;
use crate::storage::Action;

const ORDER: [&str; 7] = [STALLED, RECONCILING, READY, RELEASED, TEST_SUCCESS, REMEDIATED, DRIFTED];
/// The CRD's limit is twice this.
const LONGEST_MESSAGE: usize = 16 << 10;

/// The stored status as the commands read it. Its history has no causes, and is left out.
pub fn in_shared_terms(resource: &Value) -> Status {
    let status = HelmReleaseStatus::of(resource);
    let mut conditions = status.conditions().to_vec();
    // A generation that keeps failing never counts as observed, although the conditions are about it.
    let generations = conditions.iter().filter_map(|condition| condition.observed_generation);
    let observed_generation = generations.chain(status.observed_generation).max().unwrap_or(-1);
    let waits = |ready: &Condition| ready.kind == READY && ready.reason == Reason::UpgradePending.name();
    if !conditions.iter().any(waits) && resource["spec"]["suspend"] != true {
        conditions.push(Condition::new(RECONCILED, Truth::True, "Reconciled", ""));
    }
    let deployed = status.history().iter().find(|snapshot| snapshot.status == "deployed");
    Status {
        observed_generation,
        revision: deployed.map(|snapshot| snapshot.version),
        chart_version: deployed.map(|snapshot| snapshot.chart_version.clone()),
        conditions,
        ..Status::default()
    }
}

/// The status that is to replace `old`.
pub fn of(
    input: &StatusInput,
    old: &HelmReleaseStatus,
    details: Option<&Details>,
    retries_by_default: bool,
) -> HelmReleaseStatus {
    let StatusInput { resource, summary, report, .. } = *input;
    let generation = resource["metadata"]["generation"].as_i64();
    let mut status = old.clone();
    let requests = details.map(|details| details.requests.clone()).unwrap_or_default();
    status.last_handled_reconcile_at = requests.pass.or(status.last_handled_reconcile_at);
    if resource["spec"]["suspend"] == true {
        status.observed_generation = generation;
        return status;
    }
    // A request to force or to reset stays open during a suspension, and takes effect after it.
    status.last_handled_force_at = requests.force.or(status.last_handled_force_at);
    status.last_handled_reset_at = requests.reset.or(status.last_handled_reset_at);
    let is_deleted = is_being_deleted(resource);
    if !is_deleted && let Some(Ok(description)) = details.map(|details| Description::deserialize(&details.described)) {
        description.apply_to(&mut status);
    }
    let mut all = status.conditions.take().unwrap_or_default();
    let is_ours = |condition: &Condition| [HELD, UPGRADE_PENDING].contains(&&*condition.kind);
    all.retain(|one| !is_ours(one) && ![STALLED, RECONCILING, READY, DRIFTED, HEALTHY].contains(&&*one.kind));
    all.extend(summary.conditions.iter().filter(|one| is_ours(one)).cloned());
    let is_settled =
        Verdict { resource, status: &mut status, all: &mut all, is_deleted, retries_by_default }.add(&report.outcome);
    if is_settled {
        status.observed_generation = generation;
    }
    if let Some(stall) = lasting_stall(old.conditions(), generation, &report.outcome) {
        all.retain(|condition| condition.kind != RECONCILING);
        all.push(stall.clone());
    }
    // A release that has only ever failed has nothing to drift from.
    let has_succeeded = status.history().iter().any(|snapshot| ["deployed", "superseded"].contains(&&*snapshot.status));
    if status.is_installed() && has_succeeded {
        all.extend(drift(resource, report));
    }
    all.extend(health(&all, old, &status, report));
    all.sort_by_key(|condition| ORDER.iter().position(|kind| *kind == condition.kind).unwrap_or(ORDER.len()));
    for condition in &mut all {
        condition.message = printable(&condition.message[..condition.message.floor_char_boundary(LONGEST_MESSAGE)]);
        let same = old.conditions().iter().find(|old| old.kind == condition.kind && old.status == condition.status);
        let same = same.filter(|old| old.reason == condition.reason && old.message == condition.message);
        let since = same.and_then(|old| old.last_transition_time.clone());
        condition.last_transition_time = since.or_else(|| Some(format!("{:.0}", input.surroundings.now)));
        condition.observed_generation = generation;
    }
    status.conditions = Some(all);
    status
}

/// The stall that outlasts a source's or the cluster's silence. Only status remembers one that helm-controller has declared,
/// and without it the failed upgrade would be made again.
fn lasting_stall<'a>(old: &'a [Condition], generation: Option<i64>, outcome: &Outcome) -> Option<&'a Condition> {
    let (Outcome::Unconfirmed(failure) | Outcome::Waiting(failure) | Outcome::Failed(failure)) = outcome else {
        return None;
    };
    let is_silence = matches!(
        failure.reason,
        Reason::ChartPending
            | Reason::SourceNotReady
            | Reason::SourceNotFound
            | Reason::SourceUnavailable
            | Reason::VersionWithdrawn
            | Reason::ApiUnavailable
    );
    let stall = old.iter().find(|old| old.kind == STALLED && old.reason == Reason::RetriesExceeded.name())?;
    (is_silence && stall.observed_generation == generation).then_some(stall)
}

/// `Ready` says only how the last action ended. This condition says when the workloads belie it, and since when they no longer do.
fn health(all: &[Condition], old: &HelmReleaseStatus, new: &HelmReleaseStatus, report: &Report) -> Option<Condition> {
    let objects = &report.objects;
    let revision = |status: &HelmReleaseStatus| status.newest().map(|snapshot| snapshot.version);
    let before = old.conditions().iter().find(|it| it.kind == HEALTHY).filter(|_| revision(old) == revision(new));
    let is_at_rest = |it: &Condition| it.kind == READY && (it.status == Truth::True || it.reason == UPGRADE_PENDING);
    all.iter().find(|it| is_at_rest(it))?;
    if objects.unready.is_empty() {
        return before.map(|_| Condition::new(HEALTHY, Truth::True, "Healthy", "all workloads have rolled out"));
    }
    // Even an annotation gives a workload a new generation, which says nothing of its Pods.
    let was_judged = revision(old) == revision(new) && old.conditions().iter().any(is_at_rest);
    if objects.unready.len() == objects.unobserved && was_judged {
        return before.cloned();
    }
    Some(Condition::new(HEALTHY, Truth::False, "Unhealthy", some_of(objects.unready.iter().cloned(), "; ")))
}

fn drift(resource: &Value, summary: &Report) -> Option<Condition> {
    let findings = summary.objects.drifted.iter().chain(&summary.objects.contested).cloned();
    let (findings, mode) = (some_of(findings, "; "), text(&resource["spec"]["driftDetection"]["mode"]));
    // The annotation with the policy may ask for drift to be reported, although the spec doesn't.
    (matches!(mode, "enabled" | "warn") || !findings.is_empty()).then(|| match findings.is_empty() {
        true => Condition::new(DRIFTED, Truth::False, "NoDriftDetected", "No drift detected against the cluster state"),
        false => Condition::new(DRIFTED, Truth::True, "DriftDetected", findings),
    })
}

/// Adds `Ready`, and `Reconciling` or `Stalled`, to the conditions of the actions.
struct Verdict<'a> {
    resource: &'a Value,
    status: &'a mut HelmReleaseStatus,
    all: &'a mut Vec<Condition>,
    is_deleted: bool,
    /// Whether an action without a strategy has `RetryOnFailure`.
    retries_by_default: bool,
}

impl Verdict<'_> {
    /// Returns whether the generation counts as observed, because nothing more comes of it for now.
    fn add(&mut self, outcome: &Outcome) -> bool {
        let (Outcome::Unconfirmed(failure) | Outcome::Waiting(failure) | Outcome::Failed(failure)) = outcome else {
            self.copy_into_ready();
            return true;
        };
        let message = &failure.message;
        match failure.reason {
            Reason::TestFailed => self.copy_into_ready(),
            Reason::RetriesExceeded | Reason::MissingRollbackTarget => {
                self.copy_into_ready();
                self.push(STALLED, Truth::True, failure.reason.name(), message);
            }
            Reason::AccessDenied
            | Reason::InvalidExpression
            | Reason::UnsupportedField
            | Reason::InvalidSpec
            | Reason::LimitExceeded => {
                self.push(READY, Truth::False, failure.reason.name(), message);
                self.push(STALLED, Truth::True, failure.reason.name(), message);
            }
            Reason::UpgradePending => {
                self.push(READY, Truth::False, failure.reason.name(), message);
                return false;
            }
            // A spec that was settled before the version went is as ready as it was.
            Reason::VersionWithdrawn if self.status.has_observed(self.resource) => {
                self.copy_into_ready();
                self.push(RECONCILING, Truth::True, failure.reason.name(), message);
            }
            Reason::Retrying => {
                self.copy_into_ready();
                self.push(RECONCILING, Truth::True, "ProgressingWithRetry", "retrying after a failure");
                return self.retries_on_failure();
            }
            Reason::Progressing | Reason::ChartPending | Reason::OperationInProgress => {
                self.push(READY, Truth::Unknown, "Progressing", message);
                self.push(RECONCILING, Truth::True, "Progressing", message);
                return false;
            }
            _ => {
                self.add_failure(failure);
                let is_of_action = self
                    .all
                    .iter()
                    .any(|one| one.kind == READY && ["InstallFailed", "UpgradeFailed"].contains(&&*one.reason));
                let is_scheduled = is_of_action && self.retries_on_failure();
                let reason = if is_scheduled { "ProgressingWithRetry" } else { "Progressing" };
                self.push(RECONCILING, Truth::True, reason, message);
                return is_scheduled;
            }
        }
        true
    }

    /// Whether the action that was last attempted has the strategy `RetryOnFailure`.
    fn retries_on_failure(&self) -> bool {
        let action = match self.status.last_attempted_release_action {
            Some(ReleaseAction::Install) => "install",
            Some(ReleaseAction::Upgrade) => "upgrade",
            None => return false,
        };
        let strategy = self.resource["spec"][action]["strategy"]["name"].as_str();
        strategy.map_or(self.retries_by_default, |name| name == "RetryOnFailure")
    }

    fn push(&mut self, kind: &str, truth: Truth, reason: &str, message: &str) {
        self.all.push(Condition::new(kind, truth, reason, message));
    }

    fn copy_into_ready(&mut self) {
        let ignores_tests = self.resource["spec"]["test"]["ignoreFailures"] == true;
        // As in helm-controller, `Ready` goes on naming the failure after an uninstall, and names a rollback in its place.
        let is_failure = |one: &Condition| {
            one.status == Truth::False && (one.kind == RELEASED || one.kind == TEST_SUCCESS && !ignores_tests)
        };
        let is_uninstall = |one: &Condition| one.kind == REMEDIATED && one.reason == "UninstallSucceeded";
        let names_failure = self.all.iter().any(is_uninstall) && self.all.iter().any(is_failure);
        let counts = |kind: &&str| match *kind {
            TEST_SUCCESS => !ignores_tests,
            REMEDIATED => !names_failure,
            _ => true,
        };
        let mut kinds = [REMEDIATED, TEST_SUCCESS, RELEASED].into_iter().filter(counts);
        let Some(first) = kinds.find_map(|kind| self.all.iter().find(|condition| condition.kind == kind)).cloned()
        else {
            return self.push(READY, Truth::Unknown, "Progressing", "reconciliation in progress");
        };
        let truth = if first.kind == REMEDIATED { Truth::False } else { first.status };
        self.push(READY, truth, &first.reason, &first.message);
    }

    /// For a failure that wrote no record, and so uses no try.
    fn add_failure(&mut self, failure: &Failure) {
        let is_of_schema = failure.culprit().is_some();
        let reason = match failure.reason {
            _ if self.is_deleted => "UninstallFailed",
            Reason::DependencyNotReady | Reason::DependencyCycle => "DependencyNotReady",
            Reason::SourceNotReady => "SourceNotReady",
            Reason::VersionWithdrawn | Reason::ChartNotFound => failure.reason.name(),
            Reason::SourceNotFound
            | Reason::SourceUnavailable
            | Reason::SourceUnauthorized
            | Reason::SourceInvalid
            | Reason::RepositoryNotAllowed
            | Reason::DigestMismatch
            | Reason::ChartInvalid => "ArtifactFailed",
            Reason::VersionMismatch => "ChartMutateError",
            Reason::ReferenceNotFound | Reason::ValuesInvalid if !is_of_schema => "ValuesError",
            Reason::KubeConfigInvalid
            | Reason::KubeConfigNotFound
            | Reason::KubeConfigUnauthorized
            | Reason::ClusterUnreachable => "RESTClientError",
            Reason::ApiUnavailable | Reason::InternalError | Reason::UnknownFormat | Reason::ChurnDetected => {
                "ReconcileError"
            }
            _ => return self.add_failed_action(failure),
        };
        self.push(READY, Truth::False, reason, &failure.message);
    }

    fn add_failed_action(&mut self, failure: &Failure) {
        let is_upgrade = self.status.is_installed();
        let action = if is_upgrade { Action::Upgrade } else { Action::Install };
        let [namespace, name] = ["namespace", "name"].map(|field| text(&self.resource["metadata"][field]));
        let failed = conditions::action_failed(action, &format!("HelmRelease {namespace}/{name}"), &failure.message);
        self.push(READY, Truth::False, &failed.reason, &failed.message);
        self.all.retain(|condition| ![RELEASED, TEST_SUCCESS, REMEDIATED].contains(&&*condition.kind));
        self.all.push(failed);
        self.status.failures = Some(self.status.failures.unwrap_or(0).max(1));
        self.status.last_attempted_release_action =
            Some(if is_upgrade { ReleaseAction::Upgrade } else { ReleaseAction::Install });
    }
}
