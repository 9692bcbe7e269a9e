//! What the operator would do with a release, whether that was read from a cluster or installed in memory.

use super::change::Transition;
use crate::api::policy::DeletionPolicy;
use crate::reconcile::assess::Outgoing;
use std::sync::Arc;

use jiff::Timestamp;

use super::listing::Preview;
use crate::api::upgrades::{Effects, WaitsFor};
use crate::failure::{Failure, Reason};
use crate::plan::gate::hold;
use crate::plan::{Gate, Step, Stored, Wait, writes};
use crate::reconcile::assess::{Assessment, Description, Proposal, Work, assess_alone, assess_ungated, publishable};
use crate::reconcile::{Desired, Release};
use crate::storage::Secrecy;

/// The steps that only change the pin are fewer than this.
const MOST_STEPS: usize = 6;

/// What comes next for a release, apart from the steps that only change its pin.
pub enum Next {
    Nothing,
    /// The release has nothing to uninstall for its successor.
    GivesWay,
    Changes(Box<Proposal>),
}

/// The release as it is once its resource is resumed. A preview is of what happens then.
pub fn resumed(mut desired: Desired) -> Desired {
    Arc::make_mut(&mut desired.policy).suspend = false;
    desired.replaces = desired.replaces.into_iter().map(resumed).collect();
    desired
}

/// Assesses a release as a pass would, and makes the writes to its pin in memory. Notes in `preview` what is waited for.
pub async fn next(release: &Release<'_>, stored: &mut Stored, preview: &mut Preview) -> Result<Next, Failure> {
    for _ in 0..MOST_STEPS {
        let Assessment { decision, work, waiting, .. } = assess_alone(release, &release.facts(stored)).await;
        let now = Timestamp::now();
        let with_hold = |hold| hold::with(stored.pin.clone(), hold, &release.desired.requests, now);
        match (decision.step, work, waiting) {
            (Step::ChangeHold(hold), ..) => stored.pin = with_hold(hold),
            (Step::RefuseHold(_), ..) => stored.pin = with_hold(stored.pin.hold.clone()),
            (_, Work::Accept(accepted), _) => {
                for write in writes::accept(stored, *accepted, &release.desired.policy, now) {
                    stored.apply(write, now);
                }
            }
            (Step::GiveWay { .. }, ..) => return Ok(Next::GivesWay),
            (Step::Wait(Wait::Hold), ..) => {
                preview.waits_for = Some(WaitsFor::Hold);
                return Ok(Next::Nothing);
            }
            (_, _, Some(proposal)) | (_, Work::Changes(proposal), None) => {
                if let Gate::Closed { waits_for, .. } = decision.gate {
                    preview.waits_for = Some(waits_for);
                    preview.plan_id = decision.plan_id;
                }
                return Ok(Next::Changes(proposal));
            }
            (Step::Wait(Wait::Churn(..)), ..) => {
                let delayed = assess_ungated(release, &release.facts(stored)).await?;
                return Ok(delayed.map_or(Next::Nothing, |proposal| Next::Changes(Box::new(proposal))));
            }
            (Step::Fail(failure), ..) if failure.reason == Reason::RetriesExceeded => {
                preview.warnings.push(release.scrub(&failure.message));
                return Ok(Next::Nothing);
            }
            (Step::Wait(Wait::Source(failure)), ..) if failure.reason == Reason::VersionWithdrawn => {
                preview.warnings.push(release.scrub(&failure.message));
                return Ok(Next::Nothing);
            }
            (
                Step::Fail(failure)
                | Step::Wait(Wait::Chart(failure) | Wait::Source(failure) | Wait::NextTry(_, failure)),
                ..,
            ) => {
                return Err(failure);
            }
            (Step::Wait(_) | Step::BreakLock, ..) => {
                return Err(Failure::transient("someone else's Helm operation is under way"));
            }
            _ => return Ok(Next::Nothing),
        }
    }
    Err(Failure::transient("the release keeps changing"))
}

/// Describes a proposal, whose record must fit into its Secret. `release` is the one that was assessed.
pub async fn describe(release: &Release<'_>, proposal: &Proposal) -> Result<Description, Failure> {
    if let Some(revision) = proposal.revision.as_ref().filter(|revision| !revision.has_begun) {
        revision.encode(release.wanted(), proposal, Timestamp::now()).await?;
    }
    Description::of(release, proposal).await
}

/// Puts a described proposal into `preview`.
pub fn show(release: &Release<'_>, proposal: &Proposal, description: Description, preview: &mut Preview) {
    let revision = proposal.revision.as_ref();
    preview.reason = revision.map(|revision| revision.cause);
    preview.differs = revision.is_some() || proposal.outgoing.is_some();
    let versions = proposal.stored.newest_record().zip(revision).map(|(old, new)| Transition {
        from: release.scrub(&old.chart_field("version")),
        to: release.scrub(&new.chart_version(proposal)),
    });
    preview.chart_version = versions.filter(|versions| versions.from != versions.to);
    let secrecy =
        proposal.stored.last_success().map(|entry| entry.secrecy).or(revision.map(|revision| revision.secrecy));
    let hides_old = secrecy.max(proposal.outgoing.as_ref().map(|outgoing| outgoing.secrecy)) == Some(Secrecy::Anything);
    // A preview lists every change by itself.
    let effects = Effects { changes: Vec::new(), ..description.effects };
    let effects = publishable(release, proposal.inputs.as_ref().map(|inputs| &*inputs.chart), effects);
    preview.show(release, &description.comparisons, effects, hides_old);
    if !preview.differs {
        preview.waits_for = None;
    }
}

/// Puts into `preview` what the deletion of the release's resource does.
pub async fn show_deletion(release: &Release<'_>, stored: &Stored, preview: &mut Preview) -> Result<(), Failure> {
    if release.desired.policy.deletion == DeletionPolicy::Uninstall {
        let proposal =
            Proposal::new(release, stored, None).after(Outgoing::of_deleted_resource(release, stored).await?);
        show(release, &proposal, describe(release, &proposal).await?, preview);
    }
    Ok(())
}
