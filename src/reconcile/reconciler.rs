//! One release between passes: what is remembered of it, what wakes it, and what it has to report.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;

use super::act::{remedy, uninstall};
use super::capabilities::UsedCapabilities;
use super::carryover::Carryover;
use super::dependencies;
use super::external::RemoteCluster;
use super::observe::observe;
use super::pass::Pass;
use super::remote_chart::RemoteChart;
use super::repair::{Causes, Monitor};
use super::source_request::SourceRequest;
use super::{Context, Desired, Release, Resource};
use crate::api::ReleaseId;
use crate::api::conventions::EchoedRequests;
use crate::api::policy::Policy;
use crate::cluster::subscriptions::{Notice, RECORD_KIND, Subscriptions};
use crate::cluster::{Api, Catalog, Kind};
use crate::failure::{Failure, Reason};
use crate::objects::Watches;
use crate::objects::causes::CauseWatches;
use crate::objects::tracker::Tracker;
use crate::plan::retry::Retries;
use crate::plan::status::{Details, ObjectReport, Report};
use crate::plan::upgrades::{check_move, hold};
use crate::plan::{Conclusion, LastOutcome, Outcome, Update};

/// How often the uninstall of a replaced release is looked at. The watches follow only its successor.
const REPLACED_POLL: Duration = Duration::from_secs(1);

/// The watches that all releases in one cluster share.
pub struct ClusterWatches {
    tracker: Arc<Tracker>,
    causes: Arc<CauseWatches>,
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

type Wake = Arc<dyn Fn(Trigger, &str) + Send + Sync>;

/// What a report needs of the policy of the last pass.
#[derive(Default)]
struct Reporting {
    timeout: Duration,
    requires_pods: bool,
    suspend: bool,
}

/// All of this can be lost. It saves requests and paces retries, and no revision depends on it.
pub struct Reconciler {
    pub id: ReleaseId,
    reporting: Reporting,
    watches: Watches,
    /// The other cluster that the release is in, with its watches there.
    remote: Option<(Arc<RemoteCluster>, Watches)>,
    remote_chart: Arc<RemoteChart>,
    used_capabilities: UsedCapabilities,
    wake: Wake,
    monitor: Monitor,
    causes: Causes,
    source_request: SourceRequest,
    retries: Retries,
    carryover: Carryover,
    last: LastOutcome,
    /// When the last pass asked for the next.
    requeue: Option<Instant>,
    awaits_objects: bool,
    /// The requests that the last pass has dealt with. None for a release without a status format.
    answered: Option<EchoedRequests>,
}

impl Reconciler {
    pub fn new(desired: &Desired, shared: &ClusterWatches, wake: Wake) -> Self {
        let carryover = Carryover::default();
        let watches = watch(&desired.id, &shared.tracker, &shared.subscriptions, &wake, &carryover);
        let (for_chart, for_causes) = (wake.clone(), wake.clone());
        Self {
            id: desired.id.clone(),
            reporting: Reporting::default(),
            remote_chart: Arc::new(RemoteChart::new(Arc::new(move || {
                for_chart(Trigger::ChartChanged, "the source has a new answer")
            }))),
            used_capabilities: UsedCapabilities::default(),
            monitor: Monitor::new(watches.tracked.clone()),
            watches,
            remote: None,
            causes: Causes::new(
                shared.causes.clone(),
                Arc::new(move |key| for_causes(Trigger::ObjectChanged, &format!("the Pods of {key} changed"))),
            ),
            source_request: SourceRequest::default(),
            wake,
            retries: Retries::default(),
            carryover,
            last: LastOutcome::default(),
            requeue: None,
            awaits_objects: false,
            answered: None,
        }
    }

    /// Runs a whole pass.
    pub async fn reconcile(&mut self, context: &Context, desired: &Desired, resource: &dyn Resource) {
        let wake = self.wake.clone();
        let answered = move || wake(Trigger::ChartChanged, "the source has been asked");
        self.source_request.renew(context, desired, &self.remote_chart, answered);
        let mut release = self.release(context, desired, resource);
        if self.answered.as_ref().is_some_and(|answered| *answered != desired.policy.conventions.requests) {
            self.retries.unblock();
        }
        let ended = async {
            self.connect(&mut release).await?;
            match Box::pin(self.remove_replaced(&release, resource)).await? {
                Some(unfinished) => Ok(unfinished),
                None => self.pass(&release, resource).reconcile().await,
            }
        };
        let ended = ended.await;
        self.conclude(&release, resource, ended);
    }

