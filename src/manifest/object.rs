//! Naming the objects that a manifest holds.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use base64::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// An object's identity. It has no API version: a chart may move an object from one to another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(into = "String", try_from = "String")]
pub struct ObjectKey {
    pub group: String,
    pub kind: String,
    /// Empty for a cluster-scoped object.
    pub namespace: String,
    pub name: String,
}

impl ObjectKey {
    pub fn new(group: &str, kind: &str, namespace: &str, name: &str) -> Self {
        Self { group: group.into(), kind: kind.into(), namespace: namespace.into(), name: name.into() }
    }

    /// The key of an object as the API server returned it.
    pub fn of(live: &Value) -> Self {
        let (metadata, (group, _)) = (&live["metadata"], split_api_version(text(&live["apiVersion"])));
        Self::new(group, text(&live["kind"]), text(&metadata["namespace"]), text(&metadata["name"]))
    }

    /// The kind, the namespace if there is one, and the name.
    pub fn title(&self) -> String {
        let Self { kind, namespace, name, .. } = self;
        if namespace.is_empty() { format!("{kind} {name}") } else { format!("{kind} {namespace}/{name}") }
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.group == group && self.kind == kind
    }

    pub fn is_crd(&self) -> bool {
        self.is("apiextensions.k8s.io", "CustomResourceDefinition")
    }

    pub fn is_secret(&self) -> bool {
        self.is("", "Secret")
    }

    /// Whether this is a PersistentVolume, or a claim to one.
    pub fn is_volume(&self) -> bool {
        self.is("", "PersistentVolumeClaim") || self.is("", "PersistentVolume")
    }

    /// Whether objects of this kind run and then end.
    pub fn is_task(&self) -> bool {
        self.is("batch", "Job") || self.is("", "Pod")
    }
}

impl fmt::Display for ObjectKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind, self.name)
    }
}

impl From<ObjectKey> for String {
    fn from(key: ObjectKey) -> Self {
        [key.group, key.kind, key.namespace, key.name].join("/")
    }
}

impl TryFrom<String> for ObjectKey {
    type Error = &'static str;

    fn try_from(stored: String) -> Result<Self, Self::Error> {
        match stored.splitn(4, '/').collect::<Vec<_>>()[..] {
            [group, kind, namespace, name] => Ok(Self::new(group, kind, namespace, name)),
            _ => Err("an object key has four parts"),
        }
    }
}

/// A string's text; empty for anything else.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A list's items; none for anything else.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A live object's condition of this type. Null if it has none.
pub fn condition<'a>(live: &'a Value, kind: &str) -> &'a Value {
    items(&live["status"]["conditions"]).iter().find(|condition| condition["type"] == kind).unwrap_or(&Value::Null)
}

/// Line ends are passed over, as by the API server. kustomize wraps the base64 of a Secret that it generates.
pub fn decode_base64(text: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")).ok()
}

/// The data of a ConfigMap or a Secret, decoded. The error names a key whose base64 is malformed.
pub fn data_of(object: &Value) -> Result<BTreeMap<String, Vec<u8>>, String> {
    let (plain, encoded) = if object["kind"] == "Secret" { ("stringData", "data") } else { ("data", "binaryData") };
    let entries =
        |field: &str| object[field].as_object().into_iter().flatten().map(|(key, it)| (key.clone(), text(it)));
    let decoded = entries(encoded).map(|(key, value)| match decode_base64(value) {
        Some(bytes) => Ok((key, bytes)),
        None => Err(format!("the key {key} of {} is not valid base64", ObjectKey::of(object))),
    });
    // In a file, a Secret's `stringData` wins over its `data`.
    decoded.chain(entries(plain).map(|(key, value)| Ok((key, value.into())))).collect()
}

/// The lines of all texts in some values.
pub fn lines_in<'a>(values: impl IntoIterator<Item = &'a Value>) -> HashSet<&'a str> {
    let mut found = HashSet::new();
    let mut open = Vec::from_iter(values);
    while let Some(value) = open.pop() {
        match value {
            Value::Object(map) => open.extend(map.values()),
            Value::Array(list) => open.extend(list),
            Value::String(text) => found.extend(text.lines().map(str::trim)),
            _ => {}
        }
    }
    found
}

pub fn is_being_deleted(live: &Value) -> bool {
    !live["metadata"]["deletionTimestamp"].is_null()
}

pub fn has_finalizer(live: &Value, finalizer: &str) -> bool {
    items(&live["metadata"]["finalizers"]).iter().any(|present| present == finalizer)
}

/// The group and the version; the core group is empty.
pub fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

/// The objects in some documents: `List`s are opened, and empty documents left out.
pub fn flatten(documents: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let mut objects = Vec::new();
    for mut document in documents {
        let is_list = text(&document["kind"]).ends_with("List")
            && (document["items"].is_array() || document["metadata"]["name"].is_null());
        if is_list {
            if let Some(Value::Array(items)) = document.get_mut("items").map(Value::take) {
                objects.extend(flatten(items));
            }
        } else if !document.is_null() && document.as_object().is_none_or(|map| !map.is_empty()) {
            objects.push(document);
        }
    }
    objects
}

/// Whether a chart asks for an object to stay when its release no longer has it.
pub fn is_kept(object: &Value) -> bool {
    let policy = object["metadata"]["annotations"]["helm.sh/resource-policy"].as_str();
    policy.is_some_and(|policy| policy.trim().eq_ignore_ascii_case("keep"))
}
