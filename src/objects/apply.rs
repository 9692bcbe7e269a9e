//! Making one live object what the manifest says, and no more than that.

use std::time::Duration;

use serde_json::{Value, json};

use super::owner::{self, Belongs};
use super::{Completion, Object, Scope, autoscaling, crds, nulls};
use crate::api::policy::OnImmutable;
use crate::cluster::{ApiError, Kind};
use crate::failure::{Culprit, Failure, Reason};
use crate::fields::ceded::{self, Ceded};
use crate::fields::{Path, drift, ownership, replicas, surplus};
use crate::manifest::ObjectKey;

/// How often a write is tried when the object keeps changing between the read and the write.
const RACES: usize = 6;

/// One object to apply, and what is known around it.
pub struct ApplyRequest<'a> {
    pub object: &'a Object,
    /// The rest of the manifest.
    pub siblings: &'a [Object],
    /// The object's bodies in the last successful revision and in the attempts since.
    pub earlier: Vec<&'a Value>,
    /// Whether this very body was the last to be applied. Then only drift calls for a request.
    pub unchanged: bool,
    /// Fields that keep their live value this once.
    pub contested: Vec<Path>,
}

impl<'a> ApplyRequest<'a> {
    pub fn new(object: &'a Object, siblings: &'a [Object]) -> Self {
        Self { object, siblings, earlier: Vec::new(), unchanged: false, contested: Vec::new() }
    }

    /// The body to send, given the live object.
    pub async fn body(&self, scope: &Scope, live: Option<&Value>) -> Result<Value, Failure> {
        let mut body = nulls::accepted_body(scope, self.object).await?;
        ownership::mark(&mut body, &scope.id, &scope.target_namespace);
        let Some(live) = live else { return Ok(body) };
        let mut ceded = Ceded::of(&self.object.key, &self.object.body, &scope.policy.drift);
        ceded.left.extend(self.contested.iter().cloned());
        let autoscaled =
            !ceded.left.contains(&replicas()) && autoscaling::governs(scope, self.object, live, self.siblings).await?;
        ceded.left.extend(autoscaled.then(replicas));
        if ceded.respect(&mut body, live, &self.earlier) {
            // A rule may cover all of `metadata`, but our watches need the label, and an apply may not name managers.
            if self.contested.is_empty() {
                ownership::label(&mut body, &scope.id);
            }
            body["metadata"].as_object_mut().map(|metadata| metadata.remove("managedFields"));
            // Without the uid, an object that was deleted meanwhile would be created from a stale reading.
            for field in ["resourceVersion", "uid"] {
                body["metadata"][field] = live["metadata"][field].clone();
            }
        }
        Ok(body)
    }
}

pub enum Applied {
    /// The object as it now is.
    Live(Value),
    /// The old object is being deleted, and must be gone first.
    Blocked(Completion),
}

/// Labels a live object and takes over Helm's fields in it.
pub async fn claim(scope: &Scope, kind: &Kind, key: &ObjectKey, live: &Value) -> Result<Value, ApiError> {
    let claimed = scope.api.merge(&kind.path_of(key), &ownership::takeover(live, &scope.id)).await?;
    scope.note(key, &claimed);
    Ok(claimed)
}

pub async fn apply(scope: &Scope, request: &ApplyRequest<'_>) -> Result<Applied, Failure> {
    let key = &request.object.key;
    crds::await_definition(scope, request.object, request.siblings).await?;
    let kind = scope.kind_for(request.object).await?;
    let _turn = match scope.tracked() {
        Some(tracked) => Some(tracked.turn(key).await),
        None => None,
    };
    let mut tries = 0;
    loop {
        tries += 1;
        let live = scope.read(&kind, key).await?;
        match (try_once(scope, request, &kind, live.as_ref()).await?, live) {
            (Ok(live), _) => return Ok(Applied::Live(live)),
            (Err(error), _) if error.is_conflict() && tries < RACES => {}
            (Err(error), Some(live))
                if error.says(422, &[".rollingUpdate"])
                    && tries < RACES
                    && let Some(patch) = ownership::take_stale_strategy(&request.object.body, &live) =>
            {
                if scope.api.merge(&kind.path_of(key), &patch).await.is_err_and(|error| !error.is_conflict()) {
                    return Err(Failure::from(error).about(key));
                }
            }
            // The server takes a moment to learn a schema that this release has just changed.
            (Err(error), _) if error.is_untypeable() && key.group.contains('.') && tries < RACES => {
                tokio::time::sleep(Duration::from_millis(100 * tries as u64)).await;
            }
            (Err(error), Some(live)) if error.is_immutable() && tries < RACES => {
                if let waiting @ Completion::Waiting { .. } =
                    delete_to_recreate(scope, request, &kind, &live, error).await?
                {
                    return Ok(Applied::Blocked(waiting));
                }
            }
            (Err(error), Some(live)) if request.unchanged && tries < RACES => {
                let is_refused = |name: &str| error.says(422, &[&format!(".{name}")]);
                let Some(cleared) =
                    surplus::without_alternatives(&request.body(scope, Some(&live)).await?, &live, is_refused)
                else {
                    return Err(Failure::from(error).about(key));
                };
                if rewrite(scope, &kind, key, &live, &cleared).await.is_err_and(|error| !error.is_conflict()) {
                    return Err(Failure::from(error).about(key));
                }
            }
            (Err(error), _) => return Err(Failure::from(error).about(key)),
        }
    }
}

