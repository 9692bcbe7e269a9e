//! Parts of a schema that the CRDs of several kinds use.

use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

/// The schema of a map whose content is the chart's business. It may be null, because the API server makes it so when a
/// server-side apply empties it, and would then refuse that apply.
pub fn free_form(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"type": "object", "nullable": true, "x-kubernetes-preserve-unknown-fields": true})
}

/// Reads a [`free_form`] map.
pub fn null_as_empty<'de, D: Deserializer<'de>>(map: D) -> Result<Map<String, Value>, D::Error> {
    Option::deserialize(map).map(Option::unwrap_or_default)
}

pub const NAMESPACE_PATTERN: &str = "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$";
pub const NAME_PATTERN: &str = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$";
pub const DURATION_PATTERN: &str = r"^([0-9]{1,6}h)?([0-9]{1,6}m)?([0-9]{1,6}s)?([0-9]{1,6}ms)?$";
