//! Readiness by the rules of Helm 3's `--wait`. It knows only built-in kinds, and lets a rollout lack some Pods.

use serde_json::Value;

use super::own::{self, holds};
use super::state::Health;
use crate::manifest::{ObjectKey, condition, items, text};

pub(super) fn assess(key: &ObjectKey, live: &Value) -> Health {
    let (spec, status) = (&live["spec"], &live["status"]);
    let unless = |is_done: bool, complaint| if is_done { Health::Ready } else { Health::Waiting(complaint) };
    let rolled_out = |is_done: bool| match status["observedGeneration"] == live["metadata"]["generation"] {
        true => unless(is_done, "has not rolled out"),
        false => Health::Unobserved,
    };
    match (key.group.as_str(), key.kind.as_str()) {
        ("apps", "Deployment") if spec["paused"] == true => Health::Ready,
        ("apps", "Deployment") => rolled_out(is_deployment_done(spec, status)),
        ("apps", "StatefulSet" | "DaemonSet") if spec["updateStrategy"]["type"] != "RollingUpdate" => rolled_out(true),
        ("apps", "StatefulSet") => rolled_out(is_stateful_set_done(spec, status)),
        ("apps", "DaemonSet") => rolled_out(is_daemon_set_done(spec, status)),
        ("apps", "ReplicaSet") | ("", "ReplicationController") => {
            rolled_out(count(status, "readyReplicas") >= count(status, "replicas"))
        }
        // A Job that needs no number of completions has them all from the start.
        ("batch", "Job") => match own::task(key, live) {
            ended if ended.has_ended() => ended,
            _ => unless(count(status, "succeeded") >= count(spec, "completions"), "has not completed"),
        },
        ("", "Pod") => unless(holds(live, "Ready"), "is not ready"),
        ("", "PersistentVolumeClaim") => unless(status["phase"] == "Bound", "is not bound"),
        ("", "Service") if spec["type"] == "LoadBalancer" => {
            let addresses = [&spec["externalIPs"], &status["loadBalancer"]["ingress"]];
            unless(addresses.iter().any(|list| !items(list).is_empty()), "has no address")
        }
        _ if key.is_crd() => {
            let is_refused = condition(live, "NamesAccepted")["status"] == "False";
            unless(holds(live, "Established") || is_refused, "is not established")
        }
        _ => Health::Ready,
    }
}

fn count(object: &Value, field: &str) -> i64 {
    object[field].as_i64().unwrap_or(0)
}

/// A number of Pods, or a percentage of `all` Pods in hundredths of a Pod.
fn hundredths(amount: &Value, all: i64) -> i64 {
    match text(amount).strip_suffix('%') {
        Some(percent) => percent.parse::<i64>().unwrap_or(0).saturating_mul(all),
        None => amount.as_i64().unwrap_or(0).saturating_mul(100),
    }
}

/// Helm counts the ready Pods of the newest ReplicaSet. There are at least as many as are ready beyond all the older Pods.
fn is_deployment_done(spec: &Value, status: &Value) -> bool {
    let (wanted, rolling) = (count(spec, "replicas"), &spec["strategy"]["rollingUpdate"]);
    let mut may_lack = hundredths(&rolling["maxUnavailable"], wanted) / 100;
    if may_lack == 0 && rolling.is_object() && hundredths(&rolling["maxSurge"], wanted) == 0 {
        may_lack = 1;
    }
    let older = count(status, "replicas") - count(status, "updatedReplicas");
    (count(status, "readyReplicas") - older).max(0) >= wanted - may_lack
}

fn is_stateful_set_done(spec: &Value, status: &Value) -> bool {
    let (wanted, partition) = (count(spec, "replicas"), count(&spec["updateStrategy"]["rollingUpdate"], "partition"));
    count(status, "updatedReplicas") >= wanted - partition
        && count(status, "readyReplicas") == wanted
        && (partition > 0 || status["currentRevision"] == status["updateRevision"])
}

fn is_daemon_set_done(spec: &Value, status: &Value) -> bool {
    let wanted = count(status, "desiredNumberScheduled");
    let may_lack =
        hundredths(&spec["updateStrategy"]["rollingUpdate"]["maxUnavailable"], wanted).saturating_add(99) / 100;
    count(status, "updatedNumberScheduled") == wanted && count(status, "numberReady") >= wanted - may_lack
}
