//! Whether the server would take one object, as far as dry runs can tell before the others are applied.

use super::refusal::{self, Blame};
use super::request::ApplyRequest;
use crate::cluster::ApiError;
use crate::failure::{Failure, Reason};
use crate::fields::{ceded, repeats};
use crate::objects::Scope;

/// What the server has against an object.
pub struct Objection {
    /// As applying would fail. Its message may quote values.
    pub failure: Failure,
    /// The fields that the server names.
    pub fields: Vec<String>,
    /// Whether the policy gets around it, by deleting the object and creating it again.
    pub is_replaced: bool,
}

/// Fails if the identity lacks a right, or the server gives no verdict. Nothing is stored.
pub async fn try_apply(scope: &Scope, request: &ApplyRequest<'_>) -> Result<Option<Objection>, Failure> {
    let (key, catalog) = (&request.object.key, scope.catalog().await?);
    let Some(kind) = request.object.kind(&catalog) else { return Ok(None) };
    let about = |error: ApiError| Failure::from(error).about(key);
    let live = scope.api.get(&kind.path_of(key)).await.map_err(about)?;
    if live.is_some()
        && (request.unchanged || ceded::is_ignored(&scope.drift(request.is_repair), key, &request.object.body))
    {
        return Ok(None);
    }
    let body = request.wanted(scope, live.as_ref()).await?.body;
    let refusal = match scope.api.dry_run().tersely().apply(&kind.path_of(key), &repeats::collapsed(&body)).await {
        Ok(_) => return Ok(None),
        Err(error) if error.lacks_right() => return Err(about(error)),
        // What is missing may be among the objects that are applied earlier.
        Err(error) if error.says(403, &["not found", "no PriorityClass"]) || error.code() == Some(404) => {
            return Ok(None);
        }
        Err(error) if error.is_conflict() || error.is_of_another_version() || error.says(500, &["webhook"]) => {
            return Ok(None);
        }
        Err(error) if matches!(error.code(), Some(400 | 403 | 422)) || error.is_untypeable() => error,
        Err(error) => return Err(about(error)),
    };
    let fields = refusal.causes().into_iter().map(|(field, _)| field.to_owned()).collect();
    let Some(live) = live else { return Ok(Some(Objection { failure: about(refusal), fields, is_replaced: false })) };
    let successor = request.wanted(scope, None).await?.body;
    let blame = refusal::blame(scope, kind, &successor, &live, &refusal).await?;
    let is_replaced = blame == Blame::ImmutableField && refusal::may_replace(scope, key);
    if blame == Blame::OtherFields
        || !is_replaced && !refusal::unrelated_drift(request, &body, &live, &refusal).is_empty()
    {
        return Ok(None);
    }
    let failure =
        if blame == Blame::ImmutableField { refusal::immutable(request, &live, refusal) } else { about(refusal) };
    Ok(Some(Objection { failure, fields, is_replaced }))
}

/// Whether applying a workload would give the live one another Pod template. If the server won't say, that is assumed.
pub async fn replaces_pods(scope: &Scope, request: &ApplyRequest<'_>) -> Result<bool, Failure> {
    let (key, catalog) = (&request.object.key, scope.catalog().await?);
    let Some(path) = request.object.kind(&catalog).map(|kind| kind.path_of(key)) else { return Ok(false) };
    let Some(live) = scope.api.get(&path).await? else { return Ok(false) };
    let wanted = request.wanted(scope, Some(&live)).await?;
    let template = ["f:spec", "f:template"].map(String::from);
    if wanted.leftovers.iter().any(|field| field.starts_with(&template)) || !repeats::are_in_place(&wanted.body, &live)
    {
        return Ok(true);
    }
    match scope.api.dry_run().apply(&path, &repeats::without(&wanted.body)).await.map_err(Failure::from) {
        Ok(applied) => Ok(applied["spec"]["template"] != live["spec"]["template"]),
        Err(failure) if failure.is_outage() => Err(failure.about(key)),
        Err(_) => Ok(true),
    }
}

impl Objection {
    /// A warning for a plan, which quotes no value.
    pub fn warning(&self, object: impl std::fmt::Display) -> String {
        let fields = if self.fields.is_empty() { String::new() } else { format!(" ({})", self.fields.join(", ")) };
        match self.failure.reason {
            _ if self.is_replaced => {
                format!("{object} changes an immutable field{fields}, so it is deleted and created again")
            }
            Reason::ImmutableField => format!("{object} changes an immutable field{fields}, so the upgrade will fail"),
            _ => format!("{object} is refused in a dry run{fields}"),
        }
    }
}
