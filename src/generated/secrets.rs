//! The values in a manifest's Secrets.

use std::collections::BTreeMap;

use base64::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::manifest::text;

/// The API server takes no longer name of a namespace, a Secret or a key.
const LONGEST_NAME: usize = 253;

/// One key of one Secret. It is stored as `namespace/name/key`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(into = "String", from = "String")]
pub struct SecretKey {
    /// Empty for the release's target namespace, so that the key is the same after a move.
    pub namespace: String,
    pub secret: String,
    pub key: String,
}

impl SecretKey {
    pub(super) fn of(secret: &Value, key: &str, target_namespace: &str) -> Self {
        let namespace = text(&secret["metadata"]["namespace"]);
        Self {
            namespace: if namespace == target_namespace { String::new() } else { namespace.into() },
            secret: text(&secret["metadata"]["name"]).into(),
            key: key.into(),
        }
    }
}

impl From<SecretKey> for String {
    fn from(key: SecretKey) -> Self {
        [key.namespace, key.secret, key.key].join("/")
    }
}

impl From<String> for SecretKey {
    fn from(stored: String) -> Self {
        let mut parts = stored.splitn(3, '/').map(String::from);
        let mut next = || parts.next().unwrap_or_default();
        Self { namespace: next(), secret: next(), key: next() }
    }
}

/// A Secret's value, decoded.
#[derive(Clone, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Content {
    #[serde(with = "hex")]
    pub bytes: Vec<u8>,
    /// Whether the value has gone on under another key. It still comes back with its own key, but follows no further rename,
    /// where it would be a rival of that other key.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_renamed: bool,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
pub struct Secrets(pub(super) BTreeMap<SecretKey, Content>);

impl Secrets {
    /// The values of the Secrets among some objects.
    pub fn of<'a>(objects: impl IntoIterator<Item = &'a Value>, target_namespace: &str) -> Self {
        let mut all = BTreeMap::new();
        for secret in objects.into_iter().filter(|object| is_secret(object)) {
            // Each key has a copy of the Secret's name, so a long one would be multiplied.
            if ["name", "namespace"].iter().any(|field| text(&secret["metadata"][field]).len() > LONGEST_NAME) {
                continue;
            }
            for (key, value) in values(secret).into_iter().filter(|(key, _)| key.len() <= LONGEST_NAME) {
                all.insert(SecretKey::of(secret, &key, target_namespace), Content { bytes: value, is_renamed: false });
            }
        }
        Self(all)
    }

    /// Adds the keys of `other` that these lack.
    pub fn or(self, mut other: Self) -> Self {
        other.0.extend(self.0);
        other
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The bytes of all values together, and an allowance for each key.
    pub fn size(&self) -> usize {
        self.0.values().map(|content| content.bytes.len() + LONGEST_NAME).sum()
    }

    pub(super) fn get(&self, key: &SecretKey) -> Option<&[u8]> {
        self.0.get(key).map(|content| &*content.bytes)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&SecretKey, &[u8])> {
        self.0.iter().map(|(key, content)| (key, &*content.bytes))
    }
}

pub(super) fn is_secret(object: &Value) -> bool {
    object["kind"] == "Secret" && object["apiVersion"] == "v1"
}

/// A Secret's values as the API server reads them: `stringData` wins, and base64 may be wrapped over lines.
pub(super) fn values(secret: &Value) -> BTreeMap<String, Vec<u8>> {
    let entries = |field: &str| secret[field].as_object().into_iter().flatten();
    let mut all = BTreeMap::new();
    for (key, encoded) in entries("data") {
        if let Ok(decoded) = BASE64_STANDARD.decode(text(encoded).replace(['\r', '\n'], "")) {
            all.insert(key.clone(), decoded);
        }
    }
    all.extend(entries("stringData").map(|(key, plain)| (key.clone(), text(plain).into())));
    all
}

/// Sets a key of a Secret. It stays in `stringData` if it is there and the value is text.
pub(super) fn set(secret: &mut Value, key: &str, value: &[u8]) {
    if let Some(plain) = secret.get_mut("stringData").and_then(Value::as_object_mut)
        && plain.remove(key).is_some()
        && let Ok(value) = str::from_utf8(value)
    {
        plain.insert(key.into(), value.into());
        return;
    }
    if !secret["data"].is_object() {
        secret["data"] = Value::Object(Default::default());
    }
    secret["data"][key] = BASE64_STANDARD.encode(value).into();
}
