//! What decisions need to know of a workload's Pods, and of a StatefulSet that is replacing them.

use std::ops::Range;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::fields::hash_of;
use crate::manifest::{ObjectKey, condition, is_being_deleted, items, text};

/// A container has stayed up once it has run for this long.
pub const STEADY: SignedDuration = SignedDuration::from_secs(30);
/// A container that ends after a run of this length has had an accident, and is in no crash loop.
const LONG_RUN: SignedDuration = SignedDuration::from_mins(2);
/// A container that has crashed repeatedly must outlast its previous run by this much.
const MARGIN: SignedDuration = SignedDuration::from_secs(15);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PodState {
    pub name: String,
    /// A hash of the label by which its controller tells the revisions of a Pod template apart.
    pub revision: u64,
    pub is_ready: bool,
    /// Whether the Pod is being deleted, or has ended for good.
    pub is_ending: bool,
    /// Whether a container has ended after a short run, and has yet to be started again.
    pub is_down: bool,
    /// When a running container was last restarted.
    pub restarted: Option<Timestamp>,
    /// From when the running containers that have crashed count as recovered.
    pub recovers: Option<Timestamp>,
}

impl PodState {
    pub fn of(pod: &Value) -> Self {
        let labels = &pod["metadata"]["labels"];
        let revision = labels["controller-revision-hash"].as_str().unwrap_or(text(&labels["pod-template-hash"]));
        let mut state = Self {
            name: text(&pod["metadata"]["name"]).into(),
            revision: hash_of(revision),
            is_ready: condition(pod, "Ready")["status"] == "True",
            is_ending: is_being_deleted(pod) || ["Succeeded", "Failed"].contains(&text(&pod["status"]["phase"])),
            ..Self::default()
        };
        if !state.is_ending && pod["spec"]["restartPolicy"] == "Always" {
            lasting_containers(pod).for_each(|container| state.add_container(container));
        }
        state
    }

    fn add_container(&mut self, status: &Value) {
        let last_run = length_of(&status["state"]["terminated"]).or(length_of(&status["lastState"]["terminated"]));
        let Some(started) = time(&status["state"]["running"]["startedAt"]) else {
            self.is_down |= last_run.is_some_and(|run| run < LONG_RUN);
            return;
        };
        let restarts = status["restartCount"].as_u64().unwrap_or(0);
        if restarts == 0 {
            return;
        }
        self.restarted = self.restarted.max(Some(started));
        let needed = match last_run {
            Some(run) if run >= LONG_RUN => return,
            Some(run) if restarts > 1 => STEADY.max(run + MARGIN),
            _ => STEADY,
        };
        self.recovers = self.recovers.max(started.checked_add(needed).ok());
    }
}

/// The statuses of the containers that are meant to keep running, which include sidecars.
fn lasting_containers(pod: &Value) -> impl Iterator<Item = &Value> {
    let is_sidecar = move |status: &&Value| {
        let declared = items(&pod["spec"]["initContainers"]);
        declared.iter().any(|container| container["name"] == status["name"] && container["restartPolicy"] == "Always")
    };
    let sidecars = items(&pod["status"]["initContainerStatuses"]).iter().filter(is_sidecar);
    items(&pod["status"]["containerStatuses"]).iter().chain(sidecars)
}

fn length_of(run: &Value) -> Option<SignedDuration> {
    Some(time(&run["finishedAt"])?.duration_since(time(&run["startedAt"])?))
}

fn time(value: &Value) -> Option<Timestamp> {
    value.as_str()?.parse().ok()
}

/// A StatefulSet whose controller has Pods of other revisions to replace. Revisions are hashed as in [`PodState`].
#[derive(Clone, Debug, PartialEq)]
pub struct RollingUpdate {
    pub update_revision: u64,
    /// The revision that all Pods had before the update began.
    pub current_revision: u64,
    /// The ordinals that are to get the update revision, which leaves out those below the partition.
    pub ordinals: Range<i64>,
}

