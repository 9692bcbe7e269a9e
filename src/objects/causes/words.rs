//! Why a Pod isn't ready, or isn't made, in words that stay the same for as long as the cause does.
//!
//! The words have no Pod's name, no count and no time, and they are the same in each phase of a back-off. Status would
//! otherwise be written again and again.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::manifest::{ObjectKey, condition, is_being_deleted, items, text};

const LONGEST: usize = 300;

/// The reasons of the Events that tell something which a Pod's own status doesn't.
const TELLING_EVENTS: [&str; 6] =
    ["FailedCreate", "FailedScheduling", "FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox", "Unhealthy"];

/// The workload that a Pod counts for, which may be the Pod itself.
pub fn workload_of(pod: &Value) -> ObjectKey {
    let (own, metadata) = (ObjectKey::of(pod), &pod["metadata"]);
    let Some(owner) = items(&metadata["ownerReferences"]).iter().find(|owner| owner["controller"] == true) else {
        return own;
    };
    let hash = format!("-{}", text(&metadata["labels"]["pod-template-hash"]));
    match text(&owner["name"]).strip_suffix(&hash).filter(|_| owner["kind"] == "ReplicaSet") {
        Some(deployment) => ObjectKey::new("apps", "Deployment", &own.namespace, deployment),
        None => referenced(owner, &own.namespace),
    }
}

fn referenced(reference: &Value, namespace: &str) -> ObjectKey {
    let group = crate::manifest::split_api_version(text(&reference["apiVersion"])).0;
    ObjectKey::new(group, text(&reference["kind"]), namespace, text(&reference["name"]))
}

/// Whether a Pod is one that nobody waits for any more.
pub fn is_settled(pod: &Value) -> bool {
    condition(pod, "Ready")["status"] == "True" || pod["status"]["phase"] == "Succeeded" || is_being_deleted(pod)
}

pub fn of_pod(pod: &Value) -> Option<String> {
    let status = &pod["status"];
    let mut containers = items(&status["initContainerStatuses"]).iter().chain(items(&status["containerStatuses"]));
    let unscheduled = || {
        let scheduled = Some(condition(pod, "PodScheduled")).filter(|scheduled| scheduled["status"] == "False")?;
        Some(format!("no node takes its Pod: {}", steady(text(&scheduled["message"]))))
    };
    let stopped = || Some(format!("its Pod was stopped: {}", status["reason"].as_str()?));
    containers.find_map(|container| of_container(pod, container)).or_else(unscheduled).or_else(stopped)
}

fn of_container(pod: &Value, status: &Value) -> Option<String> {
    let (name, state) = (text(&status["name"]), &status["state"]);
    if status["ready"] == true || state["terminated"]["exitCode"] == 0 && pod["spec"]["restartPolicy"] != "Always" {
        return None;
    }
    let reason = text(&state["waiting"]["reason"]);
    if ["ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"].contains(&reason) {
        let mut declared = ["initContainers", "containers"].into_iter().flat_map(|list| items(&pod["spec"][list]));
        let image = declared.find(|container| container["name"] == name).map_or(&status["image"], |it| &it["image"]);
        let reason = if reason == "ErrImagePull" { "ImagePullBackOff" } else { reason };
        return Some(format!("the image {} of the container {name} can't be pulled ({reason})", text(image)));
    }
    if reason.ends_with("Error") {
        return Some(format!(
            "the container {name} can't start ({reason}): {}",
            steady(text(&state["waiting"]["message"]))
        ));
    }
    let ends = [&state["terminated"], &status["lastState"]["terminated"]];
    let end = ends.into_iter().find(|end| end["exitCode"].is_i64());
    let Some(end) = end else {
        return (reason == "CrashLoopBackOff").then(|| format!("the container {name} keeps crashing"));
    };
    let is_finished_init =
        state["terminated"]["exitCode"] == 0 && items(&pod["status"]["initContainerStatuses"]).contains(status);
    let how = if end["reason"] == "OOMKilled" { " (OOMKilled)" } else { "" };
    let verb = if pod["spec"]["restartPolicy"] == "Never" { "failed" } else { "keeps crashing" };
    (!is_finished_init).then(|| format!("the container {name} {verb} with exit code {}{how}", end["exitCode"]))
}

