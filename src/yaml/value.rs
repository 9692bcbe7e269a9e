//! Mappings and values once they are read.

/// A mapping, as it crosses modules.
pub type Map = serde_json::Map<String, serde_json::Value>;

/// Merges `over` into `base` as Helm merges values files: mappings key by key, anything else replaced.
pub fn merge(base: &mut Map, over: Map) {
    use serde_json::Value::Object;
    if base.is_empty() {
        *base = over;
        return;
    }
    for (key, value) in over {
        match (base.get_mut(&key), value) {
            (Some(Object(below)), Object(above)) => merge(below, above),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}

/// How many lists and mappings lie inside each other at most.
pub fn depth(value: &serde_json::Value) -> usize {
    use serde_json::Value;
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(entries) => 1 + entries.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// A value's type as an error message names it.
pub fn type_name(value: &serde_json::Value) -> &'static str {
    use serde_json::Value;
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "text",
        Value::Array(_) => "a list",
        Value::Object(_) => "a mapping",
    }
}

/// A field of one of Helm's own structures, whose names it matches in any case. Null counts as absent.
pub fn field<'a>(map: &'a Map, name: &str) -> Option<&'a serde_json::Value> {
    let any_case = || map.iter().rev().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value);
    map.get(name).or_else(any_case).filter(|value| !value.is_null())
}
