//! The way back from the first upgrade of a release that someone else has installed.
//!
//! Whoever may write Secrets can forge a record, and a rollback would apply it with the release's rights. So such a record is
//! a way back only if the resource's status has its digest, or the cluster already holds what it says.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use crate::cluster::Kind;
use crate::failure::Failure;
use crate::fields::{self, ownership, repeats, replicas, sets};
use crate::manifest::manifest_hash;
use crate::objects::owner::{self, Belongs};
use crate::objects::{Object, Scope};
use crate::plan::writes::{self, Described};
use crate::plan::{State, Stored, tries};
use crate::reconcile::Release;
use crate::reconcile::assess::Candidate;
use crate::storage::{Entry, Provenance, Record, RecordStatus, Secrecy};

/// The pin's entry for the deployed record that `next` follows. None if the policy never goes back, or can't go there.
pub async fn way_back(release: &Release<'_>, stored: &Stored, next: &Candidate) -> Result<Option<Entry>, Failure> {
    let deployed = stored.deployed().and_then(|head| stored.record(head.revision));
    let is_anothers = |record: &&Arc<Record>| stored.last().is_none_or(|last| last.revision < record.version);
    let Some(record) = deployed.filter(is_anothers).filter(|_| tries::may_roll_back(&release.desired.policy)) else {
        return Ok(None);
    };
    // An earlier controller may have left a failed upgrade on top of it.
    let is_remembered = release.is_remembered(record);
    if !is_remembered && !is_held_by_cluster(release, stored, next).await? {
        return Ok(None);
    }
    let bodies = Vec::from_iter(release.objects_of(record, &[]).await?.into_iter().map(|object| object.body));
    let described = Described {
        provenance: Provenance::default(),
        generation: release.desired.generation,
        manifest_hash: manifest_hash(&bodies, &stored.pin.key),
        chart_version: release.scrub(&record.chart_field("version")),
        secrecy: next.secrecy.max(Secrecy::Values),
        summary: "taken as it was".into(),
    };
    Ok(Some(Entry {
        has_unvouched_hooks: !is_remembered,
        ..writes::adopted_entry(described, record, Timestamp::now())
    }))
}

/// Whether the newest record of a release without a pin is deployed, and the cluster holds exactly its objects.
async fn is_held_by_cluster(release: &Release<'_>, stored: &Stored, next: &Candidate) -> Result<bool, Failure> {
    let is_deployed = stored.newest().is_some_and(|head| head.status == RecordStatus::Deployed);
    let objects = &next.previous.deployed;
    if stored.state() != State::Unpinned || !is_deployed || objects.is_empty() {
        return Ok(false);
    }
    for object in objects {
        if !is_in_place(&release.scope, object).await? {
            return Ok(false);
        }
    }
    // A rollback deletes what the record lacks, so the record must not have left out an object that exists.
    for added in next.objects.iter().filter(|new| objects.iter().all(|old| old.key != new.key)) {
        if read(&release.scope, added).await?.is_some() {
            return Ok(false);
        }
    }
    Ok(true)
}

/// None if the object doesn't exist, or the release may not read it.
async fn read(scope: &Scope, object: &Object) -> Result<Option<(Kind, Value)>, Failure> {
    let catalog = scope.catalog().await?;
    let Some(kind) = object.kind(&catalog) else { return Ok(None) };
    match scope.api.get(&kind.path_of(&object.key)).await {
        Err(error) if error.lacks_right() => Ok(None),
        live => Ok(live?.map(|live| (kind.clone(), live))),
    }
}

/// Whether an object is the release's, has every value of its body, and has none from Helm that the body lacks. Its replicas
/// may differ if someone else has set them.
async fn is_in_place(scope: &Scope, object: &Object) -> Result<bool, Failure> {
    let Some((kind, live)) = read(scope, object).await? else { return Ok(false) };
    if owner::of(scope, &live).await? != Belongs::ToUs {
        return Ok(false);
    }
    let Some(mut described) = with_defaults(scope, &kind, object).await? else { return Ok(false) };
    if fields::last_writer(&live, &replicas()).is_some_and(|manager| !manager.starts_with("helm")) {
        replicas().set(&mut described, replicas().get(&live).cloned());
    }
    let entries = [&live, &described].into_iter().flat_map(fields::entries);
    let mut of_charts = entries.filter(|entry| fields::installs_charts(entry) && entry["subresource"].is_null());
    // The server moves `stringData` into `data`, where no manager holds it.
    let has_its_data = object.body["stringData"].is_null() || described["data"] == live["data"];
    Ok(has_its_data && of_charts.all(|entry| sets::agree_on(&entry["fieldsV1"], &described, &live)))
}

/// What the server would make of an object's body alone. None if it refuses the body.
async fn with_defaults(scope: &Scope, kind: &Kind, object: &Object) -> Result<Option<Value>, Failure> {
    let (mut key, mut body) = (object.key.clone(), repeats::collapsed(&object.body).into_owned());
    ownership::mark_as_helm(&mut body, &scope.id, &scope.target_namespace);
    // Under another name no field of the live object is merged in. The content of these kinds depends on their name.
    if !(key.is_crd() || key.is("", "Namespace") || key.is("apiregistration.k8s.io", "APIService")) {
        key.name = format!("e{:x}", fields::hash_of(&key.name));
        body["metadata"]["name"] = key.name.as_str().into();
    }
    match scope.api.dry_run().apply(&kind.path_of(&key), &body).await.map_err(Failure::from) {
        Err(failure) if failure.is_outage() => Err(failure),
        outcome => Ok(outcome.ok()),
    }
}
