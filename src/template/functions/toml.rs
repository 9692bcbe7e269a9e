//! `toToml` and `fromToml`. Charts hash the text into annotations, so the writer keeps to Helm's layout byte for byte.

use jiff::civil::{Date, Time};
use jiff::tz::Offset;

use super::library::Library;
use super::time::{Moment, RFC_3339};
use crate::template::budget::{self, Depth};
use crate::template::error::{Error, ErrorKind, Result};
use crate::template::format;
use crate::template::value::{Map, Str, Value};

/// About how many bytes of memory one byte of TOML takes while it is read.
const READING_COST: usize = 48;

/// TOML's times that have no offset: the names of the zones that Go gives them, and how they are written.
const LOCAL_DATE: (&str, &str) = ("date-local", "2006-01-02");
const LOCAL_TIME: (&str, &str) = ("time-local", "15:04:05.999999999");
const LOCAL_DATE_AND_TIME: (&str, &str) = ("datetime-local", "2006-01-02T15:04:05.999999999");

pub(super) fn register(library: &mut Library) {
    library.add("mustToToml", write);
    library.add("toToml", |value: Value| match write(value.clone()) {
        Err(error) if error.kind() == ErrorKind::Template && !value.is_nil() => Ok(error.to_string()),
        written => written,
    });
    library.add("fromToml", read);
}

fn read(text: String) -> Result<Value> {
    budget::reserve(text.len().saturating_mul(READING_COST / 2))?;
    match text.parse::<toml::Table>() {
        Ok(table) => imported(toml::Value::Table(table)),
        Err(error) => {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let message = format!("toml: line {}: {}", before.split('\n').count(), error.message());
            Ok(Map::from_iter([("Error", Value::from(message))]).into())
        }
    }
}

fn imported(value: toml::Value) -> Result<Value> {
    budget::check()?;
    Ok(match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) => number.into(),
        toml::Value::Boolean(truth) => truth.into(),
        toml::Value::Datetime(time) => moment(time).ok_or_else(|| Error::new("toml: a time is out of range"))?.into(),
        toml::Value::Array(items) => items.into_iter().map(imported).collect::<Result<Vec<_>>>()?.into(),
        toml::Value::Table(table) => {
            table.into_iter().map(|(key, value)| Ok((key, imported(value)?))).collect::<Result<Map>>()?.into()
        }
    })
}

fn moment(written: toml::value::Datetime) -> Option<Moment> {
    let date = written.date.map_or(Ok(Date::ZERO), |d| Date::new(d.year as i16, d.month as i8, d.day as i8));
    let time = written.time.map_or(Ok(Time::MIN), |t| {
        Time::new(t.hour as i8, t.minute as i8, t.second.unwrap_or(0) as i8, t.nanosecond.unwrap_or(0) as i32)
    });
    let (minutes, name) = match (written.offset, written.date, written.time) {
        (Some(toml::value::Offset::Custom { minutes }), ..) => (minutes, None),
        (Some(toml::value::Offset::Z), ..) => (0, None),
        (None, _, None) => (0, Some(LOCAL_DATE.0)),
        (None, None, _) => (0, Some(LOCAL_TIME.0)),
        (None, ..) => (0, Some(LOCAL_DATE_AND_TIME.0)),
    };
    let offset = Offset::from_seconds(i32::from(minutes) * 60).ok()?;
    Some(Moment::with_offset(offset.to_timestamp(date.ok()?.to_datetime(time.ok()?)).ok()?, offset, name))
}

/// A value as the writer sees it.
enum Node {
    Absent,
    /// Already written out.
    Scalar(String),
    Array(Vec<Value>),
    Table(Vec<(Str, Value)>),
}

impl Node {
    fn of(value: &Value) -> Result<Self> {
        Ok(match value {
            Value::Nil | Value::Missing => Self::Absent,
            Value::List(list) if list.is_nil => Self::Absent,
            Value::Map(map) if map.is_nil => Self::Absent,
            Value::Bool(truth) => Self::Scalar(truth.to_string()),
            Value::Int(number) | Value::Int64(number) => Self::Scalar(number.to_string()),
            Value::Uint64(number) => Self::Scalar(number.to_string()),
            Value::Byte(number) => Self::Scalar(number.to_string()),
            Value::Float(number) => Self::Scalar(float(*number)?),
            Value::String(text) => Self::Scalar(quoted(text)?),
            Value::Bytes(bytes) => {
                budget::reserve(bytes.len() * size_of::<Value>())?;
                Self::Array(bytes.iter().copied().map(Value::Byte).collect())
            }
            Value::List(list) => Self::Array(list.to_vec()),
            Value::Map(map) => {
                Self::Table(map.entries().iter().map(|(key, value)| (key.clone(), value.clone())).collect())
            }
            Value::Object(object) => match value.downcast::<Moment>() {
                Some(time) => {
                    let zone = time.zone_abbreviation().unwrap_or_default();
                    let local =
                        [LOCAL_DATE, LOCAL_TIME, LOCAL_DATE_AND_TIME].into_iter().find(|(name, _)| *name == zone);
                    Self::Scalar(time.format(local.map_or(RFC_3339, |(_, layout)| layout))?)
                }
                None => Self::of(&object.marshalled())?,
            },
        })
    }

