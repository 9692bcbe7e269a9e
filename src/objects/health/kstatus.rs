//! Readiness by the rules of kstatus, as far as an object shows it by itself.

use serde_json::Value;

use super::own::{self, holds};
use super::state::Health;
use crate::manifest::{ObjectKey, condition, is_being_deleted, items, text};

const NOT_READY: Health = Health::Waiting("is not ready");

pub(super) fn assess(key: &ObjectKey, live: &Value) -> Health {
    let (spec, status) = (&live["spec"], &live["status"]);
    // These two are exceptions that Helm makes before kstatus is asked.
    if key.is("batch", "Job") {
        return if spec["suspend"] == true { Health::Idle } else { own::task(key, live) };
    }
    if key.is("apps", "Deployment") && spec["paused"] == true {
        return Health::Ready;
    }
    if let Some(health) = of_any_kind(live) {
        return health;
    }
    let rolled_out = |is_done: bool| match is_done {
        true => Health::Ready,
        false if status["observedGeneration"].is_null() => Health::Unobserved,
        false => Health::Waiting("has not rolled out"),
    };
    let counts = Counts { status, wanted: spec["replicas"].as_i64().unwrap_or(1) };
    match (key.group.as_str(), key.kind.as_str()) {
        ("apps", "Deployment") if condition(live, "Progressing")["reason"] == "ProgressDeadlineExceeded" => {
            Health::Failed("has passed its progress deadline")
        }
        ("apps", "Deployment") => rolled_out(is_deployment_done(live, &counts)),
        ("apps", "StatefulSet") => rolled_out(is_stateful_set_done(spec, &counts)),
        ("apps", "DaemonSet") => rolled_out(is_daemon_set_done(status)),
        ("apps", "ReplicaSet") => {
            let has_all = counts.reach(&["fullyLabeledReplicas", "availableReplicas", "readyReplicas"]);
            rolled_out(has_all && counts.of("replicas") <= counts.wanted && !holds(live, "ReplicaFailure"))
        }
        ("", "Pod") => pod(live),
        ("", "PersistentVolumeClaim") if status["phase"] != "Bound" => Health::Waiting("is not bound"),
        ("", "Service") if spec["type"] == "LoadBalancer" && text(&spec["clusterIP"]).is_empty() => {
            Health::Waiting("has no address")
        }
        ("", "PersistentVolumeClaim" | "Service") | ("policy", "PodDisruptionBudget") => Health::Ready,
        _ if key.is_crd() => crd(live),
        _ if matches!(text(&condition(live, "Ready")["status"]), "False" | "Unknown") => NOT_READY,
        _ => Health::Ready,
    }
}

/// Whether an object's status names a generation, and not the present one.
pub(super) fn is_of_another_generation(live: &Value) -> bool {
    let generations = live["status"]["observedGeneration"].as_i64().zip(live["metadata"]["generation"].as_i64());
    generations.is_some_and(|(observed, wanted)| observed != wanted)
}

/// What goes before the rules for a kind. Of `Reconciling` and `Stalled`, the one that is listed first counts.
fn of_any_kind(live: &Value) -> Option<Health> {
    if is_being_deleted(live) {
        return Some(Health::Waiting("is being deleted"));
    }
    if is_of_another_generation(live) {
        return Some(Health::Unobserved);
    }
    let mut true_ones = items(&live["status"]["conditions"]).iter().filter(|condition| condition["status"] == "True");
    true_ones.find_map(|condition| match text(&condition["type"]) {
        "Reconciling" => Some(NOT_READY),
        "Stalled" => Some(Health::Failed("is stalled")),
        _ => None,
    })
}

/// A workload's counts of Pods.
struct Counts<'a> {
    status: &'a Value,
    wanted: i64,
}

impl Counts<'_> {
    fn of(&self, field: &str) -> i64 {
        self.status[field].as_i64().unwrap_or(0)
    }

    fn reach(&self, fields: &[&str]) -> bool {
        fields.iter().all(|field| self.of(field) >= self.wanted)
    }
}

fn is_deployment_done(live: &Value, counts: &Counts) -> bool {
    let has_deadline = live["spec"]["progressDeadlineSeconds"].as_i64().is_some_and(|span| span != i64::from(i32::MAX));
    let has_progressed =
        holds(live, "Progressing") && condition(live, "Progressing")["reason"] == "NewReplicaSetAvailable";
    counts.of("replicas") == counts.wanted
        && counts.reach(&["updatedReplicas", "readyReplicas"])
        && counts.of("availableReplicas") >= counts.of("updatedReplicas")
        && holds(live, "Available")
        && (has_progressed || !has_deadline)
}

fn is_stateful_set_done(spec: &Value, counts: &Counts) -> bool {
    let strategy = &spec["updateStrategy"];
    if strategy["type"] == "OnDelete" {
        return true;
    }
    let is_updated = match strategy["rollingUpdate"]["partition"].as_i64() {
        Some(partition) => counts.of("updatedReplicas") >= counts.wanted - partition,
        None => {
            counts.reach(&["currentReplicas"]) && counts.status["currentRevision"] == counts.status["updateRevision"]
        }
    };
    is_updated && counts.of("replicas") == counts.wanted && counts.reach(&["readyReplicas"])
}

fn is_daemon_set_done(status: &Value) -> bool {
    let Some(wanted) = status["desiredNumberScheduled"].as_i64() else { return false };
    let fields = ["currentNumberScheduled", "updatedNumberScheduled", "numberAvailable", "numberReady"];
    !status["observedGeneration"].is_null() && Counts { status, wanted }.reach(&fields)
}

/// A Pod that has ended is done, even if it has failed.
fn pod(live: &Value) -> Health {
    let is_crashing = |container: &Value| container["state"]["waiting"]["reason"] == "CrashLoopBackOff";
    match text(&live["status"]["phase"]) {
        "Succeeded" | "Failed" => Health::Succeeded,
        "Running" if holds(live, "Ready") => Health::Ready,
        "Running" if items(&live["status"]["containerStatuses"]).iter().any(is_crashing) => {
            Health::Failed("keeps crashing")
        }
        _ => NOT_READY,
    }
}

fn crd(live: &Value) -> Health {
    let established = condition(live, "Established");
    let is_refused = established["status"] == "False" && established["reason"] != "Installing";
    if condition(live, "NamesAccepted")["status"] == "False" || is_refused {
        Health::Failed("has names in use")
    } else if established["status"] == "True" {
        Health::Ready
    } else {
        Health::Waiting("is not established")
    }
}
