//! What is known of one namespace's Pods, and which of their problems is a workload's cause. Nothing here does I/O.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;
use serde_json::Value;

use super::Problem;
use super::pod::{KUBELET_PATIENCE, Phase, Pod, seconds};
use super::warning::{News, Warning};
use crate::cluster::{ApiError, Kind};
use crate::manifest::{ObjectKey, condition, text};
use crate::objects::pods::PodState;

/// A Pod that was stopped is a cause for this many seconds after another has taken its place, which may well go the same way.
const STOP_MEMORY: i64 = 120;
/// No more Nodes than this are read for one namespace.
const MOST_NODES: usize = 8;

/// The Pods and Events of one namespace, and some Nodes, each by its name.
#[derive(Default)]
pub struct Known {
    pods: HashMap<String, Pod>,
    warnings: HashMap<String, Warning>,
    unready_nodes: BTreeSet<String>,
    /// Why a kind could not be read, in words.
    unread: BTreeMap<String, String>,
}

/// What is known of one workload.
#[derive(PartialEq)]
pub struct Findings {
    pub pods: Vec<PodState>,
    /// The problems that explain it best. Any one of them will do as its cause.
    pub problems: Vec<Problem>,
}

/// The texts that [`Known`] keeps of an object.
pub fn kept_texts(object: &Value) -> Vec<String> {
    match text(&object["kind"]) {
        "Pod" => vec![format!("{:?}", Pod::of(object))],
        "Event" => vec![format!("{:?}", Warning::of(object))],
        _ => Vec::new(),
    }
}

impl Known {
    pub fn take_in(&mut self, object: &Value) {
        self.remove(object);
        let name = text(&object["metadata"]["name"]).to_owned();
        match text(&object["kind"]) {
            "Pod" => self.pods.extend([(name, Pod::of(object))]),
            "Event" => self.warnings.extend(Warning::of(object).map(|warning| (name, warning))),
            _ if ["False", "Unknown"].contains(&text(&condition(object, "Ready")["status"])) => {
                self.unready_nodes.insert(name);
            }
            _ => {}
        }
    }

    pub fn remove(&mut self, object: &Value) {
        let name = text(&object["metadata"]["name"]);
        match text(&object["kind"]) {
            "Pod" => drop(self.pods.remove(name)),
            "Event" => drop(self.warnings.remove(name)),
            _ => self.forget_node(name),
        }
    }

    /// Forgets all Pods, or all Events.
    pub fn forget(&mut self, kind: &Kind) {
        if *kind == Kind::pod() { self.pods.clear() } else { self.warnings.clear() }
    }

    pub fn forget_node(&mut self, name: &str) {
        self.unready_nodes.remove(name);
    }

    pub fn note_unread(&mut self, kind: &Kind, error: &ApiError) {
        let why = match error.code() {
            Some(403) => format!("the account may not list {}s", kind.name),
            _ => format!("the {}s can't be read", kind.name),
        };
        self.unread.insert(kind.name.clone(), why);
    }

    pub fn is_unread(&self, kind: &Kind) -> bool {
        self.unread.contains_key(&kind.name)
    }

    /// The nodes on which Pods of these workloads have been stuck for a while. What their status says may be out of date.
    pub fn suspect_nodes(&self, workloads: &[&ObjectKey], now: Timestamp) -> BTreeSet<String> {
        let wanted = BTreeSet::from_iter(workloads.iter().copied());
        let is_stuck = |pod: &&Pod| {
            matches!(pod.phase, Phase::SettingUp | Phase::Unready)
                && !pod.node.is_empty()
                && seconds(pod.since, now) >= KUBELET_PATIENCE
                && wanted.contains(&pod.workload)
        };
        let nodes = BTreeSet::from_iter(self.pods.values().filter(is_stuck).map(|pod| &pod.node));
        nodes.into_iter().take(MOST_NODES).cloned().collect()
    }

