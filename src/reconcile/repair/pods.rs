//! What Pods say of a release's workloads, beyond the workloads' own status.
//!
//! A workload's Pods are followed while it is unready or keeps crashing, and during a probation. The watches are those that
//! also find the causes.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

use super::stuck_pods::StuckPods;
use crate::cluster::Api;
use crate::manifest::ObjectKey;
use crate::objects::causes::{self, CauseWatches, Followed, Wake};
use crate::objects::health::Health;
use crate::objects::pods::{PodState, RollingUpdate};
use crate::objects::tracker::{Seen, Tracked};
use crate::plan::pods::{CrashLoop, Replacing};
use crate::plan::probation::Uptime;
use crate::reconcile::Release;

/// Status waits no longer than this for Pods to be listed.
const LONGEST_LISTING: Duration = Duration::from_secs(5);

struct Workload {
    followed: Followed,
    /// None until the Pods have been listed.
    pods: Option<Vec<PodState>>,
    /// What the workload's own status last said was wrong. It is repeated between crashes, so that status stays as it is.
    complaint: Option<&'static str>,
    /// Until when the workload, which has lost its readiness, is taken to be crashing if its Pods are still unknown.
    doubted_until: Option<Instant>,
    crash_loop: Option<CrashLoop>,
    stuck: StuckPods,
}

impl Workload {
    fn new(followed: Followed) -> Self {
        let stuck = StuckPods::default();
        Self { followed, pods: None, complaint: None, doubted_until: None, crash_loop: None, stuck }
    }

    fn update(&mut self, seen: Seen) {
        let now = Instant::now();
        self.complaint = seen.health.complaint().or(self.complaint);
        self.pods = self.followed.pods().or(self.pods.take());
        self.doubted_until.take_if(|end| *end <= now || self.pods.is_some());
        match &self.pods {
            Some(pods) => self.crash_loop = CrashLoop::after(self.crash_loop, pods, Timestamp::now()),
            None if seen.was_ready && seen.health != Health::Ready => self.doubted_until = Some(now + LONGEST_LISTING),
            None => {}
        }
    }

    fn is_crashing(&self) -> bool {
        self.crash_loop.is_some() || self.doubted_until.is_some()
    }

    /// When the workload stops counting as crashing, if nothing happens before.
    fn recovery(&self) -> Option<Instant> {
        let Some(end) = self.crash_loop.and_then(|crash_loop| crash_loop.ends) else { return self.doubted_until };
        Instant::now().checked_add(end.duration_since(Timestamp::now()).try_into().unwrap_or_default())
    }
}

pub struct Pods {
    watches: Arc<CauseWatches>,
    wake: Wake,
    tracked: Arc<Tracked>,
    workloads: BTreeMap<ObjectKey, Workload>,
    pub is_on_probation: bool,
    pub replacing: Replacing,
    /// Until when status is held back, so that all Pods can be listed first.
    unsure_until: Option<Instant>,
    /// When the first of the workloads that are between two crashes has recovered.
    recovery: Option<Instant>,
}

impl Pods {
    pub fn new(watches: Arc<CauseWatches>, wake: Wake, tracked: Arc<Tracked>) -> Self {
        Self {
            watches,
            wake,
            tracked,
            workloads: BTreeMap::new(),
            is_on_probation: false,
            replacing: Replacing::Nothing,
            unsure_until: None,
            recovery: None,
        }
    }

    /// Starts afresh, for the same release on another connection.
    pub fn renewed(&self, tracked: Arc<Tracked>) -> Self {
        Self::new(self.watches.clone(), self.wake.clone(), tracked)
    }

    /// Has the Pods of all workloads listed before status is written again.
    pub fn doubt_all(&mut self) {
        self.unsure_until = Some(Instant::now() + LONGEST_LISTING);
    }

    pub fn is_unsure(&self) -> bool {
        self.unsure_until.is_some()
    }

