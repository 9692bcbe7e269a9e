//! What is kept of a Pod, and what its status and its Events say is wrong with it.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::Problem;
use super::warning::{Check, News, Warning, referenced, stopped};
use crate::manifest::{ObjectKey, condition, items, text};
use crate::objects::pods::PodState;

/// A container has this many seconds to pass its probe, or to finish its initialising, before it is named.
const START_PATIENCE: i64 = 3;
/// A Pod has this many seconds to get as far as its containers, and to go once its grace period is over.
pub const KUBELET_PATIENCE: i64 = 15;
/// A kubelet forgets a container's crashes once it has run for this many seconds.
const CRASH_MEMORY: i64 = 600;
/// One crash is no loop yet, so it is forgotten sooner.
const FIRST_CRASH_MEMORY: i64 = 60;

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

pub fn seconds(from: Timestamp, to: Timestamp) -> i64 {
    to.as_second() - from.as_second()
}

fn time(value: &Value) -> Option<Timestamp> {
    text(value).parse().ok()
}

#[derive(Debug)]
pub struct Pod {
    pub workload: ObjectKey,
    pub state: PodState,
    pub uid: String,
    pub created: Timestamp,
    pub node: String,
    /// When its grace period ends, if it is being deleted.
    pub deleted: Option<Timestamp>,
    pub phase: Phase,
    /// When it last turned ready or unready.
    pub since: Timestamp,
    /// What its status says of it as a whole.
    pub verdict: Option<Problem>,
    /// Whether it was marked unready over its kubelet's head, as the node controller does when a node falls silent.
    pub is_cut_off: bool,
    closed_gate: Option<String>,
    /// In the order in which they start. Those that are ready and have never ended are left out.
    containers: Vec<Container>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    /// None of its containers has been tried yet.
    SettingUp,
    Unready,
    Ready,
    Succeeded,
    Failed,
}

impl Pod {
    pub fn of(pod: &Value) -> Self {
        let (metadata, spec, status) = (&pod["metadata"], &pod["spec"], &pod["status"]);
        let mut containers = Vec::new();
        for (declared, reported) in [("initContainers", "initContainerStatuses"), ("containers", "containerStatuses")] {
            for status in items(&status[reported]) {
                let spec = items(&spec[declared]).iter().find(|spec| spec["name"] == status["name"]);
                containers.push(Container::of(pod, spec.unwrap_or(status), status, declared == "initContainers"));
            }
        }
        let ready = condition(pod, "Ready");
        let phase = match text(&status["phase"]) {
            "Succeeded" => Phase::Succeeded,
            "Failed" => Phase::Failed,
            _ if ready["status"] == "True" => Phase::Ready,
            "Pending" if containers.iter().all(Container::is_untried) => Phase::SettingUp,
            _ => Phase::Unready,
        };
        containers.retain(|container| !container.status.ready || container.last_end().is_some());
        let mut gates = items(&spec["readinessGates"]).iter().map(|gate| text(&gate["conditionType"]));
        let closed_gate = gates.find(|gate| condition(pod, gate)["status"] != "True").map(str::to_owned);
        let created = time(&metadata["creationTimestamp"]).unwrap_or_default();
        Self {
            workload: workload_of(pod),
            state: PodState::of(pod),
            uid: text(&metadata["uid"]).into(),
            created,
            node: text(&spec["nodeName"]).into(),
            deleted: time(&metadata["deletionTimestamp"]),
            phase,
            since: time(&ready["lastTransitionTime"]).unwrap_or(created),
            verdict: verdict(pod),
            is_cut_off: phase == Phase::Unready
                && closed_gate.is_none()
                && ready["reason"] != "ReadinessGatesNotReady"
                && condition(pod, "ContainersReady")["status"] == "True",
            closed_gate,
            containers,
        }
    }

    /// What has gone wrong with a container that isn't ready. `warnings` are those about this Pod.
    pub fn fault(&self, warnings: &[&Warning], now: Timestamp) -> Option<Problem> {
        let mut unready = self.containers.iter().filter(|container| !container.status.ready);
        unready.find_map(|container| container.fault(self, warnings, now))
    }

    /// The crash of a container that has restarted lately. Without a readiness probe it is ready between its crashes.
    pub fn recent_crash(&self, warnings: &[&Warning], now: Timestamp) -> Option<Problem> {
        let mut restarted = self.containers.iter().filter(|container| container.status.restart_count > 0);
        restarted.find_map(|container| container.fault(self, warnings, now))
    }

    /// What a Pod waits for when nothing has gone wrong with it.
    pub fn delay(&self, warnings: &[&Warning], now: Timestamp) -> Option<Problem> {
        let mut unready = self.containers.iter().filter(|container| !container.status.ready).peekable();
        if unready.peek().is_some() {
            return unready.find_map(|container| container.delay(warnings, now));
        }
        self.closed_gate.as_ref().map(|gate| Problem::new(format!("its Pod waits for the readiness gate {gate}")))
    }
}

