//! Asking the server whether it would take a proposal, by reads and dry runs.

use std::collections::BTreeSet;

use futures::{StreamExt, stream};
use serde_json::Value;

use super::proposal::Proposal;
use crate::api::policy::OnImmutable;
use crate::cluster::Kind;
use crate::failure::{Failure, Reason};
use crate::manifest::ObjectKey;
use crate::objects::apply::{ApplyRequest, Objection, try_apply};
use crate::objects::preflight::{Occasion, Preflight};
use crate::objects::{IN_FLIGHT, Object, Scope, apply, crd_schemas, definitions, hooks, namespace, validity};
use crate::plan::effects::keeps_pods_running;
use crate::plan::{State, Stored, rollout};
use crate::reconcile::Release;
use crate::storage::{Action, Replacement};

/// Checks that the identity may write records, before the release gets a pin. Returns whether the records' namespace
/// is to be created, which it is only if it is the target namespace too.
pub async fn records(scope: &Scope, stored: &Stored) -> Result<bool, Failure> {
    if stored.last().is_some() && !stored.heads.is_empty() {
        return Ok(false);
    }
    let may_create = scope.policy.create_namespace && scope.id.namespace == scope.target_namespace;
    match scope.records().try_create(stored.next_revision()).await {
        Err(error) if error.is_missing_namespace() && may_create => Ok(true),
        Err(error) if error.is_missing_namespace() => Err(namespace::missing(scope, &scope.id.namespace)),
        // The server checks rights before it finds that the name is taken.
        Err(error) if !error.is_conflict() => Err(error.into()),
        _ => Ok(false),
    }
}

/// Checks the objects of a proposal's revision, and returns those that don't exist. `scope` is that of the release which
/// gets the revision. Failures for the `tolerated` reasons are passed over.
pub async fn objects(scope: &Scope, proposal: &Proposal, tolerated: &[Reason]) -> Result<BTreeSet<ObjectKey>, Failure> {
    let Some(revision) = &proposal.revision else { return Ok(BTreeSet::new()) };
    let scope = &revision.scope_in(scope);
    let stored = &proposal.stored;
    let own_crds = proposal.crd_outlines();
    let mut hook_documents = Vec::new();
    for hook in &revision.record.hooks {
        if hook.events.iter().any(|event| event.ends_with(revision.action.word())) {
            hook_documents.extend(hooks::documents(hook, "")?);
        }
    }
    let hooks = scope.place(hook_documents, own_crds).await?;
    let bodies = revision.objects.iter().chain(&hooks).map(|object| &object.body);
    let crds: Vec<&Value> = bodies.chain(own_crds).filter(|body| body["kind"] == "CustomResourceDefinition").collect();
    let own_kinds: Vec<Kind> = crds.iter().flat_map(|crd| definitions::kinds(crd)).collect();
    let occasion = if revision.action == Action::Rollback {
        Occasion::Rollback
    } else if stored.state() == State::Absent && proposal.outgoing.is_none() {
        Occasion::FirstInstall
    } else {
        Occasion::Other
    };
    let checks = Preflight {
        scope,
        inventory: &stored.pin.inventory,
        earlier: rollout::earlier_roles(stored, revision.record.version),
        occasion,
        outgoing: proposal.changes.uninstall.as_ref().map(|outgoing| &outgoing.release),
        crds,
        hooks: &hooks,
        tolerated,
    };
    let requests = revision.requests(&stored.pin.render);
    let Some(outgoing) = &proposal.changes.uninstall else { return checks.check(&requests).await };

    // Nothing is uninstalled for a successor that can't work. The objects that make way for it are no conflict.
    let makes_way = |request: &ApplyRequest| {
        let key = &request.object.key;
        outgoing.deletes.contains_key(key) || outgoing.spares.contains(key)
    };
    let (taken, others): (Vec<_>, Vec<_>) = requests.iter().cloned().partition(makes_way);
    let absent = checks.check(&others).await?;
    Preflight { tolerated: &[tolerated, &[Reason::Conflict]].concat(), ..checks }.check(&taken).await?;
    validity::check(scope, &requests, &own_kinds, &outgoing.release.namespace).await?;
    Ok(absent)
}

