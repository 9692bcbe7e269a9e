//! One resource's worker. It sleeps until work is queued, takes its turn, and does no more than that work needs.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures::FutureExt;
use serde_json::Value;
use tokio::time::Instant;
use tracing::Instrument;

use super::dependents::Dependents;
use super::gatherer::{Census, Gatherer};
use super::queue::{Queue, Work};
use super::resource::ServedResource;
use super::rivals::Rivals;
use super::status_writer::StatusWriter;
use super::turns::Turns;
use super::watched::Watched;
use super::{Operator, annotations, children};
use crate::api::{Owner, requests};
use crate::blocking::defect;
use crate::cluster::Catalog;
use crate::cluster::events::{self, Severity};
use crate::cluster::subscriptions::Listener;
use crate::failure::{Failure, Reason};
use crate::kinds::{Child, DesiredState, Order, ResourceKind, Surroundings};
use crate::memory::Arena;
use crate::message::{ValueFree, printable};
use crate::metrics::{Queued, Share};
use crate::objects::health::Health;
use crate::objects::tracker::Tracked;
use crate::plan::backoff::Backoffs;
use crate::plan::status::Report;
use crate::plan::{Conclusion, LastOutcome, Outcome, Update};
use crate::reconcile::{ClusterWatches, Desired, Reconciler, Resource, Trigger};

/// A pass holds the resource, its typed spec, and the answer to a write of it.
const COPIES_OF_RESOURCE: usize = 3;
/// How soon a pass looks again at a child whose deletion was put off.
const RECHECK: Duration = Duration::from_secs(5);
/// The longest timer that the gauge `short_timers` counts. It takes in the first retries and the grace periods.
const SHORT_TIMER: Duration = Duration::from_secs(5);

/// What the workers of one term of leadership share.
pub struct Shared {
    pub operator: Arc<Operator>,
    watches: ClusterWatches,
    turns: Turns,
    census: Census,
    dependents: Dependents,
}

impl Shared {
    pub fn new(operator: Arc<Operator>) -> Self {
        let (context, settings) = (&operator.context, &operator.context.settings);
        Self {
            watches: ClusterWatches::new(&context.cluster.api, !settings.watch_namespaces.is_empty()),
            turns: Turns::new(settings.concurrency),
            census: Census::new(context.cluster.api.clone()),
            dependents: Dependents::default(),
            operator,
        }
    }
}

pub struct Worker {
    shared: Arc<Shared>,
    kind: Arc<dyn ResourceKind>,
    uid: Value,
    queue: Arc<Queue>,
    /// One for each release, in the order of [`DesiredState::releases`].
    releases: Vec<Reconciler>,
    /// Listens for the watched objects and the children.
    listener: Listener,
    watched: Watched,
    /// None for a kind that needs nothing but its watched objects.
    gatherer: Option<Box<Gatherer>>,
    children: Vec<Value>,
    is_left_to_another: bool,
    rivals: Rivals,
    /// Whether the deleted resource no longer waits for its dependents.
    is_next_to_go: bool,
    /// The outcome and the backoffs of the work on the resource itself, apart from its releases.
    last: LastOutcome,
    backoffs: Backoffs,
    /// What the cluster served when the last pass began.
    catalog: Weak<Catalog>,
    /// When the last pass began. That pass has seen to whatever was due before.
    began: Instant,
    requeue: Option<Instant>,
    /// The request to reconcile, as the last pass saw it.
    request: Option<String>,
    status: StatusWriter,
}

impl Worker {
    pub fn new(shared: Arc<Shared>, kind: Arc<dyn ResourceKind>, uid: Value, queue: Arc<Queue>) -> Self {
        let woken = queue.clone();
        let listener = shared.watches.subscriptions.listener(Arc::new(move |notice| {
            let (trigger, cause) = Trigger::of(notice);
            woken.trigger(trigger, &cause);
        }));
        Self {
            shared,
            kind,
            uid,
            queue,
            catalog: Weak::new(),
            releases: Vec::new(),
            listener,
            watched: Watched::default(),
            gatherer: None,
            children: Vec::new(),
            is_left_to_another: false,
            rivals: Rivals::default(),
            is_next_to_go: false,
            last: LastOutcome::default(),
            backoffs: Backoffs::default(),
            began: Instant::now(),
            requeue: None,
            request: None,
            status: StatusWriter::default(),
        }
    }

