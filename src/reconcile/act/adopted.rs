//! The way back from the first upgrade of a release that someone else has installed.
//!
//! Whoever may write Secrets can forge a record, and a rollback would apply it with the release's rights. So such a record is
//! a way back only if the cluster already holds what it says.

use crate::storage::Provenance;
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
use crate::storage::{Entry, RecordStatus, Secrecy};

/// The pin's entry for the deployed record that `next` follows. None if the policy never goes back, or can't go there.
pub async fn way_back(release: &Release<'_>, stored: &Stored, next: &Candidate) -> Result<Option<Entry>, Failure> {
    let is_deployed = stored.newest().is_some_and(|head| head.status == RecordStatus::Deployed);
    let is_wanted = stored.state() == State::Unpinned && is_deployed && tries::may_roll_back(&release.desired.policy);
    let objects = &next.previous.deployed;
    let Some(record) = stored.newest_record().filter(|_| is_wanted && !objects.is_empty()) else { return Ok(None) };
    for object in objects {
        if !is_in_place(&release.scope, object).await? {
            return Ok(None);
        }
    }
    // A rollback deletes what the record lacks, so the record must not have left out an object that exists.
    for added in next.objects.iter().filter(|new| objects.iter().all(|old| old.key != new.key)) {
        if read(&release.scope, added).await?.is_some() {
            return Ok(None);
        }
    }
    let bodies = Vec::from_iter(objects.iter().map(|object| object.body.clone()));
    let described = Described {
        provenance: Provenance::default(),
        generation: release.desired.generation,
        manifest_hash: manifest_hash(&bodies, &stored.pin.key),
        chart_version: release.scrub(&record.chart_field("version")),
        secrecy: next.secrecy.max(Secrecy::Values),
        summary: "taken as it was".into(),
    };
    Ok(Some(Entry { has_unvouched_hooks: true, ..writes::adopted_entry(described, record, Timestamp::now()) }))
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
