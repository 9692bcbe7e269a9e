//! What values and calls cost, in bytes of work.

use cel::common::types::{CelBytes, CelOptional, CelString, Kind};
use cel::common::value::Val;

/// Any value, besides its text and its members.
const NODE_WORK: usize = 64;
/// About this many bytes are compared in the time in which one is built.
pub const COMPARED_PER_WORK: usize = 8;
/// A result of `format` or `duration` takes at most about this many times the memory of the operands.
const MOST_GROWTH: usize = 8;

/// The functions whose work or result can be far larger than their operands. Any other is linear in them.
pub const PRICED: [&str; 7] = ["replace", "join", "split", "indexOf", "lastIndexOf", "format", "duration"];

/// The most that a call to one of [`PRICED`] costs. A method's target is its first operand.
pub fn of_call<'v>(function: &str, operands: &[&(dyn Val + 'v)]) -> usize {
    let text_at = |index: usize| operands.get(index).and_then(|operand| text(*operand)).unwrap_or_default();
    let (subject, second) = (text_at(0), text_at(1));
    match function {
        "replace" => subject.matches(second).count().saturating_mul(text_at(2).len()),
        "split" => subject.matches(second).count().saturating_mul(NODE_WORK),
        "join" => operands.first().map_or(0, |list| members(*list).len()).saturating_mul(second.len()),
        "indexOf" | "lastIndexOf" => subject.len().saturating_mul(size_of::<char>() + second.len() / COMPARED_PER_WORK),
        _ => MOST_GROWTH * operands.iter().map(|operand| of_value(*operand)).sum::<usize>(),
    }
}

/// What it costs to make, copy or compare a value.
pub fn of_value<'v>(value: &(dyn Val + 'v)) -> usize {
    let inside = if let Some(text) = text(value) {
        text.len()
    } else if let Some(bytes) = value.downcast_ref::<CelBytes>() {
        bytes.inner().len()
    } else if let Some(optional) = value.downcast_ref::<CelOptional>() {
        optional.inner().map_or(0, of_value)
    } else {
        let map = value.as_indexer().filter(|_| value.get_type().kind() == Kind::Map);
        let of_entry = |key| map.and_then(|map| map.get(key).ok()).map_or(0, |entry| of_value(entry.as_ref()));
        members(value).into_iter().map(|member| of_value(member) + of_entry(member)).sum()
    };
    NODE_WORK + inside
}

pub fn text<'b, 'v>(value: &'b (dyn Val + 'v)) -> Option<&'b str> {
    value.downcast_ref::<CelString>().map(|text| text.inner())
}

/// A list's items, or a map's keys.
pub fn members<'b, 'v>(value: &'b (dyn Val + 'v)) -> Vec<&'b (dyn Val + 'v)> {
    let mut items = value.as_iterable().map(|items| items.iter());
    std::iter::from_fn(|| items.as_mut()?.next()).collect()
}
