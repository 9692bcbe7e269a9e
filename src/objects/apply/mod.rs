//! Making one live object what the manifest says, and no more than that.

mod dry_run;
mod quota;
mod refusal;
mod replace;
mod request;
mod write;

use std::time::Duration;

use serde_json::{Value, json};

pub use self::dry_run::{Objection, replaces_pods, try_apply};
use self::refusal::Blame;
pub use self::replace::{Outdated, create_successor};
pub use self::request::ApplyRequest;
pub use self::write::{only_if_absent, write};
use super::crds::await_definition;
use super::owner::{self, Belongs};
use super::{Scope, autoscaling};
use crate::cluster::{Api, ApiError, Kind, json};
use crate::failure::Failure;
use crate::fields::lasting::Lasting;
use crate::fields::sets::Field;
use crate::fields::{self, alternatives, ceded, drift, ownership};
use crate::manifest::ObjectKey;

/// How often a write is tried while the object keeps changing under it, or each try clears another obstacle.
const TRIES: u64 = 8;

pub enum Applied {
    /// The object as it now is.
    Live(Value),
    /// The same, but it keeps a difference from the manifest that the server won't let us undo.
    Drifted(Value),
    Outdated(Outdated),
}

/// Labels a live object and takes over Helm's fields in it.
pub async fn take_over(scope: &Scope, kind: &Kind, key: &ObjectKey, live: &Value) -> Result<Value, ApiError> {
    let taken = scope.api.merge(&kind.path_of(key), &ownership::takeover(live, &scope.id, scope.managers())).await?;
    scope.note(key, &taken);
    Ok(taken)
}

/// Applies our label alone to an object that has lost its `managedFields`. The server then lists all its fields. None if
/// it hasn't lost them.
pub async fn start_tracking(
    api: &Api,
    scope: &Scope,
    kind: &Kind,
    key: &ObjectKey,
    live: &Value,
) -> Result<Option<Value>, ApiError> {
    // Managers that are too large to read still exist, and applying the label alone would then remove our fields.
    if !fields::entries(live).is_empty() || json::is_placeholder(&live["metadata"]["managedFields"]) {
        return Ok(None);
    }
    let metadata = json!({"name": live["metadata"]["name"], "uid": live["metadata"]["uid"]});
    let mut body = json!({"apiVersion": live["apiVersion"], "kind": live["kind"], "metadata": metadata});
    ownership::label(&mut body, &scope.id);
    write::send(api, kind, key, &body, Some(live), &[]).await.map(Some)
}

pub async fn apply(scope: &Scope, request: &ApplyRequest<'_>) -> Result<Applied, Failure> {
    let key = &request.object.key;
    await_definition(scope, request.object, request.siblings).await?;
    let kind = scope.kind_for(request.object).await?;
    let _lock = scope.lock(key).await;
    let mut attempt = Attempt { scope, kind, request: request.clone(), in_the_way: Vec::new() };
    if request.was_absent
        && let Some(live) = attempt.create().await?
    {
        return Ok(attempt.outcome(live, request));
    }
    let mut tries = 0;
    loop {
        tries += 1;
        let live = scope.read(&attempt.kind, key).await?;
        match attempt.try_once(live).await {
            Ok(live) => return Ok(attempt.outcome(live, request)),
            Err(Stop::Failed(failure)) => return Err(failure),
            Err(Stop::Refused(error)) if tries == TRIES => return Err(Failure::from(error).about(key)),
            Err(Stop::Refused(error)) if error.is_conflict() => {}
            // The server takes a moment to learn a schema that this release has just changed.
            Err(Stop::Refused(error)) if error.is_untypeable() && key.group.contains('.') => {
                tokio::time::sleep(Duration::from_millis(60 * tries)).await;
            }
            Err(Stop::Refused(error)) => {
                if let Some(outdated) = attempt.get_around(error).await? {
                    return Ok(Applied::Outdated(outdated));
                }
            }
        }
    }
}

/// Why a try has ended.
enum Stop {
    /// The server refused a write, and another try may get around that.
    Refused(ApiError),
    Failed(Failure),
}

impl From<ApiError> for Stop {
    fn from(error: ApiError) -> Self {
        Self::Refused(error)
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

/// A request, with what the server's refusals have taught so far.
struct Attempt<'a> {
    scope: &'a Scope,
    kind: Kind,
    request: ApplyRequest<'a>,
    /// Live fields beside which the server refuses ours.
    in_the_way: Vec<Field>,
}

impl Attempt<'_> {
    /// Creates the object without reading it first. None if it exists, or if the server has yet to learn its schema.
    async fn create(&self) -> Result<Option<Value>, Failure> {
        let Self { scope, kind, request, .. } = self;
        let key = &request.object.key;
        scope.tracked().inspect(|tracked| tracked.follow(kind, key));
        match self.send(&only_if_absent(request.wanted(scope, None).await?.body), None, &[]).await {
            Err(error) if error.is_conflict() || error.is_untypeable() => Ok(None),
            created => created.map(Some).map_err(|error| Failure::from(error).about(key)),
        }
    }

