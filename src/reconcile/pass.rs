//! The one way through a pass: observe, assess, act, report.

use std::sync::atomic::Ordering;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::act::{Actor, Writer, uninstall};
use super::assess::{self, Assessment};
use super::carryover::Carryover;
use super::inputs::InputsSummary;
use super::observe::{self, Novelty, Observed, Remembered, observe};
use super::repair::Monitor;
use super::{Release, Resource, dependencies};
use crate::failure::{Failure, Reason};
use crate::fields::hash_of;
use crate::memory::Arena;
use crate::plan::backoff::Backoffs;
use crate::plan::status::{self, Deployed, PendingPlan};
use crate::plan::{
    Conclusion, Facts, Flow, LastOutcome, Outcome, State, Step, Stored, Successor, Update, gate, probation, tries,
    writes,
};
use crate::status_format::ReleaseView;

/// A pass takes no more steps than this. One change may need to end a hold, break a lock, revise, test, fail, uninstall,
/// install again and verify.
const MOST_STEPS: usize = 14;

/// A plan that an outage has kept from being made is tried again after this long.
const PLAN_RETRY: Duration = Duration::from_secs(15);

/// While an assessment takes longer than this, the pass looks this often for drift and for a newer spec.
const LOOK_GAP: Duration = Duration::from_millis(500);

pub struct Pass<'a> {
    pub release: &'a Release<'a>,
    pub resource: &'a dyn Resource,
    pub began: Timestamp,
    /// Whether the release that replaces this one has been applied.
    pub is_successor_applied: bool,
    pub last: &'a LastOutcome,
    pub monitor: &'a mut Monitor,
    pub backoffs: &'a mut Backoffs,
    pub carryover: &'a mut Carryover,
}

/// An assessment, with the plan that status is to show for it.
struct Assessed {
    assessment: Assessment,
    plan: Result<PendingPlan, Failure>,
}