    /// Whether it gets `[headers]` of its own: a table does, and an array that holds nothing else.
    fn is_section(&self) -> Result<bool> {
        let Self::Array(items) = self else { return Ok(matches!(self, Self::Table(_))) };
        items.iter().try_fold(!items.is_empty(), |only_tables, item| match Self::of(item)? {
            Self::Absent => Err(Error::new("toml: cannot encode array with nil element")),
            item => Ok(only_tables && matches!(item, Self::Table(_))),
        })
    }
}

/// A table's entries with their keys written out, sections last.
fn arranged(entries: &[(Str, Value)]) -> Result<Vec<(bool, String, Node)>> {
    let is_bare = |key: &Str| !key.is_empty() && key.iter().all(|b| b.is_ascii_alphanumeric() || b"_-".contains(b));
    let mut held = budget::Held::default();
    let mut arranged = Vec::new();
    for (key, value) in entries {
        held.add(key.len() + value.as_str().map_or(0, |text| text.len()))?;
        let node = Node::of(value)?;
        arranged.push((node.is_section()?, if is_bare(key) { key.text().into_owned() } else { quoted(key)? }, node));
    }
    arranged.sort_by_key(|(is_section, ..)| *is_section);
    Ok(arranged)
}

fn write(value: Value) -> Result<String> {
    let mut writer = Writer::default();
    match Node::of(&value)? {
        Node::Absent if value.is_nil() => return Err(Error::new("toml: cannot encode nil")),
        Node::Table(entries) => writer.table(&entries, "", Depth::default())?,
        node if node.is_section()? => return Err(Error::new("toml: top-level values must be Go maps or structs")),
        node => writer.inline(node, Depth::default())?,
    }
    Ok(writer.out)
}

#[derive(Default)]
struct Writer {
    out: String,
}

impl Writer {
    fn push(&mut self, text: &str) -> Result<()> {
        budget::reserve(self.out.len() + text.len()).map(|()| self.out.push_str(text))
    }

    fn blank_line(&mut self) -> Result<()> {
        self.push(if self.out.is_empty() { "" } else { "\n" })
    }

    fn table(&mut self, entries: &[(Str, Value)], path: &str, depth: Depth) -> Result<()> {
        let indent = "  ".repeat(depth.levels());
        for (is_section, key, node) in arranged(entries)? {
            let inner = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
            match node {
                Node::Absent => {}
                Node::Table(entries) => {
                    if path.is_empty() {
                        self.blank_line()?;
                    }
                    self.push(&format!("{indent}[{inner}]\n"))?;
                    self.table(&entries, &inner, depth.descend()?)?;
                }
                Node::Array(items) if is_section => {
                    for item in &items {
                        self.blank_line()?;
                        self.push(&format!("{indent}[[{inner}]]\n"))?;
                        if let Node::Table(entries) = Node::of(item)? {
                            self.table(&entries, &inner, depth.descend()?)?;
                        }
                    }
                }
                node => {
                    self.push(&format!("{indent}{key} = "))?;
                    self.inline(node, depth)?;
                    self.push("\n")?;
                }
            }
        }
        Ok(())
    }

    fn inline(&mut self, node: Node, depth: Depth) -> Result<()> {
        let members = match node {
            Node::Absent => return Ok(()),
            Node::Scalar(text) => return self.push(&text),
            Node::Array(items) => return self.array(&items, depth),
            Node::Table(entries) => arranged(&entries)?,
        };
        self.push("{")?;
        let count = members.len();
        for (number, (_, key, node)) in (1..).zip(members).filter(|(_, (.., node))| !matches!(node, Node::Absent)) {
            self.push(&format!("{key} = "))?;
            self.inline(node, depth.descend()?)?;
            self.push(if number < count { ", " } else { "" })?;
        }
        self.push("}")
    }

    fn array(&mut self, items: &[Value], depth: Depth) -> Result<()> {
        self.push("[")?;
        for (position, item) in items.iter().enumerate() {
            self.push(if position > 0 { ", " } else { "" })?;
            let node = Node::of(item)?;
            node.is_section()?;
            self.inline(node, depth.descend()?)?;
        }
        self.push("]")
    }
}

fn float(number: f64) -> Result<String> {
    if !number.is_finite() {
        return Ok(number.to_string().to_lowercase());
    }
    let text = format::display(&number.into())?.text().into_owned();
    Ok(if text.contains(['.', 'e']) { text } else { text + ".0" })
}

fn quoted(text: &Str) -> Result<String> {
    budget::reserve(text.len() + 5 * text.iter().filter(|byte| byte.is_ascii_control()).count())?;
    // JSON's escapes are TOML's, but for DEL.
    Ok(serde_json::Value::from(text.text()).to_string().replace('\x7f', "\\u007f"))
}
