//! Carrying out the newest revision. Every phase is safe to repeat, so it goes on where a crash or a wait stopped it.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::apply::apply_all;
use super::previous::Previous;
use super::{Writer, hooks, wait};
use crate::api::status::Cause;
use crate::cluster::events::Severity;
use crate::failure::Failure;
use crate::manifest::ObjectKey;
use crate::objects::apply::ApplyRequest;
use crate::objects::hooks::make_way;
use crate::objects::prune::{self, Pruned, Removal, StillWanted};
use crate::objects::roles::{self, EarlierRoles};
use crate::objects::{Completion, Object, Scope, crds, namespace};
use crate::plan::remediation::tries;
use crate::plan::rollout::{self, Phase};
use crate::plan::upgrades::hold;
use crate::plan::{Conclusion, Flow, Outcome, Stored, retry, testing, writes};
use crate::reconcile::inputs::Resolved;
use crate::reconcile::repair::Monitor;
use crate::reconcile::{Release, Resource, explain};
use crate::storage::{Action, Claim, Entry, Secrecy};

/// The objects of the newest revision, and those that it replaces.
pub struct Rollout {
    pub(super) objects: Vec<Object>,
    pub(super) previous: Previous,
    /// The objects that this pass has found not to exist.
    pub(super) absent: BTreeSet<ObjectKey>,
}

impl Rollout {
    /// The rollout of a revision that an earlier pass began.
    pub async fn of_newest(release: &Release<'_>, stored: &Stored, crds: &[Value]) -> Result<Self, Failure> {
        let record = stored.last().and_then(|last| stored.intact(last.revision));
        let record = record.ok_or_else(|| Failure::transient("the revision to resume is gone"))?;
        let objects = release.objects_of(record, crds).await?;
        let previous = Previous::read(release, stored, crds, record.version, &objects).await?;
        Ok(Self { objects, previous, absent: BTreeSet::new() })
    }

    /// `transient_for` is how long the earlier tries have met nothing but transient faults. With no `inputs`, the chart's
    /// `crds/` are left as they are.
    pub async fn run(
        &self,
        writer: &mut Writer<'_>,
        resource: &dyn Resource,
        inputs: Option<&Resolved>,
        monitor: &mut Monitor,
        transient_for: Option<Duration>,
    ) -> Result<Flow, Failure> {
        let (release, policy) = (writer.release, &writer.release.scope.policy);
        let Some(entry) = writer.stored().last().cloned() else { return Ok(Flow::Again) };
        match self.advance(writer, inputs, monitor, &entry).await {
            Ok(Completion::Done) => {}
            Ok(Completion::Waiting { what, at_most }) => return Ok(Flow::End(Conclusion::in_progress(&what, at_most))),
            Err(failure) if rollout::fails_revision(&failure, transient_for, policy) => {
                self.clean_up(writer).await?;
                return fail(writer, failure).await;
            }
            Err(failure) => return Err(failure),
        }
        writer.write(writes::succeed(writer.stored(), policy, Timestamp::now())).await?;
        self.announce(release, resource, writer.stored(), &entry).await;
        monitor.follow_applied(release, &entry, &self.objects).await?;
        // Under counted tries, only the plan knows what follows a rollback.
        let is_remedy = policy.conventions.input_rule.is_some() && entry.action == Action::Rollback;
        if is_remedy || writer.stored().pin.progress.probation.is_some() || monitor.any_has_changed() {
            return Ok(Flow::Again);
        }
        Ok(at_rest(writer))
    }

