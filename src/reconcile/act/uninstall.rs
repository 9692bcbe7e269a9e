//! Uninstalling or orphaning the release of a deleted resource.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::Value;

use super::{Writer, hooks};
use crate::api::policy::DeletionPolicy;
use crate::cluster::events::Severity;
use crate::cluster::{Kind, Selection};
use crate::failure::{Failure, Reason};
use crate::manifest::{is_being_deleted, text};
use crate::message::some_of;
use crate::objects::Completion;
use crate::objects::prune::{self, KEPT, Pruned, Removal, StillWanted};
use crate::plan::uninstall::{self, Losses};
use crate::plan::{self, Conclusion, Flow, Stored};
use crate::reconcile::observe::{self, Observed};
use crate::reconcile::{Release, Resource};

/// Gives [`Flow::Again`] once the resource may go.
pub async fn remove(release: &Release<'_>, resource: &dyn Resource, pin_only: Observed) -> Result<Flow, Failure> {
    release.check_connected()?;
    release.scope.act_by(release.scope.policy.actions.uninstall);
    let mut uninstall = Uninstall { resource, losses: losses(release, resource).await?, left: Vec::new() };
    let with_records = pin_only.with_records(release).await;
    let observed = uninstall.tolerate(with_records)?.unwrap_or(pin_only);
    let is_inherited =
        (resource.has_previous_finalizer() || is_named(release)) && observed.check_adoption(release).is_ok();
    let mut writer = Writer::new(release, &observed);
    if !uninstall::is_ours(&observed.stored, is_inherited) {
        if observed.stored.pin.planned.is_some() {
            writer.delete_pin().await?;
        }
        return Ok(Flow::Again);
    }
    let asked = release.desired.policy.deletion;
    let crd_deleted = if asked == DeletionPolicy::Uninstall { crd_deletion(release).await? } else { None };
    let (reason, done) = match uninstall::policy(asked, &observed.stored, deletion_time(resource.object()), crd_deleted)
    {
        DeletionPolicy::Orphan => {
            uninstall.tolerate(writer.write(uninstall::orphan(&observed.stored)).await)?;
            uninstall.tolerate(disown(release, resource.object(), &observed.stored).await)?;
            (
                "Orphaned",
                if crd_deleted.is_some() { "left running, as its resource went with the CRD" } else { "left running" },
            )
        }
        DeletionPolicy::Uninstall => {
            if let Completion::Waiting { what, at_most } = uninstall.run(&mut writer).await? {
                return Ok(Flow::End(Conclusion::in_progress(&what, at_most)));
            }
            ("Uninstalled", "uninstalled")
        }
    };
    writer.delete_pin().await?;
    let (severity, left) = match uninstall.left.is_empty() {
        true => (Severity::Normal, String::new()),
        false => (Severity::Warning, format!("; left behind: {}", some_of(uninstall.left, "; "))),
    };
    release.emit(severity, reason, &format!("the release {} is {done}{left}", release.desired.id)).await;
    Ok(Flow::Again)
}

/// Uninstalls a release and keeps its pin, because its resource stays.
pub(super) async fn run_alone(writer: &mut Writer<'_>, resource: &dyn Resource) -> Result<Completion, Failure> {
    let release = writer.release;
    release.scope.act_by(release.scope.policy.actions.uninstall);
    Uninstall { resource, losses: losses(release, resource).await?, left: Vec::new() }.run(writer).await
}

/// Lets a resource go although its cluster can't be reached, if nothing is to be uninstalled there or its kubeconfig is gone.
pub async fn abandon(release: &Release<'_>, why: Failure) -> Result<(), Failure> {
    let (mut secret, pin) = release.scope.pins.read(&release.desired.id).await?;
    let is_pinned = pin.is_some_and(|pin| pin.owner == release.desired.owner);
    let has_work = release.desired.policy.deletion == DeletionPolicy::Uninstall && (is_pinned || is_named(release));
    if has_work && why.reason != Reason::KubeConfigNotFound {
        return Err(why);
    }
    if is_pinned {
        secret.delete().await?;
        release.emit(Severity::Warning, "Orphaned", &format!("the release is left running, as {why}")).await;
    }
    Ok(())
}

/// Whether the resource's status, which an earlier controller may have written, names the release.
fn is_named(release: &Release<'_>) -> bool {
    release.desired.policy.conventions.input_rule.as_ref().is_some_and(|rule| rule.inherited.chart.is_some())
}

