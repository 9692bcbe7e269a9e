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

/// The same JSON, spelt so that `serde_json` can pass over any part of it. That library takes one key for a message to
/// itself, and refuses even to skip a mapping that begins with it.
pub fn skippable_json(text: &[u8]) -> Cow<'_, [u8]> {
    const RESERVED: &str = "\"$serde_json::private::";
    if text.contains_str(RESERVED) {
        text.replace(RESERVED, r#""\u0024serde_json::private::"#).into()
    } else {
        text.into()
    }
}
