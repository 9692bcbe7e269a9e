//! Carrying out one step.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;

use super::revise::{self, Beginning};
use super::rollout::{self, Rollout};
use super::{Writer, testing, uninstall};
use crate::api::requests::REFUSED_EVENT;
use crate::cluster::events::Severity;
use crate::failure::{Failure, Reason};
use crate::message::{ValueFree, some_of, value_free};
use crate::objects::{causes, prune};
use crate::plan::gate::hold;
use crate::plan::{self, Conclusion, Flow, Step, Update, identity, recovery, writes};
use crate::reconcile::assess::{Assessment, Candidate, Proposal, Work, check};
use crate::reconcile::repair::Monitor;
use crate::reconcile::{ReplacementOrder, Resource, render};
use crate::storage::{Hold, Pin, Predecessor, UninstallCause};

pub struct Actor<'a, 'r> {
    pub writer: &'a mut Writer<'r>,
    pub resource: &'a dyn Resource,
    pub monitor: &'a mut Monitor,
    /// How long the earlier tries of this step have met nothing but transient faults.
    pub transient_for: Option<Duration>,
}

impl Actor<'_, '_> {
    /// Takes the work out of `assessment`, and does it.
    pub async fn act(&mut self, assessment: &mut Assessment) -> Result<Flow, Failure> {
        let decision = &assessment.decision;
        if !decision.is_pin_due {
            self.writer.stage(decision.pin.clone());
        } else if !self.write_first(decision.pin.clone()).await? {
            return Ok(Flow::outdated());
        }
        let inputs = assessment.inputs.as_ref().filter(|_| decision.uses_chart);
        let stored = self.writer.stored();
        match (decision.step.clone(), std::mem::replace(&mut assessment.work, Work::Plain), inputs) {
            (Step::Revise(..) | Step::Resume, Work::Changes(proposal), _) => self.roll_out(proposal).await,
            (Step::BeginUninstall(cause), Work::Changes(proposal), _) => self.begin_uninstall(cause, &proposal).await,
            (Step::Uninstall, Work::Changes(proposal), _) => self.uninstall(&proposal).await,
            (Step::Accept(_), Work::Accept(accepted), Some(inputs)) => {
                revise::accept(self.writer, self.resource, *accepted, &inputs.digests).await
            }
            (Step::ApplyCrds, _, Some(inputs)) => rollout::apply_crds(self.writer, inputs).await,
            (Step::Rest, _, inputs) => {
                self.writer.write(inputs.and_then(|inputs| writes::rest(stored, &inputs.digests, None))).await?;
                Ok(rollout::at_rest(self.writer))
            }
            (Step::Wait(wait), ..) => {
                Ok(Flow::End(Conclusion::of_wait(wait, stored, &assessment.findings, Timestamp::now())))
            }
            (step, ..) => self.take_plain(step).await,
        }
    }

    /// Writes a pin ahead of the step. Returns false if the resource has changed, and nothing is written.
    async fn write_first(&mut self, pin: Pin) -> Result<bool, Failure> {
        let stored = self.writer.stored();
        // A first pin claims the release. So it needs the rights of a first revision, and a finalizer that removes it again.
        if !self.writer.has_pin() {
            check::records(&self.writer.release.scope, stored).await?;
            if !self.resource.has_previous_finalizer() && !self.resource.add_finalizer_if_current().await? {
                return Ok(false);
            }
        } else if pin.planned != stored.pin.planned
            && stored.pin.planned.is_some()
            && !self.resource.is_current().await?
        {
            // A plan may have been approved, so it isn't given up on the word of a stale list.
            return Ok(false);
        }
        self.writer.write([pin.into()]).await.map(|()| true)
    }

    async fn roll_out(&mut self, mut proposal: Box<Proposal>) -> Result<Flow, Failure> {
        proposal.revision.iter_mut().for_each(Candidate::drop_rendered_manifest);
        let now = Timestamp::now();
        let encoded = match proposal.revision.as_ref().filter(|revision| !revision.has_begun) {
            Some(revision) => Some(revision.encode(self.writer.release, &proposal, now).await?),
            None => None,
        };
        proposal.drop_inputs();
        self.writer.release.drop_unneeded_chart();
        let revision = proposal.revision.as_ref().ok_or_else(|| Failure::internal("a step lacks its revision"))?;
        let mut absent = BTreeSet::new();
        if let Some(encoded) = encoded {
            absent = match revise::begin(self.writer, self.resource, &proposal, revision, encoded, now).await? {
                Beginning::Begun { absent } => absent,
                Beginning::Outdated(flow) => return Ok(flow),
            };
        }
        let rollout = Rollout { revision, changes: &proposal.changes, crds: proposal.applied_crds(), absent };
        rollout.run(self.writer, self.resource, self.monitor, self.transient_for).await
    }

    async fn begin_uninstall(&mut self, cause: UninstallCause, proposal: &Proposal) -> Result<Flow, Failure> {
        let successor = self.writer.release.wanted();
        let changes =
            proposal.changes.uninstall.as_ref().ok_or_else(|| Failure::internal("a step lacks its uninstall"))?;
        if let Some(revision) = &proposal.revision
            && successor.desired.replacement_order == ReplacementOrder::UninstallFirst
        {
            revision.encode(successor, proposal, Timestamp::now()).await?;
            check::records(&successor.scope, &proposal.stored).await?;
            check::objects(&successor.scope, proposal, &[]).await?;
        }
        if !self.resource.add_finalizer_if_current().await? {
            return Ok(Flow::outdated());
        }
        let stored = self.writer.stored();
        let inputs = proposal.inputs.as_ref().map_or(&stored.pin.inputs, |inputs| &inputs.digests);
        let mut pin =
            plan::uninstall::begin(stored, cause, &changes.deletes, Predecessor::replaced_by(&successor.place, inputs));
        pin.render.kept.retired = render::retiring_secrets(self.writer.release, stored).await?;
        self.writer.write([pin.into()]).await.map(|()| Flow::Again)
    }

