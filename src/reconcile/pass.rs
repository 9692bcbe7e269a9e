//! The one way through a pass: observe, repair, decide with the renders that this takes, and act.

use std::sync::atomic::Ordering;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::act::{self, Writer, revise, uninstall};
use super::carryover::Carryover;
use super::findings::Finder;
use super::inputs::Resolved;
use super::observe::{self, Observed, observe};
use super::repair::Monitor;
use super::{Release, Resource, dependencies, review};
use crate::api::requests::REFUSED_EVENT;
use crate::cluster::events::Severity;
use crate::failure::{Failure, Reason};
use crate::fields::hash_of;
use crate::memory::Arena;
use crate::message::some_of;
use crate::plan::remediation::tries;
use crate::plan::retry::{self, Retries};
use crate::plan::status::{self, Deployed};
use crate::plan::upgrades::hold;
use crate::plan::{
    self, Conclusion, Facts, Flow, LastOutcome, Outcome, State, Step, Update, Verified, rollout, writes,
};
use crate::status_format::ReleaseView;

/// A pass takes no more steps than this. One change may need to end a hold, break a lock, revise, test, fail, roll back
/// and verify.
const MOST_STEPS: usize = 10;

/// A plan that an outage has kept from being made is tried again after this long.
const PLAN_RETRY: Duration = Duration::from_secs(15);

/// While a decision takes longer than this, the pass looks this often for drift and for a newer spec.
const LOOK_GAP: Duration = Duration::from_millis(500);

