//! Beginning a revision, with every check before the first write. Or accepting a record as it is.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;

use super::{Writer, adopted, spared};
use crate::cluster::events::Severity;
use crate::failure::Failure;
use crate::manifest::ObjectKey;
use crate::message::{ValueFree, some_of, value_free};
use crate::objects::{Object, causes, namespace};
use crate::plan::writes::{self, Accepted, Revision};
use crate::plan::{Content, Flow, Stored, rollout};
use crate::reconcile::assess::{Candidate, Proposal, check};
use crate::reconcile::{Release, Resource, explain, render};
use crate::storage::{Inputs, Record};

pub enum Beginning {
    /// The pin and the record are written. These objects don't exist yet.
    Begun { absent: BTreeSet<ObjectKey> },
    /// The decision has turned out to be outdated, and nothing is written.
    Outdated(Flow),
}

/// Checks a candidate, and writes its pin and its record. `revision` is the candidate as it was encoded at `now`.
pub async fn begin(
    writer: &mut Writer<'_>,
    resource: &dyn Resource,
    proposal: &Proposal,
    candidate: &Candidate,
    mut revision: Revision,
    now: Timestamp,
) -> Result<Beginning, Failure> {
    let release = writer.release;
    let scope = &release.scope;
    let lacks_namespace = check::records(scope, writer.stored()).await?;
    let absent = check::objects(scope, proposal, &[]).await?;

    // The checks may have found an API that discovery didn't know at the render. The render is then repeated, because
    // it would otherwise cause another revision at once.
    if let Some(render) = candidate.render.as_ref().filter(|_| candidate.content == Content::Fresh) {
        let catalog = scope.catalog().await?;
        let was_missed = |version: &str| catalog.serves(version) && !render.snapshot.api_versions.contains(version);
        if candidate.objects.iter().map(Object::api_version).any(was_missed) {
            return Ok(Beginning::Outdated(Flow::Again));
        }
    }
    // The namespace comes before the pin, and isn't made for a release that is another resource's.
    if lacks_namespace && !writer.confirm_observation().await? {
        return Ok(Beginning::Outdated(Flow::Again));
    }
    if !resource.add_finalizer_if_current().await? {
        return Ok(Beginning::Outdated(Flow::outdated()));
    }
    if lacks_namespace {
        namespace::create_target(scope).await?;
    }
    let widened_crds = check::widened_crds(scope, proposal).await?;
    revision.described.summary = release.scrub(&summary(release, proposal, candidate).await?);
    revision.absent.clone_from(&absent);
    revision.adopted = Box::pin(adopted::way_back(release, writer.stored(), candidate)).await?;
    // A render notes the Secrets that it drops by itself, and a copy of a record has no render.
    if candidate.render.is_none() && candidate.previous.deployed.iter().any(|object| object.key.is_secret()) {
        let mut pin = writer.pin();
        pin.render.kept.retired = render::retiring_secrets(release, writer.stored()).await?;
        writer.stage(pin);
    }
    Box::pin(keep_cause_of_wait(writer)).await?;
    writer.stage(writes::with_unvouched(writer.stored(), &candidate.previous.unvouched));
    writer.stage(rollout::admit_crds(writer.pin(), proposal.applied_crds().map(|crds| &*crds.digest)));
    writer.write(writes::begin(writer.stored(), revision, &proposal.changes, &scope.policy, now)).await?;
    spared::announce(release, proposal.changes.newly_spared()).await;
    for crd in widened_crds {
        release.emit(Severity::Warning, "CRDNotReplaced", ValueFree::vouched(crd.warning)).await;
    }
    Ok(Beginning::Begun { absent })
}

/// Notes in the history what has held up a revision that the next one supersedes while it waits.
async fn keep_cause_of_wait(writer: &mut Writer<'_>) -> Result<(), Failure> {
    let release = writer.release;
    let awaited = writes::awaited_by_unfinished(&writer.stored().pin);
    let found = causes::read_all(&release.scope.api, &awaited).await;
    if found.is_empty() {
        return Ok(());
    }
    release.recall_earlier_secrets().await?;
    let cause = some_of(found.iter().map(|(key, problem)| format!("{key}: {problem}")), "; ");
    let message = release.scrub(&format!("given up while it waited. Cause: {cause}"));
    writer.stage(writes::with_failure(writer.pin(), &message));
    Ok(())
}

async fn summary(release: &Release<'_>, proposal: &Proposal, candidate: &Candidate) -> Result<String, Failure> {
    let is_spared = |key: &ObjectKey| proposal.changes.spares.contains_key(key);
    let describe = |old: &[Object]| spared::describe(old, is_spared, |old| explain::summary(old, &candidate.objects));
    if let Some(summary) = describe(&candidate.previous.deployed) {
        return Ok(summary.to_string());
    }
    // A revision that equals the last success undoes what a failed one has applied.
    if let Some(attempt) = proposal.stored.applied_attempt() {
        let attempted = release.objects_of(attempt, proposal.crd_outlines()).await?;
        if let Some(summary) = describe(&attempted) {
            return Ok(summary.to_string());
        }
    }
    Ok(hooks_summary(&proposal.stored, &candidate.record).into())
}

/// The summary of a revision that changes no object of the manifest.
fn hooks_summary(stored: &Stored, record: &Record) -> &'static str {
    let is_same = |old: &Arc<Record>| {
        old.hooks.iter().map(|hook| &hook.manifest).eq(record.hooks.iter().map(|hook| &hook.manifest))
    };
    if stored.newest_record().is_none_or(is_same) { "no object changed" } else { "only hooks changed" }
}

/// Enters the deployed record in the pin, and makes no revision. `inputs` are the present ones.
pub async fn accept(
    writer: &mut Writer<'_>,
    resource: &dyn Resource,
    accepted: Accepted,
    inputs: &Inputs,
) -> Result<Flow, Failure> {
    let release = writer.release;
    let is_adoption = accepted.adopted.is_some();
    if is_adoption {
        check::records(&release.scope, writer.stored()).await?;
        if !resource.add_finalizer_if_current().await? {
            return Ok(Flow::outdated());
        }
    }
    let stands = accepted.render.inputs == *inputs;
    writer.write(writes::accept(writer.stored(), accepted, &release.scope.policy, Timestamp::now())).await?;
    if let Some(last) = writer.stored().last().filter(|_| is_adoption && stands) {
        let message = value_free!("revision {} agrees with the spec, and stands", last.revision);
        release.emit(Severity::Normal, "Adopted", message).await;
    }
    Ok(Flow::Again)
}
