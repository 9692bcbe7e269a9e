//! Builds values from parser events: tags, anchors, merge keys and the limits.

use std::collections::HashMap;

use base64::Engine;
use serde_json::{Number, Value};

use super::error::{Error, Problem};
use super::events::{Event, Parser};
use super::limits::{MAX_BYTES, MAX_DEPTH, MAX_MEMORY, MAX_VALUES_MEMORY};
use super::scalar::{self, Plain};
use super::value::Map;
use crate::memory::{Charge, LIST_WEIGHT, MAPPING_WEIGHT, NODE_WEIGHT};

/// Stands after a colon that libyaml would refuse, and is taken out of the scalar again. See `read::respell`.
pub(super) const FILLER: char = '\u{FDD0}';

const DUPLICATE_KEY: Problem = Problem::Meaning("a mapping has the same key twice");

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Numbers {
    /// As templates see them.
    Floats,
    /// As the API server sees them.
    IntegersKept,
}

/// What has been used of the limits.
#[derive(Clone, Copy, Default)]
pub(super) struct Used {
    /// That of the text being read.
    pub length: usize,
    /// The weight of all that aliases have copied.
    copied: usize,
    /// The weight of all that was built.
    pub memory: usize,
    /// A limit on `memory` in place of the usual one.
    pub most_memory: Option<usize>,
    /// The part of `memory` that the limit on values leaves out: the text of scalars, and copies for aliases.
    exempt: usize,
    /// Whether the text being read is a values file.
    pub is_values: bool,
    /// Whether `yes`, `on` and the like are text.
    pub words_are_text: bool,
    /// Whether a key that a mapping already has is an error, and doesn't replace the earlier one.
    pub are_keys_unique: bool,
}

/// A finished node. Scalars stay apart from JSON until it is known whether they are keys or values.
#[derive(Clone)]
enum Content {
    Json(Value),
    Integer(i128),
    Float(f64),
    MergeKey,
}

#[derive(Clone)]
struct Node {
    content: Content,
    /// About how many bytes of memory it takes.
    weight: usize,
    /// How many levels of collections it holds.
    height: usize,
}

enum Key {
    Named(String),
    Merge,
}

enum Collection {
    List(Vec<Value>),
    Mapping(Map, Option<Key>),
}

struct Open {
    collection: Collection,
    anchor: Option<Vec<u8>>,
    weight: usize,
    height: usize,
}

pub(super) struct Builder<'a> {
    numbers: Numbers,
    has_filler: bool,
    used: &'a mut Used,
    /// For this document's tree.
    charge: Charge,
    open: Vec<Open>,
    anchors: HashMap<Vec<u8>, Node>,
    root: Value,
}

impl<'a> Builder<'a> {
    pub fn new(numbers: Numbers, has_filler: bool, used: &'a mut Used) -> Self {
        let (charge, open, anchors, root) = Default::default();
        Builder { numbers, has_filler, used, charge, open, anchors, root }
    }

    /// The first document of `text`. As in Helm, whatever follows it is not looked at. The tree stays charged.
    pub fn first_document(mut self, text: &str) -> Result<Value, Error> {
        let _buffers = Charge::of(Parser::weight(text))?;
        let mut parser = Parser::new(text);
        loop {
            let (event, mark) = parser.next()?;
            let taken = match event {
                Event::Start => Ok(()),
                Event::DocumentEnd | Event::StreamEnd => {
                    self.charge.keep();
                    return Ok(self.root);
                }
                Event::Scalar { text, plain, tag, anchor } => self.scalar(text, plain, tag, anchor),
                Event::Alias { anchor } => self.alias(anchor),
                Event::ListStart { anchor } => {
                    self.start(Collection::List(Vec::new()), NODE_WEIGHT + LIST_WEIGHT, anchor)
                }
                Event::MappingStart { anchor } => {
                    self.start(Collection::Mapping(Map::new(), None), NODE_WEIGHT + MAPPING_WEIGHT, anchor)
                }
                Event::CollectionEnd => self.end(),
            };
            taken.map_err(|problem| problem.at(mark))?;
        }
    }

