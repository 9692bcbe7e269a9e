//! Carrying out the newest revision. Every phase is safe to repeat, so it goes on where a crash or a wait stopped it.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;

use super::apply::apply_all;
use super::{Writer, hooks, shared, spared, wait};
use crate::api::status::Cause;
use crate::cluster::events::Severity;
use crate::failure::Failure;
use crate::manifest::ObjectKey;
use crate::message::{ValueFree, value_free};
use crate::objects::hooks::make_way;
use crate::objects::prune::{self, Pruned, Removal, StillWanted};
use crate::objects::roles::{self, EarlierRoles};
use crate::objects::{Completion, Scope, crds, namespace};
use crate::plan::changeset::KeptData;
use crate::plan::recovery::{self, AfterFailure, Failed};
use crate::plan::rollout::{self, Phase};
use crate::plan::{Changes, Conclusion, Flow, Outcome, Stored, testing, writes};
use crate::reconcile::assess::Candidate;
use crate::reconcile::inputs::{Crds, InputsSummary};
use crate::reconcile::repair::Monitor;
use crate::reconcile::{Release, Resource, explain};
use crate::storage::{Action, Claim, Entry};

pub struct Rollout<'a> {
    pub revision: &'a Candidate,
    pub changes: &'a Changes,
    /// None if there is no chart, or if its `crds/` are to be left as they are.
    pub crds: Option<&'a Crds>,
    /// The objects that this pass has found not to exist.
    pub absent: BTreeSet<ObjectKey>,
}

