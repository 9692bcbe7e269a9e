//! Digests by which another release can tell whether a revision has a value, without the right to read its references.
//!
//! The text has a part for each mapping and each other value that the spec itself doesn't tell. A part is a digest of the
//! JSON pointer, followed by a digest of the value. Whatever holds a value from a Secret is left out, because a digest would
//! let anyone guess at it.

use std::collections::VecDeque;

use serde_json::{Map, Value};

use crate::chart::values;
use crate::manifest::digest;

const POINTER_LENGTH: usize = 6;
const VALUE_LENGTH: usize = 16;
const MOST_PARTS: usize = 256;
/// It ends a text from which something is left out.
const CUT_SHORT: char = '+';

/// The value at a JSON pointer.
pub fn at<'a>(values: &'a Map<String, Value>, pointer: &str) -> Option<&'a Value> {
    let pointer = pointer.strip_prefix('/')?;
    let (first, rest) = pointer.split_at(pointer.find('/').unwrap_or(pointer.len()));
    values.get(&first.replace("~1", "/").replace("~0", "~"))?.pointer(rest).filter(|value| !value.is_null())
}

/// Whether two values are the same to a chart.
pub fn is_same(one: Option<&Value>, other: Option<&Value>) -> bool {
    one.map(digest_of) == other.map(digest_of)
}

fn digest_of(value: &Value) -> String {
    digest(&values::as_read_from_file(Map::from_iter([(String::new(), value.clone())])))[..VALUE_LENGTH].into()
}

/// Each value with its pointer, those near the top first.
pub fn walk(values: &Map<String, Value>) -> impl Iterator<Item = (String, &Value)> {
    let step = |above: &str, name: &str| format!("{above}/{}", name.replace('~', "~0").replace('/', "~1"));
    let mut open = VecDeque::from_iter(values.iter().map(|(name, value)| (step("", name), value)));
    std::iter::from_fn(move || {
        let (pointer, value) = open.pop_front()?;
        match value {
            Value::Object(fields) => open.extend(fields.iter().map(|(name, inner)| (step(&pointer, name), inner))),
            Value::Array(items) => {
                open.extend(items.iter().enumerate().map(|(index, item)| (format!("{pointer}/{index}"), item)))
            }
            _ => {}
        }
        Some((pointer, value))
    })
}

/// Whether one pointer leads into what the other names, or is the same.
fn overlap(one: &str, other: &str) -> bool {
    let is_within = |inner: &str, outer: &str| {
        inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    is_within(one, other) || is_within(other, one)
}

/// Whether two sets of values differ, but only at the pointers `from_secrets`.
pub fn is_rotation(old: &Map<String, Value>, new: &Map<String, Value>, from_secrets: &[String]) -> bool {
    if from_secrets.is_empty() {
        return false;
    }
    let leaves = walk(old).chain(walk(new)).filter(|(_, value)| !value.is_object());
    let mut changed = leaves.filter(|(pointer, _)| !is_same(at(old, pointer), at(new, pointer))).peekable();
    changed.peek().is_some() && changed.all(|(pointer, _)| from_secrets.iter().any(|secret| overlap(secret, &pointer)))
}

/// `from_secrets` are the pointers to the values that came from Secrets.
pub fn of(all: &Map<String, Value>, inline: &Map<String, Value>, from_secrets: &[String]) -> String {
    let mut others = walk(all).filter(|(pointer, value)| at(inline, pointer) != Some(*value));
    let (mut text, mut has_secrets) = (String::new(), false);
    for (pointer, value) in others.by_ref().take(MOST_PARTS) {
        if from_secrets.iter().any(|secret| overlap(secret, &pointer)) {
            has_secrets = true;
        } else {
            text += &digest(&pointer)[..POINTER_LENGTH];
            text += &digest_of(value);
        }
    }
    text.extend((has_secrets || others.next().is_some()).then_some(CUT_SHORT));
    text
}

/// Whether the values that `text` stands for have `wanted` at this pointer. None if `text` doesn't tell. The spec must have
/// been asked first, and `inline` is what it has there.
pub fn has(text: &str, pointer: &str, inline: Option<&Value>, wanted: Option<&Value>) -> Option<bool> {
    let name = digest(&pointer);
    let mut parts =
        text.as_bytes().chunks_exact(POINTER_LENGTH + VALUE_LENGTH).map(|part| part.split_at(POINTER_LENGTH));
    match parts.find(|(own, _)| name.as_bytes().starts_with(own)) {
        Some((_, value)) => Some(wanted.is_some_and(|wanted| digest_of(wanted).as_bytes() == value)),
        None if text.ends_with(CUT_SHORT) => None,
        None => Some(is_same(inline, wanted)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_from_a_config_map_can_be_compared_and_one_from_a_secret_cannot() {
        let all = json!({"image": {"tag": "two", "size": 3}, "db": {"password": "x", "host": "h"}});
        let text = |secrets: &[String]| of(all.as_object().unwrap(), &Map::new(), secrets);
        let (whole, partial) = (text(&[]), text(&["/db/password".into()]));
        assert_eq!(has(&whole, "/image", None, Some(&json!({"tag": "two", "size": 3.0}))), Some(true));
        assert_eq!(has(&whole, "/image/tag", None, Some(&json!("one"))), Some(false));
        assert_eq!(
            [None, Some(&json!(1))].map(|wanted| has(&whole, "/other", None, wanted)),
            [Some(true), Some(false)]
        );
        assert_eq!(has(&partial, "/db/host", None, Some(&json!("h"))), Some(true));
        assert_eq!(
            ["/db", "/db/password"].map(|pointer| has(&partial, pointer, None, Some(&json!("x")))),
            [None, None]
        );
    }
}