    /// The worker is boxed, because the future would otherwise have room for it twice.
    pub async fn run(mut self: Box<Self>, owner: Owner) {
        let mut status_due = None;
        loop {
            let next_pass = self.next_pass();
            // The timer is counted until the work that follows it is over, so that the gauge never shows rest too early.
            let has_short_timer = is_soon(next_pass) || is_soon(status_due);
            let _timer = Share::new(&self.shared.operator.context.metrics.short_timers, has_short_timer.into());
            self.queue.wait(next_pass, status_due).await;
            // The future is boxed, so that a worker at rest doesn't hold the memory of one that waits for a turn.
            status_due = Box::pin(self.work_in_turn(&owner)).await;
        }
    }

    /// Waits for a turn, and does the work that is queued then. Returns as [`Self::work`] does.
    async fn work_in_turn(&mut self, owner: &Owner) -> Option<Instant> {
        let (shared, kind, queue) = (self.shared.clone(), self.kind.clone(), self.queue.clone());
        let metrics = &shared.operator.context.metrics;
        let queued = Share::new(&metrics.queue_depth, 1);
        let waiting = kind.descriptor().metrics.as_ref().map(|metrics| metrics.queue.enter());
        let turn = shared.turns.take(&owner.namespace, &queue).await;
        let _working = waiting.map(Queued::begin);
        drop(queued);
        let ((work, cause), began) = (queue.take(), Instant::now());
        let span = tracing::info_span!("release", kind = owner.kind, namespace = owner.namespace, name = owner.name);
        span.in_scope(|| tracing::debug!(?work, cause, "woken"));
        // The future is boxed, so that a worker that waits for a turn doesn't hold the memory of a pass.
        let working = Box::pin(Arena::open(&owner.namespace).run(self.work(owner, work)).instrument(span.clone()));
        let ended = shared.turns.run(&owner.namespace, turn, AssertUnwindSafe(working).catch_unwind()).await;
        let status_due = ended.unwrap_or_else(|_| {
            // The panic was in reading the resource or in making its status, so only the log can tell of it.
            span.in_scope(|| tracing::error!("{}", defect()));
            self.last = LastOutcome::default();
            self.backoffs.after_pass(Err(defect()), true, Instant::now());
            None
        });
        queue.done();
        metrics.reconcile_seconds.observe(began.elapsed().as_secs_f64());
        metrics.reconciles.inc();
        status_due
    }

    /// When a pass is due if nothing changes.
    fn next_pass(&self) -> Option<Instant> {
        let of_releases = self.releases.iter().flat_map(Reconciler::due_times);
        self.backoffs.due_times().chain(self.requeue).chain(of_releases).filter(|due| *due > self.began).min()
    }

    /// Returns when status should next be worked out, if nothing changes.
    async fn work(&mut self, owner: &Owner, work: Work) -> Option<Instant> {
        let (shared, kind, queue) = (self.shared.clone(), self.kind.clone(), self.queue.clone());
        let context = &shared.operator.context;
        if work == Work::Pass {
            self.began = Instant::now();
        }
        let object = match self.load(owner).await {
            Ok(object) => object?,
            Err(failure) => {
                tracing::warn!("{}", printable(failure.value_free().as_str()));
                self.backoffs.after_pass(Err(failure), true, Instant::now());
                return None;
            }
        };
        let resource = ServedResource { context, kind: &*kind, queue: &queue, object };
        match AssertUnwindSafe(self.attend(owner, &resource, work)).catch_unwind().await {
            Ok(true) => {}
            Ok(false) => {
                // A pass needs another kind of turn than a repair has.
                queue.escalate();
                return None;
            }
            Err(_) => {
                tracing::error!("{}", defect());
                self.conclude(&resource, Err(defect()));
            }
        }
        self.publish(&resource).await
    }

    /// Does all the work that comes before status. Returns false if a whole pass is needed instead.
    async fn attend(&mut self, owner: &Owner, resource: &ServedResource<'_>, work: Work) -> bool {
        self.gatherer.iter_mut().for_each(|gatherer| gatherer.refresh());
        // A new spec may bring other health checks, and must not wait for the old ones.
        if self.last.of(resource.generation()).is_some() {
            self.judge_health(resource).await;
        }
        if work == Work::Pass {
            // Most work is no pass, and shouldn't pay for allocating and moving that large future.
            let ended = Box::pin(self.pass(resource)).await;
            let is_failing = |report: Report| matches!(report.outcome, Outcome::Failed(_));
            let has_failed = ended.is_err()
                || self.releases.iter().filter_map(|one| one.report(resource.generation())).any(is_failing);
            if let Some(metrics) = &self.kind.descriptor().metrics {
                metrics.note_pass(owner, self.began.elapsed(), has_failed);
            }
            // A pass is cut short when the spec changes, and has then met no request.
            self.request = (!resource.has_changed()).then(|| requests::Requests::of(&resource.object).reconcile);
            self.conclude(resource, ended);
        } else if !self.repair(resource).await {
            return false;
        }
        self.judge_health(resource).await;
        true
    }