/// Leaves a plain Helm release while no operator runs. `resource` is null if it is gone.
pub async fn eject(release: &Release<'_>, resource: &Value) -> Result<(), Failure> {
    let observed = observe::read_pin(release).await?.with_records(release).await?;
    let mut writer = Writer::new(release, &observed);
    writer.write(uninstall::orphan(&observed.stored)).await?;
    if !resource.is_null() {
        disown(release, resource, &observed.stored).await?;
    }
    writer.delete_pin().await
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
    let is_overdue = release.scope.time_left(&resource.object()["metadata"]["deletionTimestamp"]).is_zero();
    Ok(Losses {
        is_target_going,
        are_rights_lost: is_target_going || is_storage_going || is_account_gone || is_overdue,
    })
}

struct Uninstall<'a> {
    resource: &'a dyn Resource,
    losses: Losses,
    /// What stays behind, each in words.
    left: Vec<String>,
}

impl Uninstall<'_> {
    /// Notes a failure that waiting won't cure, and gives None in its place.
    fn tolerate<T>(&mut self, result: Result<T, Failure>) -> Result<Option<T>, Failure> {
        match result {
            Err(failure) if self.losses.tolerates(&failure) => {
                self.left.push(failure.message);
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    async fn run(&mut self, writer: &mut Writer<'_>) -> Result<Completion, Failure> {
        let with_hooks = self.losses.revision_with_hooks(writer.stored());
        if let Some(revision) = with_hooks {
            writer.stage(uninstall::begin_hooks(writer.pin(), revision));
            if let waiting @ Completion::Waiting { .. } = self.run_hooks(writer, revision, "pre-delete").await? {
                return Ok(waiting);
            }
        }
        let marked = writer.write(uninstall::mark_uninstalling(writer.stored())).await;
        self.tolerate(marked)?;
        if let waiting @ Completion::Waiting { .. } = self.delete_objects(writer).await? {
            // A hook whose failure was passed over must not run again at each pass of the wait.
            if with_hooks.is_some()
                && !self.left.is_empty()
                && !writer.stored().pin.progress.events.contains("pre-delete")
            {
                writer.write([plan::hooks::after_event(writer.pin(), "pre-delete").into()]).await?;
            }
            return Ok(waiting);
        }
        // The target namespace is read again, because it may have been among the release's objects.
        if let Some(revision) = with_hooks
            && !losses(writer.release, self.resource).await?.is_target_going
            && let waiting @ Completion::Waiting { .. } = self.run_hooks(writer, revision, "post-delete").await?
        {
            return Ok(waiting);
        }
        for write in uninstall::end_records(writer.stored(), writer.release.scope.action().keeps_history) {
            self.tolerate(writer.write([write]).await)?;
        }
        Ok(Completion::Done)
    }

    async fn run_hooks(&mut self, writer: &mut Writer<'_>, revision: u32, event: &str) -> Result<Completion, Failure> {
        match hooks::run(writer, revision, event).await {
            Err(failure) if self.losses.tolerates_in_hooks(&failure, writer.stored(), event) => {
                self.left.push(failure.message);
                Ok(Completion::Done)
            }
            other => other,
        }
    }

    async fn delete_objects(&mut self, writer: &Writer<'_>) -> Result<Completion, Failure> {
        let (release, stored) = (writer.release, writer.stored());
        let newest = match stored.newest_record() {
            Some(record) => self.tolerate(release.objects_of(record, &[]).await)?.unwrap_or_default(),
            None => Vec::new(),
        };
        let (unwanted, kept) = uninstall::objects_to_delete(stored, newest);
        let wanted =
            StillWanted { namespaces: vec![release.desired.owner.namespace.clone()], ..StillWanted::default() };
        let removals = match prune::remove(&release.scope, unwanted, &wanted).await? {
            Pruned::Done(removals) => removals,
            Pruned::Waiting(waiting) => return Ok(waiting),
        };
        self.left.extend(kept.iter().map(|key| format!("{key} ({KEPT})")));
        let (mut result, mut gone) = (Ok(None), Vec::new());
        for (key, removal) in removals {
            match removal {
                Removal::Gone => gone.push(key),
                Removal::Left(why) => self.left.push(format!("{key} ({why})")),
                Removal::Failed(failure) => result = result.and(self.tolerate::<()>(Err(failure))),
            }
        }
        result?;
        let (scope, catalog) = (&release.scope, release.scope.catalog().await?);
        for (key, kind) in
            gone.iter().filter(|_| scope.action().waits).filter_map(|key| Some((key, catalog.kind_of(key)?)))
        {
            let live = self.tolerate(scope.api.get(&kind.path_of(key)).await.map_err(Failure::from))?.flatten();
            if let Some(lingering) = live.filter(|live| deletion_time(live).is_some()) {
                return scope.await_deletion(key, &lingering);
            }
        }
        Ok(Completion::Done)
    }
}