    /// Uninstalls the release that this one replaces. Returns None once there is none.
    async fn remove_replaced(
        &mut self,
        new: &Release<'_>,
        resource: &dyn Resource,
    ) -> Result<Option<Conclusion>, Failure> {
        let Some(old) = &new.desired.replaces else { return Ok(None) };
        self.carryover.describe(&Value::Null);
        if new.desired.policy.suspend {
            return Ok(Some(Conclusion::suspended(false)));
        }
        let old_pin = new.scope.pins.read(&old.id).await?.1;
        check_move(&old.id, &new.desired.policy)?;
        if old_pin.as_ref().and_then(hold::active).is_some() {
            let message = format!("the release {} is held; give it its old name and namespaces, and resume it", old.id);
            return Err(Failure::new(Reason::InvalidSpec, message));
        }
        let unready = dependencies::unready(new).await?;
        if !unready.each.is_empty() {
            return Ok(Some(Conclusion::awaiting_dependencies(&unready.each, unready.is_any_changing)));
        }
        if old.id != new.desired.id {
            observe(new, None).await?;
        }
        match remedy::check_install(new, old_pin.as_ref()).await {
            Err(pending) if pending.reason == Reason::ChartPending => {
                return Ok(Some(Conclusion::of(Outcome::Waiting(pending))));
            }
            checked => checked?,
        }
        let mut old = self.release(new.context, old, resource);
        self.connect(&mut old).await?;
        let unfinished = self.pass(&old, resource).finalize().await?;
        Ok(unfinished.map(|unfinished| Conclusion {
            requeue_after: unfinished.requeue_after.map(|span| span.min(REPLACED_POLL)),
            ..unfinished
        }))
    }

    /// Runs a pass for a deleted resource. Returns whether the release no longer holds the resource back.
    pub async fn finalize(&mut self, context: &Context, desired: &Desired, resource: &dyn Resource) -> bool {
        let mut release = self.release(context, desired, resource);
        let ended = match self.connect(&mut release).await {
            Ok(()) => self.pass(&release, resource).finalize().await.transpose(),
            Err(unreachable) => uninstall::abandon(&release, unreachable).await.err().map(Err),
        };
        let is_done = ended.is_none();
        self.conclude(&release, resource, ended.unwrap_or_else(|| Ok(Update::Withdraw.into())));
        is_done
    }