    fn hold(&mut self, weight: usize) -> Result<(), Problem> {
        self.used.memory += weight;
        let most = self.used.most_memory.unwrap_or(MAX_MEMORY);
        if self.used.memory > most {
            return Err(Problem::TooManyValues(most));
        }
        if self.used.is_values && self.used.memory - self.used.exempt > MAX_VALUES_MEMORY {
            return Err(Problem::TooManyValues(MAX_VALUES_MEMORY));
        }
        Ok(self.charge.add(weight)?)
    }

    /// Aliases have a limit of their own.
    fn hold_copy(&mut self, weight: usize) -> Result<(), Problem> {
        self.used.exempt += weight;
        self.hold(weight)
    }

    fn scalar(&mut self, text: &[u8], plain: bool, tag: Option<&[u8]>, anchor: Option<&[u8]>) -> Result<(), Problem> {
        let mut text = std::borrow::Cow::from(str::from_utf8(text).map_err(|_| Problem::Encoding)?);
        if self.has_filler {
            text = text.replace(FILLER, "").into();
        }
        let content = match tag {
            Some(tag) => tagged(&text, tag)?,
            None if plain && text == "<<" => Content::MergeKey,
            None if plain => match scalar::resolve(&text) {
                Plain::Bool(_) if self.used.words_are_text && text.len() < "true".len() => content(Plain::Text, &text),
                meaning => content(meaning, &text),
            },
            None => content(Plain::Text, &text),
        };
        let weight = NODE_WEIGHT + text.len();
        self.used.exempt += text.len();
        self.hold(weight)?;
        self.finish(Node { content, weight, height: 0 }, anchor.map(<[u8]>::to_vec))
    }

    fn alias(&mut self, anchor: &[u8]) -> Result<(), Problem> {
        let unknown = Problem::Meaning("an alias names no finished anchor: quote text that starts with `*`");
        let node = self.anchors.get(anchor).ok_or(unknown)?;
        if self.open.len() + node.height > MAX_DEPTH {
            return Err(Problem::TooDeep);
        }
        let weight = node.weight;
        self.used.copied += weight;
        if self.used.length + self.used.copied > MAX_BYTES {
            return Err(Problem::AliasesTooLarge);
        }
        self.hold_copy(weight)?;
        self.finish(self.anchors[anchor].clone(), None)
    }

    fn start(&mut self, collection: Collection, weight: usize, anchor: Option<&[u8]>) -> Result<(), Problem> {
        if self.open.len() == MAX_DEPTH {
            return Err(Problem::TooDeep);
        }
        if let Some(anchor) = anchor {
            self.anchors.remove(anchor);
        }
        self.open.push(Open { collection, anchor: anchor.map(<[u8]>::to_vec), weight, height: 1 });
        self.hold(weight)
    }

    fn end(&mut self) -> Result<(), Problem> {
        let Some(Open { collection, anchor, weight, height }) = self.open.pop() else { return Ok(()) };
        let value = match collection {
            Collection::List(items) => Value::Array(items),
            Collection::Mapping(entries, _) => Value::Object(entries),
        };
        // An anchor of the same name inside the collection came later in the text, and so it stands.
        let anchor = anchor.filter(|anchor| !self.anchors.contains_key(anchor));
        self.finish(Node { content: Content::Json(value), weight, height }, anchor)
    }

    /// Hands a finished node to the collection that it stands in.
    fn finish(&mut self, node: Node, anchor: Option<Vec<u8>>) -> Result<(), Problem> {
        if let Some(anchor) = anchor {
            self.hold_copy(node.weight + NODE_WEIGHT + anchor.len())?;
            self.anchors.insert(anchor, node.clone());
        }
        let Some(parent) = self.open.last_mut() else {
            self.root = node.content.into_value(self.numbers)?;
            return Ok(());
        };
        parent.weight += node.weight;
        parent.height = parent.height.max(node.height + 1);
        match &mut parent.collection {
            Collection::List(items) => items.push(node.content.into_value(self.numbers)?),
            Collection::Mapping(entries, pending) => match pending.take() {
                None => match node.content.into_key()? {
                    Key::Named(key) if self.used.are_keys_unique && entries.contains_key(&key) => {
                        return Err(DUPLICATE_KEY);
                    }
                    key => *pending = Some(key),
                },
                Some(Key::Named(key)) => drop(entries.insert(key, node.content.into_value(self.numbers)?)),
                Some(Key::Merge) => {
                    merge_into(entries, node.content.into_value(self.numbers)?, self.used.are_keys_unique)?;
                }
            },
        }
        Ok(())
    }
}