    async fn try_once(&self, live: Option<Value>) -> Result<Value, Stop> {
        let Self { scope, kind, request, .. } = self;
        let key = &request.object.key;
        let Some(mut live) = live else {
            return Ok(self.send(&request.wanted(scope, None).await?.body, None, &[]).await?);
        };
        let stake = owner::Stake::of_manifest(!request.earlier.is_empty());
        let is_ours = owner::unless_anothers(scope, kind, key, &live, stake).await? == Belongs::ToUs;
        let is_left = is_ours
            && (ceded::is_ignored(&scope.drift(request.is_repair), key, &request.object.body)
                || request.unchanged && ceded::is_exempt(&scope.policy, &live));
        let is_overridden = !is_left && scope.managers().override_any_of(&live);
        let has_other_name = scope.managers().have_other_name_in(&live);
        if ownership::has_helm_fields(&live)
            || is_overridden
            || has_other_name
            || is_left && ownership::needs_takeover(&live, &scope.id)
        {
            live = take_over(scope, kind, key, &live).await?;
        }
        if is_left {
            return Ok(live);
        }
        let mut wanted = request.wanted(scope, Some(&live)).await?;
        if request.unchanged && !is_overridden && wanted.leftovers.is_empty() && !drift::is_suspect(&wanted.body, &live)
        {
            return Ok(live);
        }
        if let Some(tracked) = start_tracking(&scope.api, scope, kind, key, &live).await? {
            live = tracked;
            scope.note(key, &live);
            wanted = request.wanted(scope, Some(&live)).await?;
        }
        if let Some(patch) = request.earlier.first().and_then(|old| autoscaling::back_to_v1(old, &wanted.body, &live)) {
            live = scope.api.merge(&kind.path_of(key), &patch).await?;
            wanted = request.wanted(scope, Some(&live)).await?;
        }
        wanted.leftovers.extend(self.in_the_way.iter().cloned());
        Ok(self.send(&wanted.body, Some(&live), &wanted.leftovers).await?)
    }

    async fn send(&self, body: &Value, live: Option<&Value>, leftovers: &[Field]) -> Result<Value, ApiError> {
        let key = &self.request.object.key;
        let written = write::send(&self.scope.api, &self.kind, key, body, live, leftovers).await?;
        self.scope.note(key, &written);
        Ok(written)
    }

    /// Prepares a try that avoids this refusal, or gives the object that is to be replaced, or fails.
    async fn get_around(&mut self, refusal: ApiError) -> Result<Option<Outdated>, Failure> {
        let (scope, key) = (self.scope, &self.request.object.key);
        let is_verdict = matches!(refusal.code(), Some(400 | 403 | 422)) && !refusal.lacks_right();
        let live =
            if is_verdict || refusal.is_of_another_version() { scope.read(&self.kind, key).await? } else { None };
        let Some(live) = live else { return Err(Failure::from(refusal).about(key)) };
        let body = self.request.wanted(scope, Some(&live)).await?.body;
        if refusal.is_of_another_version() {
            let patch = ownership::into_version(&body, &self.request.earlier, &live);
            return match scope.api.merge(&self.kind.path_of(key), &patch).await {
                Err(error) if !error.is_conflict() => Err(Failure::from(error).about(key)),
                _ => Ok(None),
            };
        }
        let successor = self.request.wanted(scope, None).await?.body;
        let blame = refusal::blame(scope, &self.kind, &successor, &live, &refusal).await.map_err(|f| f.about(key))?;
        if blame == Blame::ImmutableField && refusal::may_replace(self.scope, &self.request.object.key) {
            return Ok(Some(Outdated { kind: self.kind.clone(), live, complaint: refusal.to_string() }));
        }
        if blame == Blame::OtherFields {
            let found = alternatives::in_the_way(&body, &live, &refusal.causes());
            if !found.is_empty() {
                self.in_the_way.extend(found);
                return Ok(None);
            }
        }
        let drift = refusal::unrelated_drift(&self.request, &body, &live, &refusal);
        if drift.is_empty() {
            return Err(match blame {
                Blame::ImmutableField => refusal::immutable(&self.request, &live, refusal),
                _ => Failure::from(refusal).about(key),
            });
        }
        self.request.contested.extend(drift);
        Ok(None)
    }

    fn outcome(self, live: Value, asked: &ApplyRequest<'_>) -> Applied {
        let object = asked.object;
        let lasting = Lasting::unless_ceded(&object.key, &object.body, &live, &self.scope.policy.drift);
        let was_headless = asked.earlier.first().is_some_and(|deployed| deployed["spec"]["clusterIP"] == "None");
        if lasting == Some(Lasting::Headless)
            && was_headless
            && refusal::may_replace(self.scope, &self.request.object.key)
        {
            let complaint = "spec.clusterIP: a headless Service can't get an address".into();
            return Applied::Outdated(Outdated { kind: self.kind, live, complaint });
        }
        let has_given_way = self.request.contested.len() > asked.contested.len();
        if lasting.is_some() || has_given_way { Applied::Drifted(live) } else { Applied::Live(live) }
    }
}
