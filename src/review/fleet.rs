//! The releases of some clusters, kept up to date by watches.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::watch::{Receiver, Sender};

use super::resources::{Resources, is_served};
use super::summary::Summary;
use crate::api::Owner;
use crate::cluster::watch::{self, Event, Interruption, Task};
use crate::cluster::{Cluster, Kind, Selection};
use crate::kinds::Kinds;
use crate::manifest::text;

/// A cluster that doesn't answer within this time is down.
pub const PATIENCE: Duration = Duration::from_secs(5);
/// A watch takes long to notice that its cluster has frozen, so each cluster is also asked for its version this often.
const PROBE_GAP: Duration = Duration::from_secs(3);
/// New kinds are looked for once in this many probes.
const PROBES_PER_SEARCH: usize = 20;

pub struct Fleet {
    pub clusters: Vec<Arc<ClusterView>>,
    changes: Receiver<()>,
    _tasks: Vec<Task>,
}

/// Which resources of a cluster are followed.
pub struct Scope {
    pub context: String,
    pub cluster: Cluster,
    pub kinds: Kinds,
    /// Empty for all.
    pub namespace: String,
    pub labels: String,
    /// Why the context couldn't be opened, if so.
    pub fault: Option<String>,
}

pub struct ClusterView {
    scope: Scope,
    state: Mutex<ViewState>,
    changes: Sender<()>,
}

#[derive(Default)]
struct ViewState {
    /// None until the cluster has answered or failed to. The error says why it is down.
    probe: Option<Result<(), String>>,
    /// By the name of each kind's CRD.
    lists: BTreeMap<String, List>,
}

#[derive(Default)]
struct List {
    rows: BTreeMap<(String, String), Arc<Row>>,
    /// The rows of a list that is under way.
    incoming: BTreeMap<(String, String), Arc<Row>>,
    sync: Sync,
}

#[derive(Clone, Default, PartialEq)]
enum Sync {
    #[default]
    Listing,
    Current,
    Forbidden(String),
    Lost(String),
}

/// How far what is known of a cluster can be trusted.
#[derive(Clone, PartialEq)]
pub enum Reach {
    Connecting,
    Up,
    /// Its rows are those that were last seen.
    Down(String),
}

#[derive(Clone)]
pub struct Row {
    pub summary: Summary,
    #[cfg_attr(not(feature = "ui"), expect(dead_code, reason = "only the page reads a row's resource again"))]
    pub kind: Arc<Kind>,
    /// The child that has its releases.
    pub delegate: Option<Owner>,
}

impl Fleet {
    pub fn follow(scopes: Vec<Scope>) -> Self {
        let (sender, changes) = tokio::sync::watch::channel(());
        let view = |scope| Arc::new(ClusterView { scope, state: Mutex::default(), changes: sender.clone() });
        let clusters = Vec::from_iter(scopes.into_iter().map(view));
        Self { _tasks: clusters.iter().map(|view| Task::spawn(view.clone().follow())).collect(), clusters, changes }
    }

    /// It is told whenever a row or the reach of a cluster may have changed.
    pub fn changes(&self) -> Receiver<()> {
        self.changes.clone()
    }
}

impl ClusterView {
    pub fn context(&self) -> &str {
        &self.scope.context
    }

    pub fn reach(&self) -> Reach {
        let state = self.state.lock();
        let syncs = || state.lists.values().map(|list| &list.sync);
        let is_forbidden = |sync: &Sync| matches!(sync, Sync::Forbidden(_));
        let fault = syncs().find_map(|sync| match sync {
            Sync::Lost(why) => Some(why),
            Sync::Forbidden(why) if syncs().all(is_forbidden) => Some(why),
            _ => None,
        });
        match (&state.probe, fault) {
            (Some(Err(why)), _) | (_, Some(why)) => Reach::Down(why.clone()),
            (Some(Ok(())), None) if syncs().all(|sync| *sync != Sync::Listing) => Reach::Up,
            _ => Reach::Connecting,
        }
    }

    /// Empty if all are followed.
    #[cfg(feature = "ui")]
    pub fn namespace(&self) -> &str {
        &self.scope.namespace
    }

    /// The kinds that the user may not list, by the names of their CRDs.
    #[cfg(feature = "ui")]
    pub fn forbidden_kinds(&self) -> Vec<String> {
        let state = self.state.lock();
        state
            .lists
            .iter()
            .filter(|(_, list)| matches!(list.sync, Sync::Forbidden(_)))
            .map(|(name, _)| name.clone())
            .collect()
    }

    /// Whether the cluster has the CRD of any kind of release.
    #[cfg(feature = "ui")]
    pub fn has_kinds(&self) -> bool {
        !self.state.lock().lists.is_empty()
    }

    /// A resource that leaves its releases to a child has that child's revisions and plan.
    pub fn rows(&self) -> Vec<Arc<Row>> {
        let known = |list: &List| {
            if matches!(list.sync, Sync::Forbidden(_)) { Vec::new() } else { list.rows.values().cloned().collect() }
        };
        let mut rows = Vec::from_iter(self.state.lock().lists.values().flat_map(known));
        for index in 0..rows.len() {
            let Some(Owner { kind, name, .. }) = &rows[index].delegate else { continue };
            let Some(child) = rows.iter().find(|row| row.summary.kind == *kind && row.summary.name == *name) else {
                continue;
            };
            let mut parent = Row::clone(&rows[index]);
            parent.summary = parent.summary.with_releases_of(&child.summary);
            rows[index] = Arc::new(parent);
        }
        rows
    }

