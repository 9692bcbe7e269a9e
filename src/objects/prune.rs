//! Deleting objects that a release no longer wants, and only those that are still its own.

use std::collections::BTreeMap;

use futures::{StreamExt, stream};
use serde_json::Value;

use super::owner::{self, Belongs};
use super::{IN_FLIGHT, Scope};
use crate::cluster::Catalog;
use crate::failure::Failure;
use crate::fields::{self, ownership};
use crate::manifest::{ObjectKey, uninstall_order};
use crate::storage::Claim;

#[derive(Debug, PartialEq)]
pub enum Removal {
    Gone,
    /// It stays, for this reason.
    Left(&'static str),
    Failed(Failure),
}

pub const KEPT: &str = "helm.sh/resource-policy: keep";

pub fn is_kept(object: &Value) -> bool {
    let policy = object["metadata"]["annotations"]["helm.sh/resource-policy"].as_str();
    policy.is_some_and(|policy| policy.trim().eq_ignore_ascii_case("keep"))
}

/// Deletes in Helm's order, the objects of one kind together. One that fails doesn't stop the rest.
pub async fn remove(scope: &Scope, objects: BTreeMap<ObjectKey, Claim>) -> Result<Vec<(ObjectKey, Removal)>, Failure> {
    let mut catalog = scope.catalog().await?;
    if objects.keys().any(|key| catalog.kind_of(key).is_none()) {
        catalog = scope.discovery.refresh().await?;
    }
    let mut objects = Vec::from_iter(objects);
    objects.sort_by_key(|(key, _)| uninstall_order(&key.kind));
    let mut removals: Vec<(ObjectKey, Removal)> = Vec::new();
    for of_one_kind in objects.chunk_by(|a, b| a.0.kind == b.0.kind) {
        let remove = async |key: &ObjectKey, claim: Claim| {
            let went_with_its_crd =
                removals.iter().any(|(crd, removal)| *removal == Removal::Gone && defines(crd, key, &catalog));
            if went_with_its_crd { Ok(Removal::Gone) } else { remove_one(scope, &catalog, key, claim).await }
        };
        let requests: Vec<_> = of_one_kind.iter().map(|(key, claim)| remove(key, *claim)).collect();
        let outcomes: Vec<_> = stream::iter(requests).buffered(IN_FLIGHT).collect().await;
        for ((key, _), outcome) in of_one_kind.iter().zip(outcomes) {
            removals.push((key.clone(), outcome.unwrap_or_else(|failure| Removal::Failed(failure.about(key)))));
        }
    }
    Ok(removals)
}

/// Whether `crd` defines the kind of `instance`. A CRD is named `<plural>.<group>`, but for a kind that is no longer
/// served only the group can be compared.
fn defines(crd: &ObjectKey, instance: &ObjectKey, catalog: &Catalog) -> bool {
    crd.is_crd()
        && crd.name.split_once('.').is_some_and(|(plural, group)| {
            group == instance.group && catalog.kind_of(instance).is_none_or(|kind| kind.plural == plural)
        })
}

async fn remove_one(scope: &Scope, catalog: &Catalog, key: &ObjectKey, claim: Claim) -> Result<Removal, Failure> {
    let Some(kind) = catalog.kind_of(key) else {
        if catalog.is_unsure(&key.group) {
            return Err(Failure::transient(format!("discovery of {} is failing", key.group)));
        }
        return Ok(Removal::Left("the cluster no longer serves its kind"));
    };
    let Some(live) = scope.api.get(&kind.path_of(key)).await? else { return Ok(Removal::Gone) };
    // Whoever forges a record can't also make Helm the manager of an object that they may not write.
    let is_helms = fields::entries(&live).iter().any(|entry| entry["manager"] == "helm");
    let proven = claim != Claim::Alleged || is_helms || ownership::is_labelled(&live, &scope.id);
    if owner::of(scope, &live).await? != Belongs::ToUs || !proven {
        return Ok(Removal::Left("it isn't this release's"));
    }
    if is_kept(&live) {
        return Ok(Removal::Left(KEPT));
    }
    if live["metadata"]["deletionTimestamp"].is_null() {
        scope.api.delete(&kind.path_of(key), &live).await?;
    }
    Ok(Removal::Gone)
}
