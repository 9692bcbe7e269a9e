//! The watches on the stages that a release's upgrade waits for. They only wake the release, whose pass then reads the stage.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use crate::cluster::watch::{self, Event, Task};
use crate::cluster::{Api, Selection};
use crate::fields::hash_of;
use crate::remote_cluster::RemoteCluster;

type Wake = Arc<dyn Fn() + Send + Sync>;

pub struct StageWatches {
    wake: Wake,
    /// By a hash of the cluster, the identity and the resource.
    watches: Mutex<HashMap<u64, Watch>>,
}

struct Watch {
    _task: Task,
    /// It keeps the connection, and the task that finds out whether the cluster can be used.
    _cluster: Option<Arc<RemoteCluster>>,
    is_renewed: bool,
}

impl StageWatches {
    pub fn new(wake: Wake) -> Self {
        Self { wake, watches: Mutex::default() }
    }

    /// Wakes the release whenever another cluster is found to be down, or up again.
    pub fn follow_cluster(&self, cluster: &Arc<RemoteCluster>) {
        let wake = self.wake.clone();
        self.renew(hash_of(Arc::as_ptr(cluster).addr()), Some(cluster), || cluster.on_news(move || wake()));
    }

    /// Wakes the release whenever the selected resource changes, or may have changed unnoticed.
    pub fn follow(&self, api: &Api, cluster: Option<&Arc<RemoteCluster>>, selection: Selection) {
        let place = (&selection.kind.name, &selection.namespace, &selection.fields);
        let key = hash_of((cluster.map(|cluster| Arc::as_ptr(cluster).addr()), api.identity(), place));
        self.renew(key, cluster, || {
            let is_interrupted = Arc::new(AtomicBool::new(false));
            let (wake, on_interruption, was_interrupted) =
                (self.wake.clone(), self.wake.clone(), is_interrupted.clone());
            let handle = move |event| {
                if !matches!(event, Event::Listing | Event::Listed(_)) {
                    was_interrupted.store(false, Ordering::Relaxed);
                    wake();
                }
            };
            // A watch that keeps failing wakes the release once.
            watch::spawn_with_interruptions(api, selection, handle, move |_| {
                if !is_interrupted.swap(true, Ordering::Relaxed) {
                    on_interruption();
                }
            })
        });
    }

    fn renew(&self, key: u64, cluster: Option<&Arc<RemoteCluster>>, start: impl FnOnce() -> Task) {
        let begin = || Watch { _task: start(), _cluster: cluster.cloned(), is_renewed: true };
        self.watches.lock().entry(key).or_insert_with(begin).is_renewed = true;
    }

    /// Ends the watches that have not been asked for since the last call.
    pub fn drop_unrenewed(&self) {
        self.watches.lock().retain(|_, watch| std::mem::take(&mut watch.is_renewed));
    }
}
