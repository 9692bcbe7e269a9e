//! Whether a workload's `replicas` are an autoscaler's to set, and what an autoscaler keeps across its API versions.

use serde_json::Value;

use super::{Object, Scope};
use crate::cluster::Selection;
use crate::failure::Failure;
use crate::fields::{self, Managed, replicas};

/// Whether applying `object` would take `replicas` from an autoscaler, be it among its `siblings` or in the cluster.
/// `was_set` says that an earlier manifest had the field.
pub async fn governs(
    scope: &Scope,
    object: &Object,
    live: &Value,
    siblings: &[Object],
    was_set: bool,
) -> Result<bool, Failure> {
    let (key, path) = (&object.key, replicas());
    let would_change = match (path.get(&object.body), path.get(live)) {
        (Some(wanted), Some(found)) => wanted != found,
        (None, Some(_)) => was_set || path.managed_by(fields::ours(live)) != Managed::Not,
        (_, None) => false,
    };
    if !would_change {
        return Ok(false);
    }
    let targets_it = |autoscaler: &Value| {
        let target = &autoscaler["spec"]["scaleTargetRef"];
        target["name"] == key.name.as_str() && target["kind"].as_str().unwrap_or("Deployment") == key.kind
    };
    if siblings.iter().any(|sibling| sibling.key.namespace == key.namespace && targets_it(&sibling.body)) {
        return Ok(true);
    }
    let catalog = scope.catalog().await?;
    let Some(kind) = catalog.preferred("autoscaling", "HorizontalPodAutoscaler") else { return Ok(false) };
    if let Some(listener) = scope.listener() {
        listener.listen_for_specs(kind, &key.namespace);
    }
    match scope.api.list(&Selection::new(kind.clone(), &key.namespace)).await {
        Ok(autoscalers) => Ok(autoscalers.iter().any(targets_it)),
        // An account that may not list autoscalers can still see who scaled its workload.
        Err(error) if error.lacks_right() => Ok(fields::last_writer(live, &path) == Some("kube-controller-manager")),
        Err(error) => Err(error.into()),
    }
}

/// The merge patch that takes out of an autoscaler what its old manifest set in `autoscaling/v2`, when the new one is in
/// `autoscaling/v1`. That version shows those fields as annotations, which no apply removes.
pub fn back_to_v1(old: &Value, new: &Value, live: &Value) -> Option<Value> {
    let is_move = old["apiVersion"] == "autoscaling/v2" && new["apiVersion"] == "autoscaling/v1";
    let annotation = |field: &str| {
        let name = format!("autoscaling.alpha.kubernetes.io/{field}");
        let has = |object: &Value| !object["metadata"]["annotations"][&name].is_null();
        (is_move && !old["spec"][field].is_null() && has(live) && !has(new)).then_some((name, Value::Null))
    };
    let dropped: serde_json::Map<_, _> = ["metrics", "behavior"].into_iter().filter_map(annotation).collect();
    (!dropped.is_empty()).then(|| serde_json::json!({"metadata": {"annotations": dropped}}))
}
