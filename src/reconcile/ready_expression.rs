//! `readyExpr`: what the expression may see of a dependency, and whether it holds.
//!
//! Whoever writes the expression learns its outcome, and could so guess at anything that it sees.

use serde_json::{Map, Value, json};

use super::Release;
use crate::api::Owner;
use crate::api::expression::Expression;
use crate::blocking::in_background;
use crate::failure::{Failure, Reason};
use crate::manifest::items;

/// The fields of `metadata` that say nothing of the spec.
const PLAIN_METADATA: [&str; 8] =
    ["name", "namespace", "uid", "generation", "resourceVersion", "creationTimestamp", "deletionTimestamp", "labels"];
/// A longer annotation may be a copy of the spec in some encoding.
const LONGEST_ANNOTATION: usize = 128;

/// What is still waited for, in words. None if the expression holds for the dependency's present generation.
pub async fn unmet(
    release: &Release<'_>,
    expression: &Expression,
    resource: &Value,
) -> Result<Option<String>, Failure> {
    let dependency = Owner::of(resource);
    let outline = if may_read(release, &dependency).await? { None } else { Some(outline_of(resource)) };
    let variables = json!({"dep": outline.as_ref().unwrap_or(resource), "self": release.resource});
    let expression = expression.clone();
    // A generation that keeps failing never counts as observed, although the conditions are about it.
    let mut observations = items(&resource["status"]["conditions"]).iter().chain([&resource["status"]]);
    let is_current = observations.any(|part| part["observedGeneration"] == resource["metadata"]["generation"]);
    Ok(match in_background(move || expression.evaluate(|name| variables.get(name))).await? {
        Ok(true) if is_current => None,
        Ok(_) => Some(format!("{dependency} to meet its readyExpr")),
        Err(error) if error.is_limit() => {
            return Err(Failure::new(Reason::LimitExceeded, error).about(format!("the readyExpr for {dependency}")));
        }
        Err(error) if outline.is_some() => Some(format!(
            "{dependency} to meet its readyExpr ({error}; it sees only metadata and status, as the release's account \
             may not read that resource)"
        )),
        Err(error) => Some(format!("{dependency} to meet its readyExpr ({error})")),
    })
}

/// Whether the dependency is in the resource's own namespace, or the release's account may read it.
async fn may_read(release: &Release<'_>, dependency: &Owner) -> Result<bool, Failure> {
    let Release { context, desired, .. } = release;
    let namespace = &desired.owner.namespace;
    let Some(account) = context.settings.account(desired).filter(|_| dependency.namespace != *namespace) else {
        return Ok(true);
    };
    let catalog = context.cluster.catalog().await?;
    let Some(kind) = catalog.preferred(&dependency.group, &dependency.kind) else { return Ok(false) };
    let api = context.cluster.api.as_account(namespace, account);
    match api.get(&kind.path(&dependency.namespace, &dependency.name)).await {
        Err(error) if error.lacks_right() => Ok(false),
        read => Ok(read?.is_some()),
    }
}

/// A resource's metadata and status, without the parts that may repeat its spec.
fn outline_of(resource: &Value) -> Value {
    let mut metadata = resource["metadata"].as_object().cloned().unwrap_or_default();
    metadata.retain(|field, _| PLAIN_METADATA.contains(&field.as_str()));
    if let Some(mut annotations) = resource["metadata"]["annotations"].as_object().cloned() {
        annotations.retain(|name, text| !name.starts_with("evenkeel.dev/") && text.as_str().is_some_and(is_plain));
        metadata.insert("annotations".into(), annotations.into());
    }
    let mut status: Map<String, Value> = resource["status"].as_object().cloned().unwrap_or_default();
    status.remove("plan");
    // The message of a failure may quote the values.
    for condition in status.get_mut("conditions").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(message) = condition.get_mut("message") {
            *message = "".into();
        }
    }
    json!({"apiVersion": resource["apiVersion"], "kind": resource["kind"], "metadata": metadata, "status": status})
}

/// Whether an annotation is too simple to be a document, such as the copy that `kubectl apply` leaves.
fn is_plain(annotation: &str) -> bool {
    annotation.len() <= LONGEST_ANNOTATION && !annotation.contains(['{', '\n'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outline_has_nothing_that_repeats_the_spec() {
        let annotations = json!({
            "kubectl.kubernetes.io/last-applied-configuration": r#"{"spec":{"values":{"word":"hunter2"}}}"#,
            "evenkeel.dev/policy": "postRenderers: hunter2", "packed": "hunter2".repeat(40), "version": "1.2",
        });
        let outline = outline_of(&json!({
            "metadata": {"labels": {"tier": "db"}, "annotations": annotations, "managedFields": ["hunter2"]},
            "spec": {"values": {"word": "hunter2"}},
            "status": {"plan": "hunter2", "conditions": [{"type": "Ready", "message": "hunter2"}]},
        }));
        assert!(!outline.to_string().contains("hunter2"), "{outline}");
        assert_eq!(outline["metadata"], json!({"labels": {"tier": "db"}, "annotations": {"version": "1.2"}}));
        assert_eq!(outline["status"]["conditions"][0]["type"], "Ready");
    }
}
