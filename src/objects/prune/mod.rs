//! Deleting objects that a release no longer wants: only those that are still its own, and that take nothing else along.

mod contents;
mod leaving;
mod owned_claims;
mod owners;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use futures::{StreamExt, stream};
use serde_json::Value;

pub(super) use self::contents::may_pass;
pub use self::contents::{StillWanted, reason_to_stay};
pub use self::leaving::{disown, hand_over, known_to_be_gone};
use super::owner::{self, Belongs};
use super::{Completion, IN_FLIGHT, Scope};
use crate::cluster::{Catalog, Kind};
use crate::failure::Failure;
use crate::fields::{self, ownership};
use crate::manifest::{ObjectKey, is_being_deleted, is_kept, items, text, uninstall_order};
use crate::storage::Claim;

#[derive(Debug, PartialEq)]
pub enum Removal {
    Gone,
    /// It stays, for this reason.
    Left(String),
    Failed(Failure),
}

pub enum Pruned {
    Done(Vec<(ObjectKey, Removal)>),
    /// An object's finalizer has yet to run. The call is then repeated with the same objects.
    Waiting(Completion),
}

pub const KEPT: &str = "helm.sh/resource-policy: keep";

/// A watch tells when an object with our label is gone. It is read this often all the same, in case the watch is refused.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// An object that is the release's to delete.
struct Unwanted<'a> {
    key: ObjectKey,
    kind: &'a Kind,
    live: Value,
}

/// Deletes those of `objects` that the scope may delete, in Helm's order and the objects of one kind together.
/// One that fails doesn't stop the rest.
///
/// An object with a finalizer goes first and is awaited, because the controller that it needs may be among the rest.
pub async fn remove(
    scope: &Scope,
    objects: BTreeMap<ObjectKey, Claim>,
    wanted: &StillWanted,
) -> Result<Pruned, Failure> {
    let mut catalog = scope.catalog().await?;
    if objects.keys().any(|key| catalog.kind_of(key).is_none()) {
        catalog = scope.discovery.refresh().await?;
    }
    let mut objects = Vec::from_iter(objects);
    objects.sort_by_key(|(key, _)| uninstall_order(&key.kind));
    let reads: Vec<_> = objects.iter().map(|(key, claim)| examine(scope, &catalog, key, *claim)).collect();
    let examined: Vec<_> = stream::iter(reads).buffered(IN_FLIGHT).collect().await;
    let (mut unwanted, mut removals) = (Vec::new(), Vec::new());
    for ((key, _), outcome) in objects.into_iter().zip(examined) {
        match outcome.map_err(|failure| failure.about(&key))? {
            Ok(object) => unwanted.push(object),
            Err(removal) => removals.push((key, removal)),
        }
    }
    let going: BTreeSet<ObjectKey> = unwanted.iter().map(|object| object.key.clone()).collect();
    if let waiting @ Completion::Waiting { .. } =
        finalize_first(scope, &catalog, wanted, &mut unwanted, &mut removals).await?
    {
        return Ok(Pruned::Waiting(waiting));
    }
    for of_one_kind in unwanted.chunk_by(|a, b| a.key.kind == b.key.kind) {
        let remove = async |Unwanted { key, kind, live }: &Unwanted<'_>| {
            if went_with_its_crd(key, &removals, &catalog) || is_being_deleted(live) {
                return Ok(Removal::Gone);
            }
            if let Some(reason) = reason_to_stay(scope, (key, live), wanted, &going).await? {
                return Ok(Removal::Left(reason));
            }
            if wanted.keeps_claims(scope)
                && let Some(reason) = owned_claims::detach_claims(scope, kind, key, live).await?
            {
                return Ok(Removal::Left(reason));
            }
            scope.deletion(key)?.send(kind, live, scope.action.propagation.unwrap_or("Background")).await?;
            Ok::<_, Failure>(Removal::Gone)
        };
        let requests: Vec<_> = of_one_kind.iter().map(remove).collect();
        let outcomes: Vec<_> = stream::iter(requests).buffered(IN_FLIGHT).collect().await;
        for (Unwanted { key, .. }, outcome) in of_one_kind.iter().zip(outcomes) {
            removals.push((key.clone(), outcome.unwrap_or_else(|failure| Removal::Failed(failure.about(key)))));
        }
    }
    // An instance can't be read once an earlier try has deleted its CRD.
    for index in 0..removals.len() {
        let (key, removal) = &removals[index];
        if !going.contains(key) && *removal != Removal::Gone && went_with_its_crd(key, &removals, &catalog) {
            removals[index].1 = Removal::Gone;
        }
    }
    Ok(Pruned::Done(removals))
}

/// A CRD is named `<plural>.<group>`, but for a kind that is no longer served only the group can be compared.
fn went_with_its_crd(instance: &ObjectKey, removals: &[(ObjectKey, Removal)], catalog: &Catalog) -> bool {
    let crds = removals.iter().filter(|(key, removal)| key.is_crd() && *removal == Removal::Gone);
    crds.filter_map(|(crd, _)| crd.name.split_once('.')).any(|(plural, group)| {
        group == instance.group && catalog.kind_of(instance).is_none_or(|kind| kind.plural == plural)
    })
}

