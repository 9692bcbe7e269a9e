//! How much memory a tree of JSON values takes. The figures err on the high side, by a factor of about two at most.

use bstr::ByteSlice;
use serde_json::{Map, Value};

/// A value or a key, with its share of the spare room in the collection that holds it.
pub const NODE_WEIGHT: usize = 56;
/// A list allocates room for four items at once.
pub const LIST_WEIGHT: usize = 80;
/// A mapping allocates room for eleven entries at once.
pub const MAPPING_WEIGHT: usize = 528;

/// The bytes that a value takes, apart from the keys and values inside it.
pub fn own_weight(value: &Value) -> usize {
    NODE_WEIGHT
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) if !items.is_empty() => LIST_WEIGHT,
            Value::Object(entries) if !entries.is_empty() => MAPPING_WEIGHT,
            _ => 0,
        }
}

/// The bytes that a value takes, and so a copy of it.
pub fn weigh(value: &Value) -> usize {
    match value {
        Value::Array(items) => own_weight(value) + items.iter().map(weigh).sum::<usize>(),
        Value::Object(entries) => weigh_map(entries),
        _ => own_weight(value),
    }
}

pub fn weigh_map(entries: &Map<String, Value>) -> usize {
    let inside: usize = entries.iter().map(|(key, value)| NODE_WEIGHT + key.len() + weigh(value)).sum();
    NODE_WEIGHT + inside + if entries.is_empty() { 0 } else { MAPPING_WEIGHT }
}

/// What a JSON text would be as a tree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct JsonSize {
    /// At least what [`weigh`] would give.
    pub bytes: usize,
    /// How many lists and mappings lie inside each other at most.
    pub depth: usize,
}

/// Measures JSON in one pass, without allocating or recursing. For malformed text, the size covers all that a parser
/// builds before it fails.
pub fn measure_json(text: &[u8]) -> JsonSize {
    let (mut size, mut depth) = (JsonSize { bytes: NODE_WEIGHT, depth: 0 }, 0_usize);
    let mut rest = text.iter();
    while let Some(byte) = rest.next() {
        match byte {
            b'"' => {
                let (text, mut end) = (rest.as_slice(), 0);
                // Most of a large object is text, which is passed over many bytes at a time.
                let length = loop {
                    match text.get(end..).and_then(|rest| rest.find_byteset(b"\"\\")) {
                        Some(at) if text[end + at] == b'\\' => end += at + 2,
                        Some(at) => break end + at + 1,
                        None => break text.len(),
                    }
                };
                size.bytes += length;
                rest = text[length..].iter();
            }
            b'[' | b'{' => {
                depth += 1;
                size.depth = size.depth.max(depth);
                if !matches!(rest.as_slice().first(), Some(b']' | b'}')) {
                    size.bytes += NODE_WEIGHT + if *byte == b'[' { LIST_WEIGHT } else { MAPPING_WEIGHT };
                }
            }
            b']' | b'}' => depth = depth.saturating_sub(1),
            b',' | b':' => size.bytes += NODE_WEIGHT,
            _ => {}
        }
    }
    size
}
