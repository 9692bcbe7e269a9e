//! The operator's own rules for readiness. They are close to kstatus's, and go by Pods where those go by a strategy.

use serde_json::Value;

use super::state::Health;
use crate::manifest::{ObjectKey, condition, is_being_deleted, text};

pub fn assess(key: &ObjectKey, live: &Value) -> Health {
    let (spec, status) = (&live["spec"], &live["status"]);
    let count = |field: &str| status[field].as_i64().unwrap_or(0);
    let replicas = spec["replicas"].as_i64().unwrap_or(1);
    let rolled_out = |done: bool| if done { Health::Ready } else { Health::Waiting("has not rolled out") };
    if key.is_task() {
        return task(key, live);
    }
    if is_being_deleted(live) {
        return Health::Waiting("is being deleted");
    }
    let observed = status["observedGeneration"].as_i64().or((key.group == "apps").then_some(0));
    if observed.zip(live["metadata"]["generation"].as_i64()).is_some_and(|(observed, wanted)| observed < wanted) {
        return Health::Unobserved;
    }
    match (key.group.as_str(), key.kind.as_str()) {
        // Nothing would come of waiting for a paused rollout.
        ("apps", "Deployment") if spec["paused"] == true => Health::Ready,
        ("apps", "Deployment") if condition(live, "Progressing")["reason"] == "ProgressDeadlineExceeded" => {
            Health::Failed("has passed its progress deadline")
        }
        ("apps", "Deployment") if replicas == 0 && count("replicas") == 0 => Health::Idle,
        ("apps", "Deployment") => {
            let counts = ["updatedReplicas", "availableReplicas", "readyReplicas"];
            rolled_out(counts.iter().all(|field| count(field) >= replicas) && count("replicas") <= replicas)
        }
        ("apps", "DaemonSet") if count("desiredNumberScheduled") == 0 && count("numberMisscheduled") > 0 => {
            Health::Stranded
        }
        ("apps", "DaemonSet") if count("desiredNumberScheduled") == 0 => Health::Idle,
        ("apps", "DaemonSet") => {
            // With OnDelete no Pod is replaced until a person deletes it.
            let updated = (spec["updateStrategy"]["type"] != "OnDelete").then_some("updatedNumberScheduled");
            let mut counts = ["currentNumberScheduled", "numberAvailable", "numberReady"].into_iter().chain(updated);
            rolled_out(counts.all(|field| count(field) >= count("desiredNumberScheduled")))
        }
        ("apps", "StatefulSet") => {
            let partition = spec["updateStrategy"]["rollingUpdate"]["partition"].as_i64().unwrap_or(0);
            let updated =
                spec["updateStrategy"]["type"] == "OnDelete" || count("updatedReplicas") >= replicas - partition;
            rolled_out(updated && count("readyReplicas") >= replicas && count("replicas") <= replicas)
        }
        ("apps", "ReplicaSet") | ("", "ReplicationController") => rolled_out(count("availableReplicas") >= replicas),
        ("", "PersistentVolumeClaim") if status["phase"] != "Bound" => Health::Waiting("is not bound"),
        ("", "Service") if spec["type"] == "LoadBalancer" && text(&spec["clusterIP"]).is_empty() => {
            Health::Waiting("has no address")
        }
        _ if key.is_crd() && condition(live, "NamesAccepted")["status"] == "False" => {
            Health::Failed("has names in use")
        }
        _ if key.is_crd() && !holds(live, "Established") => Health::Waiting("is not established"),
        _ => by_conditions(live),
    }
}

pub(super) fn task(key: &ObjectKey, live: &Value) -> Health {
    let phase = &live["status"]["phase"];
    if holds(live, "Complete") || phase == "Succeeded" {
        Health::Succeeded
    } else if holds(live, "Failed") || phase == "Failed" {
        Health::Failed("has failed")
    } else if key.kind == "Pod" {
        if holds(live, "Ready") { Health::Ready } else { Health::Waiting("is not ready") }
    } else if live["spec"]["suspend"] == true {
        Health::Idle
    } else {
        Health::Waiting("has not completed")
    }
}

fn by_conditions(live: &Value) -> Health {
    let ready = condition(live, "Ready");
    let of_an_older_spec = ready["observedGeneration"].as_i64().zip(live["metadata"]["generation"].as_i64());
    if holds(live, "Stalled") {
        Health::Failed("is stalled")
    } else if holds(live, "Reconciling")
        || !ready.is_null() && ready["status"] != "True"
        || of_an_older_spec.is_some_and(|(observed, wanted)| observed < wanted)
    {
        Health::Waiting("is not ready")
    } else {
        Health::Ready
    }
}

