//! JSON that may nest as deep as YAML.

use std::borrow::Cow;

use bstr::ByteSlice;
use serde::de::Error as _;
use serde_json::de::{Deserializer, SliceRead};

use super::limits::MAX_DEPTH;
use crate::memory;

/// A deserializer whose limit on nesting is ours, and not `serde_json`'s 128 levels.
pub fn json_deserializer(text: &[u8]) -> Result<Deserializer<SliceRead<'_>>, serde_json::Error> {
    deserializer(text, MAX_DEPTH)
}

fn deserializer(text: &[u8], levels: usize) -> Result<Deserializer<SliceRead<'_>>, serde_json::Error> {
    if memory::measure_json(text).depth > levels {
        return Err(serde_json::Error::custom(format!("nested deeper than the limit of {levels} levels")));
    }

    let mut deserializer = Deserializer::from_slice(text);
    deserializer.disable_recursion_limit();
    Ok(deserializer)
}

/// Reads a text that is one JSON value.
pub fn read_json<T: serde::de::DeserializeOwned>(text: &[u8]) -> Result<T, serde_json::Error> {
    read_json_within(text, MAX_DEPTH)
}

/// As [`read_json`] with another limit on nesting, for a document that has values inside it.
pub fn read_json_within<T: serde::de::DeserializeOwned>(text: &[u8], levels: usize) -> Result<T, serde_json::Error> {
    let mut deserializer = deserializer(text, levels)?;
    let value = T::deserialize(&mut deserializer)?;
    deserializer.end().map(|()| value)
}

/// `serde_json` takes a mapping that begins with this key for a message to itself, and refuses even to skip it.
const RESERVED: &str = "{\"$serde_json::private::";
/// The same with a character in front of the key that Unicode assigns to nothing.
const MARKED: &str = "{\"\u{FDD2}$serde_json::private::";

/// Compact JSON, such as the API server writes, with each reserved key marked, so that any part of it can be passed over.
pub fn skippable_json(text: &[u8]) -> Cow<'_, [u8]> {
    if text.contains_str(RESERVED) { text.replace(RESERVED, MARKED).into() } else { text.into() }
}

/// Whether [`skippable_json`] has marked a key in this text, which then no longer says what its author wrote.
pub fn has_marked_key(text: &[u8]) -> bool {
    text.contains_str(MARKED)
}

/// Whether [`skippable_json`] has marked this key.
pub fn is_marked_key(key: &str) -> bool {
    key.starts_with(&MARKED["{\"".len()..])
}
