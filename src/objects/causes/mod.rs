//! Finds out from Pods and Events why a workload or a hook isn't ready.
//!
//! A namespace's Pods and Events are watched only while something in it has been unready for a moment. They are read as
//! the release's identity, so status shows nothing that the release may not see.

mod words;

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;

pub use self::words::workload_of;
use crate::cluster::watch::{self, Event, Start, Task};
use crate::cluster::{Api, Kind, Selection};
use crate::manifest::{ObjectKey, text};

/// Most workloads are ready before this has passed, and then cost no request.
const PATIENCE: Duration = Duration::from_secs(2);

pub type Wake = Arc<dyn Fn(&ObjectKey) + Send + Sync>;

pub fn makes_pods(key: &ObjectKey) -> bool {
    key.is_task() || ["Deployment", "DaemonSet", "StatefulSet", "ReplicaSet"].iter().any(|kind| key.is("apps", kind))
}

fn selections(namespace: &str) -> [Selection; 2] {
    let warnings = Selection { fields: "type=Warning".into(), ..Selection::new(Kind::event(), namespace) };
    [Selection::new(Kind::pod(), namespace), warnings]
}

/// Reads the cause once. None if there is none, or it can't be read.
pub async fn read(api: &Api, workload: &ObjectKey) -> Option<String> {
    let mut known = Known::default();
    for selection in selections(&workload.namespace) {
        let _ = api.visit(&selection, |object| drop(known.take_in(&object, true))).await;
    }
    known.causes(workload).into_iter().next()
}

#[derive(PartialEq)]
struct SeenPod {
    workload: ObjectKey,
    created: String,
    is_settled: bool,
    cause: Option<String>,
}

struct SeenEvent {
    about: ObjectKey,
    time: String,
    cause: String,
}

/// What the Pods and Events of one namespace say, each by its name.
#[derive(Default)]
struct Known {
    pods: HashMap<String, SeenPod>,
    events: HashMap<String, SeenEvent>,
    /// The kinds whose first list is over.
    synced: BTreeSet<String>,
}

impl Known {
    /// Returns the workload whose causes may have changed.
    fn take_in(&mut self, object: &Value, exists: bool) -> Option<ObjectKey> {
        let name = text(&object["metadata"]["name"]).to_owned();
        if object["kind"] == "Event" {
            let (about, cause) = words::of_event(object)?;
            let times = [
                &object["series"]["lastObservedTime"],
                &object["lastTimestamp"],
                &object["metadata"]["creationTimestamp"],
            ];
            let time = times.into_iter().find_map(Value::as_str).unwrap_or_default().into();
            let workload =
                self.pods.get(&about.name).filter(|_| about.kind == "Pod").map_or(&about, |pod| &pod.workload).clone();
            match exists {
                true => self.events.insert(name, SeenEvent { about, time, cause }),
                false => self.events.remove(&name),
            };
            return Some(workload);
        }
        let (workload, is_settled) = (workload_of(object), words::is_settled(object));
        let created = text(&object["metadata"]["creationTimestamp"]).into();
        let cause = words::of_pod(object).filter(|_| !is_settled);
        let seen = SeenPod { workload: workload.clone(), created, is_settled, cause };
        let has_changed = !exists || self.pods.get(&name) != Some(&seen);
        if exists {
            self.pods.insert(name, seen)
        } else {
            self.pods.remove(&name)
        };
        has_changed.then_some(workload)
    }

    /// The causes that a workload's Pods give, or else those in Events that no later Pod has outdated.
    fn causes(&self, workload: &ObjectKey) -> BTreeSet<String> {
        let pods: HashMap<_, _> = self.pods.iter().filter(|(_, pod)| pod.workload == *workload).collect();
        let own: BTreeSet<_> = pods.values().filter_map(|pod| pod.cause.clone()).collect();
        if !own.is_empty() {
            return own;
        }
        let stands = |event: &&SeenEvent| match event.about.kind.as_str() {
            "Pod" => pods.get(&event.about.name).is_some_and(|pod| !pod.is_settled && pod.created <= event.time),
            _ => event.about == *workload && pods.values().all(|pod| pod.created <= event.time),
        };
        self.events.values().filter(stands).map(|event| event.cause.clone()).collect()
    }
}

/// The texts that [`Known`] keeps of a Pod or an Event.
fn kept_texts(object: &Value) -> Vec<String> {
    let mut alone = Known::default();
    alone.take_in(object, true);
    let pods = alone.pods.into_values().map(|pod| (pod.workload, pod.created, pod.cause.unwrap_or_default()));
    let events = alone.events.into_values().map(|event| (event.about, event.time, event.cause));
    pods.chain(events).flat_map(|(about, time, cause)| [String::from(about), time, cause]).collect()
}