    pub fn findings(&self, workloads: &[&ObjectKey], now: Timestamp) -> BTreeMap<ObjectKey, Findings> {
        let mut pods: HashMap<&ObjectKey, Vec<&Pod>> = workloads.iter().map(|key| (*key, Vec::new())).collect();
        for pod in self.pods.values() {
            if let Some(siblings) = pods.get_mut(&pod.workload) {
                siblings.push(pod);
            }
        }
        let mut warnings: HashMap<&str, Vec<&Warning>> = HashMap::new();
        for warning in self.warnings.values() {
            warnings.entry(stem(&warning.about)).or_default().push(warning);
        }
        let findings_of = |(key, mut pods): (&ObjectKey, Vec<&Pod>)| {
            pods.sort_by(|a, b| a.state.name.cmp(&b.state.name));
            let states = pods.iter().map(|pod| pod.state.clone()).collect();
            let mut problems = Workload { key, pods, known: self, warnings: &warnings, now }.problems();
            problems.sort();
            problems.dedup();
            (key.clone(), Findings { pods: states, problems })
        };
        pods.into_iter().map(findings_of).collect()
    }
}

/// The part of its name that a Pod shares with the one that replaces it, or any other object's whole name.
fn stem(key: &ObjectKey) -> &str {
    if key.kind == "Pod" { pod_stem(&key.name) } else { &key.name }
}

fn pod_stem(name: &str) -> &str {
    name.rsplit_once('-').map_or(name, |(stem, _)| stem)
}

struct Workload<'a> {
    key: &'a ObjectKey,
    pods: Vec<&'a Pod>,
    known: &'a Known,
    /// By the [`stem`] of the object that they are about.
    warnings: &'a HashMap<&'a str, Vec<&'a Warning>>,
    now: Timestamp,
}

impl<'a> Workload<'a> {
    /// The problems of the first rank that has any.
    fn problems(&self) -> Vec<Problem> {
        if let Some(why) = self.known.unread.get("Pod") {
            return vec![unknown(why)];
        }
        let staying = Vec::from_iter(self.pods.iter().copied().filter(|pod| pod.deleted.is_none()));
        let template =
            staying.iter().max_by_key(|pod| (pod.created, &pod.state.name)).map(|newest| newest.state.revision);
        let current = Vec::from_iter(staying.iter().copied().filter(|pod| Some(pod.state.revision) == template));
        // The Pods of an earlier template go once their successors are ready, so those are what is waited for.
        let is_unready = |pod: &&Pod| matches!(pod.phase, Phase::SettingUp | Phase::Unready);
        let candidates = if current.iter().any(is_unready) { &current } else { &staying };
        let unready = Vec::from_iter(candidates.iter().copied().filter(is_unready));
        let each = |pods: &[&'a Pod], problem: fn(&Self, &Pod) -> Option<Problem>| {
            Vec::from_iter(pods.iter().filter_map(|pod| problem(self, pod)))
        };
        let ranks: [&dyn Fn() -> Vec<Problem>; 8] = [
            &|| each(&unready, Self::lost_node),
            &|| each(&unready, Self::fault),
            &|| Vec::from_iter(self.last_stop(&current)),
            &|| each(&unready, Self::delay),
            &|| each(&self.pods, Self::lingering),
            &|| each(if self.key.is_task() { &self.pods } else { &current }, Self::recent_crash),
            &|| Vec::from_iter(self.refusal()),
            &|| Vec::from_iter(self.known.unread.get("Event").filter(|_| unready.is_empty()).map(|why| unknown(why))),
        ];
        ranks.into_iter().map(|rank| rank()).find(|problems| !problems.is_empty()).unwrap_or_default()
    }

    fn warnings_by_stem(&self, stem: &str) -> impl Iterator<Item = &'a Warning> + use<'a> {
        self.warnings.get(stem).into_iter().flatten().copied()
    }