/// A CRD of the manifest that keeps what its instances hold, and the chart's copy lacks.
pub struct WidenedCrd {
    pub key: ObjectKey,
    /// The CRD as it is applied.
    pub body: Value,
    pub warning: String,
}

/// Those of the CRDs that a proposal's manifest changes which will keep more than it has. One that may not be read is passed over.
pub async fn widened_crds(scope: &Scope, proposal: &Proposal) -> Result<Vec<WidenedCrd>, Failure> {
    let mut widened = Vec::new();
    let Some(revision) = proposal.revision.as_ref().filter(|_| !scope.api.is_offline()) else { return Ok(widened) };
    let is_changed = |crd: &&Object| crd.key.is_crd() && !revision.previous.deployed.contains(crd);
    for Object { key, body } in revision.objects.iter().filter(is_changed) {
        let live = match scope.api.get(&Kind::crd().path_of(key)).await {
            Err(error) if error.lacks_right() => None,
            read => read?,
        };
        let Some(live) = live else { continue };
        let mut body = body.clone();
        if let Some(warning) = crd_schemas::keep_what_is_held(scope, &mut body, &live, &revision.objects).await? {
            widened.push(WidenedCrd { key: key.clone(), body, warning });
        }
    }
    Ok(widened)
}

/// What the server has against one object, or why it couldn't be asked.
pub struct DryRun {
    pub key: ObjectKey,
    pub outcome: Result<Option<Objection>, Failure>,
}

/// Tries each object that a proposal changes. An instance of a `changing` kind can't be tried before its CRD has changed, and
/// nothing can be tried while an earlier release is in the way.
pub async fn dry_runs(scope: &Scope, proposal: &Proposal, changing: &[Kind]) -> Vec<DryRun> {
    let revision = proposal.revision.as_ref().filter(|_| proposal.outgoing.is_none() && !scope.api.is_offline());
    let Some(revision) = revision else { return Vec::new() };
    let scope = &revision.scope_in(scope);
    let mut requests = revision.requests(&proposal.stored.pin.render);
    requests.retain(|request| {
        !request.unchanged && !changing.iter().any(|kind| request.object.key.is(&kind.group, &kind.name))
    });
    let try_one = async |request: &ApplyRequest<'_>| DryRun {
        key: request.object.key.clone(),
        outcome: try_apply(scope, request).await,
    };
    let tries: Vec<_> = requests.iter().map(try_one).collect();
    stream::iter(tries).buffered(IN_FLIGHT).collect().await
}

/// Whether a proposal would replace the Pods of a workload that exists, or delete one.
pub async fn replaces_pods(scope: &Scope, proposal: &Proposal) -> Result<bool, Failure> {
    let Some(revision) = proposal.revision.as_ref().filter(|_| !scope.api.is_offline()) else { return Ok(false) };
    let scope = &revision.scope_in(scope);
    for request in revision.requests(&proposal.stored.pin.render) {
        if keeps_pods_running(&request.object.key) && apply::replaces_pods(scope, &request).await? {
            return Ok(true);
        }
    }
    Ok(proposal.changes.deletes.iter().any(keeps_pods_running))
}

/// The objects that a proposal would delete and create again.
pub async fn recreated(release: &Release<'_>, proposal: &Proposal) -> Result<BTreeSet<ObjectKey>, Failure> {
    let mut recreated = BTreeSet::new();
    if release.desired.policy.on_immutable != OnImmutable::Recreate {
        return Ok(recreated);
    }
    for DryRun { key, outcome } in dry_runs(&release.scope, proposal, &[]).await {
        let is_known = proposal.stored.pin.progress.replacements.get(&key) == Some(&Replacement::Unplanned);
        let is_replaced = match outcome {
            Ok(objection) => objection.is_some_and(|objection| objection.is_replaced),
            Err(failure) if failure.is_outage() => return Err(failure),
            Err(_) => false,
        };
        if is_replaced || is_known {
            recreated.insert(key);
        }
    }
    Ok(recreated)
}