/// Turns `live` into `edited`, unless it has changed meanwhile. Unlike an apply, this can remove others' fields.
async fn rewrite(scope: &Scope, kind: &Kind, key: &ObjectKey, live: &Value, edited: &Value) -> Result<Value, ApiError> {
    let operations = live.as_object().into_iter().flatten().filter_map(|(field, was)| {
        let path = Path::default().field(field).to_string();
        match edited.get(field) {
            None => Some(json!({"op": "remove", "path": path})),
            // `metadata` carries the version that was read.
            Some(is) => (is != was || field == "metadata").then(|| json!({"op": "replace", "path": path, "value": is})),
        }
    });
    let operations: Value = operations.collect();
    scope.api.patch(&kind.path_of(key), &operations).await.inspect(|written| scope.note(key, written))
}

/// Makes one try at applying. The inner error is the server's refusal of a write, which the caller may get around.
async fn try_once(
    scope: &Scope,
    request: &ApplyRequest<'_>,
    kind: &Kind,
    live: Option<&Value>,
) -> Result<Result<Value, ApiError>, Failure> {
    let key = &request.object.key;
    let claimed;
    let mut live = live;
    if let Some(found) = live {
        let is_ours = owner::unless_anothers(scope, kind, key, found).await? == Belongs::ToUs;
        if is_ours
            && (ceded::is_ignored(&scope.policy.drift, key)
                || request.unchanged && ceded::is_exempt(&scope.policy, found))
        {
            return Ok(if ownership::needs_claim(found, &scope.id) {
                claim(scope, kind, key, found).await
            } else {
                Ok(found.clone())
            });
        }
        if ownership::has_helm_fields(found) {
            claimed = match claim(scope, kind, key, found).await {
                Ok(claimed) => claimed,
                Err(error) => return Ok(Err(error)),
            };
            live = Some(&claimed);
        }
    }
    let body = request.body(scope, live).await?;
    if let Some(live) = live.filter(|live| request.unchanged && !drift::is_suspect(&body, live)) {
        return Ok(Ok(live.clone()));
    }
    let applied = scope.api.apply(&kind.path_of(key), &body).await.inspect(|applied| scope.note(key, applied));
    let cleared = applied.as_ref().ok().and_then(|live| {
        surplus::without_dropped(key, &request.object.body, &request.earlier, &scope.policy.drift, live)
    });
    Ok(match (applied, cleared) {
        (Ok(applied), Some(cleared)) => rewrite(scope, kind, key, &applied, &cleared).await,
        (applied, _) => applied,
    })
}

/// Deletes an object whose immutable field must change, if the policy allows that and its successor is valid.
async fn delete_to_recreate(
    scope: &Scope,
    request: &ApplyRequest<'_>,
    kind: &Kind,
    live: &Value,
    refusal: ApiError,
) -> Result<Completion, Failure> {
    let key = &request.object.key;
    let holds_data = ["PersistentVolumeClaim", "PersistentVolume", "Namespace"].iter().any(|kind| key.is("", kind));
    if scope.policy.on_immutable == OnImmutable::Fail || holds_data || key.is_crd() {
        return Err(immutable(request, live, refusal));
    }
    if live["metadata"]["deletionTimestamp"].is_null() {
        // The server finds that the name is taken only after it has validated and admitted the object.
        let successor = request.body(scope, None).await?;
        match scope.api.dry_run().create(&kind.collection(&key.namespace), &successor).await {
            Err(error) if !error.is_conflict() && !holds_its_own_place(&error) => {
                return Err(Failure::from(error).about(key));
            }
            _ => {}
        }
        // A StatefulSet's Pods go on under its successor, and its claims must never go with it.
        let keeps_dependents = key.is("apps", "StatefulSet")
            && (live["spec"]["selector"] == successor["spec"]["selector"]
                || live["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete");
        let propagation = if keeps_dependents { "Orphan" } else { "Background" };
        scope.api.delete_with(&kind.path_of(key), live, propagation).await.map_err(|e| Failure::from(e).about(key))?;
        tracing::info!(object = %key, "deleted, to be created again with another immutable field");
    }
    scope.read(kind, key).await?.map_or(Ok(Completion::Done), |lingering| scope.await_deletion(key, &lingering))
}

/// Whether the old object may cause this refusal, by using up an address or a quota.
fn holds_its_own_place(error: &ApiError) -> bool {
    error.says(422, &["already allocated"]) || error.says(403, &["exceeded quota"])
}

/// The failure for an immutable field. It names the fields that were to change, since the server may name only `spec`.
fn immutable(request: &ApplyRequest<'_>, live: &Value, refusal: ApiError) -> Failure {
    let spec = request.object.body["spec"].as_object().into_iter().flatten();
    let changed = spec.filter(|(field, wanted)| !drift::covers(wanted, &live["spec"][field]));
    let fields: Vec<String> = changed.map(|(field, _)| format!("spec.{field}")).collect();
    let changing = if fields.is_empty() { String::new() } else { format!(" (changing {})", fields.join(", ")) };
    let key = &request.object.key;
    Failure::new(Reason::ImmutableField, format!("{key}{changing}: {refusal}")).caused_by(Culprit::Object(key.clone()))
}