impl Pass<'_> {
    /// Brings the release as close to its spec as it can come now.
    pub async fn reconcile(&mut self) -> Result<Conclusion, Failure> {
        for _ in 0..MOST_STEPS {
            if let Flow::End(conclusion) = Arena::nested().run(Box::pin(self.observe_and_step())).await? {
                return Ok(conclusion);
            }
        }
        Err(Failure::transient("the release keeps changing"))
    }

    /// Repairs drift and does nothing else. Returns false if the release needs a whole pass.
    pub async fn repair_only(&mut self) -> Result<bool, Failure> {
        let Observed { stored, .. } = &self.observe().await?;
        let is_at_rest = stored.state() == State::Deployed && stored.pin.shard == self.release.context.settings.shard;
        if is_at_rest {
            self.repair(stored).await?;
            self.carryover.remember_records(stored);
        }
        Ok(is_at_rest)
    }

    /// Deals with the release of a deleted resource. Returns None once the resource may go.
    pub async fn finalize(&mut self) -> Result<Option<Conclusion>, Failure> {
        let attempt = hash_of(("delete", self.release.desired.generation));
        self.monitor.stop();
        if self.backoffs.blocked_attempt(Instant::now()) == Some(attempt) {
            return Ok(Some(Update::Keep.into()));
        }
        let removed = self.remove().await;
        Ok(match self.after_attempt(attempt, removed)? {
            Flow::End(conclusion) => Some(conclusion),
            Flow::Again => None,
        })
    }

    async fn observe_and_step(&mut self) -> Result<Flow, Failure> {
        let observed = match (self.observe().await, &self.release.wanted().desired.spec) {
            (Ok(observed), _) => observed,
            // A release that has come to be someone else's has nothing to make way with.
            (Err(failure), _) if failure.reason == Reason::Conflict && self.release.successor.is_some() => {
                return Ok(Flow::End(Update::GiveWay.into()));
            }
            // Nobody should have to grant rights only to learn that the spec is refused.
            (Err(failure), Err(fault)) if failure.reason == Reason::Forbidden => return Err(fault.clone()),
            (Err(failure), _) => return Err(failure),
        };
        let mut writer = Writer::new(self.release, &observed).watching(self.carryover.have_records_changed.clone());
        let flow = match self.claim(&observed, &mut writer).await? {
            Some(flow) => Ok(flow),
            None => self.step(&observed.stored, &mut writer).await,
        };
        if !writer.is_certain() {
            // Status is to show nothing of a release that may be another resource's.
            self.carryover.newer_version = None;
            return flow;
        }
        if writer.has_pin() {
            self.carryover.novelty = Novelty::MayExist;
        }
        self.carryover.deployed = Some(Deployed::of(writer.stored(), self.release.desired.policy.history_limit));
        if let Ok(Flow::End(_)) = flow {
            self.carryover.remember_records(writer.stored());
        }
        flow
    }

    async fn step(&mut self, stored: &Stored, writer: &mut Writer<'_>) -> Result<Flow, Failure> {
        // Repair comes first. It needs no chart, and a fresh render should find the release's objects in place.
        let repaired = self.repair(stored).await;
        let Some(mut assessed) = self.assess(stored, repaired.as_ref().err()).await else {
            return Ok(Flow::outdated());
        };
        let transient_for = self.backoffs.transient_for(Instant::now());
        let mut actor = Actor { writer, resource: self.resource, monitor: self.monitor, transient_for };
        let acted = actor.act(&mut assessed.assessment).await;
        if !matches!(acted, Ok(Flow::Again)) && !writer.confirm_observation().await? {
            return Ok(Flow::Again);
        }
        let flow = self.report(stored, writer, assessed, acted).await?;

        // A failed repair is reported unless the step has replaced the revision, or has a failure of its own.
        let newest = |stored: &Stored| stored.last().map(|last| (last.revision, last.at, last.succeeded));
        match &flow {
            Flow::Again | Flow::End(Conclusion { update: Update::Set(Outcome::Failed(_)), .. }) => Ok(flow),
            _ if newest(writer.stored()) != newest(stored) => Ok(flow),
            _ => repaired.map(|()| flow),
        }
    }

    async fn observe(&mut self) -> Result<Observed, Failure> {
        let Self { release, carryover, .. } = self;
        let have_changed = carryover.have_records_changed.swap(false, Ordering::Relaxed);
        let is_first = carryover.novelty == Novelty::Unobserved;
        if is_first {
            carryover.novelty = Novelty::MayExist;
        }
        // A resource gets its finalizer before its pin.
        let desired = release.wanted().desired;
        if is_first
            && !desired.has_finalizers
            && desired.replaces.is_empty()
            && let Some(observed) = observe::observe_as_new(release).await?
        {
            carryover.novelty = Novelty::New;
            return Ok(observed);
        }
        let records = carryover.records.take().filter(|_| !have_changed);
        observe(release, Remembered { records, novelty: carryover.novelty }).await
    }

    /// Makes the release this shard's and this resource's. Returns None if the step may follow.
    async fn claim(&mut self, observed: &Observed, writer: &mut Writer<'_>) -> Result<Option<Flow>, Failure> {
        let stored = &observed.stored;
        if let Some(conclusion) = self.await_handover(writer).await? {
            return Ok(Some(Flow::End(conclusion)));
        }
        if observed.has_moved {
            if !self.resource.is_current().await? {
                return Ok(Some(Flow::outdated()));
            }
            return writer.settle_pin().await.map(|()| Some(Flow::Again));
        }
        // The earlier operator's finalizer shows that the newest record may be its own, so it stays until that is dealt with.
        if stored.last().is_some() && !(stored.state() == State::Foreign && self.resource.has_previous_finalizer()) {
            self.resource.add_finalizer().await?;
        }
        Ok(None)
    }

    /// Returns None if the resource has changed meanwhile, which has queued another pass.
    async fn assess(&mut self, stored: &Stored, repair_failure: Option<&Failure>) -> Option<Assessed> {
        let release = self.release;
        let wanted = release.wanted();
        let verified = self.carryover.verified.clone();
        let refused = self.carryover.refused.clone();
        let known_plan = self.carryover.plan.clone();
        let plain = release.facts(stored);
        let facts = Facts {
            pass_began: self.began,
            successor: plain.successor.map(|it| if self.is_successor_applied { Successor::Ready } else { it }),
            is_inherited: plain.is_inherited || self.resource.has_previous_finalizer(),
            is_ready: self.monitor.unready(release.desired.policy.requires_pods).is_empty(),
            uptime: self.monitor.uptime(release.desired.policy.requires_pods, plain.now),
            was_ever_ready: status::was_ever_ready(self.resource.object(), stored),
            was_never_ready: status::was_never_ready(self.resource.object(), stored),
            repair_failure,
            verified: verified.as_ref(),
            blocked_attempt: self.backoffs.blocked_attempt(Instant::now()),
            refused: refused.as_deref(),
            chart_pending_for: wanted.remote_chart.as_ref().map_or(Duration::ZERO, |chart| chart.pending_for()),
            last_wanted: (!wanted.desired.depends_on.is_empty()).then(|| self.carryover.last_wanted()),
            ..plain
        };
        self.carryover.probation_due = probation::time_left(&facts).map(|left| Instant::now() + left);
        let is_upgrade = !gate::is_first_install(&facts);
        let assessing = async {
            let assessment = assess::assess(release, &facts, Box::pin(dependencies::unready(wanted, is_upgrade))).await;
            let plan = Box::pin(assess::pending_plan(release, &assessment, &known_plan)).await;
            Assessed { assessment, plan }
        };
        let assessed = self.while_repairing(stored, Box::pin(assessing)).await?;
        let step = release.scrub(&assessed.assessment.decision.step.for_log());
        tracing::debug!(state = ?stored.state(), step, "decided");
        self.carryover.note_findings(&facts, &assessed.assessment.findings);
        if let Some(inputs) = &assessed.assessment.inputs {
            self.carryover.newer_version = Some(inputs.newer_version.clone().unwrap_or_default());
        }
        Some(assessed)
    }

    /// Takes in how a step went: what status is to say, and when it is tried again. `before` is what it started from.
    async fn report(
        &mut self,
        before: &Stored,
        writer: &mut Writer<'_>,
        Assessed { assessment, plan }: Assessed,
        mut acted: Result<Flow, Failure>,
    ) -> Result<Flow, Failure> {
        let release = self.release;
        let decision = &assessment.decision;
        let stored = writer.stored();
        self.carryover.is_force_waiting = tries::is_force_waiting(&release.facts(stored));
        match (plan, &mut acted) {
            // A plan is shown only once the pin can repeat it.
            (Ok(_), _) if stored.pin.plans != decision.pin.plans => {}
            (Ok(plan), _) => self.carryover.note_plan(release.desired.generation, plan),
            (Err(_), Ok(Flow::End(conclusion))) => conclusion.requeue_within(PLAN_RETRY),
            (Err(_), _) => {}
        }
        if !matches!(acted, Ok(Flow::Again)) {
            self.describe(stored, assessment.inputs.as_ref().filter(|_| release.successor.is_none())).await?;
        }
        let newest = |stored: &Stored| stored.last().map(|last| (last.revision, last.at));
        let is_refused = matches!(decision.step, Step::Revise(..)) && newest(stored) == newest(before);
        if let (Err(failure), Some(attempt)) = (&acted, decision.attempt)
            && is_refused
            && self.count_refusal(before, attempt, failure)
        {
            return Ok(Flow::Again);
        }
        self.carryover.unlock_due = None;
        if decision.step.may_leave_pending() {
            self.end_pending_record(writer).await?;
        }
        match decision.attempt {
            Some(attempt) => self.after_attempt(attempt, acted),
            None => acted,
        }
    }

    /// Shows the release to its kind's status format, if there is one.
    async fn describe(&mut self, stored: &Stored, inputs: Option<&InputsSummary>) -> Result<(), Failure> {
        let release = self.release;
        let desired = release.desired;
        let Some(format) = &desired.status_format else { return Ok(()) };
        let mut stored = stored.clone();
        for revision in stored.recent_revisions() {
            if stored.record(revision).is_none() {
                observe::read_record(release, &mut stored, revision).await?;
            }
        }
        let mut objects = None;
        if let Some((inputs, record)) = inputs.zip(stored.newest_record())
            && stored.state() == State::Deployed
        {
            let mut all = release.outlines_of(record, &inputs.crds.outlines).await?;
            all.extend(release.scope.place(inputs.crds.outlines.clone(), &[]).await?);
            objects = Some(all);
        }
        let tracked_digest = release.tracked_digest.lock().clone();
        self.carryover.describe(&format.describe(&ReleaseView {
            resource: self.resource.object(),
            name: &format!("{}/{}", desired.target_namespace, desired.id.name),
            storage_namespace: &desired.id.namespace,
            policy: &desired.policy,
            stored: &stored,
            inputs: inputs.map(|inputs| &inputs.digests),
            tracked_digest: tracked_digest.as_deref(),
            objects: objects.as_deref(),
        }));
        Ok(())
    }

    /// Counts a failure of the checks before a revision, and returns whether it has used up the tries.
    fn count_refusal(&mut self, stored: &Stored, attempt: u64, failure: &Failure) -> bool {
        let facts = Facts { refused: self.carryover.refused.as_deref(), ..self.release.facts(stored) };
        let Some(counted) = tries::count_refusal(&facts, attempt, failure, &self.release.scrub(&failure.message))
        else {
            return false;
        };
        let was_last = tries::too_often_refused(&Facts { refused: Some(&counted), ..facts }, attempt).is_some();
        self.carryover.refused = Some(Box::new(counted));
        was_last
    }

    async fn repair(&mut self, stored: &Stored) -> Result<(), Failure> {
        let is_tested = stored.test_time_left(self.release.desired.policy.timeout, Timestamp::now()).is_some();
        if is_tested || stored.pin.uninstalling.is_some() {
            return Ok(());
        }
        // Deleting an object is how a person lets its immutable field change. The old object is then not put back, and
        // the retry that creates the new one comes at once.
        let obstacle = self.last.immutable_object();
        if obstacle.is_some_and(|key| self.monitor.is_gone(key)) {
            self.backoffs.unblock();
        }
        let is_first_look = !self.monitor.has_objects() && stored.state() == State::Deployed;
        let repaired = self.monitor.repair(self.release, stored, obstacle).await;
        // Only Pods can tell a new process that a workload which looks ready is between two crashes.
        if is_first_look && self.monitor.has_objects() && status::is_shown_unready(self.resource.object()) {
            self.monitor.pods.doubt_all();
        }
        let was_ever_ready = status::was_ever_ready(self.resource.object(), stored);
        self.monitor.attend_to_pods(self.release, stored, was_ever_ready).await;
        repaired
    }

    /// Awaits an assessment, whose renders may take long, and repairs drift meanwhile. Returns None if the resource has
    /// changed.
    async fn while_repairing<T>(&mut self, stored: &Stored, assessing: impl Future<Output = T>) -> Option<T> {
        let resource = self.resource;
        let is_assessed = Notify::new();
        let is_outdated = async {
            tokio::time::sleep(LOOK_GAP).await;
            while !resource.has_changed() {
                tokio::time::sleep(LOOK_GAP).await;
            }
        };
        let assessing = async {
            let assessed = tokio::select! { biased; assessed = assessing => Some(assessed), () = is_outdated => None };
            is_assessed.notify_one();
            assessed
        };
        let repairing = async {
            while tokio::time::timeout(LOOK_GAP, is_assessed.notified()).await.is_err() {
                if self.monitor.any_has_changed() && !self.carryover.have_records_changed.load(Ordering::Relaxed) {
                    // The change has also queued a repair of its own, which reports a failure.
                    let _ = Arena::nested().run(Box::pin(self.repair(stored))).await;
                }
            }
        };
        tokio::join!(assessing, repairing).0
    }

    /// Marks our pending record failed once its timeout has passed, or else notes when that will be.
    async fn end_pending_record(&mut self, writer: &mut Writer<'_>) -> Result<(), Failure> {
        match writer.stored().pending_time_left(self.release.desired.policy.timeout, Timestamp::now()) {
            Some(Duration::ZERO) => {
                writer.write(writes::unlock(writer.stored(), "Left unfinished past the timeout")).await?
            }
            left => self.carryover.unlock_due = left.map(|left| Instant::now() + left),
        }
        Ok(())
    }

    fn after_attempt(&mut self, attempt: u64, acted: Result<Flow, Failure>) -> Result<Flow, Failure> {
        let shows_failure = self.last.has_failed(self.release.desired.generation);
        self.backoffs.after_attempt(attempt, acted, shows_failure, Instant::now())
    }

    /// Gives [`Flow::Again`] once the resource may go.
    async fn remove(&mut self) -> Result<Flow, Failure> {
        // A stale list may show a resource that is long gone, and whose name and release another has taken.
        if !self.resource.is_current().await? {
            return Ok(Flow::outdated());
        }
        let pin_only = match observe::read_pin(self.release, Novelty::MayExist).await {
            Err(failure) if failure.reason == Reason::Conflict => return Ok(Flow::Again),
            other => other?,
        };
        match self.await_handover(&mut Writer::new(self.release, &pin_only)).await? {
            Some(conclusion) => Ok(Flow::End(conclusion)),
            None => uninstall::remove(self.release, self.resource, pin_only).await,
        }
    }

    /// Returns None if this shard may write. A shard that takes a release over first waits for one Lease duration, by
    /// which time a pass of the other shard has ended or lost its right to write.
    async fn await_handover(&mut self, writer: &mut Writer<'_>) -> Result<Option<Conclusion>, Failure> {
        let settings = &self.release.context.settings;
        if let Some(write) = writes::move_to_shard(writer.stored(), &settings.shard) {
            if !self.resource.is_current().await? {
                return Ok(Some(Update::Withdraw.into()));
            }
            let written = writer.write([write]).await;
            // The wait also follows an error, because the write may have taken effect.
            self.carryover.handover = Some(Instant::now() + settings.lease_duration);
            written?;
            tracing::info!("taking the release over from another shard");
        }
        self.carryover.handover.take_if(|end| *end <= Instant::now());
        Ok(self.carryover.handover.map(|_| Update::Keep.into()))
    }
}
