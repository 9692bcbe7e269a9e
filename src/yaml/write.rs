//! The layout of `toYaml` and `toYamlPretty`. How one text is quoted and folded is in `write_text`.

use std::borrow::Cow;

use serde_json::{Number, Value};

use super::error::{Error, Problem};
use super::limits::{MAX_DEPTH, MAX_OUTPUT};
use super::style::Style;
use super::value::Map;
use super::write_text::{self, Place};
use super::{key_order, scalar};
use crate::memory::Charge;

/// A text that could grow beyond this by its indentation is measured before it is written.
const LONG_TEXT: usize = 1 << 20;
/// A longer key is written after `? `.
const MAX_SIMPLE_KEY: usize = 128;

/// The text of Helm's `toYaml`, which has no final line end. An error that is no limit is one that Helm has too, and
/// for which its `toYaml` gives empty text.
pub fn write(value: &Value) -> Result<String, Error> {
    Writer::document(value, Style::Compact)
}

/// The text of Helm's `toYamlPretty`.
pub fn write_pretty(value: &Value) -> Result<String, Error> {
    Writer::document(value, Style::Pretty)
}

/// As [`write`] for a mapping that isn't empty, but with keys in byte order and with a final line end.
pub fn write_in_byte_order(entries: &Map) -> Result<String, Error> {
    let (out, charge) = Default::default();
    let mut writer = Writer { out, style: Style::Compact, depth: 0, charge, is_in_byte_order: true };
    writer.mapping(entries, 0)?;
    writer.new_line(0);
    Ok(writer.out)
}

struct Writer {
    is_in_byte_order: bool,
    out: String,
    style: Style,
    depth: usize,
    /// For twice the length of `out`, which is copied as it grows.
    charge: Charge,
}

impl Writer {
    fn document(value: &Value, style: Style) -> Result<String, Error> {
        let mut writer =
            Writer { out: String::new(), style, depth: 0, charge: Charge::default(), is_in_byte_order: false };
        match value {
            Value::String(text) => writer.text(text, Place::Value { indent: 2 })?,
            other => writer.node(other, 0)?,
        }
        if writer.out.ends_with('\n') {
            writer.out.pop();
        }
        Ok(writer.out)
    }

    /// Writes `value` from the current position on. Any further lines of it start at `indent`.
    fn node(&mut self, value: &Value, indent: usize) -> Result<(), Problem> {
        if self.depth > MAX_DEPTH {
            return Err(Problem::TooDeep);
        }
        if self.out.len() > MAX_OUTPUT {
            return Err(Problem::OutputTooLarge);
        }
        self.charge.raise_to(2 * self.out.len())?;
        self.depth += 1;
        match value {
            Value::Null => self.out.push_str("null"),
            Value::Bool(truth) => self.out.push_str(if *truth { "true" } else { "false" }),
            Value::Number(number) => self.number(number),
            Value::String(text) => self.text(text, Place::Value { indent })?,
            Value::Array(items) if items.is_empty() => self.out.push_str("[]"),
            Value::Object(entries) if entries.is_empty() => self.out.push_str("{}"),
            Value::Array(items) => self.list(items, indent)?,
            Value::Object(entries) => self.mapping(entries, indent)?,
        }
        self.depth -= 1;
        Ok(())
    }

    fn list(&mut self, items: &[Value], indent: usize) -> Result<(), Problem> {
        for (position, item) in items.iter().enumerate() {
            if position > 0 {
                self.new_line(indent);
            }
            self.out.push_str("- ");
            self.node(item, indent + 2)?;
        }
        Ok(())
    }

    fn mapping(&mut self, entries: &Map, indent: usize) -> Result<(), Problem> {
        let ordered =
            if self.is_in_byte_order { entries.iter().collect() } else { key_order::sorted(entries, self.style) };
        for (position, (key, value)) in ordered.into_iter().enumerate() {
            if position > 0 {
                self.new_line(indent);
            }
            if key.len() > MAX_SIMPLE_KEY || key.contains(write_text::is_break) {
                self.out.push_str("? ");
                self.text(key, Place::Value { indent: indent + 2 })?;
                self.new_line(indent);
                self.out.push_str(": ");
                self.node(value, indent + 2)?;
                continue;
            }
            self.text(key, Place::Key)?;
            self.out.push(':');
            let (own_lines, inner) = match value {
                Value::Array(items) if self.style == Style::Compact => (!items.is_empty(), indent),
                Value::Array(items) => (!items.is_empty(), indent + 2),
                Value::Object(entries) => (!entries.is_empty(), indent + 2),
                _ => (false, indent + 2),
            };
            if own_lines {
                self.new_line(inner);
            } else {
                self.out.push(' ');
            }
            self.node(value, inner)?;
        }
        Ok(())
    }

    fn number(&mut self, number: &Number) {
        let text = match number.as_f64().filter(|_| number.is_f64()) {
            None => number.to_string(),
            Some(float) => match scalar::whole(float) {
                Some(integer) if self.style == Style::Compact => integer.to_string(),
                _ => scalar::float_text(float),
            },
        };
        self.out.push_str(&text);
    }

    fn text(&mut self, text: &str, place: Place) -> Result<(), Problem> {
        if let Place::Value { indent } = place
            && text.len().saturating_mul(indent) > LONG_TEXT
        {
            let indented = self.out.len() + text.matches([' ', '\n']).count().saturating_mul(indent);
            if indented > 2 * MAX_OUTPUT && text.len().saturating_mul(indent) > MAX_OUTPUT {
                return Err(Problem::OutputTooLarge);
            }
            self.charge.raise_to(2 * (indented + text.len()))?;
        }
        let text = if self.style == Style::Compact { through_json(text)? } else { text.into() };
        write_text::write(&mut self.out, &text, place, self.style);
        Ok(())
    }

    /// A block of text may have ended its own last line.
    fn new_line(&mut self, indent: usize) {
        if !self.out.ends_with(write_text::is_break) {
            self.out.push('\n');
        }
        write_text::pad(&mut self.out, indent);
    }
}

/// `toYaml` writes JSON and reads it back as YAML. JSON leaves some characters unescaped that YAML refuses, and one,
/// U+0085, that YAML takes for the end of a line and folds.
fn through_json(text: &str) -> Result<Cow<'_, str>, Problem> {
    if text.bytes().all(|byte| byte < 0x7F) {
        return Ok(text.into());
    }
    if text.contains(|c| matches!(c, '\x7F'..='\u{84}' | '\u{86}'..='\u{9F}' | '\u{FFFE}' | '\u{FFFF}')) {
        return Err(Problem::Meaning("control characters are not allowed"));
    }
    let mut folded = String::new();
    let mut rest = text;
    while let Some((line, after)) = rest.split_once('\u{85}') {
        rest = after.trim_start_matches([' ', '\u{85}']);
        folded.push_str(line.trim_end_matches(' '));
        match after[..after.len() - rest.len()].matches('\u{85}').count() {
            0 => folded.push(' '),
            empty_lines => folded.push_str(&"\n".repeat(empty_lines)),
        }
    }
    Ok((folded + rest).into())
}
