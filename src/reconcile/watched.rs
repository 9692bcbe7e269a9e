//! The watches that wake one release, and what is remembered of it because of them.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::Release;
use super::carryover::Carryover;
use super::repair::{Monitor, Pods};
use crate::api::ReleaseId;
use crate::cluster::Api;
use crate::cluster::subscriptions::{Notice, RECORD_KIND, Subscriptions};
use crate::cluster::watch::Task;
use crate::failure::Failure;
use crate::objects::Watches;
use crate::objects::causes::CauseWatches;
use crate::objects::tracker::Tracker;
use crate::plan::{Conclusion, Outcome, Update};
use crate::remote_cluster::{InterestInApis, RemoteCluster};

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
    /// It is set when the release gets another way to its cluster, so that the watches of its Pods can follow.
    pub has_new_connection: bool,
    pub monitor: Monitor,
    pub carryover: Carryover,
}

/// The other cluster that a release is in, with its watches there.
struct RemoteWatches {
    cluster: Arc<RemoteCluster>,
    watches: Watches,
    /// The cluster under the release's identity.
    api: Api,
    /// Whether the cluster could be used when the release last connected.
    is_usable: bool,
    _interest: Option<InterestInApis>,
    _news: Task,
}

impl WatchedRelease {
    pub fn new(id: &ReleaseId, shared: &ClusterWatches, wake: &Wake) -> Self {
        let carryover = Carryover::default();
        let home = watch(id, &shared.tracker, &shared.subscriptions, wake, &carryover);
        let for_pods = wake.clone();
        let pods = Pods::new(
            shared.causes.clone(),
            Arc::new(move |key| for_pods(Trigger::ObjectChanged, &format!("the Pods of {key} changed"))),
            home.tracked.clone(),
        );
        Self {
            id: id.clone(),
            monitor: Monitor::new(home.tracked.clone(), pods),
            home,
            remote: None,
            has_new_connection: false,
            carryover,
        }
    }

    /// Gives the release the watches of the cluster that it is in.
    pub async fn connect(&mut self, release: &mut Release<'_>, wake: &Wake) -> Result<(), Failure> {
        let connected = release.connect().await;
        if let Some(cluster) = &release.remote_cluster {
            self.remote.take_if(|known| !Arc::ptr_eq(&known.cluster, cluster));
            let remote = self.remote.get_or_insert_with(|| {
                self.carryover = Carryover::default();
                let watches = watch(&self.id, &cluster.tracker, &cluster.subscriptions, wake, &self.carryover);
                self.monitor =
                    Monitor::new(watches.tracked.clone(), self.monitor.pods.renewed(watches.tracked.clone()));
                self.has_new_connection = true;
                let for_news = wake.clone();
                let tell = move || for_news(Trigger::InputUnsure, "there is news of its cluster");
                let _news = cluster.on_news(tell.clone());
                // The cluster may have recovered before the release began to listen.
                if connected.is_err() {
                    tell();
                }
                let api = release.scope.api.clone();
                RemoteWatches { cluster: cluster.clone(), watches, api, is_usable: false, _interest: None, _news }
            });
            remote.api = release.scope.api.clone();
            remote.is_usable = connected.is_ok();
            release.scope.watches = Some(remote.watches.clone());
        }
        if let Some(tracked) = release.scope.tracked() {
            tracked.judge_by(&release.desired.policy.health_checks);
        }
        connected
    }

    /// None unless the release is in another cluster.
    pub fn remote_api(&self) -> Option<Api> {
        self.remote.as_ref().map(|remote| remote.api.clone())
    }

    /// See [`Pods::follow`]. `api` is for the operator's own cluster.
    pub fn follow_pods(&mut self, api: impl Fn() -> Api) {
        let remote = self.remote_api();
        self.monitor.pods.follow(|| remote.clone().unwrap_or_else(&api));
    }

    /// Takes in the end of a pass, if the release is in another cluster and the pass has got that far.
    pub fn after_remote_pass(&mut self, release: &Release<'_>, ended: &Result<Conclusion, Failure>) {
        let Some(remote) = self.remote.as_mut().filter(|remote| remote.is_usable) else { return };
        if ended.as_ref().is_err_and(Failure::is_outage) {
            return remote.cluster.recheck();
        }
        remote.watches.listener.drop_unrenewed();
        let is_failing = matches!(ended, Err(_) | Ok(Conclusion { update: Update::Set(Outcome::Failed(_)), .. }));
        let misses_an_api = release.used_capabilities.lock().miss_an_api();
        remote._interest = misses_an_api.then(|| remote.cluster.interest_in_apis(is_failing));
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
    Watches { tracked, listener: Arc::new(listener), hook_output: Arc::default() }
}
