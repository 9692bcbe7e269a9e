//! Deleting an object whose immutable field must change, creating its successor, and putting it back if that fails.

use std::time::Duration;

use serde_json::Value;

use super::quota;
use super::refusal::{immutable, try_create};
use super::request::ApplyRequest;
use super::write::write;
use crate::cluster::{ApiError, Kind};
use crate::failure::Failure;
use crate::fields::Path;
use crate::manifest::{ObjectKey, is_being_deleted};
use crate::objects::{Completion, Scope, health};

/// The pauses, in milliseconds, between the tries to create an object in the place of one that was just deleted. A
/// quota, or the pool of addresses, learns of the deletion a moment later.
const PAUSES: [u64; 7] = [50, 150, 400, 800, 1600, 3000, 4000];

/// The labels by which the server ties Pods to one Job.
const JOB_LABELS: [&str; 2] = ["controller-uid", "batch.kubernetes.io/controller-uid"];

/// A live object that can't become what the manifest says, and that the policy lets us replace.
pub struct Outdated {
    pub(super) kind: Kind,
    pub(super) live: Value,
    /// What the server said against the change.
    pub(super) complaint: String,
}

impl Outdated {
    /// Fails unless the server would admit the successor once the old object is gone.
    pub async fn check(&self, scope: &Scope, request: &ApplyRequest<'_>) -> Result<(), Failure> {
        let (key, kind) = (&request.object.key, &self.kind);
        if is_being_deleted(&self.live) {
            return Ok(());
        }
        let successor = request.wanted(scope, None).await?.body;
        let admitted = match try_create(scope, kind, &successor, &self.live).await {
            Err(error) if error.exceeded_quota().is_none() => Err(error.into()),
            Err(error) if !quota::is_freed_by(scope, kind, &as_new(&self.live), &error).await => Err(error.into()),
            _ => quota::check_limits(scope, kind, key, &successor).await,
        };
        admitted.map_err(|failure| failure.about(format_args!("{key} is not replaced, as its successor is refused")))
    }

    /// Deletes the object, and says whether it is gone.
    pub async fn delete(&self, scope: &Scope, request: &ApplyRequest<'_>) -> Result<Completion, Failure> {
        let (key, live) = (&request.object.key, &self.live);
        if !is_being_deleted(live) {
            // A StatefulSet's Pods go on under its successor, and its claims must never go with it.
            let keeps_dependents = key.is("apps", "StatefulSet")
                && (live["spec"]["selector"] == request.object.body["spec"]["selector"]
                    || live["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete");
            let propagation = if keeps_dependents { "Orphan" } else { "Background" };
            let deleted = scope.deletion(key)?.send(&self.kind, live, propagation).await;
            deleted.map_err(|error| Failure::from(error).about(key))?;
            tracing::info!(object = %key, "deleted, to be created again with another immutable field");
        }
        let lingering = scope.read(&self.kind, key).await?;
        lingering.map_or(Ok(Completion::Done), |lingering| scope.await_deletion(key, &lingering))
    }

    /// Creates the deleted object again as it was, unless it was a task that had ended.
    pub async fn put_back(&self, scope: &Scope) -> Result<(), Failure> {
        let key = ObjectKey::of(&self.live);
        if key.is_task() && health::assess(&key, &self.live).has_ended() {
            return Ok(());
        }
        let (collection, body) = (self.kind.collection(&key.namespace), as_new(&self.live));
        scope.note(&key, &patiently(|| scope.api.create(&collection, &body)).await?);
        Ok(())
    }

    /// The failure for an object whose deletion the revision's plan didn't list.
    pub fn is_unplanned(&self, request: &ApplyRequest<'_>) -> Failure {
        immutable(request, &self.live, format_args!("{}; deleting it takes a plan that says so", self.complaint))
    }

    /// The failure for an object that isn't deleted again, because it was put back once.
    pub fn stays(&self, request: &ApplyRequest<'_>) -> Failure {
        let why = "it was put back when its successor was refused, and deleting it makes for another try";
        immutable(request, &self.live, format_args!("{}; {why}", self.complaint))
    }
}

/// Creates the request's object in the place of one that was deleted for it.
pub async fn create_successor(scope: &Scope, request: &ApplyRequest<'_>) -> Result<Value, Failure> {
    let (key, kind) = (&request.object.key, scope.kind_for(request.object).await?);
    let body = request.wanted(scope, None).await?.body;
    let created = patiently(|| write(&scope.api, &kind, key, &body)).await;
    created.inspect(|created| scope.note(key, created)).map_err(|error| Failure::from(error).about(key))
}

async fn patiently<F>(create: impl Fn() -> F) -> Result<Value, ApiError>
where
    F: Future<Output = Result<Value, ApiError>>,
{
    for pause in PAUSES {
        match create().await {
            Err(error) if error.exceeded_quota().is_some() || error.says(422, &["already allocated"]) => {}
            outcome => return outcome,
        }
        tokio::time::sleep(Duration::from_millis(pause)).await;
    }
    create().await
}

/// A live object without what belongs to this one instance of it.
fn as_new(live: &Value) -> Value {
    let (mut body, root) = (live.clone(), Path::default());
    let is_kept = |name: &str| ["name", "namespace", "labels", "annotations", "ownerReferences"].contains(&name);
    body["metadata"].as_object_mut().into_iter().for_each(|metadata| metadata.retain(|name, _| is_kept(name)));
    root.field("status").set(&mut body, None);
    if ObjectKey::of(live).is("batch", "Job") && live["spec"]["manualSelector"] != true {
        root.field("spec").field("selector").set(&mut body, None);
        for owner in [root.field("spec").field("template"), root] {
            JOB_LABELS.iter().for_each(|name| owner.field("metadata").field("labels").field(name).set(&mut body, None));
        }
    }
    body
}
