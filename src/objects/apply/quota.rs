//! Whether a namespace's quotas will have room for an object once its predecessor is gone.

use serde_json::Value;

use super::refusal::try_create;
use crate::cluster::{ApiError, Kind, Selection};
use crate::failure::{Failure, Reason};
use crate::fields::quantity;
use crate::manifest::{ObjectKey, text};
use crate::objects::Scope;

/// Whether the quota that gave `refusal` would admit the object after `old` has given back what it uses.
pub(super) async fn is_freed_by(scope: &Scope, kind: &Kind, old: &Value, refusal: &ApiError) -> bool {
    // The server says what an object uses only when it refuses one, so the old object is tried as a new one too.
    let again = try_create(scope, kind, old, old).await.err();
    let (Some(words), Some(of_old)) = (refusal.exceeded_quota(), again.as_ref().and_then(ApiError::exceeded_quota))
    else {
        return false;
    };
    let requested = amounts(words, "requested");
    !requested.is_empty()
        && requested.iter().all(|(resource, wanted)| {
            let amount = |words, label| amounts(words, label).into_iter().find(|(name, _)| name == resource);
            match (amount(words, "used"), amount(of_old, "requested"), amount(words, "limited")) {
                (Some((_, used)), Some((_, freed)), Some((_, limit))) => used - freed + wanted <= limit * (1.0 + 1e-12),
                _ => false,
            }
        })
}

/// One list from `name, requested: pods=1,cpu=2, used: pods=3,cpu=2, limited: pods=3,cpu=3`.
fn amounts<'a>(words: &'a str, label: &str) -> Vec<(&'a str, f64)> {
    let list = words.split(", ").find_map(|part| part.strip_prefix(label)?.strip_prefix(": ")).unwrap_or_default();
    let pairs = list.split(',').filter_map(|pair| pair.split_once('='));
    pairs.map(|(resource, amount)| (resource, quantity(&amount.into()).unwrap_or(f64::NAN))).collect()
}

/// Fails if a quota is past a limit on objects of this kind, or on the Pods that one makes. A dry run meets only the first
/// quota that objects, and no Pod. An account that may not list quotas goes by the dry run alone.
pub(super) async fn check_limits(scope: &Scope, kind: &Kind, key: &ObjectKey, body: &Value) -> Result<(), Failure> {
    if !kind.namespaced {
        return Ok(());
    }
    let selection = Selection::new(Kind::new("v1", "ResourceQuota", "resourcequotas", true), &key.namespace);
    let quotas = match scope.api.list(&selection).await {
        Err(error) if error.lacks_right() => return Ok(()),
        listed => listed?,
    };
    let count = format!("count/{}.{}", kind.plural, kind.group);
    let makes_pods = key.is("", "Pod") || body["spec"]["template"]["spec"]["containers"].is_array();
    let is_used = |resource: &str| {
        let amount = resource.strip_prefix("requests.").or(resource.strip_prefix("limits.")).unwrap_or(resource);
        resource == count.trim_end_matches('.')
            || kind.group.is_empty() && resource == kind.plural
            || makes_pods && body["spec"]["replicas"] != 0 && ["pods", "count/pods", "cpu", "memory"].contains(&amount)
    };
    // A quota with scopes may count other Pods than these.
    let is_general = |quota: &&Value| quota["spec"]["scopes"].is_null() && quota["spec"]["scopeSelector"].is_null();
    for quota in quotas.iter().filter(is_general) {
        let limits = quota["status"]["hard"].as_object().into_iter().flatten();
        for (resource, limit) in limits.filter(|(resource, _)| is_used(resource)) {
            let used = &quota["status"]["used"][resource];
            if quantity(used).zip(quantity(limit)).is_some_and(|(used, limit)| used > limit) {
                let (name, used, limit) = (text(&quota["metadata"]["name"]), text(used), text(limit));
                let message = format!("exceeded quota: {name}, used: {resource}={used}, limited: {resource}={limit}");
                return Err(Failure::new(Reason::Denied, message));
            }
        }
    }
    Ok(())
}
