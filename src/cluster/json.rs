//! Reading whatever object the API server has accepted.
//!
//! The server takes JSON that nests 10,000 levels deep, and that grows eighty times over as a tree. A part of an object
//! that is past our limits is left out, and a placeholder stands for it. The rest stays usable, so that such an object
//! can still be named, watched and deleted. `Api` never sends a placeholder back.

use std::collections::BTreeMap;

use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::{Mutex, MutexGuard};

use crate::fields::hash_of;
use crate::{memory, yaml};

/// A placeholder is this text followed by a hash of what it stands for. Unicode assigns the first character to nothing.
pub(super) const PLACEHOLDER: &str = "\u{FDD1}omitted:";
/// Values may use all of their levels, and an object puts a few of its own around them.
const DEEPEST: usize = yaml::MAX_DEPTH + 32;
/// A part is a field such as `spec`, or a field of that, such as `spec.values`.
const LEVELS_OF_PARTS: usize = 2;
/// A mapping with more entries than this is left out whole, and not part by part.
const MOST_PARTS: usize = 256;
/// Below this length, a text's tree is too small to matter to the memory budget.
pub(super) const SMALL: usize = 32 << 10;

/// The most memory that one part may take. A pass makes several copies of it.
fn heaviest() -> usize {
    (yaml::MAX_VALUES_MEMORY + (4 << 20)).min(memory::budget().limit() / 12)
}

/// Reads one object. This never fails: text that is no JSON at all gives a placeholder.
pub fn read_object(text: &[u8]) -> Value {
    read_part(&yaml::skippable_json(text), 0)
}

fn read_part(text: &[u8], level: usize) -> Value {
    let is_light = text.len() < SMALL || memory::measure_json(text).bytes <= heaviest();
    if is_light
        && !yaml::has_marked_key(text)
        && let Ok(value) = yaml::read_json_within(text, DEEPEST)
    {
        return value;
    }
    let parts = (level < LEVELS_OF_PARTS).then(|| serde_json::from_slice::<BTreeMap<String, &RawValue>>(text));
    match parts {
        Some(Ok(parts)) if parts.len() <= MOST_PARTS => {
            let read = |(name, part): (String, &RawValue)| {
                let text = part.get().as_bytes();
                let value = if yaml::is_marked_key(&name) { placeholder_for(text) } else { read_part(text, level + 1) };
                (name, value)
            };
            parts.into_iter().map(read).collect()
        }
        _ => placeholder_for(text),
    }
}

fn placeholder_for(text: &[u8]) -> Value {
    format!("{PLACEHOLDER}{:x}", hash_of(text)).into()
}

/// About the most memory that [`read_object`] takes for this text.
pub fn weight(text: &[u8]) -> usize {
    memory::measure_json(text).bytes.min(2 * heaviest())
}

/// A watch of the operator's own cluster never waits for memory, because all releases would wait with it. Instead the watches take turns at their
/// large objects, so that only one such tree exists at a time. Hold the guard until the object is dropped.
pub(super) async fn lock_if_large(text: &str) -> Option<MutexGuard<'static, ()>> {
    static LARGE: Mutex<()> = Mutex::const_new(());
    if text.len() < SMALL { None } else { Some(LARGE.lock().await) }
}

pub fn is_placeholder(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.starts_with(PLACEHOLDER))
}

/// Says which part of an object was left out, if one was.
pub fn omission(object: &Value) -> Option<String> {
    object.as_object()?.keys().find_map(|field| omission_in(object, field))
}

/// As [`omission`], for one of the object's fields. Managed fields are read as none when they are left out, and don't count.
pub fn omission_in(object: &Value, field: &str) -> Option<String> {
    let part = match &object[field] {
        Value::Object(parts) => {
            let (name, _) = parts.iter().find(|(name, part)| is_placeholder(part) && *name != "managedFields")?;
            format!("{field}.{name}")
        }
        whole => is_placeholder(whole).then(|| field.to_owned())?,
    };

    let (levels, mebibytes) = (yaml::MAX_DEPTH, heaviest().min(yaml::MAX_VALUES_MEMORY) >> 20);
    Some(format!("{part} can't be read within the limits of {levels} levels and {mebibytes} MiB of memory"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_part_that_is_past_a_limit_is_left_out() {
        let nested = |levels: usize| format!("{}1{}", r#"{"a":"#.repeat(levels), "}".repeat(levels));
        let heavy = format!("[{}1]", r#"{"k":1},"#.repeat(150_000));
        // The JSON library takes this key for a message to itself.
        let reserved = r#"{"$serde_json::private::RawValue":1}"#.to_owned();
        let read = |values: &str| {
            let text = format!(r#"{{"metadata":{{"name":"web"}},"spec":{{"suspend":true,"values":{values}}}}}"#);
            memory::with_stack(16 << 20, || read_object(text.as_bytes())).ok().unwrap()
        };
        assert_eq!(omission(&read(&nested(500))), None);
        for values in [nested(600), nested(9000), heavy, reserved] {
            let object = read(&values);
            assert!(omission(&object).unwrap().starts_with("spec.values "));
            assert!(object["metadata"]["name"] == "web" && object["spec"]["suspend"] == true);
        }
        assert_ne!(read(&nested(600)), read(&nested(601)));
    }

    #[test]
    fn the_json_librarys_own_key_is_never_read_as_something_else() {
        let object = read_object(br#"{"$serde_json::private::RawValue":"1","metadata":{"name":"web"}}"#);
        assert!(object["metadata"]["name"] == "web" && omission(&object).is_some());

        let in_text = serde_json::json!({"data": {"note": r#"{"$serde_json::private::RawValue":1}"#}});
        assert_eq!(read_object(in_text.to_string().as_bytes()), in_text);
    }
}
