//! The schemas of HelmRelease and of the sources, from the short form in `schemas.yaml`.

use std::sync::LazyLock;

use serde_json::{Map, Value, json};

use crate::manifest::ObjectKey;
use crate::yaml;

static SPECS: LazyLock<Value> = LazyLock::new(|| yaml::read(include_str!("schemas.yaml")).unwrap_or_default());

fn spec_of(key: &ObjectKey) -> Option<&'static Value> {
    SPECS.get(format!("{}/{}", key.group, key.kind))
}

pub fn has_own_schema(key: &ObjectKey) -> bool {
    spec_of(key).is_some()
}

/// The schema of a whole object, as a CRD would have it.
pub fn own_schema(key: &ObjectKey) -> Option<Value> {
    Some(schema_of(&json!({"spec": spec_of(key)?})))
}

fn schema_of(short: &Value) -> Value {
    match short {
        Value::Object(fields) => {
            let required = Vec::from_iter(fields.keys().filter_map(|name| name.strip_suffix('!')));
            let property = |(name, inner): (&String, _)| (name.trim_end_matches('!').to_owned(), schema_of(inner));
            let mut schema = json!({"type": "object", "properties": Map::from_iter(fields.iter().map(property))});
            if !required.is_empty() {
                schema["required"] = required.into();
            }
            schema
        }
        Value::Array(items) => json!({"type": "array", "items": items.first().map(schema_of)}),
        other => match other.as_str().unwrap_or_default() {
            "text" => json!({"type": "string"}),
            "name" => json!({"type": "string", "minLength": 1, "maxLength": 253}),
            "flag" => json!({"type": "boolean"}),
            "number" => json!({"type": "integer"}),
            "duration" => json!({"type": "string", "pattern": r"^(\d+(\.\d+)?(ms|s|m|h))+$"}),
            "texts" => json!({"type": "object", "additionalProperties": {"type": "string"}}),
            "any" => json!({"x-kubernetes-preserve-unknown-fields": true}),
            choice => json!({"type": "string", "enum": Vec::from_iter(choice.split('|'))}),
        },
    }
}
