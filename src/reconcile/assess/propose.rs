//! Rendering a change that is due, with the seed and the clock that its purpose calls for.

use jiff::Timestamp;
use serde_json::Value;

use super::check;
use super::findings::Finder;
use super::proposal::{Candidate, Outgoing, Proposal};
use crate::failure::Failure;
use crate::plan::gate::plans;
use crate::plan::{Change, Content, Purpose, Stored, identity};
use crate::reconcile::observe::{Remembered, observe};
use crate::reconcile::{Release, ReplacementOrder, render};
use crate::storage::Planned;
use crate::template::Chance;

/// Also adds the digest of the changes to the findings.
pub async fn for_purpose(finder: &mut Finder<'_>, change: Change, purpose: Purpose) -> Result<Proposal, Failure> {
    let pin = &finder.stored.pin;
    match (purpose, plans::planned_chance(pin)) {
        (Purpose::Plan, Some(planned)) => finder.draw_with(planned),
        (Purpose::Show, _) => finder.draw_with(plans::chance_for_show(pin)),
        _ => {}
    }
    let mut proposal = propose(finder, change, purpose).await?;
    if purpose == Purpose::Plan && plans::is_stale(pin, &proposal.changes.digest(), Timestamp::now()) {
        finder.draw_with(Chance::fresh());
        proposal = propose(finder, change, purpose).await?;
    }
    let chance = finder.chance();
    let fresh = proposal.revision.as_ref().filter(|revision| revision.content == Content::Fresh);
    let memo = fresh.and_then(|revision| revision.render.as_ref()).map_or(&chance.memo, |render| &render.snapshot.memo);
    let changes = proposal.changes.digest();
    finder.findings.changes = Some(Planned {
        id: String::new(),
        changes,
        seed: chance.seed,
        clock: chance.now,
        memo: memo.clone(),
        proven_by: [].into(),
    });
    Ok(proposal)
}

/// Adds to the findings whether a change would replace Pods.
pub async fn find_restarts(finder: &mut Finder<'_>, change: Change) -> Result<(), Failure> {
    let proposal = in_place(finder, Some(change)).await?;
    finder.findings.would_replace_pods = Some(check::replaces_pods(&finder.release.scope, &proposal).await?);
    Ok(())
}

async fn propose(finder: &mut Finder<'_>, change: Change, purpose: Purpose) -> Result<Proposal, Failure> {
    if let Change::Replacement(_) = change {
        return Box::pin(replacement(finder)).await;
    }
    let mut proposal = in_place(finder, Some(change)).await?;
    if purpose == Purpose::Plan {
        proposal.changes.recreates = Some(check::recreated(finder.release, &proposal).await?);
    }
    Ok(proposal)
}

/// A change to the finder's own release.
async fn in_place(finder: &mut Finder<'_>, change: Option<Change>) -> Result<Proposal, Failure> {
    let release = finder.release;
    let inputs = Some(finder.inputs()?);
    let Some(Change::Revision(cause, content)) = change else {
        return Ok(Proposal::new(release, finder.stored, inputs));
    };
    let render = finder.render_for(content).await?;
    let revision = Candidate::next(release, finder.stored, inputs.as_deref(), cause, content, render).await?;
    Proposal::of_revision(release, finder.stored, inputs, revision).await
}

/// The uninstall of the finder's release, and what its successor will then do.
async fn replacement(finder: &Finder<'_>) -> Result<Proposal, Failure> {
    let outgoing = Outgoing::of(finder.release, finder.stored).await?;
    let successor = finder.release.wanted();
    let mut stored = stored_of_successor(finder.release, finder.stored).await?;
    stored.pin.render.kept.retired = render::retiring_secrets(finder.release, finder.stored).await?;
    let mut next = Finder::new(successor, &stored);
    next.draw_with(finder.chance().clone());
    if successor.desired.replacement_order == ReplacementOrder::UninstallFirst {
        next.hidden = Some(outgoing.changes.deletes.keys().map(|key| (key.clone(), Value::Null)).collect());
    }
    let change = next.find_change(&successor.facts(&stored)).await?.change();
    let mut proposal = in_place(&mut next, change).await?;
    proposal.changes.base = finder.stored.newest().map(|head| head.revision);
    proposal.changes.uninstalls_last = successor.desired.replacement_order == ReplacementOrder::InstallFirst;
    Ok(proposal.after(outgoing))
}

/// What the successor will find of itself once `release` has made way. A release of its name may exist already.
async fn stored_of_successor(release: &Release<'_>, stored: &Stored) -> Result<Stored, Failure> {
    let successor = release.wanted();
    let wanted = successor.desired;
    let pin = identity::for_successor(&stored.pin, &wanted.id, &wanted.target_namespace);
    if wanted.id == release.desired.id || successor.scope.api.is_offline() {
        return Ok(Stored::without_records(pin));
    }
    let observed = observe(successor, Remembered::default()).await?;
    Ok(if observed.is_pinned { observed.stored } else { Stored { pin, ..observed.stored } })
}