    fn tracked(&self) -> Vec<&Tracked> {
        self.releases.iter().flat_map(Reconciler::tracked).collect()
    }

    /// Evaluates the releases' own health checks for the states that the watches and the writes have brought.
    async fn judge_health(&self, resource: &ServedResource<'_>) {
        for tracked in self.tracked() {
            tracked.judge_waiting(|| !resource.has_changed()).await;
        }
    }

    /// The failure for a health check that has passed a limit, if one has.
    fn check_past_limit(&self) -> Option<Failure> {
        let key = self.tracked().into_iter().find_map(Tracked::past_limit)?;
        Some(Failure::new(Reason::LimitExceeded, format!("{key} {}", Health::PastLimit.complaint()?)))
    }

    /// The resource's latest state, once there is memory for it. None if it is gone.
    async fn load(&self, owner: &Owner) -> Result<Option<Value>, Failure> {
        let cluster = &self.shared.operator.context.cluster;
        if self.queue.weight().is_none()
            && let Some(kind) = self.kind.served_as(&*cluster.catalog().await?)
            && let Some(resource) = cluster.api.get(&kind.path(&owner.namespace, &owner.name)).await?
            && resource["metadata"]["uid"] == self.uid
        {
            self.queue.offer(resource, true);
        }
        let Some(weight) = self.queue.weight() else { return Ok(None) };
        Arena::current().hold(COPIES_OF_RESOURCE * weight).await?;
        Ok(Some(self.queue.resource()))
    }

    fn desired(&self, resource: &ServedResource<'_>) -> Result<DesiredState, Failure> {
        self.kind.checked(&resource.object, &surroundings(resource, &self.watched, self.gatherer.as_deref()))
    }

    /// Reads what the kind goes by. Until all of it is read, the kind is told that its surroundings are incomplete.
    async fn read_surroundings(&mut self, resource: &ServedResource<'_>) -> Result<(), Failure> {
        let (context, needs) = (resource.context, self.kind.needs(&resource.object));
        self.gatherer.iter_mut().for_each(|gatherer| gatherer.found.catalog = None);
        self.watched = self.watched.read_again(context, &self.listener, &*self.kind, &resource.object).await?;
        let Some(needs) = needs else { return Ok(()) };
        let gatherer = self.gatherer.get_or_insert_with(|| Box::new(Gatherer::new(self.queue.clone())));
        gatherer.read(context, &self.shared.census, needs).await
    }

    async fn pass(&mut self, resource: &ServedResource<'_>) -> Result<Conclusion, Failure> {
        let context = resource.context;
        let operator = self.shared.operator.clone();
        if let Some(evidence) = self.rivals.named(&operator, &resource.object, &self.queue).await {
            return Ok(self.leave(&evidence));
        }
        if resource.is_anothers(&resource.object) {
            resource.take_over().await?;
            return Ok(Conclusion::from(Update::Withdraw).until(Duration::ZERO));
        }
        self.catalog = Arc::downgrade(&context.cluster.catalog().await?);
        self.read_surroundings(resource).await?;
        let mut desired = self.desired(resource)?;
        self.gatherer.iter_mut().for_each(|gatherer| gatherer.follow(&desired));
        let (mut releases, other_operator) = (std::mem::take(&mut desired.releases), desired.other_operator.take());
        if !releases.iter().all(|release| context.settings.serves(release)) {
            return Ok(Update::Withdraw.into());
        }
        if let Some(other) = other_operator {
            if !self.is_left_to_another {
                let (api, message) = (&context.cluster.api, left_because(&other.evidence));
                events::emit(api, &resource.object, Severity::Normal, "LeftToAnotherOperator", message).await;
            }
            return Ok(self.leave(&other.evidence).until(other.time_left));
        }
        let rival = self.rivals.unnamed(&operator, resource, &releases, &self.watched.objects, &self.queue).await?;
        if let Some(evidence) = rival {
            return Ok(self.leave(&evidence));
        }
        if std::mem::take(&mut self.is_left_to_another) {
            tracing::info!("no other operator drives the resource any more; taking it over");
        }
        self.keep_reconcilers(&releases);
        if let Some(wait) = desired.deletion_waits_for.take().filter(|_| resource.is_deleted()) {
            let requeue_after = desired.changes_at.map(time_until);
            return Ok(Conclusion { requeue_after, ..Conclusion::of(Outcome::Waiting(wait)) });
        }
        if resource.is_deleted() || requests::is_ejected(&resource.object) {
            return self.finalize(resource, &releases, &desired.unwanted_in(Order::BeforeReleases)).await;
        }
        let children = self.before_releases(resource, &desired).await?;
        releases.iter_mut().for_each(|release| release.live_children.clone_from(&children));
        for (reconciler, desired) in self.releases.iter_mut().zip(&releases) {
            Box::pin(reconciler.reconcile(context, desired, resource)).await;
        }
        self.after_releases(resource, desired).await
    }

