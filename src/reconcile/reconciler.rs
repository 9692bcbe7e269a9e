//! One release between passes, along with the releases that it replaces: when its next pass is due, and what it has to report.

use super::stage_watches::StageWatches;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

use super::act::uninstall;
use super::capabilities::UsedCapabilities;
use super::pass::Pass;
use super::remote_chart::RemoteChart;
use super::repair::Causes;
use super::source_request::SourceRequest;
use super::watched::{ClusterWatches, Trigger, Wake, WatchedRelease};
use super::{Context, Desired, Release, ReplacementOrder, Resource};
use crate::api::ReleaseId;
use crate::api::conventions::EchoedRequests;
use crate::api::policy::Policy;
use crate::cluster::{Api, Catalog};
use crate::failure::Failure;
use crate::manifest::ObjectKey;
use crate::message::ValueFree;
use crate::objects::tracker::Tracked;
use crate::plan::backoff::Backoffs;
use crate::plan::status::{Details, ObjectReport, Report};
use crate::plan::{Conclusion, LastOutcome, Outcome, Update};

/// What a report needs of the policy of the last pass.
#[derive(Default)]
struct Reporting {
    timeout: Duration,
    requires_pods: bool,
    suspend: bool,
}

/// All of this can be lost. It saves requests and paces retries, and no revision depends on it.
pub struct Reconciler {
    /// The release that the resource asks for comes first. Those that it replaces follow, while there are any.
    releases: Vec<WatchedRelease>,
    /// The index of the release that status shows. A replaced one is shown until it has given way.
    shown: usize,
    shared: ClusterWatches,
    wake: Wake,
    reporting: Reporting,
    remote_chart: Arc<RemoteChart>,
    used_capabilities: UsedCapabilities,
    causes: Causes,
    source_request: SourceRequest,
    /// None for a release without `upgrades.after`.
    stages: Option<Arc<StageWatches>>,
    backoffs: Backoffs,
    last: LastOutcome,
    /// See [`Report::last_failure`].
    last_failure: Option<ValueFree>,
    /// When the last pass asked for the next.
    requeue: Option<Instant>,
    awaits_objects: bool,
    /// The objects whose readiness a revision waits for. It is empty while that waits for anything else, such as a hook.
    awaited: Vec<ObjectKey>,
    /// The requests that the last pass has dealt with. None for a release without a status format.
    answered: Option<EchoedRequests>,
}

impl Reconciler {
    pub fn new(desired: &Desired, shared: &ClusterWatches, wake: Wake) -> Self {
        let for_chart = wake.clone();
        let for_causes = wake.clone();
        Self {
            releases: vec![WatchedRelease::new(&desired.id, shared, &wake)],
            shown: 0,
            shared: shared.clone(),
            wake,
            reporting: Reporting::default(),
            remote_chart: Arc::new(RemoteChart::new(Arc::new(move || {
                for_chart(Trigger::ChartChanged, "the source has a new answer")
            }))),
            used_capabilities: UsedCapabilities::default(),
            causes: Causes::new(
                shared.causes.clone(),
                Arc::new(move |key| for_causes(Trigger::ObjectChanged, &format!("the Pods of {key} changed"))),
            ),
            source_request: SourceRequest::default(),
            stages: None,
            backoffs: Backoffs::default(),
            last: LastOutcome::default(),
            last_failure: None,
            requeue: None,
            awaits_objects: false,
            awaited: Vec::new(),
            answered: None,
        }
    }

    pub fn id(&self) -> &ReleaseId {
        &self.releases[0].id
    }

    /// Runs a whole pass.
    pub async fn reconcile(&mut self, context: &Context, desired: &Desired, resource: &dyn Resource) {
        let wake = self.wake.clone();
        let answered = move || wake(Trigger::ChartChanged, "the source has been asked");
        self.source_request.renew(context, desired, &self.remote_chart, answered);
        if self.answered.as_ref().is_some_and(|answered| *answered != desired.policy.conventions.requests) {
            self.backoffs.unblock();
        }
        self.keep_watching(desired);
        let mut release = self.release(0, context, desired, resource);
        self.stages.take_if(|_| desired.policy.upgrades.after.is_empty());
        if !desired.policy.upgrades.after.is_empty() {
            let wake = self.wake.clone();
            let tell = move || wake(Trigger::InputChanged, "there is news of a stage");
            release.stages =
                Some(self.stages.get_or_insert_with(|| Arc::new(StageWatches::new(Arc::new(tell)))).clone());
        }
        let ended = self.reconcile_in_order(&mut release, resource).await;
        self.stages.iter().for_each(|stages| stages.drop_unrenewed());
        self.conclude(&release, resource, ended);
    }

    async fn reconcile_in_order(
        &mut self,
        release: &mut Release<'_>,
        resource: &dyn Resource,
    ) -> Result<Conclusion, Failure> {
        self.releases[0].connect(release, &self.wake).await?;
        if let Some(unfinished) = Box::pin(self.replace(release, resource, false)).await? {
            return Ok(unfinished);
        }
        self.shown = 0;
        let conclusion = self.pass(0, release, resource).reconcile().await?;
        if release.desired.replacement_order == ReplacementOrder::InstallFirst
            && conclusion.update == Update::Set(Outcome::Applied)
        {
            return Ok(Box::pin(self.replace(release, resource, true)).await?.unwrap_or(conclusion));
        }
        Ok(conclusion)
    }

