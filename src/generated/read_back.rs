//! The keys of its own Secrets that a chart reads back with `lookup`. Their live values are the right ones.

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::*;
use serde_json::{Value, json};

use super::secrets::{self, Secrets};
use crate::manifest::{ObjectKey, text};

pub type ReadBack = BTreeMap<ObjectKey, BTreeSet<String>>;

/// A manifest's Secrets as `lookup` would find them if someone had changed every value.
pub struct Rotation {
    pub secrets: BTreeMap<ObjectKey, Value>,
    target_namespace: String,
}

impl Rotation {
    pub fn of(documents: &[Value], target_namespace: &str) -> Self {
        let mut all = BTreeMap::new();
        for (key, secret) in with_keys(documents, target_namespace) {
            let mut rotated = json!({"apiVersion": "v1", "kind": "Secret", "metadata": secret["metadata"], "data": {}});
            rotated["type"] = secret["type"].as_str().unwrap_or("Opaque").into();
            rotated["metadata"]["namespace"] = key.namespace.clone().into();
            for (name, mut value) in secrets::values(secret) {
                // A certificate must stay valid, as the chart may sign with it.
                value.push(if value.starts_with(b"-----BEGIN") { b'\n' } else { b'0' });
                rotated["data"][name] = BASE64_STANDARD.encode(value).into();
            }
            all.insert(key, rotated);
        }
        Self { secrets: all, target_namespace: target_namespace.into() }
    }

    /// The keys that have their changed value in the render that was shown these Secrets.
    pub fn read_back_by(&self, documents: &[Value]) -> ReadBack {
        let mut all = ReadBack::new();
        for (key, secret) in with_keys(documents, &self.target_namespace) {
            let Some(shown) = self.secrets.get(&key).map(secrets::values) else { continue };
            for (name, _) in secrets::values(secret).into_iter().filter(|(name, value)| shown.get(name) == Some(value))
            {
                all.entry(key.clone()).or_default().insert(name);
            }
        }
        all
    }

    /// Every key of some of these Secrets.
    pub fn keys_of(&self, is_chosen: impl Fn(&ObjectKey) -> bool) -> ReadBack {
        let chosen = self.secrets.iter().filter(|(key, _)| is_chosen(key));
        chosen.map(|(key, secret)| (key.clone(), secrets::values(secret).into_keys().collect())).collect()
    }
}

fn with_keys<'a>(documents: &'a [Value], target_namespace: &str) -> Vec<(ObjectKey, &'a Value)> {
    let with_key = |secret: &'a Value| {
        let metadata = &secret["metadata"];
        let namespace = Some(text(&metadata["namespace"])).filter(|own| !own.is_empty()).unwrap_or(target_namespace);
        (ObjectKey::new("", "Secret", namespace, text(&metadata["name"])), secret)
    };
    let is_named_secret = |object: &&Value| secrets::is_secret(object) && object["metadata"]["name"].is_string();
    documents.iter().filter(is_named_secret).map(with_key).collect()
}

/// The keys of one Secret that are read back.
#[derive(Clone, Copy)]
pub struct ReadBackKeys<'a> {
    /// None if it isn't known which they are. Every key is then taken to be one.
    pub keys: Option<&'a BTreeSet<String>>,
    /// The Secret as `lookup` showed it to the render that is being applied. A value that the chart has seen and replaced
    /// is meant to go.
    pub seen: Option<&'a Value>,
}

impl ReadBackKeys<'_> {
    /// The live values of these keys. What the Secret's other keys hold now may be drift.
    pub fn values_in(self, live: &Value, target_namespace: &str) -> Secrets {
        let mut values = Secrets::of([live], target_namespace);
        values.0.retain(|key, value| self.contains(&key.key) && !value.bytes.is_empty());
        values
    }

    fn contains(self, key: &str) -> bool {
        self.keys.is_none_or(|keys| keys.contains(key))
    }

    /// Gives these keys of a Secret's body their live values. A live key that is missing or empty is drift like any other.
    pub fn keep_live(self, body: &mut Value, live: &Value) {
        let wanted = secrets::values(body);
        let seen = self.seen.map(secrets::values).unwrap_or_default();
        for (key, value) in secrets::values(live) {
            let is_read_back = self.contains(&key) && seen.get(&key) != Some(&value);
            if is_read_back && !value.is_empty() && wanted.get(&key).is_some_and(|wanted| *wanted != value) {
                secrets::set(body, &key, &value);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_live_value_stays_unless_the_chart_has_seen_and_replaced_it() {
        let secret = |value: &str| json!({"stringData": {"password": value, "other": value}});
        let keys = BTreeSet::from(["password".to_owned()]);
        for (seen, expected) in [(None, "live"), (Some(secret("earlier")), "live"), (Some(secret("live")), "new")] {
            let mut body = secret("new");
            ReadBackKeys { keys: Some(&keys), seen: seen.as_ref() }.keep_live(&mut body, &secret("live"));
            assert_eq!(body["stringData"], json!({"password": expected, "other": "new"}));
        }
    }
}