/// Reads an object. The inner error says what has become of one that isn't to be deleted. A passing fault is the outer
/// error and stops everything, because the object may be one that has to go first.
async fn examine<'a>(
    scope: &Scope,
    catalog: &'a Catalog,
    key: &ObjectKey,
    claim: Claim,
) -> Result<Result<Unwanted<'a>, Removal>, Failure> {
    let Some(kind) = catalog.kind_of(key) else {
        return Ok(Err(match catalog.is_unsure(&key.group) {
            true => Removal::Failed(Failure::transient(format!("{key}: discovery of {} is failing", key.group))),
            false => Removal::Left("the cluster no longer serves its kind".into()),
        }));
    };
    let live = match scope.api.get(&kind.path_of(key)).await {
        Ok(Some(live)) => live,
        Ok(None) => return Ok(Err(Removal::Gone)),
        Err(error) if may_pass(&error, &key.group, catalog) => return Err(error.into()),
        Err(error) => return Ok(Err(Removal::Failed(Failure::from(error).about(key)))),
    };
    // Whoever forges a record can't also make Helm the manager of an object that they may not write.
    let is_helms = fields::entries(&live).iter().any(|entry| entry["manager"] == "helm");
    let proven = claim != Claim::Alleged || is_helms || ownership::is_labelled(&live, &scope.id);
    Ok(if owner::of(scope, &live).await? != Belongs::ToUs || !proven {
        Err(Removal::Left("it isn't this release's".into()))
    } else if is_kept(&live) {
        Err(Removal::Left(KEPT.into()))
    } else if !scope.deletable.contains(key) {
        Err(Removal::Left("it wasn't among the objects that were to be deleted".into()))
    } else {
        Ok(Unwanted { key: key.clone(), kind, live })
    })
}

fn runs_pods(key: &ObjectKey) -> bool {
    key.group == "apps" || key.is("", "Pod") || key.is("", "ReplicationController")
}

/// Whether an object has a finalizer that may need some of the `others` in order to run.
fn goes_first(Unwanted { key, live, .. }: &Unwanted<'_>, others: &[Unwanted<'_>]) -> bool {
    let is_built_in = |name: &str| {
        ["foregroundDeletion", "orphan"].contains(&name)
            || name.split('/').next().is_some_and(|domain| domain.ends_with("kubernetes.io"))
    };
    if items(&live["metadata"]["finalizers"]).iter().all(|name| is_built_in(text(name))) {
        return false;
    }
    // A controller is made of these, or they can't go while its Pods run.
    let comes_later = runs_pods(key)
        || key.is_crd()
        || key.group == "rbac.authorization.k8s.io"
        || ["Namespace", "ServiceAccount", "PersistentVolumeClaim", "PersistentVolume"]
            .iter()
            .any(|kind| key.is("", kind));
    // A custom resource's finalizer may need anything, such as a Secret or a right.
    !comes_later && (key.group.contains('.') || others.iter().any(|other| runs_pods(&other.key)))
}

/// Deletes the objects that [go first](goes_first), and awaits each for `timeout`. Those that are settled move from
/// `unwanted` to `removals`. One that the server refuses to delete stays, as a webhook among the rest may be the cause.
async fn finalize_first(
    scope: &Scope,
    catalog: &Catalog,
    wanted: &StillWanted,
    unwanted: &mut Vec<Unwanted<'_>>,
    removals: &mut Vec<(ObjectKey, Removal)>,
) -> Result<Completion, Failure> {
    let first: Vec<_> = unwanted.iter().filter(|object| goes_first(object, unwanted)).collect();
    if first.len() == unwanted.len() {
        return Ok(Completion::Done);
    }
    let delete = async |Unwanted { key, kind, live }: &Unwanted<'_>| {
        if !is_being_deleted(live) {
            if wanted.keeps_claims(scope) && owned_claims::detach_claims(scope, kind, key, live).await?.is_some() {
                return Ok(None);
            }
            match scope.deletion(key)?.send(kind, live, scope.action.propagation.unwrap_or("Background")).await {
                Err(error) if may_pass(&error, &key.group, catalog) => return Err(Failure::from(error).about(key)),
                Err(_) => return Ok(None),
                Ok(()) => {}
            }
        }
        let is_same = |now: &Value| now["metadata"]["uid"] == live["metadata"]["uid"];
        Ok(Some(scope.read(kind, key).await?.filter(is_same)))
    };
    let requests: Vec<_> = first.iter().map(|object| delete(object)).collect();
    let outcomes: Vec<_> = stream::iter(requests).buffered(IN_FLIGHT).collect().await;
    let mut settled = BTreeMap::new();
    for (Unwanted { key, .. }, outcome) in first.into_iter().zip(outcomes) {
        match outcome? {
            None => None,
            Some(None) => settled.insert(key.clone(), Removal::Gone),
            Some(Some(lingering)) => match await_finalizers(scope, key, &lingering) {
                Some(waiting) => return Ok(waiting),
                None => settled.insert(key.clone(), Removal::Left("its finalizers have not run in time".into())),
            },
        };
    }
    unwanted.retain(|object| !settled.contains_key(&object.key));
    removals.extend(settled);
    Ok(Completion::Done)
}

/// None once the time is up.
fn await_finalizers(scope: &Scope, key: &ObjectKey, live: &Value) -> Option<Completion> {
    let left = scope.time_left(&live["metadata"]["deletionTimestamp"]);
    match scope.await_deletion(key, live).ok()? {
        Completion::Waiting { what, .. } if ownership::is_labelled(live, &scope.id) => {
            Some(Completion::Waiting { what, at_most: left.min(LONGEST_WAIT) })
        }
        polled => Some(polled),
    }
}