pub struct Pass<'a> {
    pub release: &'a Release<'a>,
    pub resource: &'a dyn Resource,
    pub last: &'a LastOutcome,
    pub monitor: &'a mut Monitor,
    pub retries: &'a mut Retries,
    pub carryover: &'a mut Carryover,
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
            self.remember_records(stored);
        }
        Ok(is_at_rest)
    }

    /// Deals with the release of a deleted resource. Returns None once the resource may go.
    pub async fn finalize(&mut self) -> Result<Option<Conclusion>, Failure> {
        let attempt = hash_of(("delete", self.release.desired.generation));
        self.monitor.stop();
        if self.retries.blocked_attempt(Instant::now()) == Some(attempt) {
            return Ok(Some(Update::Keep.into()));
        }
        let removed = self.remove().await;
        Ok(match self.after_attempt(attempt, removed)? {
            Flow::End(conclusion) => Some(conclusion),
            Flow::Again => None,
        })
    }

    async fn observe_and_step(&mut self) -> Result<Flow, Failure> {
        let observed = self.observe().await.map_err(|failure| match &self.release.desired.spec {
            // Nobody should have to grant rights only to learn that the spec is refused.
            Err(fault) if failure.reason == Reason::Forbidden => fault.clone(),
            _ => failure,
        })?;
        let mut writer = Writer::new(self.release, &observed);
        let flow = self.step(&observed, &mut writer).await;
        self.carryover.deployed = Some(Deployed::of(writer.stored(), self.release.desired.policy.history_limit));
        if let Ok(Flow::End(_)) = flow {
            self.remember_records(writer.stored());
        }
        flow
    }

    async fn observe(&mut self) -> Result<Observed, Failure> {
        let have_changed = self.carryover.have_records_changed.swap(false, Ordering::Relaxed);
        observe(self.release, self.carryover.records.take().filter(|_| !have_changed)).await
    }

    fn remember_records(&mut self, stored: &plan::Stored) {
        self.carryover.records = (stored.state() == State::Deployed).then(|| stored.heads.values().cloned().collect());
    }

    async fn step(&mut self, observed: &Observed, writer: &mut Writer<'_>) -> Result<Flow, Failure> {
        let (release, stored, desired) = (self.release, &observed.stored, self.release.desired);
        if let Some(conclusion) = self.await_handover(writer).await? {
            return Ok(Flow::End(conclusion));
        }
        // The earlier operator's finalizer shows that the newest record may be its own, so it stays until that is dealt with.
        if stored.last().is_some() && !(stored.state() == State::Foreign && self.resource.has_previous_finalizer()) {
            self.resource.add_finalizer().await?;
        }
        // Repair comes first. It needs no chart, and a fresh render should find the release's objects in place.
        let repaired = self.repair(stored).await;

        let (verified, refused) = (self.carryover.verified.clone(), self.carryover.refused.clone());
        let facts = Facts {
            is_ready: self.monitor.unready(desired.policy.requires_pods).is_empty(),
            repair_failure: repaired.as_ref().err(),
            verified: verified.as_ref(),
            chart_pending_for: release.remote_chart.as_ref().map_or(Duration::ZERO, |chart| chart.pending_for()),
            was_never_ready: status::was_never_ready(self.resource.object(), stored),
            last_wanted: (!desired.depends_on.is_empty())
                .then(|| self.carryover.wanted.map(|(attempt, since)| (attempt, since.elapsed())).unwrap_or_default()),
            blocked_attempt: self.retries.blocked_attempt(Instant::now()),
            refused_attempt: refused.as_ref(),
            ..release.facts(stored)
        };
        let known = self.carryover.plan.clone().and_then(|(_, plan)| plan);
        let mut finder = Finder::new(release, stored);
        let deciding = async {
            let step = finder.decide(&facts, Box::pin(dependencies::unready(release))).await.unwrap_or_else(Step::Fail);
            let render = match step {
                Step::Revise(_, content) | Step::Accept(content) => finder.render_for(content).await,
                _ => Ok(None),
            };
            let (step, render) = render.map_or_else(|failure| (Step::Fail(failure), None), |render| (step, render));
            let plan = Box::pin(review::pending_plan(release, &mut finder, &facts, &step, known)).await;
            (step, render, plan)
        };
        let Some((step, render, plan)) = self.while_repairing(stored, Box::pin(deciding)).await else {
            return Ok(Flow::End(Update::Keep.into()));
        };
        tracing::debug!(state = ?stored.state(), step = release.scrub(&format!("{step:?}")), "decided");
        let (attempt, may_stall) = (plan::attempt(&facts, finder.findings(), &step), step.may_leave_pending());
        self.carryover.verified = Verified::from(&stored.pin, finder.findings()).or(verified.clone());
        if let Some(wanted) = plan::attempt(&facts, finder.findings(), &Step::Rest) {
            self.carryover.wanted =
                self.carryover.wanted.filter(|(earlier, _)| *earlier == wanted).or(Some((wanted, Instant::now())));
        }
        let input_rule = desired.policy.conventions.input_rule.as_ref();
        if let (Some(rule), Some(Ok(inputs))) = (input_rule, &finder.findings().inputs) {
            match tries::before_step(&facts, rule, inputs, &step) {
                (pin, true) => writer.write([pin.into()]).await?,
                (pin, false) => writer.stage(pin),
            }
        }
        // A plan is shown only once the pin can repeat it.
        if let (Ok(Some(Some(_))), Some(planned)) = (&plan, finder.to_keep())
            && !revise::keep_plan(writer, self.resource, planned).await?
        {
            return Ok(Flow::End(Update::Keep.into()));
        }
        if let Ok(Some(plan)) = &plan {
            self.carryover.plan = Some((desired.generation, plan.clone()));
        }
        let is_revision = matches!(step.inner(), Step::Revise(..));
        let is_unready = !facts.is_ready && input_rule.is_none();
        if is_revision && is_unready && !status::was_ever_ready(self.resource.object(), stored) {
            writer.stage(rollout::never_ready(writer.pin()));
        }
        let mut acted = self.act(step, render, &finder, writer).await;
        if !matches!(acted, Ok(Flow::Again)) {
            self.describe(writer.stored(), &finder).await?;
        }
        let newest = |stored: &plan::Stored| stored.last().map(|last| (last.revision, last.at));
        let has_begun = newest(writer.stored()) != newest(stored);
        match (&mut acted, attempt) {
            (Ok(Flow::End(conclusion)), _) if plan.is_err() => {
                conclusion.requeue_after = conclusion.requeue_after.into_iter().chain([PLAN_RETRY]).min();
            }
            (Err(failure), Some(attempt)) if is_revision && !has_begun && self.was_last_try(attempt, failure) => {
                return Ok(Flow::Again);
            }
            _ => {}
        }
        self.carryover.unlock_due = None;
        if may_stall {
            self.end_pending_record(writer).await?;
        }

        let flow = match attempt {
            Some(attempt) => self.after_attempt(attempt, acted)?,
            None => acted?,
        };
        // A failed repair is reported unless the step has replaced the revision, or has a failure of its own.
        match &flow {
            Flow::Again | Flow::End(Conclusion { update: Update::Set(Outcome::Failed(_)), .. }) => Ok(flow),
            _ if has_begun || writer.stored().last().map(|it| it.succeeded) != stored.last().map(|it| it.succeeded) => {
                Ok(flow)
            }
            _ => repaired.map(|()| flow),
        }
    }

    /// Counts a failure of the checks before a revision, and returns whether it has used up the policy's retries.
    fn was_last_try(&mut self, attempt: u64, failure: &Failure) -> bool {
        let Some(retries) = self.release.desired.policy.retries.filter(|_| retry::uses_a_retry(failure)) else {
            return false;
        };
        let earlier = self.carryover.refused.take().filter(|(refused, ..)| *refused == attempt);
        let count = earlier.map_or(1, |(_, count, _)| count + 1);
        self.carryover.refused = Some((attempt, count, self.release.scrub(&failure.message)));
        count > retries
    }

    async fn repair(&mut self, stored: &plan::Stored) -> Result<(), Failure> {
        if stored.pin.tries.uninstalling.is_some() {
            return Ok(());
        }
        if stored.test_time_left(self.release.desired.policy.timeout, Timestamp::now()).is_some() {
            return Ok(());
        }
        // Deleting an object is how a person lets its immutable field change. The old object is then not put back, and
        // the retry that creates the new one comes at once.
        let cleared = self.last.immutable_object().filter(|key| self.monitor.is_gone(key));
        if cleared.is_some() {
            self.retries.unblock();
        }
        self.monitor.repair(self.release, stored, cleared).await
    }

    /// Awaits a decision, whose renders may take long, and repairs drift meanwhile. Returns None if the resource has
    /// changed, which has queued another pass.
    async fn while_repairing<T>(&mut self, stored: &plan::Stored, deciding: impl Future<Output = T>) -> Option<T> {
        let (resource, is_decided) = (self.resource, Notify::new());
        let is_outdated = async {
            tokio::time::sleep(LOOK_GAP).await;
            while !resource.has_changed() {
                tokio::time::sleep(LOOK_GAP).await;
            }
        };
        let deciding = async {
            let decided = tokio::select! { biased; decided = deciding => Some(decided), () = is_outdated => None };
            is_decided.notify_one();
            decided
        };
        let repairing = async {
            while tokio::time::timeout(LOOK_GAP, is_decided.notified()).await.is_err() {
                if self.monitor.any_has_changed() && !self.carryover.have_records_changed.load(Ordering::Relaxed) {
                    // The change has also queued a repair of its own, which reports a failure.
                    let _ = Arena::nested().run(Box::pin(self.repair(stored))).await;
                }
            }
        };
        tokio::join!(deciding, repairing).0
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

    async fn act(
        &mut self,
        step: Step,
        render: Option<super::render::Render>,
        finder: &Finder<'_>,
        writer: &mut Writer<'_>,
    ) -> Result<Flow, Failure> {
        let (step, inputs) = match step {
            Step::WithoutChart(step) => (*step, None),
            step => (step, finder.inputs().ok()),
        };
        let (inputs, requests) = (inputs.as_deref(), &self.release.desired.requests);
        let rollout = match step {
            Step::Revise(cause, content) => {
                match revise::begin(writer, self.resource, inputs, cause, content, render).await? {
                    Ok(rollout) => rollout,
                    Err(flow) => return Ok(flow),
                }
            }
            Step::Resume => act::Rollout::of_newest(self.release, writer.stored(), Resolved::crds_of(inputs)).await?,
            // A stale list may show a request, or a spec, that has been replaced since.
            Step::ChangeHold(_) | Step::RefuseHold(_) if !self.resource.is_current().await? => {
                return Ok(Flow::End(Update::Keep.into()));
            }
            Step::ChangeHold(new) => {
                let has_ended =
                    hold::active(&writer.stored().pin).is_some() && new.as_ref().is_none_or(|new| new.has_ended);
                writer.write([hold::with(writer.pin(), new, requests).into()]).await?;
                if has_ended {
                    self.release.emit(Severity::Normal, "HoldEnded", "the release follows its spec again").await;
                }
                return Ok(Flow::Again);
            }
            Step::RefuseHold(why) => {
                let id = requests.hold.as_ref().map_or("", |request| &request.id);
                self.release.emit(Severity::Warning, REFUSED_EVENT, &format!("{why} (request {id})")).await;
                writer.write([hold::with(writer.pin(), writer.pin().hold, requests).into()]).await?;
                return Ok(Flow::Again);
            }
            Step::WithoutChart(_) => return Err(Failure::internal("a step lacks its chart twice")),
            Step::Accept(_) => {
                let hash = finder.findings().deployed_hash.clone().unwrap_or_default();
                return revise::accept(writer, self.resource, &*finder.inputs()?, hash, render).await;
            }
            Step::Rest => return act::rest(writer, &*finder.inputs()?).await,
            Step::BeginProbation(deadline) => {
                writer.write([writes::begin_probation(writer.stored(), deadline)]).await?;
                return Ok(Flow::Again);
            }
            Step::EndProbation => {
                let is_ready = self.monitor.unready(self.release.desired.policy.requires_pods).is_empty();
                writer.write([writes::end_probation(writer.stored(), is_ready)]).await?;
                let Some(inputs) = inputs else { return Ok(Flow::Again) };
                return act::rest(writer, inputs).await;
            }
            Step::FailProbation => {
                let unready = some_of(self.monitor.unready(self.release.desired.policy.requires_pods), "; ");
                return act::fail(writer, Failure::new(Reason::Timeout, format!("not ready in time: {unready}"))).await;
            }
            Step::Retry => {
                self.monitor.forget_applied();
                return writer.write(tries::retry(writer.stored())).await.map(|()| Flow::Again);
            }
            Step::Uninstall(why) => {
                self.monitor.stop();
                return act::remedy::uninstall(writer, self.resource, why).await;
            }
            Step::Test => return act::testing::run(writer).await,
            Step::BreakLock => {
                if let Some((write, description)) = writes::break_lock(writer.stored()) {
                    writer.write([write]).await?;
                    self.release.emit(Severity::Warning, "LockBroken", &description).await;
                }
                return Ok(Flow::Again);
            }
            Step::Suspend { is_applied } => {
                writer.write(writes::unlock(writer.stored(), "Suspended unfinished")).await?;
                return Ok(Flow::End(Conclusion::suspended(is_applied)));
            }
            Step::Wait(wait) => {
                return Ok(Flow::End(Conclusion::of_wait(wait, writer.stored(), finder.findings(), Timestamp::now())));
            }
            Step::Fail(failure) => return Err(failure),
        };
        let transient_for = self.retries.transient_for(Instant::now());
        match rollout.run(writer, self.resource, inputs, self.monitor, transient_for).await? {
            // Without the chart, the end of a revision doesn't say how the release stands to its spec.
            Flow::End(_) if inputs.is_none() && writer.stored().state() == State::Deployed => Ok(Flow::Again),
            flow => Ok(flow),
        }
    }

    /// Shows the release to its kind's status format, if there is one.
    async fn describe(&mut self, stored: &plan::Stored, finder: &Finder<'_>) -> Result<(), Failure> {
        let (release, desired) = (self.release, self.release.desired);
        let Some(format) = &desired.status_format else { return Ok(()) };
        let (mut stored, inputs, mut objects) = (stored.clone(), finder.inputs().ok(), None);
        for revision in stored.recent_revisions() {
            if stored.record(revision).is_none() {
                observe::read_record(release, &mut stored, revision).await?;
            }
        }
        if let Some((inputs, record)) = inputs.as_ref().zip(stored.newest_record())
            && stored.state() == State::Deployed
        {
            let crds = release.scope.place(inputs.crds.clone(), &[]).await?;
            objects = Some([release.objects_of(record, &inputs.crds).await?, crds].concat());
        }
        let tracked_digest = release.tracked_digest.lock().clone();
        self.carryover.describe(&format.describe(&ReleaseView {
            resource: self.resource.object(),
            name: &format!("{}/{}", desired.target_namespace, desired.id.name),
            storage_namespace: &desired.id.namespace,
            policy: &desired.policy,
            stored: &stored,
            inputs: inputs.as_ref().map(|inputs| &inputs.digests),
            tracked_digest: tracked_digest.as_deref(),
            objects: objects.as_deref(),
        }));
        Ok(())
    }

    fn after_attempt(&mut self, attempt: u64, acted: Result<Flow, Failure>) -> Result<Flow, Failure> {
        let shows_failure = self.last.has_failed(self.release.desired.generation);
        self.retries.after_attempt(attempt, acted, shows_failure, Instant::now())
    }

    /// Gives [`Flow::Again`] once the resource may go.
    async fn remove(&mut self) -> Result<Flow, Failure> {
        // A stale list may show a resource that is long gone, and whose name and release another has taken.
        if !self.resource.is_current().await? {
            return Ok(Flow::End(Update::Keep.into()));
        }
        let pin_only = match observe::read_pin(self.release).await {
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