    async fn advance(
        &self,
        writer: &mut Writer<'_>,
        inputs: Option<&Resolved>,
        monitor: &mut Monitor,
        entry: &Entry,
    ) -> Result<Completion, Failure> {
        let scope = &writer.release.scope;
        scope.act_by(writes::policy_for(entry.action, &scope.policy));
        writer.write(rollout::trim_history(writer.stored(), &scope.policy)).await?;
        if entry.action == Action::Install {
            create_separate_target(scope).await?;
        }
        self.give_up_moved(writer, inputs, entry).await?;
        let earlier = rollout::earlier_roles(writer.stored(), entry.revision);
        let crds_digest = inputs.map_or(&writer.stored().pin.crds, |inputs| &inputs.crds_digest).clone();
        let phases = rollout::phases(&writer.stored().pin, &crds_digest);
        for phase in rollout::with_wait(phases, &writer.stored().pin, scope.action()) {
            let completion = match phase {
                Phase::InstallCrds => {
                    install_crds(writer.release, inputs, &earlier).await?;
                    writer.stage(rollout::after_crds(writer.pin(), &crds_digest));
                    Completion::Done
                }
                Phase::Hooks(event) => hooks::run(writer, entry.revision, &event).await?,
                Phase::Apply => {
                    let completion = match make_way(scope, &self.objects, &earlier).await? {
                        Completion::Done => apply_all(writer, monitor, entry, &self.requests()).await?,
                        waiting => waiting,
                    };
                    if completion == Completion::Done {
                        writer.stage(rollout::after_apply(writer.pin()));
                    }
                    completion
                }
                Phase::Wait => wait::until_ready(writer, &self.objects).await?,
                Phase::Prune => self.prune(writer, entry).await?,
            };
            if completion != Completion::Done {
                return Ok(completion);
            }
        }
        Ok(Completion::Done)
    }

    /// Deletes the objects that a failed revision has created, if its action asks for that.
    async fn clean_up(&self, writer: &Writer<'_>) -> Result<(), Failure> {
        let scope = &writer.release.scope;
        if scope.action().cleans_up {
            let kept = BTreeSet::from_iter(self.previous.deployed.iter().map(|object| object.key.clone()));
            let added =
                writer.stored().pin.progress.created.difference(&kept).map(|key| (key.clone(), Claim::Held)).collect();
            prune::remove(scope, added, &StillWanted::by_release(scope, kept)).await?;
        }
        Ok(())
    }

