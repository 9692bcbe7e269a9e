//! The one way through a pass: observe, repair, decide with the renders that this takes, and act.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::act::{self, Writer, revise, uninstall};
use super::findings::Finder;
use super::observe::{self, Observed, observe};
use super::repair::Monitor;
use super::{Release, Resource, dependencies};
use crate::cluster::events::Severity;
use crate::failure::{Failure, Reason};
use crate::fields::hash_of;
use crate::manifest::digest;
use crate::memory::Arena;
use crate::message::some_of;
use crate::plan::retry::Retries;
use crate::plan::status::{self, Deployed};
use crate::plan::{self, Conclusion, Facts, Flow, LastOutcome, Outcome, State, Step, Update, Verified, writes};
use crate::storage::Head;

/// A pass takes no more steps than this. One change needs at most five: break a lock, revise, fail, roll back and verify.
const MOST_STEPS: usize = 6;

/// While a decision takes longer than this, the pass looks this often for drift and for a newer spec.
const LOOK_GAP: Duration = Duration::from_millis(500);

/// What one pass leaves for the next. Losing it costs requests and nothing else.
#[derive(Default)]
pub struct Carryover {
    /// The records as the last pass left them, if it left the release deployed.
    records: Option<Vec<Head>>,
    have_records_changed: Arc<AtomicBool>,
    verified: Option<Verified>,
    deployed: Option<Deployed>,
    /// The attempt that the present inputs stand for, and since when they have.
    wanted: Option<(u64, Instant)>,
    /// When our pending record is to be marked failed, because its revision can't go on.
    unlock_due: Option<Instant>,
    /// Until when the shard that had the release before may still be writing.
    handover: Option<Instant>,
}

impl Carryover {
    /// A flag that the watch of Helm's records sets when they may have changed.
    pub fn records_flag(&self) -> Arc<AtomicBool> {
        self.have_records_changed.clone()
    }

    pub fn deployed(&self) -> Option<&Deployed> {
        self.deployed.as_ref()
    }

    pub fn is_in_handover(&self) -> bool {
        self.handover.is_some()
    }

    pub fn due_times(&self) -> impl Iterator<Item = Instant> {
        [self.unlock_due, self.handover].into_iter().flatten()
    }
}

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
            if let Flow::End(conclusion) = Arena::nested().run(self.observe_and_step()).await? {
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
        let observed = self.observe().await?;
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
        if stored.last().is_some() {
            self.resource.add_finalizer().await?;
        }
        // Repair comes first. It needs no chart, and a fresh render should find the release's objects in place.
        let repaired = self.repair(stored).await;

        let redeploy = desired.spec.as_ref().map(|spec| (spec, digest(&spec.redeploy))).ok();
        let verified = self.carryover.verified.clone();
        let facts = Facts {
            now: Timestamp::now(),
            stored,
            policy: &desired.policy,
            generation: desired.generation,
            spec: redeploy.as_ref().map(|(spec, redeploy)| (&*spec.digest, &**redeploy)),
            is_ready: self.monitor.unready(&desired.policy).is_empty(),
            repair_failure: repaired.as_ref().err(),
            verified: verified.as_ref(),
            chart_pending_for: release.remote_chart.as_ref().map_or(Duration::ZERO, |chart| chart.pending_for()),
            is_remote: desired.is_remote(),
            was_never_ready: status::was_never_ready(self.resource.object(), stored),
            last_wanted: (!desired.depends_on.is_empty())
                .then(|| self.carryover.wanted.map(|(attempt, since)| (attempt, since.elapsed())).unwrap_or_default()),
            blocked_attempt: self.retries.blocked_attempt(Instant::now()),
        };
        let mut finder = Finder::new(release, stored);
        let deciding = async {
            let step = finder.decide(&facts, dependencies::unready(release)).await.unwrap_or_else(Step::Fail);
            let render = match step {
                Step::Revise(_, content) | Step::Accept(content) => finder.render_for(content).await,
                _ => Ok(None),
            };
            render.map_or_else(|failure| (Step::Fail(failure), None), |render| (step, render))
        };
        let Some((step, render)) = self.while_repairing(stored, deciding).await else {
            return Ok(Flow::End(Update::Keep.into()));
        };
        tracing::debug!(state = ?stored.state(), step = release.scrub(&format!("{step:?}")), "decided");
        let (attempt, may_stall) = (plan::attempt(&facts, finder.findings(), &step), step.may_leave_pending());
        self.carryover.verified = Verified::from(&stored.pin, finder.findings()).or(verified.clone());
        if let Some(wanted) = plan::attempt(&facts, finder.findings(), &Step::Rest) {
            self.carryover.wanted =
                self.carryover.wanted.filter(|(earlier, _)| *earlier == wanted).or(Some((wanted, Instant::now())));
        }
        let acted = self.act(step, render, &finder, writer).await;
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
            _ if writer.stored().last() != stored.last() => Ok(flow),
            _ => repaired.map(|()| flow),
        }
    }

    async fn repair(&mut self, stored: &plan::Stored) -> Result<(), Failure> {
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
        let rollout = match step {
            Step::Revise(cause, content) => {
                match revise::begin(writer, self.resource, &*finder.inputs()?, cause, content, render).await? {
                    Ok(rollout) => rollout,
                    Err(flow) => return Ok(flow),
                }
            }
            Step::Resume => act::Rollout::of_newest(self.release, writer.stored(), &*finder.inputs()?).await?,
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
                let is_ready = self.monitor.unready(&self.release.desired.policy).is_empty();
                writer.write([writes::end_probation(writer.stored(), is_ready)]).await?;
                return act::rest(writer, &*finder.inputs()?).await;
            }
            Step::FailProbation => {
                let unready = some_of(self.monitor.unready(&self.release.desired.policy), "; ");
                return act::fail(writer, Failure::new(Reason::Timeout, format!("not ready in time: {unready}"))).await;
            }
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
        rollout.run(writer, self.resource, &*finder.inputs()?, self.monitor, transient_for).await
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