/// The object that an Event is about, and the cause that it gives. A Deployment's ReplicaSet stands for that Deployment.
pub fn of_event(event: &Value) -> Option<(ObjectKey, String)> {
    let (reason, involved) = (text(&event["reason"]), &event["involvedObject"]);
    let mut key = referenced(involved, text(&event["metadata"]["namespace"]));
    // The hash that a Deployment adds to a ReplicaSet's name has no vowels.
    let is_hash = |end: &str| end.len() > 4 && end.chars().all(|c| "bcdfghjklmnpqrstvwxz2456789".contains(c));
    if let Some((deployment, _)) = key.name.rsplit_once('-').filter(|(_, end)| key.kind == "ReplicaSet" && is_hash(end))
    {
        key = ObjectKey::new("apps", "Deployment", &key.namespace, deployment);
    }
    let message = steady(text(&event["message"]));
    let cause = match reason {
        "FailedCreate" => format!("its Pod is refused: {message}"),
        "FailedScheduling" => format!("no node takes its Pod: {message}"),
        "Unhealthy" => message.split(':').next().unwrap_or_default().to_lowercase(),
        _ => format!("{reason}: {message}"),
    };
    TELLING_EVENTS.contains(&reason).then_some((key, cause))
}

/// A controller's message without the parts that change from one try to the next.
fn steady(message: &str) -> String {
    static CHANGING: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let parts = [
            r"^\(combined from similar events\): ",
            r"Error creating: ",
            r"[Cc]reate Pod \S+ in StatefulSet \S+ failed error: ",
            r#"[Pp]ods? "[^"]*" is (forbidden|invalid): "#,
            r", used: \S*[^,\s]",
            r"\d+/\d+ nodes are available: (\d+ )?",
            r"\b\d+ node\(s\) ",
            r"\.? (no new claims to deallocate, )?preemption: .*",
            r#" "?[0-9a-f]{64}"?"#,
        ];
        Regex::new(&parts.join("|")).ok()
    });
    static COUNTS: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r", \d+ ").ok());
    let without = CHANGING.as_ref().map_or(message.into(), |changing| changing.replace_all(message, ""));
    let without = COUNTS.as_ref().map_or(without.clone(), |counts| counts.replace_all(&without, ", "));
    // The text is cut at a space, because half a secret would go unrecognised.
    let fits = without.get(..without.floor_char_boundary(LONGEST)).unwrap_or_default();
    let whole = if fits.len() < without.len() { fits.rsplit_once(' ').map_or("", |(words, _)| words) } else { fits };
    whole.trim_end_matches(['.', ' ']).into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pod_with(container: Value) -> Value {
        let spec = json!({"restartPolicy": "Always", "containers": [{"name": "app", "image": "web:1"}]});
        json!({"spec": spec, "status": {"containerStatuses": [container]}})
    }

    #[test]
    fn each_phase_of_a_back_off_has_the_same_words() {
        let ended = json!({"terminated": {"exitCode": 3, "finishedAt": "2026-01-01T00:00:00Z"}});
        for state in [&ended, &json!({"running": {}}), &json!({"waiting": {"reason": "CrashLoopBackOff"}})] {
            let pod = pod_with(json!({"name": "app", "state": state, "lastState": ended}));
            assert_eq!(of_pod(&pod).unwrap(), "the container app keeps crashing with exit code 3");
        }
        for reason in ["ErrImagePull", "ImagePullBackOff"] {
            let pod = pod_with(json!({"name": "app", "state": {"waiting": {"reason": reason, "message": reason}}}));
            assert_eq!(
                of_pod(&pod).unwrap(),
                "the image web:1 of the container app can't be pulled (ImagePullBackOff)"
            );
        }
        assert_eq!(
            of_pod(&pod_with(json!({"name": "app", "state": {"waiting": {"reason": "ContainerCreating"}}}))),
            None
        );
    }

    #[test]
    fn names_and_counts_are_left_out() {
        for (message, expected) in [
            (
                "0/7 nodes are available: 3 Insufficient cpu, 4 node(s) had untolerated taint {a: b}. preemption: 0/7 nodes are available: 7 No preemption victims found for incoming pod.",
                "Insufficient cpu, had untolerated taint {a: b}",
            ),
            (
                r#"(combined from similar events): Error creating: pods "web-5d4-x7k2p" is forbidden: exceeded quota: small, requested: pods=1, used: pods=2, limited: pods=2"#,
                "exceeded quota: small, requested: pods=1, limited: pods=2",
            ),
        ] {
            assert_eq!(steady(message), expected);
        }
    }
}