    /// Repairs whichever objects have changed, which often needs no request. Returns false if a whole pass is needed.
    pub async fn repair(&mut self, context: &Context, desired: &Desired, resource: &dyn Resource) -> bool {
        let is_concerned = |catalog: Arc<Catalog>| self.used_capabilities.have_changed(&catalog);
        if self.last.of(desired.generation).is_none()
            || self.awaits_objects
            || self.remote.is_none() && context.cluster.catalog().await.is_ok_and(is_concerned)
        {
            return false;
        }
        let has_new_cause = self.follow_causes(|| Release::new(context, desired).scope.api, desired.generation);
        if !self.monitor.any_has_changed() && !has_new_cause {
            return true;
        }
        let mut release = self.release(context, desired, resource);
        if self.connect(&mut release).await.is_err() {
            return false;
        }
        match Box::pin(self.pass(&release, resource).repair_only()).await {
            Err(failure) if failure.is_outage() => {
                let conclusion = self.retries.after_pass(Err(failure), true, Instant::now());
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

    /// Returns whether there is a new cause to show. A failure says its own cause. Pods are watched only in the operator's
    /// own cluster.
    fn follow_causes(&mut self, api: impl Fn() -> Api, generation: i64) -> bool {
        let awaited = match self.last.of(generation).filter(|_| self.id.cluster.is_none()) {
            Some(Outcome::Applied | Outcome::Unconfirmed(_)) => self.monitor.awaited(false),
            Some(Outcome::Waiting(_)) if self.awaits_objects => self.monitor.awaited(true),
            _ => Vec::new(),
        };
        self.causes.follow(api, awaited)
    }

    /// Whether the release has objects in the cluster, so that its resource needs the finalizer.
    pub fn has_objects(&self) -> bool {
        self.monitor.has_objects()
    }

    /// The times at which a whole pass is due if nothing changes. Some may be past.
    pub fn due_times(&self) -> impl Iterator<Item = Instant> {
        self.retries.due_times().chain(self.monitor.due_times()).chain(self.carryover.due_times()).chain(self.requeue)
    }

    /// None while there is nothing sure to say about this generation, so that status stays as it is.
    pub fn report(&self, generation: i64) -> Option<Report> {
        let is_sure = !self.retries.is_in_outage() && !self.carryover.is_in_handover();
        Some(Report {
            outcome: self.last.of(generation).filter(|_| is_sure)?.clone(),
            deployed: self.carryover.deployed().cloned(),
            timeout: self.reporting.timeout,
            details: self
                .answered
                .clone()
                .map(|requests| Arc::new(Details { described: self.carryover.described(), requests })),
            objects: ObjectReport {
                causes: self.causes.shown(),
                are_causes_unknown: self.causes.are_unknown(),
                ..self.monitor.report(self.reporting.requires_pods)
            },
            plan: self.carryover.plan(generation),
            is_asking: self.source_request.is_open() || self.remote_chart.is_pending() && !self.reporting.suspend,
        })
    }

    fn release<'a>(&self, context: &'a Context, desired: &'a Desired, resource: &'a dyn Resource) -> Release<'a> {
        Release::new(context, desired).watched(self.watches.clone(), self.remote_chart.clone(), resource.object())
    }

    /// Gives the release the watches of the cluster that it is in.
    async fn connect(&mut self, release: &mut Release<'_>) -> Result<(), Failure> {
        let connected = release.connect().await;
        if let Some(cluster) = &release.remote_cluster {
            self.remote.take_if(|(known, _)| !Arc::ptr_eq(known, cluster));
            let (_, watches) = self.remote.get_or_insert_with(|| {
                self.carryover = Carryover::default();
                let watches = watch(&self.id, &cluster.tracker, &cluster.subscriptions, &self.wake, &self.carryover);
                self.monitor = Monitor::new(watches.tracked.clone());
                (cluster.clone(), watches)
            });
            // Nothing else would tell the release that the capabilities of that cluster have changed.
            watches.listener.listen(&Kind::crd(), "", "");
            release.scope.watches = Some(watches.clone());
        }
        release.scope.tracked().inspect(|tracked| tracked.judge_by(&release.desired.policy.health_checks));
        connected
    }

    fn pass<'a>(&'a mut self, release: &'a Release<'a>, resource: &'a dyn Resource) -> Pass<'a> {
        let Self { last, monitor, retries, carryover, .. } = self;
        Pass { release, resource, last, monitor, retries, carryover }
    }

    fn conclude(&mut self, release: &Release<'_>, resource: &dyn Resource, ended: Result<Conclusion, Failure>) {
        let is_described = resource.object()["status"]["observedGeneration"] == release.desired.generation;
        if let Some((cluster, watches)) = &self.remote {
            match ended.as_ref().is_err_and(Failure::is_outage) {
                true => cluster.recheck(),
                false => drop(watches.listener.drop_unrenewed()),
            }
        }
        let Conclusion { update, requeue_after, awaits_objects } =
            self.retries.after_pass(ended, is_described, Instant::now());
        if release.desired.status_format.is_some() {
            let answered = self.answered.get_or_insert_default();
            if matches!(update, Update::Set(_)) && self.remote_chart.pending_for().is_zero() {
                answered.clone_from(&release.desired.policy.conventions.requests);
            }
        }
        (self.requeue, self.awaits_objects) = (requeue_after.map(|span| Instant::now() + span), awaits_objects);
        let Policy { timeout, requires_pods, suspend, .. } = *release.desired.policy;
        self.reporting = Reporting { timeout, requires_pods, suspend };
        if !self.retries.is_in_outage() {
            self.used_capabilities = std::mem::take(&mut release.used_capabilities.lock());
            if self.remote_chart.drop_unrenewed() {
                self.source_request.cancel();
            }
        }
        // A failure's cause is listened for only once it has been read, and it may have gone in between.
        if !self.retries.is_in_outage()
            && self.watches.listener.drop_unrenewed()
            && matches!(update, Update::Set(Outcome::Failed(_)))
        {
            (self.wake)(Trigger::InputChanged, "it began to listen");
        }
        self.update(release, update);
        if self.follow_causes(|| release.scope.api.clone(), release.desired.generation) && !self.retries.is_in_outage()
        {
            self.causes.show(release);
        }
    }

    fn update(&mut self, release: &Release<'_>, update: Update) {
        let update = match update {
            Update::Set(outcome) => Update::Set(outcome.map_message(|message| release.scrub(message))),
            other => other,
        };
        if let Some(failure) = self.last.update(release.desired.generation, update) {
            tracing::warn!("{}", release.scrub(&failure.message));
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
    let (for_objects, for_inputs, records_flag) = (wake.clone(), wake.clone(), carryover.records_flag());
    let tracked =
        tracker.track(id.label(), Box::new(move |key| for_objects(Trigger::ObjectChanged, &format!("{key} changed"))));
    let listener = subscriptions.listener(Arc::new(move |notice| {
        let (Notice::Changed { kind, .. } | Notice::WatchBegan { kind }) = notice;
        records_flag.fetch_or(*kind == RECORD_KIND, Ordering::Relaxed);
        let (trigger, cause) = Trigger::of(notice);
        for_inputs(trigger, &cause);
    }));
    Watches { tracked, listener: Arc::new(listener) }
}
