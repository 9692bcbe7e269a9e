//! Rewrites what charts commonly say into a form that server-side apply accepts and stores unchanged.

use base64::prelude::*;
use serde_json::{Map, Value};

use super::repeats::drop_idle;
use crate::manifest::{ObjectKey, text};

/// Maps of the user's own keys, where a null stands for empty text.
const TEXT_MAPS: [&str; 6] = ["labels", "annotations", "data", "stringData", "matchLabels", "nodeSelector"];

/// Lists of some groups' kinds in which an apply refuses a repeat, and validation doesn't.
const SETS: [(&str, &[&str]); 4] = [
    ("apiextensions.k8s.io", &["x-kubernetes-validations"]),
    ("discovery.k8s.io", &["addresses"]),
    ("flowcontrol.apiserver.k8s.io", &["verbs", "apiGroups", "resources", "namespaces", "nonResourceURLs"]),
    ("storage.k8s.io", &["volumeLifecycleModes"]),
];

/// Fields that the server sets, which exported manifests carry along.
const SERVER_METADATA: [&str; 6] =
    ["creationTimestamp", "resourceVersion", "uid", "generation", "managedFields", "selfLink"];

pub fn normalize(body: &mut Value, key: &ObjectKey) {
    // In a custom resource a null or a `$patch` may be data.
    let built_in = !key.group.contains('.') || key.group.ends_with(".k8s.io");
    if built_in && !key.is_crd() {
        tidy(body);
    }
    let Some(body) = body.as_object_mut() else { return };
    if let Some(Value::Object(metadata)) = body.get_mut("metadata") {
        metadata.retain(|field, _| !SERVER_METADATA.contains(&field.as_str()));
        tidy_map(metadata);
        drop_idle(metadata, &|name| name == "finalizers" || name == "ownerReferences");
    }
    if let Some((_, lists)) = SETS.iter().find(|(group, _)| *group == key.group) {
        drop_idle(body, &|name| lists.contains(&name));
    }
    if built_in {
        body.remove("status");
    }
    if key.is_secret() {
        encode_string_data(body);
    }
    if key.is("rbac.authorization.k8s.io", "ClusterRole") && body.contains_key("aggregationRule") {
        body.remove("rules");
    }
}

fn tidy(value: &mut Value) {
    match value {
        Value::Object(map) => tidy_map(map),
        Value::Array(list) => {
            list.retain(|item| {
                item.as_object().is_none_or(|map| map.len() != 1 || map.get("$patch").is_none_or(|p| p != "replace"))
            });
            list.iter_mut().for_each(tidy);
        }
        _ => {}
    }
}

fn tidy_map(map: &mut Map<String, Value>) {
    map.retain(|field, value| {
        if let Value::Object(texts) = value
            && TEXT_MAPS.contains(&field.as_str())
        {
            texts.retain(|key, value| key != "$patch" || value != "replace");
            texts.values_mut().filter(|text| text.is_null()).for_each(|text| *text = "".into());
            return !texts.is_empty();
        }
        tidy(value);
        // An apply replaces what we set before, which is what this directive asks of a patch.
        !(value.is_null() || field == "$patch" && value == "replace")
    });
}

/// Moves `stringData` into `data`. A key that was sent as `stringData` would stay after the chart drops it, and an
/// edit of it would go unnoticed.
fn encode_string_data(secret: &mut Map<String, Value>) {
    if let Some(Value::Object(data)) = secret.get_mut("data") {
        for value in data.values_mut().filter(|value| value.is_string()) {
            *value = text(value).replace(['\n', '\r'], "").into();
        }
    }
    // Anything but text is left for the server to refuse.
    if secret.get("stringData").and_then(Value::as_object).is_some_and(|plain| plain.values().all(Value::is_string))
        && secret.get("data").is_none_or(Value::is_object)
        && let Some(Value::Object(plain)) = secret.remove("stringData")
        && let Value::Object(data) = secret.entry("data").or_insert_with(|| Map::new().into())
    {
        data.extend(plain.into_iter().map(|(key, value)| (key, BASE64_STANDARD.encode(text(&value)).into())));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::read_object;

    #[test]
    fn charts_are_read_as_helm_3_would_send_them() {
        for (written, sent) in [
            ("{kind: Secret, data: {a: eA==}, stringData: {a: z, b: null}}", "{kind: Secret, data: {a: eg==, b: ''}}"),
            ("{spec: {replicas: null, strategy: {$patch: replace, type: R}}}", "{spec: {strategy: {type: R}}}"),
            ("{metadata: {finalizers: [a, b, a]}}", "{metadata: {finalizers: [a, b]}}"),
            ("{metadata: {annotations: {}, creationTimestamp: null}}", "{metadata: {}}"),
            (
                "{apiVersion: x.dev/v1, spec: {a: null, $patch: replace}}",
                "{apiVersion: x.dev/v1, spec: {a: null, $patch: replace}}",
            ),
        ] {
            let mut body = read_object(written).unwrap();
            let key = ObjectKey::of(&body);
            normalize(&mut body, &key);
            assert_eq!(body, read_object(sent).unwrap(), "{written}");
        }
    }
}