    /// Takes in the present state of the workloads and their Pods, and begins or ends the watches.
    pub fn follow(&mut self, api: impl Fn() -> Api) {
        let mut earlier = std::mem::take(&mut self.workloads);
        let follows_all = self.is_on_probation || self.unsure_until.is_some();
        let mut recoveries = Vec::new();
        for (key, seen) in self.tracked.existing(|key| causes::makes_pods(key) && key.kind != "Job") {
            let is_wanted = !seen.health.has_ended() && follows_all || seen.health.complaint().is_some();
            let mut workload = match earlier.remove(&key) {
                Some(workload) => workload,
                None if is_wanted => Workload::new(self.watches.follow(&api(), &key, &self.wake)),
                None => continue,
            };
            workload.update(seen);
            if seen.health == Health::Ready {
                recoveries.extend(workload.recovery());
            }
            if is_wanted || seen.health == Health::Ready && workload.is_crashing() {
                self.workloads.insert(key, workload);
            }
        }
        self.recovery = recoveries.into_iter().min();
        let are_known = self.are_known();
        if self.unsure_until.take_if(|end| are_known || *end <= Instant::now()).is_some() {
            self.follow(api);
        }
    }

    fn are_known(&self) -> bool {
        self.workloads.values().all(|workload| workload.pods.is_some())
    }

    /// What is wrong with a workload whose own status calls it ready, if it keeps crashing.
    pub fn complaint(&self, key: &ObjectKey) -> Option<&'static str> {
        let workload = self.workloads.get(key).filter(|workload| workload.is_crashing())?;
        Some(workload.complaint.unwrap_or(if key.kind == "Pod" { "is not ready" } else { "has not rolled out" }))
    }

    /// `ready_since` is what the objects' own status gives, which may lag behind the Pods.
    pub fn uptime(&self, ready_since: Option<Timestamp>) -> Uptime {
        let pods = || self.workloads.values().flat_map(|workload| workload.pods.iter().flatten());
        Uptime {
            ready_since: ready_since.filter(|_| !pods().any(|pod| pod.is_down)),
            last_restart: pods().filter_map(|pod| pod.restarted).max(),
            are_pods_known: self.are_known(),
        }
    }

    pub fn due_times(&self) -> impl Iterator<Item = Instant> {
        let retries = self.workloads.values().flat_map(|workload| workload.stuck.due_times());
        retries.chain(self.recovery).chain(self.unsure_until)
    }

    /// The followed StatefulSets that have Pods to replace.
    fn rolling_updates(&self) -> impl Iterator<Item = (&ObjectKey, &Workload, RollingUpdate)> {
        self.workloads.iter().filter_map(|(key, workload)| Some((key, workload, self.tracked.rolling_update(key)?)))
    }

    /// Whether [`Self::replace_stuck`] has anything to do.
    pub fn are_any_stuck(&self) -> bool {
        self.rolling_updates().any(|(_, workload, update)| {
            let stuck = self.replacing.stuck(&update, workload.pods.as_deref().unwrap_or_default());
            stuck.into_iter().any(|pod| workload.stuck.is_due(&update, pod))
        })
    }

    pub async fn replace_stuck(&mut self, release: &Release<'_>) {
        for (key, workload) in &mut self.workloads {
            let Some(update) = self.tracked.rolling_update(key) else { continue };
            let stuck = self.replacing.stuck(&update, workload.pods.as_deref().unwrap_or_default());
            workload.stuck.delete(release, key, &update, &stuck).await;
        }
    }

    /// The Pods that a person has to delete, in words.
    pub fn left_stuck(&self) -> Vec<String> {
        let mut notices = Vec::new();
        for (key, workload, update) in self.rolling_updates() {
            notices.extend(workload.stuck.notices(&update, workload.pods.as_deref().unwrap_or_default()));
            let is_unready = self.tracked.seen(key).is_some_and(|seen| seen.health != Health::Ready);
            if is_unready && self.replacing == Replacing::All && !workload.followed.may_list_pods() {
                notices.extend(StuckPods::notice_of_unlisted(key, &update));
            }
        }
        notices
    }
}