impl RollingUpdate {
    /// None for any other object, under `OnDelete`, and while the status is about an earlier spec.
    pub fn of(key: &ObjectKey, live: &Value) -> Option<Self> {
        if !key.is("apps", "StatefulSet") {
            return None;
        }
        let (spec, status) = (&live["spec"], &live["status"]);
        let number = |value: &Value| value.as_i64().unwrap_or(0);
        let is_rolling = spec["updateStrategy"]["type"] != "OnDelete"
            && !is_being_deleted(live)
            && status["observedGeneration"] == live["metadata"]["generation"]
            && number(&status["updatedReplicas"]) < number(&status["replicas"]);
        let start = number(&spec["ordinals"]["start"]);
        let first = start.saturating_add(number(&spec["updateStrategy"]["rollingUpdate"]["partition"]));
        let update_revision = status["updateRevision"].as_str().filter(|_| is_rolling)?;
        Some(Self {
            update_revision: hash_of(update_revision),
            current_revision: hash_of(text(&status["currentRevision"])),
            ordinals: first..start.saturating_add(spec["replicas"].as_i64().unwrap_or(1)),
        })
    }

    /// Whether the controller means to replace this Pod.
    pub fn supersedes(&self, pod: &PodState) -> bool {
        let ordinal = pod.name.rsplit_once('-').and_then(|(_, ordinal)| ordinal.parse::<i64>().ok());
        pod.revision != self.update_revision && ordinal.is_some_and(|ordinal| self.ordinals.contains(&ordinal))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::yaml::read_object;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    /// A container whose previous run took `run` seconds. It has been running since second 1000, or else it waits.
    fn container(restarts: u32, run: i64, is_running: bool) -> Value {
        let state = if is_running { json!({"running": {"startedAt": at(1000)}}) } else { json!({"waiting": {}}) };
        let last = json!({"terminated": {"startedAt": at(0), "finishedAt": at(run)}});
        json!({"name": "app", "restartCount": restarts, "state": state, "lastState": last})
    }

    #[test]
    fn a_container_has_recovered_once_it_has_outlasted_its_short_runs() {
        for (status, is_down, recovers) in [
            (container(0, 0, true), false, None),
            (container(1, 3, true), false, Some(1030)),
            (container(1, 50, true), false, Some(1030)),
            (container(2, 50, true), false, Some(1065)),
            (container(9, 500, true), false, None),
            (container(2, 3, false), true, None),
            (container(2, 500, false), false, None),
        ] {
            let pod = json!({"spec": {"restartPolicy": "Always"}, "status": {"containerStatuses": [status]}});
            let state = PodState::of(&pod);
            assert_eq!((state.is_down, state.recovers), (is_down, recovers.map(at)), "{pod}");
        }
    }

    #[test]
    fn an_init_container_may_crash_unless_it_is_a_sidecar() {
        for (policy, is_down) in [(None, false), (Some("Always"), true)] {
            let spec = json!({"restartPolicy": "Always", "initContainers": [{"name": "app", "restartPolicy": policy}]});
            let pod = json!({"spec": spec, "status": {"initContainerStatuses": [container(2, 3, false)]}});
            assert_eq!(PodState::of(&pod).is_down, is_down);
        }
    }

    #[test]
    fn a_rolling_update_covers_the_ordinals_from_the_partition_on() {
        let key = ObjectKey::new("apps", "StatefulSet", "shop", "db");
        for (spec, status, expected) in [
            ("", "observedGeneration: 2", Some(0..3)),
            (
                "ordinals: {start: 5}, updateStrategy: {rollingUpdate: {partition: 2}}",
                "observedGeneration: 2",
                Some(7..8),
            ),
            ("updateStrategy: {type: OnDelete}", "observedGeneration: 2", None),
            ("", "observedGeneration: 1", None),
            ("", "observedGeneration: 2, updatedReplicas: 3", None),
        ] {
            let status = format!("{{replicas: 3, updateRevision: b, {status}}}");
            let live = format!("{{metadata: {{generation: 2}}, spec: {{replicas: 3, {spec}}}, status: {status}}}");
            let update = RollingUpdate::of(&key, &read_object(&live).unwrap());
            assert_eq!(update.map(|update| update.ordinals), expected, "{live}");
        }
    }
}
