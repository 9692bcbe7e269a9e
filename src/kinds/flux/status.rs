//! A HelmRelease's status, from the one that it has, what a pass has found, and how that pass ended.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::conditions::{self, RELEASED, REMEDIATED, TEST_SUCCESS};
use crate::api::status::{
    Condition, DRIFTED, HELD, READY, RECONCILED, RECONCILING, STALLED, Status, Truth, UPGRADE_PENDING,
};
use crate::failure::{Failure, Reason};
use crate::manifest::{is_being_deleted, items, text};
use crate::message::{printable, some_of};
use crate::plan::Outcome;
use crate::plan::status::{Details, Report};
use crate::storage::Action;

const ORDER: [&str; 7] = [STALLED, RECONCILING, READY, RELEASED, TEST_SUCCESS, REMEDIATED, DRIFTED];
/// The CRD's limit is twice this.
const LONGEST_MESSAGE: usize = 16 << 10;

pub fn conditions_of(status: &Value) -> Vec<Condition> {
    items(&status["conditions"]).iter().filter_map(|condition| Condition::deserialize(condition).ok()).collect()
}

/// The stored status as the commands read it. Its history has no causes, and is left out.
pub fn in_our_terms(resource: &Value) -> Status {
    let (status, mut conditions) = (&resource["status"], conditions_of(&resource["status"]));
    // A generation that keeps failing never counts as observed, although the conditions are about it.
    let generations = conditions.iter().filter_map(|condition| condition.observed_generation);
    let observed_generation = generations.chain(status["observedGeneration"].as_i64()).max().unwrap_or(-1);
    let waits = |ready: &Condition| ready.kind == READY && ready.reason == Reason::UpgradePending.name();
    if !conditions.iter().any(waits) && resource["spec"]["suspend"] != true {
        conditions.push(Condition::new(RECONCILED, Truth::True, "Reconciled", ""));
    }
    let deployed = items(&status["history"]).iter().find(|snapshot| snapshot["status"] == "deployed");
    Status {
        observed_generation,
        revision: deployed.and_then(|snapshot| u32::deserialize(&snapshot["version"]).ok()),
        chart_version: deployed.map(|snapshot| text(&snapshot["chartVersion"]).into()),
        conditions,
        ..Status::default()
    }
}

/// `resource` has the status that is stored now.
pub fn status(resource: &Value, summary: &Report, details: Option<&Details>, now: Timestamp) -> Value {
    let (generation, old) = (&resource["metadata"]["generation"], conditions_of(&resource["status"]));
    let mut status = Value::from(resource["status"].as_object().cloned().unwrap_or_default());
    if let Some(Details { requests, .. }) = details {
        let echoes = [("Reconcile", &requests.pass), ("Force", &requests.force), ("Reset", &requests.reset)];
        for (name, request) in echoes.into_iter().filter(|(_, request)| request.is_some()) {
            status[format!("lastHandled{name}At")] = json!(request);
        }
    }
    let is_deleted = is_being_deleted(resource);
    if resource["spec"]["suspend"] == true {
        status["observedGeneration"] = generation.clone();
        return status;
    }
    let described = details.filter(|_| !is_deleted).and_then(|details| details.described.as_object());
    described.into_iter().flatten().for_each(|(field, value)| status[field] = value.clone());
    let mut all = conditions_of(&status);
    let is_ours = |condition: &Condition| [HELD, UPGRADE_PENDING].contains(&&*condition.kind);
    all.retain(|one| !is_ours(one) && ![STALLED, RECONCILING, READY, DRIFTED].contains(&&*one.kind));
    let ours = summary.status(generation.as_i64().unwrap_or_default(), &in_our_terms(resource), now);
    all.extend(ours.conditions.into_iter().filter(is_ours));
    let is_settled = Verdict { resource, status: &mut status, all: &mut all, is_deleted }.add(&summary.outcome);
    if is_settled {
        status["observedGeneration"] = generation.clone();
    }
    if let Some(stall) = lasting_stall(&old, generation, &summary.outcome) {
        all.retain(|condition| condition.kind != RECONCILING);
        all.push(stall.clone());
    }
    all.extend(drift(resource, summary).filter(|_| status["history"].is_array()));
    all.sort_by_key(|condition| ORDER.iter().position(|kind| *kind == condition.kind).unwrap_or(ORDER.len()));
    for condition in &mut all {
        condition.message = printable(&condition.message[..condition.message.floor_char_boundary(LONGEST_MESSAGE)]);
        let same = old.iter().find(|old| old.kind == condition.kind && old.status == condition.status);
        let same = same.filter(|old| old.reason == condition.reason && old.message == condition.message);
        let since = same.and_then(|old| old.last_transition_time.clone());
        condition.last_transition_time = since.or_else(|| Some(format!("{now:.0}")));
        condition.observed_generation = generation.as_i64();
    }
    status["conditions"] = json!(all);
    let fields = status.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    fields.map(|(field, value)| (field.clone(), value.clone())).collect::<Map<_, _>>().into()
}