    async fn uninstall(&mut self, proposal: &Proposal) -> Result<Flow, Failure> {
        let outgoing = proposal.outgoing.as_ref().ok_or_else(|| Failure::internal("a step lacks its uninstall"))?;
        self.monitor.stop();
        uninstall::make_way(self.writer, self.resource, outgoing).await
    }

    /// Takes a step that needs neither the chart nor any changes.
    async fn take_plain(&mut self, step: Step) -> Result<Flow, Failure> {
        let release = self.writer.release;
        let stored = self.writer.stored();
        let unready = || self.monitor.unready(release.desired.policy.requires_pods);
        let writes = match step {
            Step::ChangeHold(_) | Step::RefuseHold(_) | Step::GiveWay { .. } if !self.resource.is_current().await? => {
                return Ok(Flow::outdated());
            }
            Step::ChangeHold(new) => return self.change_hold(new).await,
            Step::RefuseHold(why) => {
                let id = release.desired.requests.hold.as_ref().map_or("", |request| &request.id);
                release
                    .emit(Severity::Warning, REFUSED_EVENT, ValueFree::vouched(format!("{why} (request {id})")))
                    .await;
                return self.change_hold(stored.pin.hold.clone()).await;
            }
            Step::GiveWay { is_gone } => return self.give_way(is_gone).await,
            Step::BeginProbation(deadline) => vec![writes::begin_probation(stored, deadline)],
            Step::EndProbation => vec![writes::end_probation(stored, unready().is_empty())],
            Step::FailProbation => return self.fail_probation(unready()).await,
            Step::Reopen => {
                self.monitor.forget_applied();
                recovery::reopen(stored)
            }
            Step::Test => return testing::run(self.writer).await,
            Step::BreakLock => {
                if let Some((write, description)) = writes::break_lock(stored) {
                    self.writer.write([write]).await?;
                    release.emit(Severity::Warning, "LockBroken", ValueFree::vouched(description)).await;
                }
                return Ok(Flow::Again);
            }
            Step::Suspend { is_applied } => {
                self.writer.write(writes::unlock(stored, "Suspended unfinished")).await?;
                return Ok(Flow::End(Conclusion::suspended(is_applied)));
            }
            Step::Fail(failure) => return Err(failure),
            other => return Err(Failure::internal(format!("the step {other:?} lacks what it needs"))),
        };
        self.writer.write(writes).await.map(|()| Flow::Again)
    }

    async fn fail_probation(&mut self, unready: Vec<String>) -> Result<Flow, Failure> {
        let what = if unready.is_empty() { "a container was restarted".into() } else { some_of(unready, "; ") };
        let failure = Failure::new(Reason::Timeout, format!("not ready in time: {what}"));
        let awaited = Vec::from_iter(self.monitor.awaited(false).into_iter().map(|(key, _)| key));
        let failure = Box::pin(causes::explain(&self.writer.release.scope.api, &awaited, failure)).await;
        rollout::fail(self.writer, failure).await
    }

    async fn change_hold(&mut self, new: Option<Hold>) -> Result<Flow, Failure> {
        let release = self.writer.release;
        let pin = hold::with(self.writer.pin(), new, &release.desired.requests, Timestamp::now());
        let has_ended = self.writer.stored().pin.active_hold().is_some() && pin.active_hold().is_none();
        self.writer.write([pin.into()]).await?;
        if has_ended {
            release.emit(Severity::Normal, "HoldEnded", value_free!("the release follows its spec again")).await;
        }
        Ok(Flow::Again)
    }

    /// Hands the approval, the seed of the plan, and the objects that the uninstall has spared, to the release's successor.
    async fn give_way(&mut self, is_gone: bool) -> Result<Flow, Failure> {
        let release = self.writer.release;
        let successor = release.wanted().desired;
        self.monitor.stop();
        let own = &self.writer.stored().pin;
        let has_other_pin = self.writer.has_pin() && successor.id != release.desired.id;
        let mut bequeaths = is_gone && plan::uninstall::has_only_spared(self.writer.stored());
        if has_other_pin {
            let (mut secret, existing) = release.scope.pins.read(&successor.id).await?;
            bequeaths &= existing.as_ref().is_none_or(|pin| pin.owner == own.owner);
            let first = || identity::for_successor(own, &successor.id, &successor.target_namespace);
            if bequeaths {
                secret.write(&plan::uninstall::inherit(existing.unwrap_or_else(first), own)).await?;
            } else if existing.is_none() && own.predecessor.is_some() {
                secret.write(&first()).await?;
            }
        }
        if bequeaths {
            let spared = own.inventory.keys().cloned().collect();
            prune::hand_over(&release.scope, spared, &successor.id, &successor.target_namespace).await?;
        }
        if has_other_pin && is_gone {
            self.writer.delete_pin().await?;
        }
        Ok(Flow::End(Update::GiveWay.into()))
    }
}
