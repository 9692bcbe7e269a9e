//! The page's addresses.
//!
//! Each has the token in its query. A cookie would also be sent to every other server on loopback, whatever its port.

use serde::{Deserialize, Serialize};

use crate::review::{Error, Summary};

pub struct Links {
    token: String,
}

/// One resource in one cluster.
#[derive(Clone, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Target {
    pub cluster: String,
    pub kind: String,
    #[serde(default)]
    pub namespace: String,
    pub name: String,
}

impl Links {
    pub fn with_new_token() -> Result<Self, Error> {
        let mut bytes = [0; 24];
        getrandom::fill(&mut bytes).map_err(|error| format!("there is no randomness for a token: {error}"))?;
        Ok(Self { token: hex::encode(bytes) })
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    pub fn is_token_in(&self, query: &str) -> bool {
        // These hashes are compared in constant time.
        let is_ours = |given: &str| blake3::hash(given.as_bytes()) == blake3::hash(self.token.as_bytes());
        url::form_urlencoded::parse(query.as_bytes()).any(|(name, value)| name == "token" && is_ours(&value))
    }

    pub fn to(&self, path: &str, query: &impl Serialize) -> String {
        let query = serde_urlencoded::to_string(query).unwrap_or_default();
        format!("{path}?{query}{}token={}", if query.is_empty() { "" } else { "&" }, self.token)
    }

    pub fn to_release(&self, summary: &Summary) -> String {
        self.to("/release", &Target::of(summary))
    }
}

impl Target {
    pub fn of(summary: &Summary) -> Self {
        let Summary { context, kind, namespace, name, .. } = summary;
        Self {
            cluster: context.clone().unwrap_or_default(),
            kind: kind.clone(),
            namespace: namespace.clone(),
            name: name.clone(),
        }
    }

    pub fn names(&self, summary: &Summary) -> bool {
        (&self.kind, &self.namespace, &self.name) == (&summary.kind, &summary.namespace, &summary.name)
    }

    /// An id for its element, by which the script finds that again.
    pub fn element_id(&self) -> String {
        format!("r{:x}", crate::fields::hash_of(self))
    }
}
