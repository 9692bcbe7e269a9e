//! A made-up Node, and the status that a kubelet and a storage driver would report on it.

use std::fmt::Debug;
use std::time::Duration;

use futures::StreamExt;
use jiff::Timestamp;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::{Container, ContainerStatus, Node, PersistentVolumeClaim, Pod};
use kube::api::{Api, ObjectMeta, Patch, PatchParams, PostParams};
use kube::{Client, Resource, ResourceExt};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use super::{Context, Error, changes};

/// No container runs in the sandbox. A Pod is at once reported ready, or as succeeded if it belongs to a Job or is a
/// hook, and a PersistentVolumeClaim as bound. This annotation changes that, for as long as it is there:
///
/// - `hold`: the Pod runs but is not ready and doesn't end; the claim stays pending.
/// - `fail`: its containers exit with code 1. A Pod that never restarts them, or that is a hook, ends as failed. In any
///   other they keep crashing, so a Job with `restartPolicy: OnFailure` fails and deletes its Pod.
/// - `restart`: the Pod is ready, but its containers have just crashed and started again, as those without a readiness
///   probe do. Any value that begins with this word does the same, and each new value is one more restart.
/// - `missing-image`: its images can't be pulled.
///
/// No Pod is bound to the Node, unless it is made so. A deleted Pod therefore goes at once, without a grace period.
pub const OUTCOME_ANNOTATION: &str = "sandbox.evenkeel.dev/outcome";

/// The start of each container's id.
const RUNTIME: &str = "stand-in://";

pub(super) struct StandIn {
    _tasks: JoinSet<()>,
}

impl StandIn {
    pub(super) async fn start(client: Client) -> Result<Self, Error> {
        let labels =
            [("kubernetes.io/os", "linux"), ("kubernetes.io/arch", "amd64"), ("kubernetes.io/hostname", "made-up")];
        let labels = Some(labels.map(|(key, value)| (key.to_owned(), value.to_owned())).into());
        let metadata = ObjectMeta { name: Some("made-up".into()), labels, ..ObjectMeta::default() };
        let node = Node { metadata, ..Node::default() };
        Api::all(client.clone()).create(&PostParams::default(), &node).await.context("cannot create the Node")?;
        let mut tasks = JoinSet::new();
        tasks.spawn(report(client.clone(), pod_status));
        tasks.spawn(report(client, claim_status));
        Ok(Self { _tasks: tasks })
    }
}

/// Writes, for each object of a kind, the status that `due` says it lacks.
async fn report<K>(client: Client, due: fn(&K) -> Option<Value>)
where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + DeserializeOwned + Debug + Send + 'static,
{
    let mut objects = changes(Api::<K>::all(client.clone()));
    while let Some(object) = objects.next().await {
        let Some(status) = due(&object) else { continue };
        let api = Api::<K>::namespaced(client.clone(), &object.namespace().unwrap_or_default());
        let patch = Patch::Merge(json!({"metadata": {"resourceVersion": object.resource_version()}, "status": status}));
        loop {
            match api.patch_status(&object.name_any(), &PatchParams::default(), &patch).await {
                Ok(_) => break,
                // The object has changed or is gone, and the watch will say which.
                Err(kube::Error::Api(refusal)) if refusal.code < 500 => break,
                Err(_) => tokio::time::sleep(Duration::from_millis(250)).await,
            }
        }
    }
}

/// What a Pod's containers are doing.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Unpulled,
    Unready,
    Ready,
    Restarted,
    Crashing,
    Succeeded,
    Failed,
}

impl Stage {
    fn of(pod: &Pod, outcome: &str) -> Self {
        let policy = pod.spec.as_ref().and_then(|spec| spec.restart_policy.as_deref()).unwrap_or_default();
        let is_hook = pod.annotations().contains_key("helm.sh/hook");
        match outcome {
            "missing-image" => Self::Unpulled,
            "hold" => Self::Unready,
            "fail" if policy == "Never" || is_hook => Self::Failed,
            "fail" => Self::Crashing,
            _ if outcome.starts_with("restart") => Self::Restarted,
            _ if policy != "Always" || is_hook => Self::Succeeded,
            _ => Self::Ready,
        }
    }

