//! Cutting, joining and quoting text. Lengths and positions count bytes.

use bstr::ByteSlice;

use super::library::Library;
use crate::template::call::{Int, Rest};
use crate::template::error::{Error, Result};
use crate::template::value::{List, Map, MapType, Str, Value};
use crate::template::{budget, format, unicode};

pub(super) fn register(library: &mut Library) {
    library.add("hello", || "Hello!");
    library.add("toString", |value: Value| format::to_string(&value));
    library.add("quote", |values| each_given(values, |out, value| format::quote(out, &format::to_string(value)?)));
    library.add("squote", |values| each_given(values, single_quote));
    library.add("cat", |values| each_given(values, format::write));
    library.add("plural", |one: Str, many: Str, Int(count)| if count == 1 { one } else { many });

    library.add("contains", |part: Str, text: Str| text.contains_str(part));
    library.add("hasPrefix", |prefix: Str, text: Str| text.starts_with(&prefix));
    library.add("hasSuffix", |suffix: Str, text: Str| text.ends_with(&suffix));
    library.add("trim", |text: Str| Str::from(text.trim_with(char::is_whitespace)));
    library.add("trimAll", trim_all);
    library.add("trimall", trim_all);
    library.add("trimPrefix", |prefix: Str, text: Str| {
        text.strip_prefix(&*prefix).map_or_else(|| text.clone(), Str::from)
    });
    library.add("trimSuffix", |suffix: Str, text: Str| {
        text.strip_suffix(&*suffix).map_or_else(|| text.clone(), Str::from)
    });
    library.add("trunc", trunc);
    library.add("substr", substr);

    library.add("repeat", |count: Int, text: Str| repeat(count, &text));
    library.add("replace", |old: Str, new: Str, text: Str| replace(&old, &new, &text));
    library.add("indent", |width: Int, text: Str| indent(b"", width, &text));
    library.add("nindent", |width: Int, text: Str| indent(b"\n", width, &text));
    library.add("splitList", |separator: Str, text: Str| split(&separator, &text, usize::MAX).map(List::of_strings));
    library.add("split", |separator: Str, text: Str| numbered_parts(separator, Int(-1), text));
    library.add("splitn", numbered_parts);
}

/// Writes each value, with a space between two.
pub fn spaced<'a>(
    values: impl Iterator<Item = &'a Value>,
    write: fn(&mut Vec<u8>, &Value) -> Result<()>,
) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    for (index, value) in values.enumerate() {
        if index > 0 {
            out.push(b' ');
        }
        budget::reserve(out.len())?;
        write(&mut out, value)?;
    }
    Ok(out)
}

fn each_given(Rest(values): Rest<Value>, write: fn(&mut Vec<u8>, &Value) -> Result<()>) -> Result<Vec<u8>> {
    spaced(values.iter().filter(|value| !value.is_nil()), write)
}

fn single_quote(out: &mut Vec<u8>, value: &Value) -> Result<()> {
    out.push(b'\'');
    format::write(out, value)?;
    out.push(b'\'');
    Ok(())
}

fn trim_all(unwanted: Str, text: Str) -> Str {
    let unwanted: foldhash::HashSet<char> = unicode::chars(&unwanted).collect();
    text.trim_with(|c| unwanted.contains(&c)).into()
}

/// A negative length keeps the end.
fn trunc(Int(length): Int, text: Str) -> Str {
    match usize::try_from(length.unsigned_abs()) {
        Ok(kept) if kept < text.len() && length < 0 => text[text.len() - kept..].into(),
        Ok(kept) if kept < text.len() => text[..kept].into(),
        _ => text,
    }
}

fn substr(Int(start): Int, Int(end): Int, text: Str) -> Result<Str> {
    let part = match (usize::try_from(start), usize::try_from(end)) {
        (Ok(start), end) => text.get(start..end.unwrap_or(usize::MAX).min(text.len())),
        (Err(_), end) => end.ok().and_then(|end| text.get(..end)),
    };
    part.map(Str::from).ok_or_else(|| Error::new("slice bounds out of range"))
}

fn repeat(Int(count): Int, text: &[u8]) -> Result<Vec<u8>> {
    let count = usize::try_from(count).map_err(|_| Error::new("negative count"))?;
    budget::reserve(count.saturating_mul(text.len()))?;
    Ok(text.repeat(count))
}

fn indent(lead: &[u8], Int(width): Int, text: &[u8]) -> Result<Vec<u8>> {
    let width = usize::try_from(width).map_err(|_| Error::new("negative width"))?;
    let lines = 1 + text.iter().filter(|&&byte| byte == b'\n').count();
    let length = width.saturating_mul(lines).saturating_add(lead.len() + text.len());
    budget::reserve(length)?;
    let mut out = Vec::with_capacity(length);
    out.extend_from_slice(lead);
    for line in text.lines_with_terminator() {
        out.resize(out.len() + width, b' ');
        out.extend_from_slice(line);
    }
    // The empty line after a final line break is indented too.
    out.resize(length, b' ');
    Ok(out)
}

/// An empty `old` matches around every character.
fn replace(old: &[u8], new: &[u8], text: &[u8]) -> Result<Vec<u8>> {
    let matches = if old.is_empty() { text.len() + 1 } else { text.find_iter(old).count() };
    budget::reserve(matches.saturating_mul(new.len()).saturating_add(text.len()))?;
    if !old.is_empty() {
        return Ok(text.replace(old, new));
    }
    Ok(unicode::pieces(text).flat_map(|(_, piece)| [new, piece]).chain([new]).flatten().copied().collect())
}

/// At most `limit` parts, the last of which holds the rest. An empty separator splits into characters.
fn split<'a>(separator: &'a [u8], text: &'a [u8], limit: usize) -> Result<Vec<&'a [u8]>> {
    /// A slice, then a value, and at worst an entry of a map.
    const PART_COST: usize = 64;
    let count = if separator.is_empty() { unicode::chars(text).count() } else { 1 + text.find_iter(separator).count() };
    let count = count.min(limit);
    budget::reserve(count * PART_COST + text.len())?;
    if !separator.is_empty() {
        return Ok(text.splitn_str(count, separator).collect());
    }
    let mut parts: Vec<_> = unicode::pieces(text).map(|(_, piece)| piece).take(count.saturating_sub(1)).collect();
    let taken: usize = parts.iter().map(|part| part.len()).sum();
    parts.extend((count > 0).then_some(&text[taken..]));
    Ok(parts)
}

fn numbered_parts(separator: Str, Int(limit): Int, text: Str) -> Result<Map> {
    let parts = split(&separator, &text, limit.try_into().unwrap_or(usize::MAX))?;
    let entries = parts.into_iter().enumerate().map(|(index, part)| (format!("_{index}"), Value::from(part)));
    Ok(entries.collect::<Map>().with_type(MapType::Strings))
}
