//! The language of `--set` and its kin: `a.b[0].c=1,d={x,y}`.

use serde_json::Value;

use super::numbers::{as_read_from_file, numbers_to_floats};
use crate::memory::{self, Charge, LIST_WEIGHT, MAPPING_WEIGHT, NODE_WEIGHT};
use crate::yaml::{self, Map, merge};

/// Helm's limits.
const MAX_INDEX: usize = 65_536;
const MAX_DOTS: usize = 30;
/// Helm has none on lists inside lists, each of which is filled with nulls up to its index.
const MAX_INDEXES: usize = 16;

/// How the right side of each `=` is read.
#[derive(Clone, Copy)]
pub enum Assignment<'a> {
    /// `--set`: booleans, null and integers are recognised.
    Typed,
    /// `--set-string`.
    Text,
    /// `--set-json`.
    Json,
    /// `--set-literal`: one assignment, with no escapes and no lists.
    Literal,
    /// `--set-file`: the right side names what this function reads.
    File(&'a dyn Fn(&str) -> Result<String, String>),
}

/// What is wrong with an assignment or a path. It quotes keys, never values.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("the key `{0}` has no value; a comma inside a value needs a backslash before it")]
    NoValue(String),
    #[error("a key is empty")]
    EmptyKey,
    #[error("`{0}` in a key needs a backslash before it")]
    Unescaped(char),
    #[error("a list index must be a number from 0 to {MAX_INDEX} in brackets, followed by `.`, `[` or `=`")]
    Index,
    #[error("a key is nested deeper than the limit of {MAX_DOTS} levels and {MAX_INDEXES} list indexes")]
    TooDeep,
    #[error("a list must end with `}}`")]
    OpenList,
    #[error("`{path}` is already {found}, so nothing can be set inside it that way")]
    Occupied { path: String, found: &'static str },
    #[error("malformed JSON: {0}")]
    Json(String),
    #[error("{0}")]
    File(String),
    #[error(transparent)]
    Memory(#[from] memory::Error),
}

#[derive(Debug)]
enum Segment {
    Key(String),
    Index(usize),
}

/// Makes the assignments of one flag.
pub fn set(values: &mut Map, line: &str, how: Assignment<'_>) -> Result<(), Error> {
    if matches!(how, Assignment::Json) && line.trim_start().starts_with('{') {
        let over = yaml::read_json(line.trim().as_bytes()).map_err(|error| Error::Json(error.to_string()))?;
        merge(values, as_read_from_file(over));
        return Ok(());
    }
    let mut text = Text { rest: line, literal: matches!(how, Assignment::Literal) };
    while !text.rest.is_empty() {
        let (path, end) = text.path()?;
        if end != Some('=') {
            return Err(Error::NoValue(spell(&path)));
        }
        // Helm adds no list entry for the sake of a key that ends the line with nothing after its `=`.
        let grow = !text.rest.is_empty()
            || matches!(how, Assignment::Json | Assignment::Literal)
            || matches!(path.last(), Some(Segment::Index(_)));
        assign(values, &path, text.value(how)?, grow)?;
    }
    Ok(())
}

/// Puts `value` at a path in the syntax of `--set`.
pub fn set_path(values: &mut Map, dotted_path: &str, value: Value) -> Result<(), Error> {
    match (Text { rest: dotted_path, literal: false }).path()? {
        (path, None) => assign(values, &path, value, true),
        (_, Some(stop)) => Err(Error::Unescaped(stop)),
    }
}

struct Text<'a> {
    rest: &'a str,
    literal: bool,
}