    /// Runs a pass for each release that `successor` replaces. Returns None once they have all given way.
    async fn replace(
        &mut self,
        successor: &Release<'_>,
        resource: &dyn Resource,
        is_successor_applied: bool,
    ) -> Result<Option<Conclusion>, Failure> {
        for desired in &successor.desired.replaces {
            let index = self.index_of(&desired.id);
            if !is_successor_applied {
                self.shown = index;
            }
            let mut release = self.release(index, successor.context, desired, resource).replaced_by(successor);
            self.releases[index].connect(&mut release, &self.wake).await?;
            let conclusion = Pass { is_successor_applied, ..self.pass(index, &release, resource) }.reconcile().await?;
            if conclusion.update != Update::GiveWay {
                return Ok(Some(conclusion));
            }
        }
        Ok(None)
    }

    /// Runs a pass for a deleted resource. Returns whether its releases no longer hold the resource back.
    pub async fn finalize(&mut self, context: &Context, desired: &Desired, resource: &dyn Resource) -> bool {
        self.keep_watching(desired);
        for desired in desired.replaces.iter().chain([desired]) {
            self.shown = self.index_of(&desired.id);
            let mut release = self.release(self.shown, context, desired, resource);
            let ended = match self.releases[self.shown].connect(&mut release, &self.wake).await {
                Ok(()) => self.pass(self.shown, &release, resource).finalize().await.transpose(),
                Err(unreachable) => uninstall::abandon(&release, unreachable).await.err().map(Err),
            };
            if let Some(unfinished) = ended {
                self.conclude(&release, resource, unfinished);
                return false;
            }
        }
        self.conclude(&Release::new(context, desired), resource, Ok(Update::Withdraw.into()));
        true
    }

    /// Repairs whichever objects have changed, which often needs no request. Returns false if a whole pass is needed.
    pub async fn repair(&mut self, context: &Context, desired: &Desired, resource: &dyn Resource) -> bool {
        let is_concerned = |catalog: Arc<Catalog>| self.used_capabilities.have_changed(&catalog);
        if self.last.of(desired.generation).is_none()
            || self.awaits_objects
            || !desired.replaces.is_empty()
            || desired.kube_config.is_none() && context.cluster.catalog().await.is_ok_and(is_concerned)
        {
            return false;
        }
        let has_new_cause = self.follow_causes(|| Release::new(context, desired).scope.api, desired.generation);
        let monitor = &self.releases[0].monitor;
        if !monitor.any_has_changed() && !monitor.pods.are_any_stuck() && !has_new_cause {
            return true;
        }
        let mut release = self.release(0, context, desired, resource);
        if self.releases[0].connect(&mut release, &self.wake).await.is_err() {
            return false;
        }
        match Box::pin(self.pass(0, &release, resource).repair_only()).await {
            Err(failure) if failure.is_outage() => {
                let conclusion = self.backoffs.after_pass(Err(failure), true, Instant::now());
                self.update(&release, conclusion.update);
                true
            }
            Ok(true) => {
                self.causes.show(&release);
                true
            }
            _ => false,
        }
    }

    /// Returns whether there is a new cause to show. A failure says its own cause. `api` is for the operator's own cluster.
    fn follow_causes(&mut self, api: impl Fn() -> Api, generation: i64) -> bool {
        if std::mem::take(&mut self.releases[self.shown].has_new_connection) {
            self.causes.follow(&api, Vec::new());
        }
        self.releases[self.shown].follow_pods(&api);
        let watched @ WatchedRelease { monitor, .. } = &self.releases[self.shown];
        let awaited = match self.last.of(generation) {
            // A status of another controller's design has no place for the cause.
            _ if self.answered.is_some() => Vec::new(),
            Some(Outcome::Applied | Outcome::Unconfirmed(_)) => monitor.awaited(false),
            Some(Outcome::Waiting(_)) if !self.awaited.is_empty() => {
                monitor.tracked().unready().into_iter().filter(|(key, _)| self.awaited.contains(key)).collect()
            }
            Some(Outcome::Waiting(_)) if self.awaits_objects => monitor.awaited(true),
            _ => Vec::new(),
        };
        self.causes.follow(|| watched.remote_api().unwrap_or_else(&api), awaited)
    }

    /// The view of each watched release's objects.
    pub fn tracked(&self) -> Vec<&Tracked> {
        self.releases.iter().map(|release| release.monitor.tracked()).collect()
    }

    /// Whether there are objects in the cluster, so that the resource needs the finalizer.
    pub fn has_objects(&self) -> bool {
        self.releases.iter().any(|release| release.monitor.has_objects())
    }

    /// The times at which a whole pass is due if nothing changes. Some may be past.
    pub fn due_times(&self) -> impl Iterator<Item = Instant> {
        let of_releases = self.releases.iter().flat_map(|it| it.monitor.due_times().chain(it.carryover.due_times()));
        self.backoffs.due_times().chain(of_releases).chain(self.causes.due_times()).chain(self.requeue)
    }