    fn warnings_of(&self, pod: &Pod) -> Vec<&'a Warning> {
        let is_about_it = |warning: &&Warning| {
            let is_same = if warning.uid.is_empty() { pod.created <= warning.time } else { warning.uid == pod.uid };
            is_same && warning.about.kind == "Pod" && warning.about.name == pod.state.name
        };
        self.warnings_by_stem(pod_stem(&pod.state.name)).filter(is_about_it).collect()
    }

    fn lost_node(&self, pod: &Pod) -> Option<Problem> {
        let is_lost = pod.is_cut_off || self.known.unready_nodes.contains(&pod.node);
        is_lost.then(|| Problem::new(format!("the node {} of its Pod is not ready", pod.node)))
    }

    fn fault(&self, pod: &Pod) -> Option<Problem> {
        let warnings = self.warnings_of(pod);
        let own = pod.verdict.clone().or_else(|| pod.fault(&warnings, self.now));
        // An obstacle is out of the way once a container has been tried.
        own.or_else(|| newest_obstacle(warnings.into_iter()).filter(|_| pod.phase == Phase::SettingUp))
    }

    /// Why the last Pod that has failed did so, unless that is long ago and it has been replaced.
    fn last_stop(&self, current: &[&Pod]) -> Option<Problem> {
        let is_recent = |time: Timestamp| seconds(time, self.now) <= STOP_MEMORY;
        let failed =
            current.iter().filter(|pod| pod.phase == Phase::Failed).max_by_key(|pod| (pod.created, &pod.state.name));
        if let Some(pod) = failed
            && (is_recent(pod.since) || current.iter().all(|other| other.created <= pod.created))
        {
            return pod.verdict.clone().or_else(|| pod.fault(&self.warnings_of(pod), self.now));
        }
        // A Pod of its own, such as a hook, has no predecessors.
        let stems = current.iter().filter(|_| self.key.kind != "Pod").map(|pod| pod_stem(&pod.state.name));
        let warnings = BTreeSet::from_iter(stems).into_iter().flat_map(|stem| self.warnings_by_stem(stem));
        let evictions = warnings.filter_map(|warning| match &warning.news {
            News::Eviction(problem) if is_recent(warning.time) => Some((warning.time, problem)),
            _ => None,
        });
        evictions.max().map(|(_, problem)| problem.clone())
    }

    fn delay(&self, pod: &Pod) -> Option<Problem> {
        if pod.phase != Phase::SettingUp {
            return pod.delay(&self.warnings_of(pod), self.now);
        }
        let summary =
            if pod.node.is_empty() { "its Pod waits for a scheduler" } else { "its Pod is still being set up" };
        (seconds(pod.created, self.now) >= KUBELET_PATIENCE).then(|| self.vague(summary))
    }

    fn lingering(&self, pod: &Pod) -> Option<Problem> {
        let overdue = seconds(pod.deleted?, self.now);
        // Only a StatefulSet and a DaemonSet always wait for a Pod to go.
        let is_awaited = ["StatefulSet", "DaemonSet"].contains(&self.key.kind.as_str())
            || self.pods.iter().all(|other| other.deleted.is_some());
        if !is_awaited || overdue < KUBELET_PATIENCE {
            return None;
        }
        self.lost_node(pod).or_else(|| Some(self.vague("its Pod is still terminating")))
    }

    fn recent_crash(&self, pod: &Pod) -> Option<Problem> {
        let counts = pod.phase == Phase::Ready || pod.deleted.is_some();
        pod.recent_crash(&self.warnings_of(pod), self.now).filter(|_| counts)
    }

    /// What the workload's controller has complained of since it last made a Pod.
    fn refusal(&self) -> Option<Problem> {
        let stands =
            |warning: &&Warning| warning.about == *self.key && self.pods.iter().all(|pod| pod.created <= warning.time);
        newest_obstacle(self.warnings_by_stem(&self.key.name).filter(stands)).filter(|_| self.key.kind != "Pod")
    }

    /// A problem of which the Events or the Node might have told more.
    fn vague(&self, summary: &str) -> Problem {
        let unread = Vec::from_iter(self.known.unread.values().map(String::as_str));
        Problem::new(summary).quoting(&unread.join(", and "))
    }
}

fn unknown(why: &str) -> Problem {
    Problem::new(format!("unknown, because {why}"))
}

fn newest_obstacle<'a>(warnings: impl Iterator<Item = &'a Warning>) -> Option<Problem> {
    let obstacles = warnings.filter_map(|warning| match &warning.news {
        News::Obstacle(problem) => Some((warning.time, problem)),
        _ => None,
    });
    obstacles.max().map(|(_, problem)| problem.clone())
}
