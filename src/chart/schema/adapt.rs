//! Respells a schema for the `jsonschema` crate, and marks its links so that `effort` can count steps along them.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use super::effort::{MAX_LINKS, STEP};
use crate::chart::Error;
use crate::template::translate_pattern;
use crate::yaml::Map;

pub(super) const REFERENCES: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];
/// The keywords whose value maps names to subschemas.
const MAPS_OF_NAMES: [&str; 6] =
    ["properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"];
const NOT_IN_ADDRESSES: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b']')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// Returns how many links the schema has.
///
/// A reference may point anywhere, so every mapping is treated as a schema. The exceptions are the data under `const` and
/// `enum` and the maps of names, whose meaning a mark would change. A schema is refused if the validator might follow a
/// reference that stands in one of those, because nothing would bound that walk.
pub(super) fn adapt(schema: &mut Value) -> Result<usize, Error> {
    let mut walk = Walk::default();
    let links = walk.subschema(schema);
    if links > MAX_LINKS {
        return Err(Error::Invalid(format!("more than the limit of {MAX_LINKS} subschemas hold references")));
    }
    match walk.reference_to_unmarked.filter(|_| walk.has_unmarked_reference) {
        Some(address) => Err(Error::Invalid(format!(
            "the reference {address} leads to something that is no subschema, and that may hold further references"
        ))),
        None => Ok(links),
    }
}

#[derive(Default)]
struct Walk {
    has_unmarked_reference: bool,
    reference_to_unmarked: Option<String>,
}

impl Walk {
    /// Returns how many links it has marked.
    fn subschema(&mut self, schema: &mut Value) -> usize {
        let entries = match schema {
            Value::Array(items) => return items.iter_mut().map(|item| self.subschema(item)).sum(),
            Value::Object(entries) => entries,
            _ => return 0,
        };
        // Helm asserts nothing about content, and the root's draft serves for the whole schema.
        entries.retain(|key, value| {
            !(value.is_string() && ["$schema", "contentEncoding", "contentMediaType"].contains(&key.as_str()))
        });
        let links: usize = entries.iter_mut().map(|(key, value)| self.keyword(key, value)).sum();
        if links == 0 && !has_reference(entries) {
            return 0;
        }
        entries.insert(STEP.into(), json!({}));
        links + 1
    }

    fn keyword(&mut self, key: &str, value: &mut Value) -> usize {
        match (key, value) {
            (_, Value::String(address)) if key == "$id" || REFERENCES.contains(&key) => {
                if key != "$id" && leads_to_unmarked(address) {
                    self.reference_to_unmarked.get_or_insert_with(|| address.clone());
                }
                *address = utf8_percent_encode(address, NOT_IN_ADDRESSES).to_string();
                0
            }
            ("const", data) | ("enum", data @ Value::Array(_)) => {
                self.has_unmarked_reference |= holds_reference(data);
                0
            }
            (_, Value::Object(named)) if MAPS_OF_NAMES.contains(&key) => {
                self.has_unmarked_reference |= has_reference(named);
                if key == "patternProperties" {
                    translate_keys(named);
                }
                named.values_mut().map(|schema| self.subschema(schema)).sum()
            }
            (_, value) => self.subschema(value),
        }
    }
}

fn has_reference(entries: &Map) -> bool {
    REFERENCES.iter().any(|key| entries.get(*key).is_some_and(Value::is_string))
}

fn holds_reference(data: &Value) -> bool {
    match data {
        Value::Array(items) => items.iter().any(holds_reference),
        Value::Object(entries) => has_reference(entries) || entries.values().any(holds_reference),
        _ => false,
    }
}

/// Whether an address points into data, or at a map of names. Its pointer begins at a subschema, whichever that is.
fn leads_to_unmarked(address: &str) -> bool {
    let pointer = percent_decode_str(address.split_once('#').unwrap_or_default().1).decode_utf8_lossy();
    let mut segments = pointer.split('/').skip(1);
    while let Some(keyword) = segments.next() {
        if matches!(keyword, "const" | "enum") || MAPS_OF_NAMES.contains(&keyword) && segments.next().is_none() {
            return true;
        }
    }
    false
}

fn translate_keys(rules: &mut Map) {
    let translated = |pattern: String| translate_pattern(&pattern).map_or(pattern, |translation| translation.pattern);
    *rules = std::mem::take(rules).into_iter().map(|(pattern, rule)| (translated(pattern), rule)).collect();
}