pub(super) fn holds(live: &Value, kind: &str) -> bool {
    condition(live, kind)["status"] == "True"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::read_object;

    /// The API version and kind, the rest of an object of generation 2, and its health.
    const CASES: &str = "
        apps/v1 Deployment | status: {} | Unobserved
        apps/v1 Deployment | status: {observedGeneration: 2, $ALL} | Ready
        apps/v1 Deployment | status: {observedGeneration: 1, $ALL} | Unobserved
        apps/v1 Deployment | spec: {replicas: 2}, status: {observedGeneration: 2, $ALL} | Waiting
        apps/v1 Deployment | spec: {replicas: 0}, status: {observedGeneration: 2, $ALL} | Waiting
        apps/v1 Deployment | spec: {replicas: 0}, status: {observedGeneration: 2} | Idle
        apps/v1 Deployment | status: {observedGeneration: 2, conditions: [$OVERDUE]} | Failed
        apps/v1 Deployment | status: {observedGeneration: 1, conditions: [$OVERDUE]} | Unobserved
        apps/v1 Deployment | spec: {paused: true}, status: {observedGeneration: 2, conditions: [$OVERDUE]} | Ready
        apps/v1 DaemonSet | status: {desiredNumberScheduled: 0} | Unobserved
        apps/v1 DaemonSet | status: {observedGeneration: 2, desiredNumberScheduled: 0} | Idle
        apps/v1 DaemonSet | status: {observedGeneration: 2, numberMisscheduled: 1} | Stranded
        apps/v1 DaemonSet | status: {$RUNNING, updatedNumberScheduled: 1, numberMisscheduled: 1} | Ready
        apps/v1 DaemonSet | status: {$RUNNING} | Waiting
        apps/v1 DaemonSet | status: {$RUNNING, updatedNumberScheduled: 1} | Ready
        apps/v1 DaemonSet | spec: {updateStrategy: {type: OnDelete}}, status: {$RUNNING} | Ready
        apps/v1 StatefulSet | status: {observedGeneration: 2, $ALL} | Ready
        apps/v1 StatefulSet | status: {observedGeneration: 2, readyReplicas: 1} | Waiting
        apps/v1 StatefulSet | spec: {$PARTITION}, status: {observedGeneration: 2, readyReplicas: 1} | Ready
        batch/v1 Job | status: {active: 1} | Waiting
        batch/v1 Job | spec: {suspend: true} | Idle
        batch/v1 Job | status: {conditions: [{type: Complete, status: 'True'}]} | Succeeded
        batch/v1 Job | status: {conditions: [{type: Failed, status: 'True'}]} | Failed
        v1 Pod | status: {phase: Running} | Waiting
        v1 Pod | status: {phase: Running, conditions: [{type: Ready, status: 'True'}]} | Ready
        v1 PersistentVolumeClaim | status: {phase: Pending} | Waiting
        v1 PersistentVolumeClaim | status: {phase: Bound} | Ready
        v1 Service | spec: {type: LoadBalancer} | Waiting
        v1 Service | spec: {type: LoadBalancer, clusterIP: 10.96.0.9} | Ready
        $CRD | status: {} | Waiting
        $CRD | status: {conditions: [{type: Established, status: 'True'}]} | Ready
        $CRD | status: {conditions: [{type: NamesAccepted, status: 'False'}]} | Failed
        x.dev/v1 Widget | spec: {} | Ready
        x.dev/v1 Widget | status: {observedGeneration: 1} | Unobserved
        x.dev/v1 Widget | status: {conditions: [{type: Ready, status: Unknown}]} | Waiting
        x.dev/v1 Widget | status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}]} | Waiting
        x.dev/v1 Widget | status: {conditions: [{type: Reconciling, status: 'True'}]} | Waiting
        x.dev/v1 Widget | status: {conditions: [{type: Stalled, status: 'True'}]} | Failed
        x.dev/v1 Job | status: {conditions: text} | Ready";

    const SHORTHANDS: [(&str, &str); 5] = [
        ("$ALL", "replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1"),
        ("$OVERDUE", "{type: Progressing, reason: ProgressDeadlineExceeded}"),
        (
            "$RUNNING",
            "observedGeneration: 2, desiredNumberScheduled: 1, currentNumberScheduled: 1, numberAvailable: 1, numberReady: 1",
        ),
        ("$PARTITION", "updateStrategy: {rollingUpdate: {partition: 1}}"),
        ("$CRD", "apiextensions.k8s.io/v1 CustomResourceDefinition"),
    ];

    #[test]
    fn each_kind_is_judged_by_its_own_status_of_its_present_generation() {
        let cases = SHORTHANDS.iter().fold(CASES.to_owned(), |cases, (short, long)| cases.replace(short, long));
        for case in cases.trim().lines() {
            let [kind, rest, expected] = case.trim().split(" | ").collect::<Vec<_>>()[..] else { panic!("{case}") };
            let kind = kind.replace(' ', ", kind: ");
            let live = read_object(&format!("{{apiVersion: {kind}, metadata: {{generation: 2}}, {rest}}}")).unwrap();
            let health = assess(&ObjectKey::of(&live), &live);
            assert!(format!("{health:?}").starts_with(expected), "{case}: {health:?}");
        }
    }
}