    fn update(&self, change: impl FnOnce(&mut ViewState)) {
        change(&mut self.state.lock());
        self.changes.send_replace(());
    }

    async fn follow(self: Arc<Self>) {
        if let Some(fault) = &self.scope.fault {
            return self.update(|state| state.probe = Some(Err(fault.clone())));
        }
        let (mut watches, mut probes) = (BTreeMap::new(), 0);
        loop {
            let is_search_due = probes % PROBES_PER_SEARCH == 0;
            let probed = tokio::time::timeout(PATIENCE, self.probe(is_search_due, &mut watches)).await;
            let probe = Some(probed.unwrap_or_else(|_| Err("it doesn't answer".into())));
            probes = if probe == Some(Ok(())) { probes + 1 } else { 0 };
            if self.state.lock().probe != probe {
                self.update(|state| state.probe = probe);
            }
            if is_search_due && probes > 0 {
                let _ = tokio::time::timeout(PATIENCE, self.watch_other_kinds(&mut watches)).await;
            }
            tokio::time::sleep(PROBE_GAP).await;
        }
    }

    fn resources(&self) -> Resources<'_> {
        let Scope { cluster, kinds, namespace, labels, .. } = &self.scope;
        Resources { cluster, kinds, namespace, labels }
    }

    async fn probe(self: &Arc<Self>, is_search_due: bool, watches: &mut BTreeMap<String, Task>) -> Result<(), String> {
        let cluster = &self.scope.cluster;
        if !is_search_due {
            return cluster.api.probe("/version").await.map_err(|error| error.to_string());
        }
        let catalog = cluster.discovery.refresh().await.map_err(|error| error.to_string())?;
        if catalog.partial {
            return Err("it is starting".into());
        }
        let is_served = |name: &String| catalog.stored_kinds().any(|kind| kind.crd_name() == *name);
        watches.retain(|name, _| is_served(name));
        self.state.lock().lists.retain(|name, _| is_served(name));
        self.resources().built_in(&catalog).into_iter().for_each(|kind| self.watch(kind, watches));
        Ok(())
    }

    async fn watch_other_kinds(self: &Arc<Self>, watches: &mut BTreeMap<String, Task>) {
        let Ok(catalog) = self.scope.cluster.catalog().await else { return };
        let found = self.resources().of_other_kinds(&catalog, &self.scope.namespace, None).await;
        found.iter().flatten().for_each(|found| self.watch(&found.kind, watches));
    }

    fn watch(self: &Arc<Self>, kind: &Kind, watches: &mut BTreeMap<String, Task>) {
        let name = kind.crd_name();
        watches.entry(name.clone()).or_insert_with(|| {
            self.state.lock().lists.insert(name.clone(), List::default());
            let selection = Selection::new(kind.clone(), &self.scope.namespace).labelled(&self.scope.labels);
            let (for_events, for_faults, list) = (self.clone(), self.clone(), name.clone());
            let kind = Arc::new(kind.clone());
            let interrupted = move |interruption: Interruption| {
                let sync = match interruption {
                    Interruption::Failed(error) if error.lacks_right() => Sync::Forbidden(error.to_string()),
                    Interruption::Failed(error) => Sync::Lost(error.to_string()),
                    Interruption::Disconnected => Sync::Lost("the connection is lost".into()),
                };
                for_faults.update(|state| state.lists.entry(list.clone()).or_default().sync = sync);
            };
            watch::spawn_with_interruptions(
                &self.scope.cluster.api,
                selection,
                move |event| for_events.take_in(&kind, event),
                interrupted,
            )
        });
    }

    fn take_in(&self, kind: &Arc<Kind>, event: Event) {
        let key =
            |resource: &Value| ["namespace", "name"].map(|field| text(&resource["metadata"][field]).to_owned()).into();
        let row = |resource: &Value| self.row_of(kind, resource).map(|row| (key(resource), Arc::new(row)));
        let mut state = self.state.lock();
        let list = state.lists.entry(kind.crd_name()).or_default();
        match event {
            Event::Listing => return list.incoming.clear(),
            Event::Listed(resource) => return list.incoming.extend(row(&resource)),
            Event::Synced => (list.rows, list.sync) = (std::mem::take(&mut list.incoming), Sync::Current),
            Event::Reconnected => list.sync = Sync::Current,
            Event::Changed(resource) => list.rows.extend(row(&resource)),
            Event::Deleted(resource) => drop(list.rows.remove(&key(&resource))),
        }
        self.changes.send_replace(());
    }

    /// None for a resource of another kind that the operator doesn't serve.
    fn row_of(&self, served_as: &Arc<Kind>, resource: &Value) -> Option<Row> {
        let (kinds, kind) = (&self.scope.kinds, self.scope.kinds.of(resource));
        let mut summary = (kind.is_some() || is_served(resource)).then(|| Summary::of(kinds, resource))?;
        summary.context = Some(self.scope.context.clone());
        Some(Row { summary, kind: served_as.clone(), delegate: kind.and_then(|kind| kind.delegate(resource)) })
    }
}
