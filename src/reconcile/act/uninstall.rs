//! Uninstalling a release, or orphaning that of a deleted resource.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::Value;

use super::lost_kubeconfig::is_kubeconfig_lost;
use super::{Writer, hooks, shared, spared};
use crate::api::policy::DeletionPolicy;
use crate::api::requests::is_ejected;
use crate::cluster::events::Severity;
use crate::cluster::{Kind, Selection};
use crate::failure::{Failure, Reason};
use crate::manifest::{is_being_deleted, text};
use crate::message::{ValueFree, some_of, value_free};
use crate::objects::prune::{self, KEPT, Pruned, Removal, StillWanted};
use crate::objects::{Completion, Scope};
use crate::plan::changeset::{Ending, Uninstall};
use crate::plan::uninstall::{self, Losses};
use crate::plan::writes::Write;
use crate::plan::{self, Conclusion, Flow, Stored};
use crate::reconcile::assess::Outgoing;
use crate::reconcile::observe::{self, Novelty, Observed};
use crate::reconcile::{Outlives, Release, Resource};
use crate::storage::Action;

/// Gives [`Flow::Again`] once the resource may go.
pub async fn remove(release: &Release<'_>, resource: &dyn Resource, mut pin_only: Observed) -> Result<Flow, Failure> {
    release.check_connected()?;
    let mut run = Run::new(release, resource).await?;
    let observed = match run.tolerate(pin_only.with_records(release).await)? {
        Some(observed) => observed,
        None => {
            pin_only.locate(release);
            pin_only
        }
    };
    if outlives_resource(release, &observed.stored) {
        run.tolerate(disown(release, resource.object(), &observed.stored).await)?;
        return Ok(Flow::Again);
    }
    let was_anothers = resource.has_previous_finalizer() || release.desired.policy.conventions.names_a_release();
    let mut writer = Writer::new(release, &observed);
    let is_inherited = was_anothers && observed.check_adoption(release).is_ok();
    // The pin may be older than a release that the other controller has installed anew.
    let is_remembered = observed.stored.newest_record().is_some_and(|record| release.is_remembered(record));
    let is_ours = uninstall::is_ours(&observed.stored, is_inherited) || is_inherited && is_remembered;
    if !is_ours && !uninstall::has_only_spared(&observed.stored) {
        if observed.is_pinned {
            writer.delete_pin().await?;
        }
        return Ok(Flow::Again);
    }
    let asked = release.desired.policy.deletion;
    let crd_deleted = if asked == DeletionPolicy::Uninstall { crd_deletion(release).await? } else { None };
    let lacks_account = release.desired.policy.conventions.needs_account_to_uninstall && run.losses.is_account_gone;
    let deleted = deletion_time(resource.object());
    let (reason, done) = match uninstall::policy(asked, &observed.stored, deleted, crd_deleted, lacks_account) {
        DeletionPolicy::Orphan => {
            run.tolerate(writer.write(uninstall::orphan(&observed.stored)).await)?;
            run.tolerate(disown(release, resource.object(), &observed.stored).await)?;
            let done = match crd_deleted {
                Some(_) => "left running, as its resource went with the CRD",
                None if lacks_account => "left running, as its ServiceAccount is gone",
                None => "left running",
            };
            ("Orphaned", done)
        }
        DeletionPolicy::Uninstall => {
            let outgoing = Outgoing::of_deleted_resource(release, &observed.stored).await?;
            if let Completion::Waiting { what, at_most } = run.uninstall(&mut writer, &outgoing).await? {
                return Ok(Flow::End(Conclusion::in_progress(&what, at_most)));
            }
            ("Uninstalled", "uninstalled")
        }
    };
    writer.delete_pin().await?;
    run.announce(release, reason, done).await;
    Ok(Flow::Again)
}

fn outlives_resource(release: &Release<'_>, stored: &Stored) -> bool {
    match release.desired.outlives_resource {
        Outlives::Never => false,
        Outlives::IfGuarded => stored.pin.active_hold().is_some() || release.desired.policy.upgrades.are_restricted(),
        Outlives::Always => true,
    }
}

