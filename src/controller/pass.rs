//! One pass over one release: observe, repair, decide, act.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::Value;

use super::adapter::ChartSource;
use super::backoff::Backoff;
use super::decide::{Decider, Hints};
use super::explain::some_of;
use super::inbox::{Depth, Inbox};
use super::inputs::{self, Resolved, SOURCE_UNAVAILABLE};
use super::memory::Memory;
use super::observe::{Observed, observe};
use super::report::{Deployment, Verdict};
use super::site::{SHARD_LABEL, Subject};
use super::{dependencies, finalizer, revise, rollout, tend};
use crate::api::status::Reason;
use crate::cluster::events::{self, Severity};
use crate::cluster::tracker::hash_of;
use crate::cluster::{Failure, Retry};
use crate::manifest::text;
use crate::plan::{Content, Standing, Step};
use crate::release::RecordStatus;

/// More steps than any one change needs: break a lock, revise, roll back, verify.
const MOST_STEPS: usize = 6;

/// A source is never asked more often than this, whatever its interval.
const SHORTEST_INTERVAL: Duration = Duration::from_secs(1);

pub struct Pass<'a> {
    pub subject: &'a Subject<'a>,
    pub inbox: &'a Inbox,
    /// The resource that the subject was made from.
    pub resource: &'a Value,
    pub memory: &'a mut Memory,
}

pub enum Flow {
    Done(Verdict),
    /// The last verdict stands.
    Unchanged,
    /// What is stored has changed: observe again.
    Again,
}

