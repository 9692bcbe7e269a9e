//! Printing without a format string, as actions, `print` and `toString` do it.

use super::printer::{Printer, Spec};
use crate::template::error::Result;
use crate::template::value::{Str, Value};

/// Appends the value as `%v` prints it.
pub fn write(out: &mut Vec<u8>, value: &Value) -> Result<()> {
    Printer { out, spec: Spec::default() }.argument(value, 'v')
}

/// The value as `%v` prints it.
pub fn display(value: &Value) -> Result<Str> {
    if let Value::String(string) = value {
        return Ok(string.clone());
    }
    let mut out = Vec::new();
    write(&mut out, value)?;
    Ok(out.into())
}

/// The value as `toString` gives it.
pub fn to_string(value: &Value) -> Result<Str> {
    match value {
        Value::Bytes(bytes) => Ok(bytes.clone()),
        _ => display(value),
    }
}

/// The value as an action prints it, which looks through pointers.
pub fn as_action(value: &Value) -> Result<Str> {
    let Value::Object(object) = value else {
        return display(value);
    };
    if let Some(text) = object.printed() {
        return Ok(text.into());
    }
    let text = display(value)?;
    Ok(text.strip_prefix(b"&").unwrap_or(&text).into())
}

/// As `print`: with a space between two values if neither is a string.
pub fn print(values: &[Value]) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    let mut after_string = true;
    for value in values {
        let is_string = value.as_str().is_some();
        if !is_string && !after_string {
            out.push(b' ');
        }
        write(&mut out, value)?;
        after_string = is_string;
    }
    Ok(out)
}
