//! What a render takes over from earlier revisions. This is a part of the pin's stored format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::secrets::{self, SecretKey, Secrets};
use crate::manifest::digest;
use crate::template::Call;

/// The pin keeps this many bytes of the values that the release no longer has. The shortest go in first.
const MOST_RETIRED: usize = 128 << 10;

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Kept {
    /// What some calls return, by their names.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub results: BTreeMap<String, String>,
    /// The keys whose deployed value no call's result brings back.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) substitutes: BTreeMap<SecretKey, Substitute>,
    /// The values of keys that earlier revisions had. A volume that they open may outlast them.
    #[serde(skip_serializing_if = "Secrets::is_empty")]
    pub retired: Secrets,
    /// A digest of the names of the render's calls; empty if it made none. None if the pin doesn't say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<String>,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub(super) struct Substitute {
    /// The digest of the value that the chart renders. Any other value stays as it is, so that no change is hidden.
    pub of: String,
    #[serde(with = "hex")]
    pub value: Vec<u8>,
}

impl Substitute {
    pub fn new(rendered: &[u8], value: Vec<u8>) -> Self {
        Self { of: digest(&rendered), value }
    }
}

impl Kept {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether a render with this is the same as one without.
    pub fn changes_nothing(&self) -> bool {
        self.results.is_empty() && self.substitutes.is_empty()
    }

    pub(super) fn digest_of(calls: &[Call]) -> String {
        match calls {
            [] => String::new(),
            _ => digest(&Vec::from_iter(calls.iter().map(|call| &call.name))),
        }
    }

    pub fn note_calls(&mut self, calls: &[Call]) {
        self.calls = Some(Self::digest_of(calls));
    }

    /// Puts the substitutes into a rendered document, and returns whether it has changed.
    pub fn substitute(&self, document: &mut Value, target_namespace: &str) -> bool {
        if self.substitutes.is_empty() {
            return false;
        }
        let mut has_changed = false;
        if let Some(Value::Array(items)) = document.get_mut("items") {
            for item in items {
                has_changed |= self.substitute(item, target_namespace);
            }
        }
        if !secrets::is_secret(document) {
            return has_changed;
        }
        for (key, rendered) in secrets::values(document) {
            let substitute = self.substitutes.get(&SecretKey::of(document, &key, target_namespace));
            if let Some(substitute) = substitute.filter(|substitute| substitute.of == digest(&rendered)) {
                secrets::set(document, &key, &substitute.value);
                has_changed = true;
            }
        }
        has_changed
    }

    /// Remembers those of the `earlier` values whose keys are not among the `present` ones.
    pub fn retire(&mut self, earlier: Secrets, present: &Secrets) {
        let mut all = Vec::from_iter(earlier.or(std::mem::take(&mut self.retired)).0);
        all.retain(|(key, _)| present.get(key).is_none());
        all.sort_by_key(|(_, content)| content.bytes.len());
        let mut size = 0;
        for (key, content) in all {
            size += key.secret.len() + key.key.len() + content.bytes.len();
            if size > MOST_RETIRED {
                break;
            }
            self.retired.0.insert(key, content);
        }
    }
}
