//! The way back from the first upgrade of a release that someone else has installed.
//!
//! Whoever may write Secrets can forge a record, and a rollback would apply it with the release's rights. So such a record is
//! a way back only if the cluster already holds what it says.

use jiff::Timestamp;

use crate::failure::Failure;
use crate::fields::{drift, replicas};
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
    let bodies = Vec::from_iter(objects.iter().map(|object| object.body.clone()));
    let described = Described {
        generation: release.desired.generation,
        manifest_hash: manifest_hash(&bodies, &stored.pin.key),
        chart_version: release.scrub(&record.chart_field("version")),
        secrecy: next.secrecy.max(Secrecy::Values),
        summary: "taken as it was".into(),
    };
    Ok(Some(Entry { has_unvouched_hooks: true, ..writes::adopted_entry(described, record, Timestamp::now()) }))
}

/// Whether an object is the release's, and has every value of its body. An autoscaler may have set its replicas.
async fn is_in_place(scope: &Scope, object: &Object) -> Result<bool, Failure> {
    let catalog = scope.catalog().await?;
    let Some(kind) = object.kind(&catalog) else { return Ok(false) };
    let live = match scope.api.get(&kind.path_of(&object.key)).await {
        Err(error) if error.lacks_right() => None,
        read => read?,
    };
    let Some(live) = live else { return Ok(false) };
    let mut body = object.body.clone();
    replicas().set(&mut body, None);
    Ok(drift::covers(&body, &live) && owner::of(scope, &live).await? == Belongs::ToUs)
}