/// Uninstalls a release whose resource stays, and keeps its pin.
pub(super) async fn make_way(
    writer: &mut Writer<'_>,
    resource: &dyn Resource,
    outgoing: &Outgoing,
) -> Result<Flow, Failure> {
    let release = writer.release;
    let mut run = Run::new(release, resource).await?;
    if let Completion::Waiting { what, at_most } = run.uninstall(writer, outgoing).await? {
        return Ok(Flow::End(Conclusion::in_progress(&what, at_most)));
    }
    let Uninstall { leaves, spares, .. } = &outgoing.changes;
    writer.write([uninstall::end(writer.pin(), spares, Timestamp::now()).into()]).await?;
    spared::announce_data(release, leaves.iter().filter(|key| spares.contains(key)).cloned().collect()).await;
    if release.successor.is_some() {
        run.announce(release, "Uninstalled", "uninstalled").await;
    }
    Ok(Flow::Again)
}

/// Lets a resource go although its cluster can't be reached, if nothing is to be uninstalled there or its kubeconfig is gone.
pub async fn abandon(release: &Release<'_>, why: Failure) -> Result<(), Failure> {
    let policy = &release.desired.policy;
    let pinned = match observe::read_pin(release, Novelty::MayExist).await {
        Err(failure) if failure.reason == Reason::Conflict => None,
        other => Some(other?).filter(|observed| observed.is_pinned),
    };
    // An ejection has to take our label off the records, so it waits for their cluster. Deleting the resource ends the wait.
    let is_only_ejected = release.resource.is_some_and(|resource| is_ejected(resource) && !is_being_deleted(resource));
    if is_only_ejected && pinned.is_some() {
        return Err(why);
    }
    let has_work =
        policy.deletion == DeletionPolicy::Uninstall && (pinned.is_some() || policy.conventions.names_a_release());
    if has_work && !is_kubeconfig_lost(release, &why).await? {
        return Err(why);
    }
    if let Some(observed) = pinned {
        Writer::new(release, &observed).delete_pin().await?;
        release
            .emit(Severity::Warning, "Orphaned", value_free!("the release is left running, as {}", why.value_free()))
            .await;
    }
    Ok(())
}

/// Leaves a plain Helm release while no operator runs. `resource` is null if it is gone.
pub async fn eject(release: &Release<'_>, resource: &Value) -> Result<(), Failure> {
    let observed = observe::read_pin(release, Novelty::MayExist).await?.with_records(release).await?;
    let mut writer = Writer::new(release, &observed);
    writer.write(uninstall::orphan(&observed.stored)).await?;
    if !resource.is_null() {
        disown(release, resource, &observed.stored).await?;
    }
    writer.delete_pin().await
}

/// Leaves the records as those of a plain Helm release, and the pin where it is.
pub async fn orphan_records(release: &Release<'_>) -> Result<(), Failure> {
    let observed = observe::read_pin(release, Novelty::MayExist).await?.with_records(release).await?;
    Writer::new(release, &observed).write(uninstall::orphan(&observed.stored)).await
}

fn deletion_time(object: &Value) -> Option<Timestamp> {
    text(&object["metadata"]["deletionTimestamp"]).parse().ok()
}

/// When the CRD of the release's resource was deleted, if it was. It is listed, as the operator may have no other right.
async fn crd_deletion(release: &Release<'_>) -> Result<Option<Timestamp>, Failure> {
    let (cluster, owner) = (&release.context.cluster, &release.desired.owner);
    let name = cluster.catalog().await?.preferred(&owner.group, &owner.kind).map(Kind::crd_name);
    let name = name.ok_or_else(|| Failure::transient(format!("discovery doesn't list the kind {}", owner.kind)))?;
    let found = cluster.api.list(&Selection::new(Kind::crd(), "").named(&name).metadata()).await?;
    Ok(found.first().and_then(deletion_time))
}