    /// Sees to the children that the releases need, and returns them as they are now.
    async fn before_releases(
        &self,
        resource: &ServedResource<'_>,
        desired: &DesiredState,
    ) -> Result<Vec<Value>, Failure> {
        delete_or_fail(resource, &desired.unwanted_in(Order::BeforeReleases)).await?;
        let applied = children::apply_all(resource, &self.listener, &desired.children_in(Order::BeforeReleases)).await;
        applied.failure.map_or(Ok(applied.live), Err)
    }

    /// Sees to all else that the resource asks for besides its releases.
    async fn after_releases(
        &mut self,
        resource: &ServedResource<'_>,
        desired: DesiredState,
    ) -> Result<Conclusion, Failure> {
        let unwanted = desired.unwanted_in(Order::AfterReleases);
        let applied = children::apply_all(resource, &self.listener, &desired.children_in(Order::AfterReleases)).await;
        self.gatherer.iter_mut().for_each(|gatherer| gatherer.note_children(&applied.live));
        self.children = applied.live;
        // A fault must not hold the annotations back, because they may pass on a suspension.
        let annotated = annotations::apply(resource.context, &desired.annotations).await;
        match desired.fault.or(applied.failure) {
            Some(wait) if matches!(wait.reason, Reason::ChartPending | Reason::DependencyNotReady) => {
                return Ok(Conclusion::of(Outcome::Waiting(wait)));
            }
            Some(failure) => return Err(failure),
            None => {}
        }
        annotated?;
        let is_put_off = !unwanted.is_empty() && !self.delete_unwanted(resource, &unwanted).await?;
        let requeue_after = desired.changes_at.map(time_until).into_iter().chain(is_put_off.then_some(RECHECK)).min();
        Ok(Conclusion { requeue_after, ..Conclusion::of(Outcome::Applied) })
    }

    /// Deletes the children that are still unwanted by fresh tallies, because a watch may lag. Returns whether all were.
    async fn delete_unwanted(&mut self, resource: &ServedResource<'_>, unwanted: &[Child]) -> Result<bool, Failure> {
        if let Some(gatherer) = &mut self.gatherer {
            gatherer.recount(resource.context).await?;
        }
        let mut confirmed = self.desired(resource)?.unwanted;
        confirmed.retain(|child| unwanted.contains(child));
        Ok(children::delete_all(resource, &confirmed).await? && confirmed.len() == unwanted.len())
    }

    /// Deals with the releases of a deleted or ejected resource, the last one first, and then lets the resource go.
    async fn finalize(
        &mut self,
        resource: &ServedResource<'_>,
        releases: &[Desired],
        unwanted: &[Child],
    ) -> Result<Conclusion, Failure> {
        if resource.is_deleted() && !self.is_next_to_go {
            if let Some(waiting) = self.shared.dependents.wait(resource, releases, &self.listener).await? {
                return Ok(waiting);
            }
            self.is_next_to_go = true;
        }
        if resource.has_finalizer() || resource.has_previous_finalizer() {
            for (reconciler, desired) in self.releases.iter_mut().zip(releases).rev() {
                if !reconciler.finalize(resource.context, desired, resource).await {
                    return Ok(Conclusion::of(Outcome::Applied));
                }
            }
            delete_or_fail(resource, unwanted).await?;
            resource.remove_finalizer().await?;
        }
        self.releases.clear();
        Ok(Update::Withdraw.into())
    }

    fn conclude(&mut self, resource: &ServedResource<'_>, ended: Result<Conclusion, Failure>) {
        let is_described = resource.object["status"]["observedGeneration"] == resource.generation();
        let conclusion = self.backoffs.after_pass(ended, is_described, Instant::now());
        self.requeue = conclusion.requeue_after.map(|span| Instant::now() + span);
        if !self.backoffs.is_in_outage() {
            self.listener.drop_unrenewed();
        }
        if matches!(conclusion.update, Update::Withdraw) {
            self.status.stop_measuring();
        }
        if let Some(failure) = self.last.update(resource.generation(), conclusion.update) {
            tracing::warn!("{}", printable(failure.value_free().as_str()));
        }
    }

