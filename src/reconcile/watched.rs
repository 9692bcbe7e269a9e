//! The watches that wake one release, and what is remembered of it because of them.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::Release;
use super::carryover::Carryover;
use super::repair::Monitor;
use crate::api::ReleaseId;
use crate::cluster::subscriptions::{Notice, RECORD_KIND, Subscriptions};
use crate::cluster::{Api, Kind};
use crate::failure::Failure;
use crate::objects::Watches;
use crate::objects::causes::CauseWatches;
use crate::objects::tracker::Tracker;
use crate::remote_cluster::RemoteCluster;

/// The watches that all releases in one cluster share.
#[derive(Clone)]
pub struct ClusterWatches {
    tracker: Arc<Tracker>,
    pub(super) causes: Arc<CauseWatches>,
    pub subscriptions: Arc<Subscriptions>,
}

impl ClusterWatches {
    /// Watching each namespace by itself needs fewer rights, and more connections.
    pub fn new(api: &Api, per_namespace: bool) -> Self {
        Self {
            causes: Arc::default(),
            tracker: Tracker::new(api.clone(), per_namespace),
            subscriptions: Subscriptions::new(api.clone(), per_namespace),
        }
    }
}

/// Why a release asks for attention.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trigger {
    /// One of the release's own objects has changed.
    ObjectChanged,
    /// The release's remote source has a new answer.
    ChartChanged,
    /// Something that the release reads has changed.
    InputChanged,
    /// Something that the release reads may have changed unnoticed.
    InputUnsure,
}

impl Trigger {
    /// The trigger for a notice, with its cause in words for the debug log.
    pub fn of(notice: &Notice) -> (Self, String) {
        match notice {
            Notice::Changed { kind, name } => (Self::InputChanged, format!("{kind}/{name} changed")),
            Notice::WatchBegan { kind } => (Self::InputUnsure, format!("the watch of {kind} began")),
        }
    }
}

pub type Wake = Arc<dyn Fn(Trigger, &str) + Send + Sync>;

pub struct WatchedRelease {
    pub id: ReleaseId,
    /// The watches in the operator's own cluster.
    pub home: Watches,
    remote: Option<RemoteWatches>,
    pub monitor: Monitor,
    pub carryover: Carryover,
}

/// The other cluster that a release is in, with its watches there.
struct RemoteWatches {
    cluster: Arc<RemoteCluster>,
    watches: Watches,
}

impl WatchedRelease {
    pub fn new(id: &ReleaseId, shared: &ClusterWatches, wake: &Wake) -> Self {
        let carryover = Carryover::default();
        let home = watch(id, &shared.tracker, &shared.subscriptions, wake, &carryover);
        Self { id: id.clone(), monitor: Monitor::new(home.tracked.clone()), home, remote: None, carryover }
    }

    /// Gives the release the watches of the cluster that it is in.
    pub async fn connect(&mut self, release: &mut Release<'_>, wake: &Wake) -> Result<(), Failure> {
        let connected = release.connect().await;
        if let Some(cluster) = &release.remote_cluster {
            self.remote.take_if(|known| !Arc::ptr_eq(&known.cluster, cluster));
            let remote = self.remote.get_or_insert_with(|| {
                self.carryover = Carryover::default();
                let watches = watch(&self.id, &cluster.tracker, &cluster.subscriptions, wake, &self.carryover);
                self.monitor = Monitor::new(watches.tracked.clone());
                RemoteWatches { cluster: cluster.clone(), watches }
            });
            // Nothing else would tell the release that the capabilities of that cluster have changed.
            remote.watches.listener.listen(&Kind::crd(), "", "");
            release.scope.watches = Some(remote.watches.clone());
        }
        if let Some(tracked) = release.scope.tracked() {
            tracked.judge_by(&release.desired.policy.health_checks);
        }
        connected
    }

    /// Takes in the end of a pass, if the release is in another cluster.
    pub fn after_remote_pass(&self, is_outage: bool) {
        let Some(remote) = &self.remote else { return };
        if is_outage {
            remote.cluster.recheck();
        } else {
            remote.watches.listener.drop_unrenewed();
        }
    }
}

fn watch(
    id: &ReleaseId,
    tracker: &Arc<Tracker>,
    subscriptions: &Arc<Subscriptions>,
    wake: &Wake,
    carryover: &Carryover,
) -> Watches {
    let for_objects = wake.clone();
    let tracked =
        tracker.track(id.label(), Box::new(move |key| for_objects(Trigger::ObjectChanged, &format!("{key} changed"))));
    let for_inputs = wake.clone();
    let have_records_changed = carryover.have_records_changed.clone();
    let listener = subscriptions.listener(Arc::new(move |notice| {
        let (Notice::Changed { kind, .. } | Notice::WatchBegan { kind }) = notice;
        have_records_changed.fetch_or(*kind == RECORD_KIND, Ordering::Relaxed);
        let (trigger, cause) = Trigger::of(notice);
        for_inputs(trigger, &cause);
    }));
    Watches { tracked, listener: Arc::new(listener) }
}
