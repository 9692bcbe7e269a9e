//! The labels, annotations and managed fields that say which release a live object belongs to.

use serde_json::{Value, json};

use super::managers::{self, MANAGER};
use crate::api::ReleaseId;
use crate::manifest::text;

/// Our watches select by this label. Its value is [`ReleaseId::label`].
pub const RELEASE_LABEL: &str = "evenkeel.dev/release";
const NAME_ANNOTATION: &str = "meta.helm.sh/release-name";
const NAMESPACE_ANNOTATION: &str = "meta.helm.sh/release-namespace";
/// Says which run made a hook's object, so that a restart neither runs the hook again nor takes an old object for it.
pub const RUN_ANNOTATION: &str = "evenkeel.dev/hook-run";

/// The target namespace and the name of the release that Helm's annotations give as an object's owner.
pub fn annotated_release(live: &Value) -> Option<(&str, &str)> {
    let [namespace, name] =
        [NAMESPACE_ANNOTATION, NAME_ANNOTATION].map(|key| text(&live["metadata"]["annotations"][key]));
    (!namespace.is_empty() && !name.is_empty()).then_some((namespace, name))
}

pub fn is_labelled(live: &Value, id: &ReleaseId) -> bool {
    live["metadata"]["labels"][RELEASE_LABEL] == id.label().as_str()
}

/// Adds our label to an object's body, whose `metadata` must be a map.
pub fn label(body: &mut Value, id: &ReleaseId) {
    body["metadata"]["labels"][RELEASE_LABEL] = id.label().into();
}

/// Adds our label and Helm's marks of ownership to an object's body, whose `metadata` must be a map.
pub fn mark(body: &mut Value, id: &ReleaseId, target_namespace: &str) {
    label(body, id);
    let metadata = &mut body["metadata"];
    metadata["labels"]["app.kubernetes.io/managed-by"] = "Helm".into();
    metadata["annotations"][NAME_ANNOTATION] = id.name.as_str().into();
    metadata["annotations"][NAMESPACE_ANNOTATION] = target_namespace.into();
}

/// Whether an entry of `managedFields` is Helm's. On an object that is new to us, that includes an operator with Helm
/// inside, which wrote the ownership annotations under its own name.
fn is_helms(entry: &Value, live: &Value) -> bool {
    let manager = text(&entry["manager"]);
    let annotated = !entry["fieldsV1"]["f:metadata"]["f:annotations"][format!("f:{NAME_ANNOTATION}")].is_null();
    let embeds_helm = annotated
        && manager != MANAGER
        && !manager.starts_with("kubectl")
        && live["metadata"]["labels"][RELEASE_LABEL].is_null();
    entry["subresource"].is_null() && (manager == "helm" || embeds_helm)
}

pub fn has_helm_fields(live: &Value) -> bool {
    managers::entries(live).iter().any(|entry| is_helms(entry, live))
}

/// Whether [`takeover`] would change the object.
pub fn needs_claim(live: &Value, id: &ReleaseId) -> bool {
    !is_labelled(live, id) || has_helm_fields(live)
}

/// The merge patch that labels `live` and makes Helm's fields ours, so that a field which the chart drops goes.
pub fn takeover(live: &Value, id: &ReleaseId) -> Value {
    let mut patch = json!({"metadata": {"resourceVersion": live["metadata"]["resourceVersion"]}});
    label(&mut patch, id);
    if has_helm_fields(live) {
        let (taken, mut kept): (Vec<&Value>, Vec<&Value>) =
            managers::entries(live).iter().partition(|entry| is_helms(entry, live) || managers::is_ours(entry));
        let mut set = json!({"f:metadata": {"f:labels": {format!("f:{RELEASE_LABEL}"): {}}}});
        taken.iter().for_each(|entry| unite(&mut set, &entry["fieldsV1"]));
        let ours = json!({
            "manager": MANAGER, "operation": "Apply", "fieldsType": "FieldsV1", "fieldsV1": set,
            "apiVersion": live["apiVersion"], "time": taken.iter().map(|entry| entry["time"].as_str()).max(),
        });
        kept.push(&ours);
        patch["metadata"]["managedFields"] = json!(kept);
    }
    patch
}

/// The merge patch that makes a workload's defaulted `rollingUpdate` ours, if `body` turns to another strategy.
///
/// The server refuses the two together, and an apply removes only what its manager holds.
pub fn take_stale_strategy(body: &Value, live: &Value) -> Option<Value> {
    let field = ["strategy", "updateStrategy"].into_iter().find(|field| {
        let wanted = &body["spec"][field];
        matches!(text(&wanted["type"]), "Recreate" | "OnDelete") && wanted["rollingUpdate"].is_null()
    })?;
    let stale = live["spec"][field]["rollingUpdate"].as_object().filter(|_| body["apiVersion"] == "apps/v1")?;
    let mut entries = managers::entries(live).to_vec();
    let ours = entries.iter_mut().find(|entry| managers::is_ours(entry))?;
    let held: Value = stale.keys().map(|name| (format!("f:{name}"), json!({}))).collect();
    unite(&mut ours["fieldsV1"], &json!({"f:spec": {format!("f:{field}"): {"f:rollingUpdate": held}}}));
    Some(json!({"metadata": {"resourceVersion": live["metadata"]["resourceVersion"], "managedFields": entries}}))
}

fn unite(set: &mut Value, other: &Value) {
    if let (Value::Object(set), Value::Object(other)) = (set, other) {
        for (name, inner) in other {
            unite(set.entry(name).or_insert_with(|| json!({})), inner);
        }
    }
}