impl Pass<'_> {
    /// Looks after drift alone. Returns whether that was enough.
    pub async fn repair_only(&mut self) -> Result<bool, Failure> {
        let observed = observe(self.subject).await?;
        let is_quiet =
            observed.standing == Standing::Deployed && observed.ledger.shard == self.subject.site.settings.shard;
        if is_quiet {
            tend::tend(self, &observed).await?;
        }
        Ok(is_quiet)
    }

    /// None leaves the last verdict standing.
    pub async fn run(&mut self) -> Result<Option<Verdict>, Failure> {
        for _ in 0..MOST_STEPS {
            let mut observed = observe(self.subject).await?;
            let flow = self.step(&mut observed).await;
            self.memory.deployment = Some(Deployment::of(&observed, self.subject.desired.policy.history_limit));
            match flow? {
                Flow::Done(verdict) => return Ok(Some(verdict)),
                Flow::Unchanged => return Ok(None),
                Flow::Again => {}
            }
        }
        Err(Failure::passing("the release keeps changing"))
    }

    async fn step(&mut self, observed: &mut Observed) -> Result<Flow, Failure> {
        let (subject, desired) = (self.subject, self.subject.desired);
        self.memory.awaiting = false;
        if !self.take_over_shard(observed).await? {
            return Ok(Flow::Unchanged);
        }
        if observed.last().is_some() {
            self.hold_finalizer_on(&self.inbox.resource()).await?;
        }
        if let Some(left) = observed.test_under_way(desired.policy.timeout) {
            self.wake_in(left);
            return Ok(Flow::Unchanged);
        }
        // Before any fresh render, which should find the release's objects in place.
        let tended = tend::tend(self, observed).await;
        let was = &observed.ledger.inputs;
        let is_applied = observed.standing == Standing::Deployed
            && (was.spec == desired.spec_digest && was.redeploy == crate::manifest::digest(&desired.redeploy))
            && observed.ledger.progress.given_up.is_none();
        if desired.policy.suspend {
            tended?;
            rollout::unlock(self, observed, "Suspended unfinished").await?;
            return Ok(Flow::Done(if is_applied { Verdict::Applied } else { Verdict::Suspended }));
        }
        // An object that can't be read doesn't hold up the change that may mend it, and isn't judged unready.
        if is_applied && observed.ledger.progress.probation.is_some() {
            tended.clone()?;
        }
        let (inputs, last) = (inputs::resolve(subject).await, observed.last().cloned());
        self.await_source();
        let flow = match inputs {
            Ok(inputs) => self.decide_and_act(observed, &inputs).await?,
            Err(failure) if failure.reason == SOURCE_UNAVAILABLE && is_applied => {
                Flow::Done(Verdict::Unconfirmed(failure))
            }
            Err(failure) => return Err(failure),
        };
        if observed.last() == last.as_ref() && !matches!(flow, Flow::Again | Flow::Done(Verdict::Failed(_))) {
            tended?;
        }
        Ok(flow)
    }

    /// Comes back when the source's answer has expired. The passes in between don't put that off.
    fn await_source(&mut self) {
        if let ChartSource::Remote { interval, .. } = &self.subject.desired.chart {
            let (now, latest) = (Instant::now(), Instant::now() + SHORTEST_INTERVAL.max(*interval));
            let due = self.memory.source_due.filter(|due| *due > now).map_or(latest, |due| due.min(latest));
            self.memory.source_due = Some(due);
            self.memory.timers.set(Depth::Full, due);
        }
    }

    async fn decide_and_act(&mut self, observed: &mut Observed, inputs: &Resolved) -> Result<Flow, Failure> {
        let (subject, desired) = (self.subject, self.subject.desired);
        let ready = self.memory.unready(desired.adapter.accepts_idle()).is_empty();
        let mut decider = Decider::new(subject, observed, inputs).await?;
        let step = decider.decide(&Hints { ready, harmless_inputs: self.memory.harmless_inputs.as_ref() }).await?;
        tracing::debug!(standing = ?observed.standing, ?step, "decided");
        if decider.is_unchanged {
            self.memory.harmless_inputs = Some(inputs.digests.clone());
        }
        let changed_hash = decider.pinned().filter(|_| !decider.is_unchanged).map(|draft| &draft.pin.hash);
        let is_rollback = matches!(step, Step::Revise(Reason::RolledBack, _));
        let attempt =
            hash_of((desired.generation, &inputs.digests.values, &inputs.digests.chart, changed_hash, is_rollback));
        if matches!(step, Step::Revise(..) | Step::Resume) && self.is_too_soon(attempt) {
            return Ok(Flow::Unchanged);
        }
        let acted = match step {
            Step::Revise(reason, content) => {
                if content == Content::Fresh
                    && let Some(awaited) = dependencies::unready(subject).await?
                {
                    return Ok(Flow::Done(Verdict::Waiting {
                        reason: "DependencyNotReady",
                        message: format!("waiting for {awaited}"),
                    }));
                }
                let draft = decider.draft(content).await?;
                revise::revise(self, observed, inputs, revise::Order { reason, content, draft }).await
            }
            Step::Accept(content) => {
                let (hash, draft) = (decider.deployed_hash().unwrap_or_default(), decider.draft(content).await?);
                revise::accept(self, observed, inputs, hash, draft).await
            }
            Step::Hold(until, reason) => return Ok(self.hold(until, reason, &decider.changed_lookups())),
            Step::Resume => rollout::roll_out(self, observed, inputs).await,
            other => self.settle(observed, inputs, other).await,
        };
        self.pace(attempt, acted)
    }

    /// The steps that make no revision and go on with none.
    async fn settle(&mut self, observed: &mut Observed, inputs: &Resolved, step: Step) -> Result<Flow, Failure> {
        let newest = observed.newest().map(|head| (head.revision, head.status.word())).unwrap_or_default();
        match (step, observed.standing) {
            (Step::Wait, Standing::Locked(left)) => {
                self.wake_in(left);
                let message = format!("waiting for someone else's revision {}, which is {}", newest.0, newest.1);
                return Ok(Flow::Done(Verdict::Waiting { reason: "OperationInProgress", message }));
            }
            (Step::BreakLock, _) => {
                let message = format!("revision {} was left {} past the timeout", newest.0, newest.1);
                observed.set_status(self.subject, newest.0, RecordStatus::Failed, Some(message.clone())).await?;
                self.tell(Severity::Warning, "LockBroken", &message).await;
                return Ok(Flow::Again);
            }
            (Step::FailProbation, _) => {
                let unready = some_of(self.memory.unready(self.subject.desired.adapter.accepts_idle()), "; ");
                let failure = Failure::new("Timeout", Retry::Refused, format!("not ready in time: {unready}"));
                return rollout::fail(self, observed, failure).await;
            }
            (Step::EndProbation, _) => {
                observed.ledger.progress.probation = None;
                observed.save().await?;
            }
            _ => {}
        }
        // Or a lookup's change after a restart would be blamed on inputs that changed nothing, and would prune.
        let is_outdated = !observed.ledger.pin.lookups.is_empty() && observed.ledger.inputs != inputs.digests;
        observed.ledger.inputs = inputs.digests.clone();
        if rollout::install_crds(self, observed, inputs).await? || is_outdated {
            observed.save().await?;
        }
        Ok(Flow::Done(self.at_rest(observed)))
    }

    pub fn at_rest(&mut self, observed: &Observed) -> Verdict {
        let progress = &observed.ledger.progress;
        if let Some(deadline) = progress.probation {
            self.memory.awaiting = true;
            self.wake_in(deadline.duration_since(Timestamp::now()).try_into().unwrap_or_default());
        }
        match &progress.given_up {
            Some(why) => Verdict::Failed(Failure::stalled("RolledBack", format!("the upgrade was rolled back: {why}"))),
            None => Verdict::Applied,
        }
    }

    fn hold(&mut self, until: Timestamp, reason: Reason, lookups: &[&str]) -> Flow {
        self.wake_in(until.duration_since(Timestamp::now()).try_into().unwrap_or_default());
        let culprit = match reason {
            Reason::Reverted => "someone else keeps making revisions".into(),
            Reason::CapabilitiesChanged => "the cluster's capabilities keep changing".into(),
            _ => format!(
                "what the chart looks up keeps changing: {}",
                some_of(lookups.iter().map(|&query| query.into()), ", ")
            ),
        };
        Flow::Done(Verdict::Failed(Failure::stalled("ChurnDetected", format!("revisions are held back, as {culprit}"))))
    }

    /// Whether this desired state has just failed. A poke doesn't shorten the gap; a change does.
    pub fn is_too_soon(&mut self, attempt: u64) -> bool {
        let due = self.memory.attempt.filter(|(failed, backoff)| *failed == attempt && backoff.due > Instant::now());
        due.inspect(|(_, backoff)| self.memory.timers.set(Depth::Full, backoff.due)).is_some()
    }

    /// Turns a failure to act into a verdict, and sets the time of the next try.
    pub fn pace(&mut self, attempt: u64, acted: Result<Flow, Failure>) -> Result<Flow, Failure> {
        let failure = match acted {
            // Its arrival is watched for, and must be acted on at once.
            Err(failure) if failure.reason == "NamespaceNotFound" => return Err(failure),
            Err(failure) => failure,
            Ok(flow) => {
                let is_applied = matches!(flow, Flow::Done(Verdict::Applied));
                self.memory.attempt.take_if(|(_, backoff)| is_applied || backoff.class == Retry::Passing);
                return Ok(flow);
            }
        };
        let previous = self.memory.attempt.filter(|(failed, _)| *failed == attempt).map(|(_, backoff)| backoff);
        let backoff = Backoff::after(previous, failure.retry, Instant::now());
        self.memory.attempt = backoff.map(|backoff| (attempt, backoff));
        backoff.inspect(|backoff| self.memory.timers.set(Depth::Full, backoff.due));
        if failure.retry == Retry::Passing && self.has_failed() {
            tracing::warn!("{}", self.subject.scrub(&failure.message));
            return Ok(Flow::Unchanged);
        }
        Ok(Flow::Done(Verdict::Failed(failure)))
    }

    /// Whether status already shows a failure of this generation, which stays until the trouble is over.
    pub fn has_failed(&self) -> bool {
        matches!(self.memory.verdict, Some((generation, Verdict::Failed(_))) if generation == self.subject.desired.generation)
    }

    pub fn wake_in(&mut self, span: Duration) {
        self.memory.timers.set(Depth::Full, Instant::now() + span);
    }

    /// One log line and one Event.
    pub async fn tell(&self, severity: Severity, reason: &str, message: &str) {
        let message = self.subject.scrub(message);
        tracing::info!(reason, "{message}");
        events::emit(&self.subject.site.api, self.resource, severity, reason, &message).await;
    }

    /// Whether the resource is still what this pass acts on. A watch may lag, and no revision is made from the past.
    pub async fn is_current(&self) -> Result<bool, Failure> {
        let Some(latest) = self.subject.site.read_resource(&self.subject.desired.owner).await? else {
            return Ok(false);
        };
        let (was, is) = (&self.resource["metadata"], &latest["metadata"]);
        let is_same = was["uid"] == is["uid"] && text(&is["labels"][SHARD_LABEL]) == self.subject.site.settings.shard;
        let is_current = is_same && was["generation"] == is["generation"];
        if is_same && latest["apiVersion"] == self.resource["apiVersion"] {
            self.inbox.offer(latest, false);
        }
        Ok(is_current)
    }

    /// Returns whether this shard may write. One that takes a release over first lets the other's pass run out.
    pub async fn take_over_shard(&mut self, observed: &mut Observed) -> Result<bool, Failure> {
        let settings = &self.subject.site.settings;
        if observed.ledger.shard != settings.shard {
            if !self.is_current().await? {
                // Status is the other shard's too.
                self.memory.verdict = None;
                return Ok(false);
            }
            observed.ledger.shard = settings.shard.clone();
            let saved = observed.save().await;
            // Also after an error: the write may have taken effect.
            self.memory.handover = Some(Instant::now() + settings.lease_duration);
            saved?;
            tracing::info!("taking the release over from another shard");
        }
        self.memory.handover.take_if(|end| *end <= Instant::now());
        Ok(self.memory.handover.inspect(|end| self.memory.timers.set(Depth::Full, *end)).is_none())
    }

    /// Returns false, and adds none, unless the resource [is current](Self::is_current).
    pub async fn hold_finalizer_if_current(&self) -> Result<bool, Failure> {
        // Adding it succeeds only on the very version that was read, which spares asking.
        let is_held = || finalizer::is_on(&self.inbox.resource(), finalizer::OURS);
        let is_as_read = self.inbox.resource()["metadata"] == self.resource["metadata"];
        if is_as_read && !is_held() && self.hold_finalizer_on(self.resource).await.is_ok() && is_held() {
            return Ok(true);
        }
        if !self.is_current().await? {
            return Ok(false);
        }
        self.hold_finalizer_on(&self.inbox.resource()).await.map(|()| true)
    }

    async fn hold_finalizer_on(&self, resource: &Value) -> Result<(), Failure> {
        finalizer::set(self.subject.site, &self.subject.desired.adapter, self.inbox, resource, true).await
    }
}