impl Rollout<'_> {
    /// `transient_for` is how long the earlier tries have met nothing but transient faults.
    pub async fn run(
        &self,
        writer: &mut Writer<'_>,
        resource: &dyn Resource,
        monitor: &mut Monitor,
        transient_for: Option<Duration>,
    ) -> Result<Flow, Failure> {
        let release = writer.release;
        let Some(entry) = writer.stored().last().cloned() else { return Ok(Flow::Again) };
        let scope = &self.revision.scope_in(&release.scope);
        match self.advance(writer, scope, monitor, &entry).await {
            Ok(Completion::Done) => {}
            Ok(Completion::Waiting { what, at_most }) => return Ok(Flow::End(Conclusion::in_progress(&what, at_most))),
            Err(failure) if rollout::fails_revision(&failure, transient_for, &scope.policy) => {
                self.clean_up(release, scope, writer.stored()).await?;
                return fail(writer, failure).await;
            }
            Err(failure) => return Err(failure),
        }
        writer.write(writes::succeed(writer.stored(), &scope.policy, Timestamp::now())).await?;
        self.announce(release, resource, writer.stored(), &entry).await;
        monitor.follow_applied(release, &entry, &self.revision.objects).await?;
        // Without the chart, the end of a revision doesn't say how the release stands to its spec.
        if self.crds.is_none() || rollout::has_sequel(writer.stored(), &scope.policy) || monitor.any_has_changed() {
            return Ok(Flow::Again);
        }
        Ok(at_rest(writer))
    }

    async fn advance(
        &self,
        writer: &mut Writer<'_>,
        scope: &Scope,
        monitor: &mut Monitor,
        entry: &Entry,
    ) -> Result<Completion, Failure> {
        writer.write(rollout::trim_history(writer.stored(), &scope.policy)).await?;
        if entry.action == Action::Install {
            create_separate_target(scope).await?;
        }
        // This comes first, so that an uninstall spares those objects even if the revision fails.
        writer.stage(rollout::forget(writer.pin(), &self.changes.gives_up));
        let earlier = rollout::earlier_roles(writer.stored(), entry.revision);
        let crds_digest = self.crds.map_or(&writer.stored().pin.crds, |crds| &crds.digest).clone();
        let phases = rollout::phases(&writer.stored().pin, &crds_digest);
        for phase in rollout::with_wait(phases, &writer.stored().pin, scope.action) {
            let completion = match phase {
                Phase::InstallCrds => {
                    if let Some(crds) = self.crds {
                        install_crds(writer.release, scope, crds, &earlier).await?;
                    }
                    writer.stage(rollout::after_crds(writer.pin(), &crds_digest));
                    Completion::Done
                }
                Phase::Hooks(event) => hooks::run(writer, scope, entry.revision, &event).await?,
                Phase::Apply => self.apply(writer, scope, monitor, entry, &earlier).await?,
                Phase::Wait => wait::until_ready(writer, scope, &self.revision.objects).await?,
                Phase::Prune => self.prune(writer, scope).await?,
            };
            if completion != Completion::Done {
                return Ok(completion);
            }
        }
        Ok(Completion::Done)
    }

    async fn apply(
        &self,
        writer: &mut Writer<'_>,
        scope: &Scope,
        monitor: &mut Monitor,
        entry: &Entry,
        earlier: &EarlierRoles,
    ) -> Result<Completion, Failure> {
        if let waiting @ Completion::Waiting { .. } = make_way(scope, &self.revision.objects, earlier).await? {
            return Ok(waiting);
        }
        let scope = scope.deleting(self.changes.recreates.clone().unwrap_or_else(|| self.revision.keys()));
        let pinned = writer.stored().pin.render.clone();
        let mut requests = self.revision.requests(&pinned);
        for request in &mut requests {
            request.was_absent = self.absent.contains(&request.object.key);
        }
        let completion = apply_all(writer, &scope, monitor, entry, &requests).await?;
        if completion == Completion::Done {
            writer.stage(rollout::after_apply(writer.pin()));
        }
        Ok(completion)
    }

    /// Deletes the objects that a failed revision has created, if its action asks for that.
    async fn clean_up(&self, release: &Release<'_>, scope: &Scope, stored: &Stored) -> Result<(), Failure> {
        if !scope.action.cleans_up {
            return Ok(());
        }
        let kept = BTreeSet::from_iter(self.revision.previous.deployed.iter().map(|object| object.key.clone()));
        let kept_data = KeptData::among(stored.pin.inventory.keys(), &scope.policy);
        let (data, others): (Vec<_>, Vec<_>) =
            stored.pin.progress.created.difference(&kept).cloned().partition(|key| kept_data.contains(key));
        spared::announce_data(release, data).await;
        let scope = &scope.deleting(others);
        let added = scope.deletable.iter().map(|key| (key.clone(), Claim::Held)).collect();
        prune::remove(scope, added, &StillWanted::by_release(scope, kept)).await.map(drop)
    }

    async fn prune(&self, writer: &mut Writer<'_>, scope: &Scope) -> Result<Completion, Failure> {
        let release = writer.release;
        let scope = &scope.deleting(self.changes.deletes.iter().cloned());
        let volumes = self.changes.spares.keys().filter(|key| key.is_volume()).cloned().collect();
        let deleted_by_hand = prune::known_to_be_gone(scope, volumes).await?;
        writer.stage(rollout::forget(writer.pin(), &deleted_by_hand));
        let mut wanted = StillWanted::by_release(scope, self.revision.keys());
        let unwanted = rollout::unwanted(&writer.stored().pin, &wanted.objects);
        if unwanted.is_empty() {
            return Ok(Completion::Done);
        }
        wanted.objects.extend(roles::hooks_of(scope, &self.revision.record).await?);
        wanted.namespaces.push(release.desired.owner.namespace.clone());
        shared::hand_over(release, scope, unwanted.keys().cloned().collect()).await?;
        let removals = match prune::remove(scope, unwanted, &wanted).await? {
            Pruned::Done(removals) => removals,
            Pruned::Waiting(waiting) => return Ok(waiting),
        };
        let mut settled = Vec::new();
        let mut result = Ok(Completion::Done);
        for (key, removal) in removals {
            match removal {
                Removal::Failed(failure) => {
                    result = result.and(Err(failure));
                    continue;
                }
                Removal::Left(why) => {
                    release
                        .emit(
                            Severity::Warning,
                            "NotPruned",
                            value_free!("{} is left alone: {}", key, ValueFree::vouched(why)),
                        )
                        .await;
                }
                Removal::Gone => {}
            }
            settled.push(key);
        }
        writer.stage(rollout::forget(writer.pin(), &settled));
        result
    }

    /// Says in an Event what the revision has changed, and why.
    async fn announce(&self, release: &Release<'_>, resource: &dyn Resource, stored: &Stored, entry: &Entry) {
        let reason = match entry.action {
            Action::Install => "Installed",
            Action::Rollback => "RolledBack",
            _ => "Upgraded",
        };
        let is_by_spec = matches!(entry.cause, Cause::Installed | Cause::SpecChanged | Cause::Redeployed);
        let by =
            resource.spec_writer().filter(|_| is_by_spec).map(|manager| format!(" by {manager}")).unwrap_or_default();
        let by = by + &entry.provenance.approval();
        let Candidate { previous, objects, .. } = self.revision;
        let is_spared = |key: &ObjectKey| stored.pin.inventory.get(key) == Some(&Claim::Spared);
        let details = spared::describe(&previous.deployed, is_spared, |old| explain::details(release, old, objects));
        let details = details.unwrap_or_else(|| ValueFree::vouched(&entry.summary));
        let message =
            value_free!("revision {} ({}{}): {}", entry.revision, entry.cause, ValueFree::vouched(by), details);
        release.emit(Severity::Normal, reason, message).await;
    }
}