/// Keeps the garbage collector from deleting an orphaned release's objects and records along with the resource.
async fn disown(release: &Release<'_>, resource: &Value, stored: &Stored) -> Result<(), Failure> {
    let id = &release.scope.id;
    let records = stored.heads.keys().map(|revision| Kind::secret().key(&id.namespace, &id.record_name(*revision)));
    let mut all: BTreeSet<_> = records.chain(stored.pin.inventory.keys().cloned()).collect();
    if let Some(record) = stored.newest_record().filter(|_| stored.last().is_none()) {
        all.extend(release.objects_of(record, &[]).await?.into_iter().map(|object| object.key));
    }
    prune::disown(&release.scope, all, &resource["metadata"]["uid"]).await
}

async fn losses(release: &Release<'_>, resource: &dyn Resource) -> Result<Losses, Failure> {
    let (context, desired) = (release.context, release.desired);
    let is_going = async |path: String| match release.cluster().api.get(&path).await {
        Ok(object) => Ok(object.is_none_or(|object| is_being_deleted(&object))),
        Err(error) if error.lacks_right() => Ok(false),
        Err(error) => Err(error),
    };
    let is_target_going = is_going(Kind::namespace().path("", &desired.target_namespace)).await?;
    let is_storage_going = desired.id.namespace != desired.target_namespace
        && is_going(Kind::namespace().path("", &desired.id.namespace)).await?;
    let accounts = Kind::new("v1", "ServiceAccount", "serviceaccounts", true);
    let is_account_gone = match context.settings.account(desired).filter(|_| desired.kube_config.is_none()) {
        Some(account) => is_going(accounts.path(&desired.owner.namespace, account)).await?,
        None => false,
    };
    let is_overdue =
        release.scope_for(Action::Delete).time_left(&resource.object()["metadata"]["deletionTimestamp"]).is_zero();
    Ok(Losses {
        is_target_going,
        is_account_gone,
        are_rights_lost: is_target_going || is_storage_going || is_account_gone || is_overdue,
    })
}

/// One pass of an uninstall.
struct Run<'a> {
    resource: &'a dyn Resource,
    scope: Scope,
    losses: Losses,
    /// What stays behind, each in words that quote no value.
    left: Vec<String>,
    /// The objects that stay because they are marked so, which is no cause for a warning.
    kept: Vec<String>,
}

impl<'a> Run<'a> {
    async fn new(release: &Release<'_>, resource: &'a dyn Resource) -> Result<Self, Failure> {
        let losses = losses(release, resource).await?;
        Ok(Self { resource, scope: release.scope_for(Action::Delete), losses, left: Vec::new(), kept: Vec::new() })
    }

    async fn announce(self, release: &Release<'_>, reason: &str, done: &str) {
        let mut message = format!("the release {} is {done}", release.desired.id);
        let severity = if self.left.is_empty() { Severity::Normal } else { Severity::Warning };
        let all = [self.left, self.kept].concat();
        if !all.is_empty() {
            message += &format!("; left behind: {}", some_of(all, "; "));
        }
        release.emit(severity, reason, ValueFree::vouched(message)).await;
    }