/// Merged entries replace those written before the merge key, and in a list the earlier mapping wins.
fn merge_into(entries: &mut Map, merged: Value, are_keys_unique: bool) -> Result<(), Problem> {
    let sources = if let Value::Array(sources) = merged { sources } else { vec![merged] };
    for source in sources.into_iter().rev() {
        let Value::Object(source) = source else {
            return Err(Problem::Meaning("map merge requires map or sequence of maps as the value"));
        };
        if are_keys_unique && source.keys().any(|key| entries.contains_key(key)) {
            return Err(DUPLICATE_KEY);
        }
        entries.extend(source);
    }
    Ok(())
}

fn content(meaning: Plain, text: &str) -> Content {
    match meaning {
        Plain::Null => Content::Json(Value::Null),
        Plain::Bool(truth) => Content::Json(truth.into()),
        Plain::Integer(integer) => Content::Integer(integer),
        Plain::Float(float) => Content::Float(float),
        Plain::Text => Content::Json(text.into()),
    }
}

fn tagged(text: &str, tag: &[u8]) -> Result<Content, Problem> {
    match (tag.strip_prefix(b"tag:yaml.org,2002:").unwrap_or_default(), scalar::resolve(text)) {
        (b"null", meaning @ Plain::Null)
        | (b"bool", meaning @ Plain::Bool(_))
        | (b"int", meaning @ Plain::Integer(_))
        | (b"float", meaning @ Plain::Float(_)) => Ok(content(meaning, text)),
        (b"float", Plain::Integer(integer)) => Ok(Content::Float(integer as f64)),
        (b"timestamp", _) if scalar::is_timestamp(text) => Ok(content(Plain::Text, text)),
        (b"null" | b"bool" | b"int" | b"float" | b"timestamp", _) => {
            Err(Problem::Meaning("a value is not of the type that its tag names"))
        }
        (b"binary", _) => match base64::engine::general_purpose::STANDARD.decode(text.replace(['\r', '\n'], "")) {
            Ok(bytes) => Ok(content(Plain::Text, &String::from_utf8_lossy(&bytes))),
            Err(_) => Err(Problem::Meaning("!!binary value contains invalid base64 data")),
        },
        (b"merge", _) if text == "<<" => Ok(Content::MergeKey),
        _ => Ok(content(Plain::Text, text)),
    }
}

impl Content {
    fn into_key(self) -> Result<Key, Problem> {
        match self {
            Content::MergeKey => Ok(Key::Merge),
            Content::Json(Value::String(text)) => Ok(Key::Named(text)),
            Content::Json(Value::Bool(truth)) => Ok(Key::Named(truth.to_string())),
            Content::Integer(integer) => Ok(Key::Named(integer.to_string())),
            Content::Float(float) => Ok(Key::Named(scalar::float_as_text(float))),
            Content::Json(Value::Null) => Err(Problem::Meaning("a key is null")),
            Content::Json(_) => Err(Problem::Meaning("a key is a list or a mapping: quote text that starts with `{{`")),
        }
    }

    fn into_value(self, numbers: Numbers) -> Result<Value, Problem> {
        let (integer, float) = match self {
            Content::Json(value) => return Ok(value),
            Content::MergeKey => return Ok("<<".into()),
            Content::Integer(integer) => (Some(integer), integer as f64),
            Content::Float(float) => (scalar::whole(float), float),
        };
        integer
            .filter(|_| numbers == Numbers::IntegersKept)
            .and_then(Number::from_i128)
            .or_else(|| Number::from_f64(float))
            .map(Value::Number)
            .ok_or(Problem::Meaning("infinity and NaN are not supported"))
    }
}
