//! Why the server has refused to change a live object, as dry runs tell it.

use serde_json::Value;

use super::request::ApplyRequest;
use super::write::replacing;
use crate::api::policy::OnImmutable;
use crate::cluster::{ApiError, Kind};
use crate::failure::{Culprit, Failure, Reason};
use crate::fields::Path;
use crate::fields::drift::{self, covers};
use crate::manifest::{ObjectKey, items};
use crate::objects::Scope;

#[derive(PartialEq)]
pub(super) enum Blame {
    /// The object would be valid if it were new, but the live one can't become it.
    ImmutableField,
    /// The live object can become the manifest's, but not with the fields that it has beside ours.
    OtherFields,
    /// The manifest is invalid, or admission doesn't want it.
    Manifest,
}

/// Whether replacing an object of this kind would destroy data.
pub(super) fn holds_data(key: &ObjectKey) -> bool {
    key.is_crd() || ["PersistentVolumeClaim", "PersistentVolume", "Namespace"].iter().any(|kind| key.is("", kind))
}

pub fn may_replace(scope: &Scope, key: &ObjectKey) -> bool {
    scope.policy.on_immutable == OnImmutable::Recreate && !holds_data(key)
}

/// Tries `successor`, the manifest's object as a fresh install has it, as a new object and in place of the live one.
/// Each kind has its own words for an immutable field, and a CRD's author chooses any, so words count only in doubt.
pub(super) async fn blame(
    scope: &Scope,
    kind: &Kind,
    successor: &Value,
    live: &Value,
    refusal: &ApiError,
) -> Result<Blame, Failure> {
    let key = ObjectKey::of(live);
    let by_words = |otherwise| if refusal.sounds_immutable() { Blame::ImmutableField } else { otherwise };
    if !refusal.is_invalid() {
        return Ok(by_words(Blame::Manifest));
    }
    let is_known_valid = match try_create(scope, kind, successor, live).await {
        Ok(()) => true,
        Err(error) if error.is_invalid() => return Ok(by_words(Blame::Manifest)),
        // A quota is checked after validation.
        Err(error) => unless_outage(error)?.exceeded_quota().is_some(),
    };
    // Such an object may also refuse a change for now, as a CRD keeps a version that is still stored.
    if !is_known_valid || holds_data(&key) {
        return Ok(by_words(Blame::OtherFields));
    }
    let Err(error) = scope.api.dry_run().patch(&kind.path_of(&key), &replacing(live, successor).into()).await else {
        return Ok(Blame::OtherFields);
    };
    let error = unless_outage(error)?;
    let (before, again) = (refusal.causes(), error.causes());
    let is_same = before.iter().any(|(field, _)| again.iter().any(|(other, _)| names(field).eq(names(other))));
    Ok(if error.is_invalid() && (is_same || before.is_empty()) {
        Blame::ImmutableField
    } else {
        by_words(Blame::OtherFields)
    })
}

fn unless_outage(error: ApiError) -> Result<ApiError, Failure> {
    if matches!(error.code(), Some(400 | 403 | 405 | 422)) { Ok(error) } else { Err(error.into()) }
}

/// The steps to a field that are no index, whether the server or a JSON pointer spells it.
fn names(field: &str) -> impl Iterator<Item = &str> {
    field.split(['.', '/', '[', ']']).filter(|step| !step.is_empty() && step.parse::<usize>().is_err())
}

/// Asks whether the server would create `successor` if `old` didn't have its name and its addresses.
pub(super) async fn try_create(scope: &Scope, kind: &Kind, successor: &Value, old: &Value) -> Result<(), ApiError> {
    let (key, mut body) = (ObjectKey::of(old), successor.clone());
    if key.is("", "Service") {
        let pointers = ["/spec/clusterIP", "/spec/healthCheckNodePort", "/spec/ports/*/nodePort"];
        let held = pointers.iter().flat_map(|pointer| Path::expand(pointer, old)).filter_map(|path| path.get(old));
        let held: Vec<&Value> = held.chain(items(&old["spec"]["clusterIPs"])).filter(|held| *held != "None").collect();
        for path in pointers.iter().chain(&["/spec/clusterIPs"]).flat_map(|pointer| Path::expand(pointer, successor)) {
            if path.get(successor).is_some_and(|asked| held.contains(&asked.get(0).unwrap_or(asked))) {
                path.set(&mut body, None);
            }
        }
    }
    // The server finds that the name is taken only after it has validated and admitted the object.
    match scope.api.dry_run().create(&kind.collection(&key.namespace), &body).await {
        Err(error) if !error.is_conflict() => Err(error),
        _ => Ok(()),
    }
}

/// The refused fields that someone else has changed and that this revision doesn't change. They needn't hold it up.
pub(super) fn unrelated_drift(request: &ApplyRequest<'_>, body: &Value, live: &Value, refusal: &ApiError) -> Vec<Path> {
    let causes = refusal.causes();
    let is_refused = |path: &Path| {
        let pointer = path.to_string();
        let overlaps = |(field, _): &(&str, &str)| names(field).zip(names(&pointer)).all(|(a, b)| a == b);
        !pointer.starts_with("/metadata") && (causes.is_empty() || causes.iter().any(overlaps))
    };
    let is_unchanged = |path: &Path| {
        let wanted = path.get(&request.object.body);
        request.earlier.first().is_some_and(|deployed| path.get(deployed) == wanted)
    };
    let paths = drift::taken(body, live).into_iter().map(|difference| difference.path);
    paths.filter(|path| is_refused(path) && is_unchanged(path) && !request.contested.contains(path)).collect()
}

/// The failure for an immutable field. It names the fields that were to change, since the server may name only `spec`.
pub(super) fn immutable(request: &ApplyRequest<'_>, live: &Value, complaint: impl std::fmt::Display) -> Failure {
    let spec = request.object.body["spec"].as_object().into_iter().flatten();
    let changed = spec.filter(|(field, wanted)| !covers(wanted, &live["spec"][field]));
    let fields: Vec<String> = changed.map(|(field, _)| format!("spec.{field}")).collect();
    let changing = if fields.is_empty() { String::new() } else { format!(" (changing {})", fields.join(", ")) };
    let key = &request.object.key;
    Failure::new(Reason::ImmutableField, format!("{key}{changing}: {complaint}"))
        .caused_by(Culprit::Object(key.clone()))
}