/// Creates the target namespace if that is asked for and the records are elsewhere. An account that may not create
/// namespaces goes on, because the namespace may exist.
async fn create_separate_target(scope: &Scope) -> Result<(), Failure> {
    if !scope.policy.create_namespace || scope.id.namespace == scope.target_namespace {
        return Ok(());
    }
    namespace::create_target(scope).await.or_else(|error| if error.lacks_right() { Ok(()) } else { Err(error.into()) })
}

async fn install_crds(
    release: &Release<'_>,
    scope: &Scope,
    crds: &Crds,
    earlier: &EarlierRoles,
) -> Result<(), Failure> {
    let objects = scope.place(crds.to_install().await?, &[]).await?;
    for warning in crds::install(scope, objects, earlier).await? {
        release.emit(Severity::Warning, "CRDNotReplaced", ValueFree::vouched(warning)).await;
    }
    Ok(())
}

/// Marks the newest revision failed. Gives the failure back if what follows is a backoff.
pub async fn fail(writer: &mut Writer<'_>, failure: Failure) -> Result<Flow, Failure> {
    let release = writer.release;
    let message = release.note_failure(&failure);
    let Failed { writes, next } = recovery::fail(&release.facts(writer.stored()), &failure, &message);
    writer.write(writes).await?;
    match (next, writer.stored().last()) {
        (AfterFailure::Backoff, _) => return Err(failure),
        (AfterFailure::GiveUp, Some(last)) => {
            let message = value_free!("revision {} failed: {}", last.revision, failure.value_free());
            release.emit(Severity::Warning, failure.reason.name(), message).await;
        }
        _ => {}
    }
    Ok(Flow::Again)
}

/// Applies the chart's `crds/`, which takes no revision.
pub async fn apply_crds(writer: &mut Writer<'_>, inputs: &InputsSummary) -> Result<Flow, Failure> {
    let earlier = rollout::earlier_roles(writer.stored(), u32::MAX);
    install_crds(writer.release, &writer.release.scope_for(Action::Upgrade), &inputs.crds, &earlier).await?;
    writer.write(writes::rest(writer.stored(), &inputs.digests, Some(&inputs.crds.digest))).await?;
    Ok(at_rest(writer))
}

/// What follows once the newest revision is deployed, and nothing else is to be written.
pub fn at_rest(writer: &Writer<'_>) -> Flow {
    let stored = writer.stored();
    let policy = &writer.release.scope.policy;
    match testing::failure(&stored.pin, policy) {
        Some(failure) => Flow::End(Conclusion::of(Outcome::Failed(failure))),
        None if testing::are_due(stored, policy) => Flow::Again,
        None => Flow::End(Conclusion::at_rest(stored)),
    }
}