    /// None while there is nothing sure to say about this generation, so that status stays as it is.
    pub fn report(&self, generation: i64) -> Option<Report> {
        let WatchedRelease { monitor, carryover, .. } = &self.releases[self.shown];
        let is_sure = !self.backoffs.is_in_outage() && carryover.handover.is_none() && !monitor.pods.is_unsure();
        let details = |mut requests: EchoedRequests| {
            requests.force.take_if(|_| carryover.is_force_waiting);
            Arc::new(Details { described: carryover.described(), requests })
        };
        Some(Report {
            outcome: self.last.of(generation).filter(|_| is_sure)?.clone(),
            last_failure: self.last_failure.clone(),
            deployed: carryover.deployed.clone(),
            timeout: self.reporting.timeout,
            details: self.answered.clone().map(details),
            objects: ObjectReport {
                causes: self.causes.shown(),
                are_causes_unknown: self.causes.are_unknown(),
                ..monitor.report(self.reporting.requires_pods)
            },
            plan: carryover.plan_of(generation),
            newer_version: carryover.newer_version.clone(),
            is_asking: self.source_request.is_open() || self.remote_chart.is_pending() && !self.reporting.suspend,
        })
    }

    /// Stops watching the replaced releases that the resource no longer names.
    fn keep_watching(&mut self, desired: &Desired) {
        self.releases.retain(|it| it.id == desired.id || desired.replaces.iter().any(|old| old.id == it.id));
        self.shown = 0;
    }

    /// Begins to watch the release, unless it is watched already.
    fn index_of(&mut self, id: &ReleaseId) -> usize {
        self.releases.iter().position(|release| release.id == *id).unwrap_or_else(|| {
            self.releases.push(WatchedRelease::new(id, &self.shared, &self.wake));
            self.releases.len() - 1
        })
    }

    fn release<'a>(
        &self,
        index: usize,
        context: &'a Context,
        desired: &'a Desired,
        resource: &'a dyn Resource,
    ) -> Release<'a> {
        Release::new(context, desired).watched(
            self.releases[index].home.clone(),
            self.remote_chart.clone(),
            resource.object(),
        )
    }

    fn pass<'a>(&'a mut self, index: usize, release: &'a Release<'a>, resource: &'a dyn Resource) -> Pass<'a> {
        let WatchedRelease { monitor, carryover, .. } = &mut self.releases[index];
        let Self { last, backoffs, .. } = self;
        Pass {
            release,
            resource,
            began: Timestamp::now(),
            is_successor_applied: false,
            last,
            monitor,
            backoffs,
            carryover,
        }
    }

    fn conclude(&mut self, release: &Release<'_>, resource: &dyn Resource, ended: Result<Conclusion, Failure>) {
        let desired = release.desired;
        let is_described = resource.object()["status"]["observedGeneration"] == desired.generation;
        self.releases[0].after_remote_pass(release, &ended);
        let Conclusion { update, requeue_after, awaits_objects } =
            self.backoffs.after_pass(ended, is_described, Instant::now());
        let is_settled = matches!(update, Update::Set(_));
        self.requeue = requeue_after.map(|span| Instant::now() + span);
        self.awaits_objects = awaits_objects;
        if is_settled {
            self.awaited = std::mem::take(&mut release.awaited.lock());
        }
        let Policy { timeout, requires_pods, suspend, .. } = *desired.policy;
        self.reporting = Reporting { timeout, requires_pods, suspend };
        let is_in_outage = self.backoffs.is_in_outage();
        if !is_in_outage {
            self.used_capabilities = std::mem::take(&mut release.used_capabilities.lock());
            if self.remote_chart.drop_unrenewed() {
                self.source_request.cancel();
            }
            // A failure's cause is listened for only once it has been read, and it may have gone in between.
            if self.releases[0].home.listener.drop_unrenewed() && matches!(update, Update::Set(Outcome::Failed(_))) {
                (self.wake)(Trigger::InputChanged, "it began to listen");
            }
        }
        // This comes after the downloads that the pass had no need of are dropped, because they would count as pending.
        if desired.status_format.is_some() {
            let answered = self.answered.get_or_insert_default();
            if is_settled && !self.remote_chart.is_pending() {
                answered.clone_from(&desired.policy.conventions.requests);
            }
        }
        self.update(release, update);
        if self.follow_causes(|| release.scope.api.clone(), desired.generation) && !is_in_outage {
            self.causes.show(release);
        }
    }

    fn update(&mut self, release: &Release<'_>, update: Update) {
        let earlier = self.last_failure.take().filter(|_| update != Update::Set(Outcome::Applied));
        self.last_failure = release.last_failure.lock().take().or(earlier);
        let update = match update {
            Update::Set(outcome) => Update::Set(outcome.map(|failure| failure.scrubbed(|text| release.scrub(text)))),
            other => other,
        };
        if let Some(failure) = self.last.update(release.desired.generation, update) {
            tracing::warn!("{}", release.scrub_names(failure.value_free()));
        }
    }
}