/// The watches of one namespace under one identity. They end when this is dropped.
struct Namespace {
    state: Arc<State>,
    _tasks: [Task; 2],
}

#[derive(Default)]
struct State {
    known: Mutex<Known>,
    listeners: Mutex<HashMap<ObjectKey, Vec<Wake>>>,
}

impl State {
    /// Wakes those who follow a workload, or with None all of them.
    fn wake(&self, workload: Option<&ObjectKey>) {
        let listeners = self.listeners.lock();
        let wake_all = |(key, wakes): (&ObjectKey, &Vec<Wake>)| wakes.iter().for_each(|wake| wake(key));
        match workload {
            Some(workload) => listeners.get_key_value(workload).into_iter().for_each(wake_all),
            None => listeners.iter().for_each(wake_all),
        }
    }

    fn handle(&self, kind: &str, event: Event) {
        let mut known = self.known.lock();
        match event {
            Event::Listing => {
                known.synced.remove(kind);
                if kind == "Pod" { known.pods.clear() } else { known.events.clear() }
            }
            Event::Listed(object) => drop(known.take_in(&object, true)),
            Event::Synced => {
                known.synced.insert(kind.into());
                drop(known);
                self.wake(None);
            }
            Event::Changed(ref object) | Event::Deleted(ref object) => {
                let workload = known.take_in(object, matches!(event, Event::Changed(_)));
                drop(known);
                workload.inspect(|workload| self.wake(Some(workload)));
            }
            Event::Reconnected => {}
        }
    }

    /// An identity that may not list a kind is not made to ask again and again.
    async fn follow(self: Arc<Self>, api: Api, selection: Selection) {
        tokio::time::sleep(PATIENCE).await;
        let (kind, first) =
            (selection.kind.name.clone(), format!("{}?limit=1", selection.kind.collection(&selection.namespace)));
        if api.probe(&first).await.is_err_and(|error| error.code() == Some(403)) {
            return self.handle(&kind, Event::Synced);
        }
        let source = api.clone();
        let handle = move |event: Event| {
            if let Event::Listed(object) | Event::Changed(object) = &event
                && !source.may_keep(0, &ObjectKey::of(object), || kept_texts(object))
            {
                return;
            }
            self.handle(&kind, event);
        };
        let _watch = watch::spawn(&api, selection, Start::WithList, handle);
        std::future::pending().await
    }
}

/// The watches of all releases, by the identity and the namespace.
#[derive(Default)]
pub struct CauseWatches(Mutex<HashMap<(String, String), Weak<Namespace>>>);

impl CauseWatches {
    /// Follows a workload's Pods and Events, until the result is dropped.
    pub fn follow(&self, api: &Api, workload: &ObjectKey, wake: &Wake) -> Followed {
        let mut all = self.0.lock();
        all.retain(|_, namespace| namespace.strong_count() > 0);
        let shared = all.entry((api.identity(), workload.namespace.clone())).or_default();
        let namespace = shared.upgrade().unwrap_or_else(|| {
            let state = Arc::new(State::default());
            let follow = |selection| Task::spawn(state.clone().follow(api.clone(), selection));
            Arc::new(Namespace { _tasks: selections(&workload.namespace).map(follow), state })
        });
        *shared = Arc::downgrade(&namespace);
        namespace.state.listeners.lock().entry(workload.clone()).or_default().push(wake.clone());
        Followed { namespace, workload: workload.clone(), wake: wake.clone() }
    }
}

pub struct Followed {
    namespace: Arc<Namespace>,
    workload: ObjectKey,
    wake: Wake,
}

impl Drop for Followed {
    fn drop(&mut self) {
        let mut listeners = self.namespace.state.listeners.lock();
        let Some(wakes) = listeners.get_mut(&self.workload) else { return };
        wakes.iter().position(|wake| Arc::ptr_eq(wake, &self.wake)).map(|index| wakes.swap_remove(index));
        if wakes.is_empty() {
            listeners.remove(&self.workload);
        }
    }
}

impl Followed {
    /// None until the Pods and the Events have been listed. The texts may hold secrets.
    pub fn causes(&self) -> Option<BTreeSet<String>> {
        let known = self.namespace.state.known.lock();
        (known.synced.len() == 2).then(|| known.causes(&self.workload))
    }
}