impl Text<'_> {
    /// The text up to one of `stops`, and which one it was. A backslash makes the next character ordinary.
    fn until(&mut self, stops: &[char]) -> (String, Option<char>) {
        let (mut word, mut chars) = (String::new(), self.rest.chars());
        let stop = loop {
            match chars.next() {
                Some('\\') if !self.literal => word.extend(chars.next()),
                Some(c) if !stops.contains(&c) => word.push(c),
                stop => break stop,
            }
        };
        self.rest = chars.as_str();
        (word, stop)
    }

    fn skip(&mut self, c: char) -> bool {
        self.rest.strip_prefix(c).map(|rest| self.rest = rest).is_some()
    }

    /// A path, and the character that ended it.
    fn path(&mut self) -> Result<(Vec<Segment>, Option<char>), Error> {
        let stops: &[char] = if self.literal { &['.', '[', '='] } else { &['.', '[', '=', ','] };
        let (mut path, mut dots, mut indexes) = (Vec::new(), 0, 0);
        loop {
            let (key, mut stop) = self.until(stops);
            if key.is_empty() {
                return Err(Error::EmptyKey);
            }
            path.push(Segment::Key(key));
            dots += usize::from(stop == Some('.'));
            while stop == Some('[') && indexes <= MAX_INDEXES {
                let (digits, closed) = self.until(&[']']);
                let (stray, next) = self.until(stops);
                let index =
                    digits.parse().ok().filter(|&index| index <= MAX_INDEX && closed.is_some() && stray.is_empty());
                path.push(Segment::Index(index.ok_or(Error::Index)?));
                indexes += 1;
                stop = next;
            }
            if dots > MAX_DOTS || indexes > MAX_INDEXES {
                return Err(Error::TooDeep);
            }
            if stop != Some('.') {
                return Ok((path, stop));
            }
        }
    }

    /// A value, and the comma after it.
    fn value(&mut self, how: Assignment<'_>) -> Result<Value, Error> {
        let scalar = |word: String| match how {
            Assignment::Typed => Ok(typed(word)),
            Assignment::File(read) => read(&word).map(Value::from).map_err(Error::File),
            _ => Ok(word.into()),
        };
        match how {
            Assignment::Json => return self.json(),
            Assignment::Literal => return Ok(std::mem::take(&mut self.rest).into()),
            _ if self.rest.is_empty() => return Ok("".into()),
            _ if !self.skip('{') => return scalar(self.until(&[',']).0),
            _ => {}
        }
        let mut items = Vec::new();
        loop {
            let (word, stop) = self.until(&[',', '}']);
            let stop = stop.ok_or(Error::OpenList)?;
            items.push(scalar(word)?);
            if stop == '}' {
                self.skip(',');
                return Ok(items.into());
            }
        }
    }

    fn json(&mut self) -> Result<Value, Error> {
        self.rest = self.rest.trim_start();
        if self.skip(',') {
            return Ok(Value::Null);
        }
        let malformed = |error: serde_json::Error| Error::Json(error.to_string());
        let mut stream = yaml::json_deserializer(self.rest.as_bytes()).map_err(malformed)?.into_iter();
        let mut value = stream.next().transpose().map_err(malformed)?.unwrap_or_default();
        self.rest = self.rest.get(stream.byte_offset()..).unwrap_or_default().trim_start();
        self.skip(',');
        numbers_to_floats(&mut value);
        Ok(value)
    }
}

/// Floats, and digits after a leading zero, stay text.
fn typed(word: String) -> Value {
    match word.to_ascii_lowercase().as_str() {
        "true" => true.into(),
        "false" => false.into(),
        "null" => Value::Null,
        _ if word.starts_with('0') && word != "0" => word.into(),
        _ => word.parse::<i64>().map_or_else(|_| word.into(), Value::from),
    }
}

fn assign(values: &mut Map, path: &[Segment], value: Value, grow: bool) -> Result<(), Error> {
    let weights = path.iter().map(|segment| match segment {
        Segment::Key(key) => MAPPING_WEIGHT + 2 * NODE_WEIGHT + key.len(),
        Segment::Index(index) => LIST_WEIGHT + (index + 1) * NODE_WEIGHT,
    });
    Charge::of(weights.sum())?.keep();
    let mut root = Value::Object(std::mem::take(values));
    let outcome = slot(&mut root, path, grow).map(|slot| {
        if let Some(slot) = slot {
            *slot = value;
        }
    });
    if let Value::Object(root) = root {
        *values = root;
    }
    outcome
}

/// The place that `path` names, with the mappings and lists on the way made as needed. `None` if a list is too short
/// and may not grow.
fn slot<'v>(mut place: &'v mut Value, path: &[Segment], grow: bool) -> Result<Option<&'v mut Value>, Error> {
    for (taken, segment) in path.iter().enumerate() {
        let empty = match path.get(taken + 1) {
            Some(Segment::Key(_)) => Map::new().into(),
            Some(Segment::Index(_)) => Value::Array(Vec::new()),
            None => Value::Null,
        };
        place = match (segment, place) {
            (Segment::Key(key), Value::Object(entries)) => entries.entry(key).or_insert(empty),
            (&Segment::Index(index), Value::Array(items)) => {
                if grow && index >= items.len() {
                    items.resize(index + 1, Value::Null);
                }
                let Some(item) = items.get_mut(index) else { return Ok(None) };
                // Inside a list, and only there, Helm lets a mapping take the place of anything else.
                if item.is_null() || empty.is_object() && !item.is_object() {
                    *item = empty;
                }
                item
            }
            (_, other) => return Err(Error::Occupied { path: spell(&path[..taken]), found: yaml::type_name(other) }),
        };
    }
    Ok(Some(place))
}

fn spell(path: &[Segment]) -> String {
    let steps = path.iter().enumerate().map(|(position, segment)| match segment {
        Segment::Key(key) if position == 0 => key.clone(),
        Segment::Key(key) => format!(".{key}"),
        Segment::Index(index) => format!("[{index}]"),
    });
    steps.collect()
}