    /// Repairs each release's drift. Returns false if a whole pass is needed.
    async fn repair(&mut self, resource: &ServedResource<'_>) -> bool {
        let lacks_finalizer =
            !resource.is_deleted() && !resource.has_finalizer() && self.releases.iter().any(Reconciler::has_objects);
        let is_same_catalog = |catalog| self.catalog.ptr_eq(&Arc::downgrade(&catalog));
        let may_be_mended = (self.last.has_failed(resource.generation()) || self.watched.lacks_kind)
            && !resource.context.cluster.catalog().await.is_ok_and(is_same_catalog);
        if self.last.of(resource.generation()).is_none()
            || may_be_mended
            || lacks_finalizer
            || resource.is_anothers(&resource.object)
            || self.kind.watches(&resource.object) != self.watched.selections
        {
            return false;
        }
        let Ok(desired) = self.desired(resource) else { return true };
        if desired.other_operator.is_some() || self.gatherer.as_ref().is_some_and(|gatherer| gatherer.is_news(&desired))
        {
            return false;
        }
        for (reconciler, desired) in self.releases.iter_mut().zip(&desired.releases) {
            if *reconciler.id() != desired.id || !reconciler.repair(resource.context, desired, resource).await {
                return false;
            }
        }
        true
    }

    async fn publish(&mut self, resource: &ServedResource<'_>) -> Option<Instant> {
        let generation = resource.generation();
        let mut own = Report::from(self.last.of(generation).filter(|_| !self.backoffs.is_in_outage())?.clone());
        if let Some(failure) = self.check_past_limit().filter(|_| own.outcome == Outcome::Applied) {
            own.outcome = Outcome::Failed(failure);
        }
        own.objects.unready.extend(self.children.iter().filter_map(children::complaint));
        let releases = self.releases.iter().map(|release| (release.id(), release.report(generation))).collect();
        let (summary, releases) = Report::of_resource(own, releases)?;
        if let Some(gatherer) = &mut self.gatherer {
            gatherer.refresh();
            if let Ok(catalog) = resource.context.cluster.catalog().await {
                gatherer.refresh_catalog(catalog);
            }
        }
        let surroundings = surroundings(resource, &self.watched, self.gatherer.as_deref());
        self.status.publish(resource, &summary, &releases, &self.children, &surroundings, self.request.as_deref()).await
    }

    /// Keeps what is remembered of the releases that are still asked for, and starts afresh for the others.
    fn keep_reconcilers(&mut self, releases: &[Desired]) {
        let mut old = std::mem::take(&mut self.releases);
        for desired in releases {
            let (queue, kept) = (self.queue.clone(), old.extract_if(.., |old| *old.id() == desired.id).next());
            let wake = Arc::new(move |trigger, cause: &str| queue.trigger(trigger, cause));
            self.releases.push(kept.unwrap_or_else(|| Reconciler::new(desired, &self.shared.watches, wake)));
        }
        self.releases.shrink_to_fit();
    }

    /// Stops looking after a resource that another operator drives, and logs that once.
    fn leave(&mut self, evidence: &str) -> Conclusion {
        self.releases.clear();
        if !std::mem::replace(&mut self.is_left_to_another, true) {
            tracing::info!("{}", left_because(evidence));
        }
        Update::Withdraw.into()
    }
}

fn left_because(evidence: &str) -> ValueFree {
    ValueFree::vouched(format!("{evidence}, so the resource is left to it"))
}

fn time_until(time: jiff::Timestamp) -> Duration {
    time.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default()
}

/// Deletes children that must be gone before the pass goes on.
async fn delete_or_fail(resource: &ServedResource<'_>, unwanted: &[Child]) -> Result<(), Failure> {
    if !children::delete_all(resource, unwanted).await? {
        return Err(Failure::transient("the resource has changed"));
    }
    Ok(())
}

fn is_soon(due: Option<Instant>) -> bool {
    due.is_some_and(|due| due <= Instant::now() + SHORT_TIMER)
}

fn surroundings<'a>(
    resource: &ServedResource<'a>,
    watched: &'a Watched,
    gatherer: Option<&'a Gatherer>,
) -> Surroundings<'a> {
    let plain = Surroundings::new(&resource.context.settings.namespace, &watched.objects);
    Surroundings { gathered: gatherer.map_or(plain.gathered, |gatherer| &gatherer.found), ..plain }
}
