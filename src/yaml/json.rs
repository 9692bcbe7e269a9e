//! JSON that may nest as deep as YAML.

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
