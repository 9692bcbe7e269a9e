//! Watches a namespace's Pods and Events, and the Nodes of those that are stuck, while something there is unready.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Weak};
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::known::{Findings, Known, kept_texts};
use super::{Problem, node_named, selections};
use crate::cluster::watch::{self, Event, Start, Task};
use crate::cluster::{Api, Kind, Selection};
use crate::manifest::ObjectKey;
use crate::objects::pods::PodState;

/// Most workloads are ready before this has passed, and then cost no request.
const PATIENCE: Duration = Duration::from_secs(2);
/// Some problems come or go with time alone, so they are worked out this often. That takes no request.
const LONGEST_GAP: Duration = Duration::from_secs(2);
const SHORTEST_GAP: Duration = Duration::from_millis(100);

pub type Wake = Arc<dyn Fn(&ObjectKey) + Send + Sync>;

/// The watches of all releases, by the identity and the namespace.
#[derive(Default)]
pub struct CauseWatches(Mutex<HashMap<(String, String), Weak<Namespace>>>);

/// The watches of one namespace under one identity. They end when this is dropped.
struct Namespace {
    shared: Arc<Shared>,
    _task: Task,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    known: Known,
    /// The watches whose list isn't complete. No problems are worked out meanwhile.
    listing: HashSet<Selection>,
    followed: BTreeMap<ObjectKey, Followers>,
}

#[derive(Default)]
struct Followers {
    wakes: Vec<Wake>,
    findings: Option<Findings>,
}

impl CauseWatches {
    /// Follows a workload's Pods and problems, until the result is dropped. `wake` is called when they change.
    pub fn follow(&self, api: &Api, workload: &ObjectKey, wake: &Wake) -> Followed {
        let mut all = self.0.lock();
        all.retain(|_, namespace| namespace.strong_count() > 0);
        let slot = all.entry((api.identity(), workload.namespace.clone())).or_default();
        let namespace = slot.upgrade().unwrap_or_else(|| {
            let shared = Arc::new(Shared::default());
            Arc::new(Namespace {
                _task: Task::spawn(shared.clone().run(api.clone(), workload.namespace.clone())),
                shared,
            })
        });
        *slot = Arc::downgrade(&namespace);
        namespace.shared.state.lock().followed.entry(workload.clone()).or_default().wakes.push(wake.clone());
        namespace.shared.changed.notify_one();
        Followed { namespace, workload: workload.clone(), wake: wake.clone() }
    }
}

impl Shared {
    async fn run(self: Arc<Self>, api: Api, namespace: String) {
        tokio::time::sleep(PATIENCE).await;
        let _watches = selections(&namespace).map(|selection| self.watch(&api, selection));
        let mut nodes: BTreeMap<String, Task> = BTreeMap::new();
        loop {
            let suspects = self.state.lock().suspect_nodes();
            if let Some(suspects) = suspects {
                for (name, _) in nodes.extract_if(.., |name, _| !suspects.contains(name)) {
                    self.state.lock().known.forget_node(&name);
                }
                for name in suspects {
                    nodes.entry(name).or_insert_with_key(|name| self.watch(&api, node_named(name)));
                }
            }
            let news = self.state.lock().work_out();
            for (key, wake) in news {
                wake(&key);
            }
            tokio::time::sleep(SHORTEST_GAP).await;
            let _ = tokio::time::timeout(LONGEST_GAP, self.changed.notified()).await;
        }
    }

    fn watch(self: &Arc<Self>, api: &Api, selection: Selection) -> Task {
        self.state.lock().listing.insert(selection.clone());
        Task::spawn(self.clone().keep_up_with(api.clone(), selection))
    }

    /// An identity that may not list a kind is not made to ask again and again.
    async fn keep_up_with(self: Arc<Self>, api: Api, selection: Selection) {
        let is_refused = self.state.lock().known.is_unread(&selection.kind);
        if is_refused {
            return self.handle(&selection, Event::Synced);
        }
        let first = format!("{}?limit=1", selection.kind.collection(&selection.namespace));
        if let Err(error) = api.probe(&first).await
            && error.code() == Some(403)
        {
            self.state.lock().known.note_unread(&selection.kind, &error);
            return self.handle(&selection, Event::Synced);
        }
        let source = api.clone();
        let watched = selection.clone();
        let handle = move |event: Event| {
            if let Event::Listed(object) | Event::Changed(object) = &event
                && !source.may_keep(0, &ObjectKey::of(object), || kept_texts(object))
            {
                return;
            }
            self.handle(&watched, event);
        };
        let _watch = watch::spawn(&api, selection, Start::WithList, handle);
        std::future::pending().await
    }

    fn handle(&self, selection: &Selection, event: Event) {
        let mut state = self.state.lock();
        match event {
            Event::Listing if selection.only_name().is_none() => {
                state.listing.insert(selection.clone());
                state.known.forget(&selection.kind);
            }
            Event::Synced => {
                state.listing.remove(selection);
            }
            Event::Listed(object) | Event::Changed(object) => state.known.take_in(&object),
            Event::Deleted(object) => state.known.remove(&object),
            Event::Listing | Event::Reconnected => {}
        }
        self.changed.notify_one();
    }
}

impl State {
    /// None while a list is under way.
    fn suspect_nodes(&self) -> Option<BTreeSet<String>> {
        let workloads = Vec::from_iter(self.followed.keys());
        self.listing.is_empty().then(|| self.known.suspect_nodes(&workloads, Timestamp::now()))
    }

    /// Works out each workload's problems, and returns whom to tell of a change.
    fn work_out(&mut self) -> Vec<(ObjectKey, Wake)> {
        let mut news = Vec::new();
        if !self.listing.is_empty() {
            return news;
        }
        let all = self.known.findings(&Vec::from_iter(self.followed.keys()), Timestamp::now());
        for (key, findings) in all {
            if let Some(followers) = self.followed.get_mut(&key)
                && followers.findings.as_ref() != Some(&findings)
            {
                followers.findings = Some(findings);
                news.extend(followers.wakes.iter().map(|wake| (key.clone(), wake.clone())));
            }
        }
        news
    }
}

pub struct Followed {
    namespace: Arc<Namespace>,
    workload: ObjectKey,
    wake: Wake,
}

impl Followed {
    /// The problems that explain the workload best. None until they have been looked for. Their texts may hold secrets.
    pub fn problems(&self) -> Option<Vec<Problem>> {
        Some(self.namespace.shared.state.lock().followed.get(&self.workload)?.findings.as_ref()?.problems.clone())
    }

    /// All of the workload's Pods. None until they have been listed, and empty if they [may not be](Self::may_list_pods).
    pub fn pods(&self) -> Option<Vec<PodState>> {
        Some(self.namespace.shared.state.lock().followed.get(&self.workload)?.findings.as_ref()?.pods.clone())
    }

    pub fn may_list_pods(&self) -> bool {
        !self.namespace.shared.state.lock().known.is_unread(&Kind::pod())
    }
}

impl Drop for Followed {
    fn drop(&mut self) {
        let mut state = self.namespace.shared.state.lock();
        let Some(Followers { wakes, .. }) = state.followed.get_mut(&self.workload) else { return };
        wakes.iter().position(|wake| Arc::ptr_eq(wake, &self.wake)).map(|index| wakes.swap_remove(index));
        if wakes.is_empty() {
            state.followed.remove(&self.workload);
        }
    }
}
