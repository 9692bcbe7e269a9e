//! Rewrites what charts commonly say into a form that server-side apply accepts and stores unchanged.

use base64::prelude::*;
use serde_json::{Map, Value};

use crate::manifest::{ObjectKey, items, text};

/// Maps of the user's own keys, where a null stands for empty text.
const TEXT_MAPS: [&str; 6] = ["labels", "annotations", "data", "stringData", "matchLabels", "nodeSelector"];

/// Lists in which Helm 3 lets an entry repeat, with the fields that name an entry.
const KEYED_LISTS: [(&str, &[&str]); 4] = [
    ("env", &["name"]),
    ("imagePullSecrets", &["name"]),
    ("secrets", &["name"]),
    ("ports", &["containerPort", "protocol"]),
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
        match value {
            Value::Object(texts) if TEXT_MAPS.contains(&field.as_str()) => {
                texts.retain(|key, value| key != "$patch" || value != "replace");
                texts.values_mut().filter(|text| text.is_null()).for_each(|text| *text = "".into());
                return !texts.is_empty();
            }
            Value::Array(list) if field == "hostAliases" => join_aliases(list),
            Value::Array(list) => drop_repeats(field, list),
            _ => {}
        }
        tidy(value);
        // An apply replaces what we set before, which is what this directive asks of a patch.
        !(value.is_null() || field == "$patch" && value == "replace")
    });
}

/// Joins the host aliases that share an address. Both count in a Pod, whereas in other lists a repeat replaces the first.
fn join_aliases(list: &mut Vec<Value>) {
    for alias in std::mem::take(list) {
        let first = list.iter_mut().find(|first| first["ip"] == alias["ip"]);
        match first.and_then(|first| first.get_mut("hostnames")?.as_array_mut()) {
            Some(names) => names.extend_from_slice(items(&alias["hostnames"])),
            None => list.push(alias),
        }
    }
}

fn drop_repeats(field: &str, list: &mut Vec<Value>) {
    let Some((_, names)) = KEYED_LISTS.iter().find(|(name, _)| *name == field) else { return };
    let identity = |item: &Value| {
        let field =
            |name: &&str| if *name == "protocol" && item[name].is_null() { "TCP".into() } else { item[name].clone() };
        Some(names.iter().map(field).collect::<Vec<_>>()).filter(|identity| !identity.contains(&Value::Null))
    };
    let identities: Vec<_> = list.iter().map(identity).collect();
    let mut index = 0;
    list.retain(|_| {
        index += 1;
        identities[index - 1].is_none() || !identities[index..].contains(&identities[index - 1])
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
            ("{env: [{name: a, value: x}, {name: b}, {name: a}]}", "{env: [{name: b}, {name: a}]}"),
            (
                "{ports: [{containerPort: 1}, {containerPort: 1, protocol: UDP}, {containerPort: 1, protocol: TCP}]}",
                "{ports: [{containerPort: 1, protocol: UDP}, {containerPort: 1, protocol: TCP}]}",
            ),
            ("{ports: [{port: 1}, {port: 2}]}", "{ports: [{port: 1}, {port: 2}]}"),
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