    fn requests(&self) -> Vec<ApplyRequest<'_>> {
        let mut requests = self.previous.requests(&self.objects);
        requests.iter_mut().for_each(|request| request.was_absent = self.absent.contains(&request.object.key));
        requests
    }

    fn keys(&self) -> BTreeSet<ObjectKey> {
        self.objects.iter().map(|object| object.key.clone()).collect()
    }

    /// Takes what has moved to `crds/` or to a hook out of the inventory. This comes first, so that an uninstall spares
    /// those objects even if the revision fails.
    async fn give_up_moved(
        &self,
        writer: &mut Writer<'_>,
        inputs: Option<&Resolved>,
        entry: &Entry,
    ) -> Result<(), Failure> {
        let (scope, stored) = (&writer.release.scope, writer.stored());
        let dropped = rollout::dropped(&stored.pin, &self.keys());
        let Some(record) = stored.intact(entry.revision).filter(|_| !dropped.is_empty()) else { return Ok(()) };
        let mut elsewhere = roles::hooks_of(scope, record).await?;
        let chart = inputs.filter(|_| entry.action != Action::Rollback).map(|inputs| &inputs.chart);
        elsewhere.extend(match chart {
            Some(chart) => roles::crds_of(scope, chart).await?,
            None => roles::recorded_crds_of(scope, record).await?,
        });
        let action = if chart.is_some() { entry.action } else { Action::Rollback };
        writer.stage(rollout::forget(writer.pin(), &rollout::moved(dropped, &elsewhere, action)));
        Ok(())
    }

    async fn prune(&self, writer: &mut Writer<'_>, entry: &Entry) -> Result<Completion, Failure> {
        let (release, scope, stored) = (writer.release, &writer.release.scope, writer.stored());
        let mut wanted = StillWanted::by_release(scope, self.keys());
        let unwanted = rollout::unwanted(&stored.pin, &wanted.objects);
        let Some(record) = stored.intact(entry.revision).filter(|_| !unwanted.is_empty()) else {
            return Ok(Completion::Done);
        };
        wanted.objects.extend(roles::hooks_of(scope, record).await?);
        wanted.namespaces.push(release.desired.owner.namespace.clone());
        let removals = match prune::remove(scope, unwanted, &wanted).await? {
            Pruned::Done(removals) => removals,
            Pruned::Waiting(waiting) => return Ok(waiting),
        };
        let (mut settled, mut result) = (Vec::new(), Ok(()));
        for (key, removal) in removals {
            match removal {
                Removal::Failed(failure) => {
                    result = result.and(Err(failure));
                    continue;
                }
                Removal::Left(why) => {
                    release.emit(Severity::Warning, "NotPruned", &format!("{key} is left alone: {why}")).await;
                }
                Removal::Gone => {}
            }
            settled.push(key);
        }
        writer.stage(rollout::forget(writer.pin(), &settled));
        result.map(|()| Completion::Done)
    }

    /// Says in an Event what the revision has changed, and why.
    async fn announce(&self, release: &Release<'_>, resource: &dyn Resource, stored: &Stored, entry: &Entry) {
        let reason = match entry.action {
            Action::Install => "Installed",
            Action::Rollback => "RolledBack",
            _ => "Upgraded",
        };
        let secrecy = stored.pin.entries.iter().rev().take(2).map(|entry| entry.secrecy).max();
        let is_by_spec = matches!(entry.cause, Cause::Installed | Cause::SpecChanged | Cause::Redeployed);
        let by =
            resource.spec_writer().filter(|_| is_by_spec).map(|manager| format!(" by {manager}")).unwrap_or_default();
        let details =
            explain::details(release, &self.previous.deployed, &self.objects, secrecy.unwrap_or(Secrecy::Nothing));
        let details = details.as_ref().unwrap_or(&entry.summary);
        release
            .emit(Severity::Normal, reason, &format!("revision {} ({}{by}): {details}", entry.revision, entry.cause))
            .await;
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

async fn install_crds(release: &Release<'_>, inputs: Option<&Resolved>, earlier: &EarlierRoles) -> Result<(), Failure> {
    let scope = &release.scope;
    let documents = match inputs {
        Some(inputs) => inputs.crds_to_install().await?,
        None => Vec::new(),
    };
    for warning in crds::install(scope, &scope.place(documents, &[]).await?, earlier).await? {
        release.emit(Severity::Warning, "CRDNotReplaced", &warning).await;
    }
    Ok(())
}

/// Marks the newest revision failed. Gives the failure back, unless what follows is not a retry.
pub async fn fail(writer: &mut Writer<'_>, failure: Failure) -> Result<Flow, Failure> {
    let (release, message) = (writer.release, writer.release.scrub(&failure.message));
    // A hold's revision has no remedy, and is tried again like any other refused one.
    let is_held = hold::active(&writer.stored().pin).is_some();
    if let Some(rule) = release.scope.policy.conventions.input_rule.as_ref().filter(|_| !is_held) {
        writer.stage(tries::count(writer.pin(), rule, &message, false, Timestamp::now()));
        writer.write(writes::fail(writer.stored(), failure.reason, &message)).await?;
        return Ok(Flow::Again);
    }
    writer.stage(retry::count(writer.pin(), &release.facts(writer.stored()), &failure));
    let is_last_try = rollout::ends_retries(writer.stored(), &release.scope.policy);
    writer.write(writes::fail(writer.stored(), failure.reason, &message)).await?;
    let Some(last) = writer.stored().last().filter(|_| is_last_try) else { return Err(failure) };
    let message = format!("revision {} failed: {message}", last.revision);
    release.emit(Severity::Warning, failure.reason.name(), &message).await;
    Ok(Flow::Again)
}

/// Ends a pass over a release that needs no revision. A change under `crds/` is applied without one.
pub async fn rest(writer: &mut Writer<'_>, inputs: &Resolved) -> Result<Flow, Failure> {
    let follows_output = writer.release.scope.policy.conventions.input_rule.is_none();
    let crds = Some(&*inputs.crds_digest)
        .filter(|digest| follows_output && rollout::are_crds_due(&writer.stored().pin, digest));
    if crds.is_some() {
        install_crds(writer.release, Some(inputs), &rollout::earlier_roles(writer.stored(), u32::MAX)).await?;
    }
    writer.write(writes::rest(writer.stored(), &inputs.digests, crds)).await?;
    Ok(at_rest(writer))
}

/// What follows once the newest revision is deployed, and nothing else is to be written.
fn at_rest(writer: &Writer<'_>) -> Flow {
    let (stored, policy) = (writer.stored(), &writer.release.scope.policy);
    match testing::failure(&stored.pin, policy) {
        Some(failure) => Flow::End(Conclusion::of(Outcome::Failed(failure))),
        None if testing::are_due(stored, policy) => Flow::Again,
        None => Flow::End(Conclusion::at_rest(stored, Timestamp::now())),
    }
}