    fn phase(self) -> &'static str {
        match self {
            Self::Unpulled => "Pending",
            Self::Succeeded => "Succeeded",
            Self::Failed => "Failed",
            _ => "Running",
        }
    }

    fn is_ready(self) -> bool {
        matches!(self, Self::Ready | Self::Restarted)
    }

    /// The status of a container. As under a kubelet, its count of restarts and its last end outlast its recovery.
    fn container_status(self, container: &Container, old: Option<&ContainerStatus>, id: &str, now: Timestamp) -> Value {
        let ended = |code: i32| {
            let reason = if code == 0 { "Completed" } else { "Error" };
            json!({"terminated": {"exitCode": code, "reason": reason, "startedAt": now, "finishedAt": now}})
        };
        let state = match self {
            Self::Unpulled => json!({"waiting": {"reason": "ImagePullBackOff"}}),
            Self::Crashing => json!({"waiting": {"reason": "CrashLoopBackOff"}}),
            Self::Succeeded => ended(0),
            Self::Failed => ended(1),
            _ => json!({"running": {"startedAt": now}}),
        };
        let (restarts, last_state) = match self {
            Self::Restarted => (1, ended(1)),
            // That is past a Job's default `backoffLimit`.
            Self::Crashing => (7, ended(1)),
            _ => (0, json!(old.and_then(|old| old.last_state.as_ref()))),
        };
        json!({
            "name": container.name, "image": container.image, "imageID": "", "containerID": id,
            "ready": self.is_ready(), "started": state["running"].is_object(), "state": state, "lastState": last_state,
            "restartCount": old.map_or(0, |old| old.restart_count) + restarts,
        })
    }
}

fn pod_status(pod: &Pod) -> Option<Value> {
    let (spec, status) = (pod.spec.as_ref()?, pod.status.as_ref()?);
    let outcome = pod.annotations().get(OUTCOME_ANNOTATION).map_or("", String::as_str);
    let stage = Stage::of(pod, outcome);
    let ready = if stage.is_ready() { "True" } else { "False" };
    // A container's id tells which outcome has been reported. Statuses that a test has written are left as they are.
    let id = format!("{RUNTIME}{outcome}");
    let containers = status.container_statuses.as_deref().unwrap_or_default();
    let reported = containers.first().map(|first| first.container_id.as_deref().unwrap_or_default());
    let are_containers_due = reported.is_none_or(|reported| reported.starts_with(RUNTIME) && reported != id);
    let live_phase = status.phase.as_deref()?;
    let live_ready = status.conditions.iter().flatten().find(|condition| condition.type_ == "Ready");
    let is_current = live_phase == stage.phase() && live_ready.is_some_and(|live| live.status == ready);
    if is_current && !are_containers_due || matches!(live_phase, "Succeeded" | "Failed") {
        return None;
    }
    let now = Timestamp::now();
    let conditions =
        ["ContainersReady", "Ready"].map(|it| json!({"type": it, "status": ready, "lastTransitionTime": now}));
    let mut due = json!({"phase": stage.phase(), "conditions": conditions});
    if are_containers_due {
        let statuses = spec.containers.iter().map(|container| {
            stage.container_status(container, containers.iter().find(|old| old.name == container.name), &id, now)
        });
        due["containerStatuses"] = statuses.collect();
    }
    Some(due)
}

fn claim_status(claim: &PersistentVolumeClaim) -> Option<Value> {
    let is_pending = claim.status.as_ref()?.phase.as_deref() == Some("Pending");
    (is_pending && !claim.annotations().contains_key(OUTCOME_ANNOTATION)).then(|| json!({"phase": "Bound"}))
}
