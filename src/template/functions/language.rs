//! Go's own functions. `and` and `or` are the evaluator's, because they skip arguments.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};

use super::library::Library;
use super::reflection::deep_equal;
use crate::template::budget::{self, Depth};
use crate::template::call::{Int, Rest};
use crate::template::error::{Error, Result};
use crate::template::value::{Str, Value};
use crate::template::{format, unicode};

pub(super) fn register(library: &mut Library) {
    library.add("not", |value: Value| !value.is_true());
    library.add("len", len);
    library.add("index", |item: Value, keys: Rest<Value>| index(item, &keys.0));
    library.add("call", |callee: Value, _: Rest<Value>| Err::<Value, _>(callee.wrong_type("a function")));
    library.add("eq", equals_any);
    library.add("ne", |a: Value, b: Value| equal(&a, &b).map(|equal| !equal));
    library.add("lt", |a: Value, b: Value| less(&a, &b));
    library.add("le", |a: Value, b: Value| less_or_equal(&a, &b));
    library.add("gt", |a: Value, b: Value| less_or_equal(&a, &b).map(|less| !less));
    library.add("ge", |a: Value, b: Value| less(&a, &b).map(|less| !less));
    library.add("print", |values: Rest<Value>| format::print(&values.0));
    library.add("println", println);
    library.add("printf", |format: Str, values: Rest<Value>| format::printf(&format, &values.0));
    library.add("html", |values: Rest<Value>| escaped(values, html));
    library.add("js", |values: Rest<Value>| escaped(values, js));
    library.add("urlquery", |values: Rest<Value>| escaped(values, url_query));
}

fn len(value: Value) -> Result<Int> {
    let length = match value.plain() {
        Value::String(bytes) | Value::Bytes(bytes) => bytes.len(),
        Value::List(list) => list.len(),
        Value::Map(map) => map.entries().len(),
        other => return Err(other.wrong_type("a string, list or map")),
    };
    Ok(Int(length as i64))
}

fn index(item: Value, keys: &[Value]) -> Result<Value> {
    if item.is_nil() {
        return Err(Error::new("index of untyped nil"));
    }
    keys.iter().try_fold(item, |item, key| {
        let position = || key.as_integer().ok_or_else(|| key.wrong_type("an integer"));
        let found = match item.plain() {
            Value::Map(map) => Some(map.get_or_zero(key.as_str().ok_or_else(|| key.wrong_type("string"))?)),
            Value::List(list) => usize::try_from(position()?).ok().and_then(|at| list.get(at).cloned()),
            Value::String(bytes) | Value::Bytes(bytes) => {
                usize::try_from(position()?).ok().and_then(|at| bytes.get(at).copied().map(Value::Byte))
            }
            Value::Nil => return Err(Error::new("index of nil pointer")),
            other => return Err(Error::new(format!("can't index item of type {}", other.type_name()))),
        };
        found.ok_or_else(|| Error::new("index out of range"))
    })
}

fn incompatible(a: &Value, b: &Value) -> Error {
    Error::new(format!("incompatible types for comparison: {} and {}", a.type_name(), b.type_name()))
}

fn equals_any(first: Value, Rest(others): Rest<Value>) -> Result<bool> {
    if others.is_empty() {
        return Err(Error::new("missing argument for comparison"));
    }
    others.iter().try_fold(false, |found, other| Ok(found || equal(&first, other)?))
}

fn equal(a: &Value, b: &Value) -> Result<bool> {
    let is_nil = |value: &Value| match value {
        Value::List(list) => list.is_nil,
        Value::Map(map) => map.is_nil,
        _ => value.is_nil(),
    };
    match (a, b, a.as_integer().zip(b.as_integer())) {
        (Value::String(a), Value::String(b), _) => Ok(a == b),
        (Value::Bool(a), Value::Bool(b), _) => Ok(a == b),
        (Value::Float(a), Value::Float(b), _) => Ok(a == b),
        (_, _, Some((a, b))) => Ok(a == b),
        _ if a.is_nil() || b.is_nil() => Ok(is_nil(a) && is_nil(b)),
        _ if a.kind() != b.kind() => Err(incompatible(a, b)),
        _ if is_nil(a) || is_nil(b) => Ok(is_nil(a) && is_nil(b)),
        (Value::Object(a), Value::Object(other), _) if b.kind() == "ptr" => Ok(std::rc::Rc::ptr_eq(a, other)),
        _ if b.kind() == "struct" => deep_equal(a, b, Depth::default()),
        _ => Err(Error::new(format!("non-comparable type {}", b.type_name()))),
    }
}

fn less(a: &Value, b: &Value) -> Result<bool> {
    match (a, b, a.as_integer().zip(b.as_integer())) {
        (Value::String(a), Value::String(b), _) => Ok(a < b),
        (Value::Float(a), Value::Float(b), _) => Ok(a < b),
        (_, _, Some((a, b))) => Ok(a < b),
        _ => Err(incompatible(a, b)),
    }
}

fn less_or_equal(a: &Value, b: &Value) -> Result<bool> {
    Ok(less(a, b)? || equal(a, b)?)
}

fn println(Rest(values): Rest<Value>) -> Result<Vec<u8>> {
    let mut out = super::strings::spaced(values.iter(), format::write)?;
    out.push(b'\n');
    Ok(out)
}

/// Prints the values as an action would, and escapes each character.
fn escaped(Rest(values): Rest<Value>, escape: fn(&mut Vec<u8>, char, &[u8])) -> Result<Vec<u8>> {
    let values: Vec<_> =
        values.into_iter().map(|value| if value.is_nil() { "<no value>".into() } else { value }).collect();
    let mut out = Vec::new();
    for (c, piece) in unicode::pieces(&format::print(&values)?) {
        budget::reserve(out.len())?;
        escape(&mut out, c, piece);
    }
    Ok(out)
}

fn html(out: &mut Vec<u8>, c: char, piece: &[u8]) {
    out.extend_from_slice(match c {
        '\0' => "\u{FFFD}".as_bytes(),
        '"' => b"&#34;",
        '\'' => b"&#39;",
        '&' => b"&amp;",
        '<' => b"&lt;",
        '>' => b"&gt;",
        _ => piece,
    });
}

fn js(out: &mut Vec<u8>, c: char, piece: &[u8]) {
    match c {
        '\\' | '\'' | '"' => out.extend([b'\\', c as u8]),
        _ if "<>&=".contains(c) || (c != '\x7F' && !unicode::is_printable(c)) => {
            out.extend(format!("\\u{:04X}", u32::from(c)).bytes());
        }
        _ => out.extend_from_slice(piece),
    }
}

fn url_query(out: &mut Vec<u8>, c: char, piece: &[u8]) {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    match c {
        ' ' => out.push(b'+'),
        _ => out.extend(percent_encoding::percent_encode(piece, RESERVED).flat_map(str::bytes)),
    }
}