fn verdict(pod: &Value) -> Option<Problem> {
    let status = &pod["status"];
    let scheduled = condition(pod, "PodScheduled");
    if let Some(reason) = status["reason"].as_str().filter(|_| status["phase"] == "Failed") {
        Some(stopped(reason, text(&status["message"])))
    } else if scheduled["reason"] == "SchedulingGated" {
        let gate = text(&pod["spec"]["schedulingGates"][0]["name"]);
        Some(Problem::new(format!("its Pod waits for the scheduling gate {gate}")))
    } else if scheduled["status"] == "False" {
        Some(Problem::new("no node takes its Pod").quoting(text(&scheduled["message"])))
    } else {
        None
    }
}

#[derive(Debug)]
struct Container {
    /// Such as "the init container migrate".
    title: String,
    name: String,
    image: String,
    /// Whether it is an init container that has to end before the next one starts.
    must_finish: bool,
    /// Whether it is started again after a failure, and after a success.
    restarts: bool,
    always_restarts: bool,
    probes: Vec<Probe>,
    grace_period: i64,
    status: ContainerStatus,
}

#[derive(Debug)]
struct Probe {
    check: Check,
    /// The fewest seconds after a start in which its failures can add up to their threshold.
    soonest_verdict: i64,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ContainerStatus {
    ready: bool,
    started: Option<bool>,
    restart_count: i64,
    state: State,
    last_state: State,
}

#[derive(Debug, Default, Deserialize)]
struct State {
    waiting: Option<Waiting>,
    running: Option<Running>,
    terminated: Option<Terminated>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Waiting {
    reason: String,
    message: String,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Running {
    started_at: Option<Timestamp>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Terminated {
    exit_code: i64,
    reason: String,
    message: String,
    started_at: Option<Timestamp>,
    finished_at: Option<Timestamp>,
}

impl Terminated {
    fn has_not_started(&self) -> bool {
        ["StartError", "ContainerCannotRun"].contains(&self.reason.as_str())
    }

    fn seconds_run(&self) -> i64 {
        // A runtime gives the year 1970 for a start that has failed.
        let started = self.started_at.filter(|time| time.as_second() > 0);
        started.zip(self.finished_at).map_or(0, |(started, finished)| seconds(started, finished))
    }
}

impl Container {
    fn of(pod: &Value, spec: &Value, status: &Value, is_init: bool) -> Self {
        let name = text(&status["name"]);
        let policy = spec["restartPolicy"].as_str().unwrap_or(text(&pod["spec"]["restartPolicy"]));
        let must_finish = is_init && spec["restartPolicy"] != "Always";
        let role = match (is_init, must_finish) {
            (true, true) => "init container",
            (true, false) => "sidecar container",
            (false, _) => "container",
        };
        let fields = [
            (Check::Startup, "startupProbe"),
            (Check::Liveness, "livenessProbe"),
            (Check::Readiness, "readinessProbe"),
        ];
        let probes = fields.into_iter().filter(|(_, field)| spec[field].is_object()).map(|(check, field)| {
            let number = |name: &str| spec[field][name].as_i64().unwrap_or(0).clamp(0, i32::MAX.into());
            let failing = (number("failureThreshold") - 1) * number("periodSeconds");
            Probe { check, soonest_verdict: number("initialDelaySeconds") + failing }
        });
        Self {
            title: format!("the {role} {name}"),
            name: name.into(),
            image: text(&spec["image"]).into(),
            must_finish,
            restarts: policy != "Never",
            always_restarts: policy == "Always" && !must_finish,
            probes: probes.collect(),
            grace_period: pod["spec"]["terminationGracePeriodSeconds"].as_i64().unwrap_or(0),
            status: ContainerStatus::deserialize(status).unwrap_or_default(),
        }
    }

    fn is_untried(&self) -> bool {
        let is_in_line = |waiting: &Waiting| ["ContainerCreating", "PodInitializing"].contains(&&*waiting.reason);
        self.status.state.waiting.as_ref().is_some_and(is_in_line) && self.last_end().is_none()
    }

    /// A kubelet keeps the last end for good, also after the container has recovered.
    fn last_end(&self) -> Option<&Terminated> {
        self.status.state.terminated.as_ref().or(self.status.last_state.terminated.as_ref())
    }

    fn fault(&self, pod: &Pod, warnings: &[&Warning], now: Timestamp) -> Option<Problem> {
        let Self { title, image, .. } = self;
        let unpulled = |reason| Problem::new(format!("the image {image} of {title} can't be pulled ({reason})"));
        let waiting = self.status.state.waiting.as_ref();
        let end = self.last_end();
        match waiting.map_or("", |waiting| waiting.reason.as_str()) {
            // Each of the others takes turns with the back-off.
            "ImagePullBackOff" | "ErrImagePull" | "RegistryUnavailable" | "SignatureValidationFailed" => {
                Some(unpulled("ImagePullBackOff"))
            }
            reason @ ("InvalidImageName" | "ErrImageNeverPull" | "ImageInspectError") => Some(unpulled(reason)),
            "PostStartHookError" => Some(self.failing(Check::PostStart)),
            "RunContainerError" if end.is_some_and(Terminated::has_not_started) => self.ending(end?, warnings),
            reason if reason.ends_with("Error") => Some(self.unstartable(reason, &waiting?.message)),
            "CrashLoopBackOff" if end.is_none() => Some(Problem::new(format!("{title} keeps crashing"))),
            _ if self.has_recovered(pod, now) => None,
            _ => self.ending(end?, warnings),
        }
    }

    /// Whether the present run has outlasted the one before it by so much that the end of that one is no longer the cause.
    fn has_recovered(&self, pod: &Pod, now: Timestamp) -> bool {
        let Some(started) = self.status.state.running.as_ref().and_then(|running| running.started_at) else {
            return false;
        };
        if self.status.ready && pod.state.restarted == Some(started) && pod.state.recovers > Some(now) {
            return false;
        }
        let has_been_ready = !self.status.ready && seconds(started, pod.since) > 1;
        let memory = if self.status.restart_count > 1 { CRASH_MEMORY } else { FIRST_CRASH_MEMORY };
        let expected = self.last_end().map_or(0, Terminated::seconds_run) * 3 / 2 + 10;
        has_been_ready || seconds(started, now) > expected.min(memory)
    }

    fn ending(&self, end: &Terminated, warnings: &[&Warning]) -> Option<Problem> {
        if end.has_not_started() {
            return Some(self.unstartable("RunContainerError", &end.message));
        }
        if let Some(check) = self.killed_for(end, warnings) {
            return Some(self.failing(check));
        }
        let verb = match (end.exit_code, self.restarts) {
            (0, _) if !self.always_restarts => return None,
            (0, _) => "keeps ending",
            (_, true) => "keeps crashing",
            (_, false) => "failed",
        };
        let how = if end.reason == "OOMKilled" { " (OOMKilled)" } else { "" };
        Some(Problem::new(format!("{} {verb} with exit code {}{how}", self.title, end.exit_code)))
    }

    /// The check for which the kubelet has ended a run. Status has only the exit code, and Events may be held back, so an
    /// earlier Event is enough where that code is the usual answer to a signal.
    fn killed_for(&self, end: &Terminated, warnings: &[&Warning]) -> Option<Check> {
        let is_signalled = [0, 137, 143].contains(&end.exit_code);
        let could_kill = |check: Check| match check {
            Check::Readiness => false,
            Check::PostStart => true,
            _ => self.probe(check).is_some_and(|probe| end.seconds_run() >= probe.soonest_verdict),
        };
        let is_just_before = |time: Timestamp| {
            end.finished_at.is_some_and(|finished| seconds(time, finished) <= self.grace_period.saturating_add(3))
        };
        let fitting = self.failed_checks(warnings).filter(|(check, time)| {
            end.reason != "OOMKilled" && could_kill(*check) && (is_signalled || is_just_before(*time))
        });
        fitting.max_by_key(|(_, time)| *time).map(|(check, _)| check)
    }

    fn delay(&self, warnings: &[&Warning], now: Timestamp) -> Option<Problem> {
        let started = self.status.state.running.as_ref()?.started_at.unwrap_or_default();
        if seconds(started, now) < START_PATIENCE {
            return None;
        }
        if self.must_finish {
            return Some(Problem::new(format!("{} has not finished", self.title)));
        }
        let check = if self.status.started == Some(false) { Check::Startup } else { Check::Readiness };
        let is_probed = self.probe(check).is_some() || self.failed_checks(warnings).any(|(failed, _)| failed == check);
        is_probed.then(|| self.failing(check))
    }

    fn probe(&self, check: Check) -> Option<&Probe> {
        self.probes.iter().find(|probe| probe.check == check)
    }

    fn failed_checks(&self, warnings: &[&Warning]) -> impl Iterator<Item = (Check, Timestamp)> {
        warnings.iter().filter_map(|warning| match &warning.news {
            News::FailedCheck { container, check } if container.is_empty() || *container == self.name => {
                Some((*check, warning.time))
            }
            _ => None,
        })
    }

    /// A check's output is left out, since it often differs each time.
    fn failing(&self, check: Check) -> Problem {
        let complaint = match check {
            Check::Startup => "doesn't pass its startup probe",
            Check::Liveness => "doesn't pass its liveness probe",
            Check::Readiness => "doesn't pass its readiness probe",
            Check::PostStart => "fails in its postStart hook",
        };
        Problem::new(format!("{} {complaint}", self.title))
    }

    fn unstartable(&self, reason: &str, message: &str) -> Problem {
        Problem::new(format!("{} can't start ({reason})", self.title)).quoting(message)
    }
}