/// The stall that outlasts a source's or the cluster's silence. Only status remembers one that helm-controller has declared,
/// and without it the failed upgrade would be made again.
fn lasting_stall<'a>(old: &'a [Condition], generation: &Value, outcome: &Outcome) -> Option<&'a Condition> {
    let (Outcome::Unconfirmed(failure) | Outcome::Waiting(failure) | Outcome::Failed(failure)) = outcome else {
        return None;
    };
    let is_silence = matches!(
        failure.reason,
        Reason::ChartPending
            | Reason::SourceNotReady
            | Reason::SourceNotFound
            | Reason::SourceUnavailable
            | Reason::ApiUnavailable
    );
    let stall = old.iter().find(|old| old.kind == STALLED && old.reason == Reason::RetriesExceeded.name())?;
    (is_silence && stall.observed_generation == generation.as_i64()).then_some(stall)
}

fn drift(resource: &Value, summary: &Report) -> Option<Condition> {
    let findings = summary.objects.drifted.iter().chain(&summary.objects.contested).cloned();
    let (findings, mode) = (some_of(findings, "; "), text(&resource["spec"]["driftDetection"]["mode"]));
    matches!(mode, "enabled" | "warn").then(|| match findings.is_empty() {
        true => Condition::new(DRIFTED, Truth::False, "NoDriftDetected", "No drift detected against the cluster state"),
        false => Condition::new(DRIFTED, Truth::True, "DriftDetected", findings),
    })
}

/// Adds `Ready`, and `Reconciling` or `Stalled`, to the conditions of the actions.
struct Verdict<'a> {
    resource: &'a Value,
    status: &'a mut Value,
    all: &'a mut Vec<Condition>,
    is_deleted: bool,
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
            Reason::AccessDenied | Reason::InvalidExpression | Reason::UnsupportedField | Reason::InvalidSpec => {
                self.push(READY, Truth::False, failure.reason.name(), message);
                self.push(STALLED, Truth::True, failure.reason.name(), message);
            }
            Reason::UpgradePending => {
                self.push(READY, Truth::False, failure.reason.name(), message);
                return false;
            }
            Reason::Retrying => {
                self.copy_into_ready();
                self.push(RECONCILING, Truth::True, "ProgressingWithRetry", "retrying after a failure");
                let action = text(&self.status["lastAttemptedReleaseAction"]);
                return self.resource["spec"][action]["strategy"]["name"] == "RetryOnFailure";
            }
            Reason::Progressing | Reason::ChartPending | Reason::OperationInProgress => {
                self.push(READY, Truth::Unknown, "Progressing", message);
                self.push(RECONCILING, Truth::True, "Progressing", message);
                return false;
            }
            _ => {
                self.add_failure(failure);
                self.push(RECONCILING, Truth::True, "ProgressingWithRetry", message);
                return false;
            }
        }
        true
    }

    fn push(&mut self, kind: &str, truth: Truth, reason: &str, message: &str) {
        self.all.push(Condition::new(kind, truth, reason, message));
    }

    fn copy_into_ready(&mut self) {
        let counts = |kind: &&str| *kind != TEST_SUCCESS || self.resource["spec"]["test"]["ignoreFailures"] != true;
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
            Reason::SourceNotFound
            | Reason::SourceUnavailable
            | Reason::SourceUnauthorized
            | Reason::SourceInvalid
            | Reason::RepositoryNotAllowed
            | Reason::DigestMismatch
            | Reason::ChartInvalid => "ArtifactFailed",
            Reason::VersionMismatch => "ChartMutateError",
            Reason::ReferenceNotFound | Reason::ValuesInvalid if !is_of_schema => "ValuesError",
            Reason::KubeConfigInvalid | Reason::KubeConfigNotFound => "RESTClientError",
            Reason::ApiUnavailable | Reason::InternalError | Reason::UnknownFormat | Reason::ChurnDetected => {
                "ReconcileError"
            }
            _ => return self.add_failed_action(failure),
        };
        self.push(READY, Truth::False, reason, &failure.message);
    }

    fn add_failed_action(&mut self, failure: &Failure) {
        let action = if self.status["history"].is_array() { Action::Upgrade } else { Action::Install };
        let [namespace, name] = ["namespace", "name"].map(|field| text(&self.resource["metadata"][field]));
        let failed = conditions::action_failed(action, &format!("HelmRelease {namespace}/{name}"), &failure.message);
        self.push(READY, Truth::False, &failed.reason, &failed.message);
        // `Released` stays, because it is all that says so if the spec goes back to what is deployed under Flux.
        self.status["failures"] = self.status["failures"].as_u64().unwrap_or(0).max(1).into();
        self.status["lastAttemptedReleaseAction"] = action.word().into();
    }
}