    /// Notes a failure that waiting won't cure, and gives None in its place.
    fn tolerate<T>(&mut self, result: Result<T, Failure>) -> Result<Option<T>, Failure> {
        match result {
            Err(failure) if self.losses.tolerates(&failure) => {
                self.left.push(failure.value_free().to_string());
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    async fn uninstall(&mut self, writer: &mut Writer<'_>, outgoing: &Outgoing) -> Result<Completion, Failure> {
        let with_hooks = self.losses.revision_with_hooks(writer.stored());
        writer.stage(match with_hooks {
            Some(revision) => uninstall::begin_hooks(writer.pin(), revision),
            None => plan::hooks::abandon(writer.pin()),
        });
        if let waiting @ Completion::Waiting { .. } = self.stop_hooks(writer).await? {
            return Ok(waiting);
        }
        if let Some(revision) = with_hooks
            && let waiting @ Completion::Waiting { .. } = self.run_hooks(writer, revision, "pre-delete").await?
        {
            return Ok(waiting);
        }
        let marked = writer.write(uninstall::mark_uninstalling(writer.stored())).await;
        self.tolerate(marked)?;
        if let waiting @ Completion::Waiting { .. } = self.delete_objects(writer.release, outgoing).await? {
            return Ok(waiting);
        }
        // The target namespace is read again, because it may have been among the release's objects.
        if let Some(revision) = with_hooks
            && !losses(writer.release, self.resource).await?.is_target_going
            && let waiting @ Completion::Waiting { .. } = self.run_hooks(writer, revision, "post-delete").await?
        {
            return Ok(waiting);
        }
        // A delete hook may have timed out. It isn't waited for, because only this pass can tell of its failure.
        let _ = self.stop_hooks(writer).await?;
        for write in uninstall::end_records(writer.stored(), self.scope.action.keeps_history) {
            self.tolerate(writer.write([write]).await)?;
        }
        Ok(Completion::Done)
    }

    /// Stops the hooks that have been given up. A Pod that doesn't end in time is left behind.
    async fn stop_hooks(&mut self, writer: &mut Writer<'_>) -> Result<Completion, Failure> {
        match hooks::stop_abandoned(writer, &self.scope).await {
            Err(failure) if failure.reason == Reason::Timeout || self.losses.tolerates(&failure) => {
                let left = failure.value_free().to_string();
                if !self.left.contains(&left) {
                    self.left.push(left);
                }
                Ok(Completion::Done)
            }
            other => other,
        }
    }

    async fn run_hooks(&mut self, writer: &mut Writer<'_>, revision: u32, event: &str) -> Result<Completion, Failure> {
        match hooks::run(writer, &self.scope, revision, event).await {
            Err(failure) if self.losses.tolerates_in_hooks(&failure, writer.stored(), event) => {
                self.left.push(failure.value_free().to_string());
                // A hook whose failure is passed over must not run again at each pass of a later wait.
                // The event's other Jobs and Pods are given up with it.
                let pin = plan::hooks::abandon(plan::hooks::after_event(writer.pin(), event));
                writer.write([pin.into()]).await?;
                Ok(Completion::Done)
            }
            Err(failure) if failure.reason == Reason::HookFailed => {
                // The record is given the run, where `why` finds the hook's last lines.
                let status = writer.stored().heads.get(&revision).map(|head| head.status);
                writer.write(status.map(|status| Write::SetStatus(revision, status, None))).await?;
                Err(failure)
            }
            other => other,
        }
    }

    async fn delete_objects(&mut self, release: &Release<'_>, outgoing: &Outgoing) -> Result<Completion, Failure> {
        self.left.extend(outgoing.unreadable.iter().map(|failure| failure.value_free().to_string()));
        let Uninstall { deletes, leaves, spares, ending, .. } = &outgoing.changes;
        let scope = &self.scope.deleting(deletes.keys().cloned());
        let wanted = StillWanted {
            namespaces: vec![release.desired.owner.namespace.clone()],
            objects: BTreeSet::new(),
            resource_stays: *ending == Ending::ResourceStays,
        };
        shared::hand_over(release, scope, deletes.keys().cloned().collect()).await?;
        let removals = match prune::remove(scope, deletes.clone(), &wanted).await? {
            Pruned::Done(removals) => removals,
            Pruned::Waiting(waiting) => return Ok(waiting),
        };
        self.kept.extend(leaves.iter().filter(|key| !spares.contains(key)).map(|key| format!("{key} ({KEPT})")));
        let mut result = Ok(None);
        let mut gone = Vec::new();
        for (key, removal) in removals {
            match removal {
                Removal::Gone => gone.push(key),
                Removal::Left(why) => self.left.push(format!("{key} ({why})")),
                Removal::Failed(failure) => result = result.and(self.tolerate::<()>(Err(failure))),
            }
        }
        result?;
        let catalog = scope.catalog().await?;
        for (key, kind) in
            gone.iter().filter(|_| scope.action.waits).filter_map(|key| Some((key, catalog.kind_of(key)?)))
        {
            let live = self.tolerate(scope.api.get(&kind.path_of(key)).await.map_err(Failure::from))?.flatten();
            if let Some(lingering) = live.filter(|live| deletion_time(live).is_some()) {
                return scope.await_deletion(key, &lingering);
            }
        }
        Ok(Completion::Done)
    }
}
