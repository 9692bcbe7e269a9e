//! The stages that an upgrade waits for.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::duration::parse_duration;
use super::schema::{DURATION_PATTERN, NAME_PATTERN, NAMESPACE_PATTERN};
use super::values::SecretKeyRef;

pub const MOST_STAGES: usize = 16;
const MOST_VALUES: usize = 64;
const LONGEST_TEXT: usize = 253;

/// A resource in which an upgrade must have proven itself.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Stage {
    /// The resource's kind. Default: this resource's.
    #[schemars(length(min = 1, max = 63))]
    pub kind: Option<String>,
    /// The resource's name.
    #[schemars(length(min = 1, max = 253), pattern(NAME_PATTERN))]
    pub name: String,
    /// The resource's namespace. Default: this resource's.
    #[schemars(length(min = 1, max = 63), pattern(NAMESPACE_PATTERN))]
    pub namespace: Option<String>,
    /// The way to the resource's cluster. Default: the operator's own cluster.
    pub kube_config: Option<StageCluster>,
    /// How long the resource must have been Ready without a break. Default: 0s.
    #[schemars(length(min = 2, max = 32), pattern(DURATION_PATTERN))]
    pub soak: Option<String>,
    /// JSON pointers, such as /image/tag, to the values that must have been proven there too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64), inner(length(max = 253), pattern("^/")))]
    pub values: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StageCluster {
    /// A Secret with a kubeconfig whose credentials are inline. It is in this resource's namespace, or else in the operator's.
    pub secret_ref: SecretKeyRef,
}

impl Stage {
    pub fn soak(&self) -> Result<Duration, String> {
        self.soak
            .as_deref()
            .map_or(Ok(Duration::ZERO), parse_duration)
            .map_err(|why| format!("upgrades.after: soak: {why}"))
    }

    /// Fails for what a CRD would refuse, because no API server checks an annotation.
    pub fn check(&self) -> Result<(), String> {
        let is_name = |name: &&String| {
            (1..=LONGEST_TEXT).contains(&name.len())
                && name.starts_with(|first: char| first.is_ascii_alphanumeric())
                && name.chars().all(|character| character.is_ascii_alphanumeric() || ".-".contains(character))
        };
        let secret = self.kube_config.as_ref().map(|cluster| &cluster.secret_ref.name);
        let names = [Some(&self.name), self.kind.as_ref(), self.namespace.as_ref(), secret];
        if let Some(name) = names.into_iter().flatten().find(|name| !is_name(name)) {
            return Err(format!("upgrades.after: {name:.64?} is not a name"));
        }
        if self.values.len() > MOST_VALUES {
            return Err(format!("upgrades.after: an entry has more than the limit of {MOST_VALUES} values"));
        }
        if let Some(value) = self.values.iter().find(|value| !value.starts_with('/') || value.len() > LONGEST_TEXT) {
            return Err(format!("upgrades.after: {value:.64?} is not a JSON pointer such as /image/tag"));
        }
        self.soak().map(drop)
    }
}
