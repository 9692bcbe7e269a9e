//! Paths to the fields of an object.

use std::fmt;

use serde_json::{Map, Value};

use crate::memory::{self, MAPPING_WEIGHT};
use crate::message::Nameable;

/// The fields that are taken to name a list's item, where no schema is at hand.
const ITEM_NAMES: [&str; 4] = ["mountPath", "name", "containerPort", "port"];
/// About this many bytes are compared in the time in which one is copied.
const COMPARED_PER_WORK: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub enum Segment {
    Field(String),
    /// An item, at this index in the manifest. Others may move it in the live list, so it is found by `key`, unless
    /// that is empty.
    Item {
        index: usize,
        key: Map<String, Value>,
    },
}

impl Segment {
    /// The segment to an item, by the field that looks like its name.
    pub fn to_item(list: &[Value], index: usize) -> Self {
        let named = list.get(index).and_then(|item| {
            let field = ITEM_NAMES.into_iter().find(|field| !item[field].is_null())?;
            let unique = list.iter().filter(|other| other[field] == item[field]).count() == 1;
            unique.then(|| (field.to_owned(), item[field].clone()))
        });
        Self::Item { index, key: named.into_iter().collect() }
    }

    pub fn position(&self, list: &[Value]) -> Option<usize> {
        match self {
            Self::Field(_) => None,
            Self::Item { index, key } if key.is_empty() => (*index < list.len()).then_some(*index),
            Self::Item { key, .. } => list.iter().position(|item| fits(key, item)),
        }
    }

    fn follow<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        match self {
            Self::Field(name) => value.get(name),
            Self::Item { .. } => value.get(self.position(value.as_array()?)?),
        }
    }

    fn follow_mut<'a>(&self, value: &'a mut Value) -> Option<&'a mut Value> {
        match self {
            Self::Field(name) => value.get_mut(name),
            Self::Item { .. } => value.get_mut(self.position(value.as_array()?)?),
        }
    }
}

/// Whether `item` has this key. A manifest may leave out a key's field that has a default, such as a port's protocol.
pub fn fits(key: &Map<String, Value>, item: &Value) -> bool {
    key.iter().any(|(field, _)| !item[field].is_null())
        && key.iter().all(|(field, value)| match &item[field] {
            Value::Null => field != "protocol" || value == "TCP",
            given => given == value,
        })
}

/// Displays as a JSON pointer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path(pub Vec<Segment>);

impl Path {
    pub fn join(&self, segment: Segment) -> Self {
        Self(self.0.iter().cloned().chain([segment]).collect())
    }

    pub fn field(&self, name: &str) -> Self {
        self.join(Segment::Field(name.into()))
    }

    /// The paths that a JSON pointer names in `object`, where `*` stands for every item or key. Fields that
    /// `object` lacks are named too; items that it lacks are not.
    pub fn expand(pointer: &str, object: &Value) -> Vec<Self> {
        let mut found = vec![(Self::default(), object)];
        for segment in segments_of(pointer) {
            let next = |(path, value): (Self, _)| {
                let segments: Vec<Segment> = match (Value::as_array(value), segment.as_str()) {
                    (Some(list), "*") => (0..list.len()).map(|index| Segment::to_item(list, index)).collect(),
                    (Some(list), index) => Vec::from_iter(
                        index.parse().ok().filter(|i| *i < list.len()).map(|i| Segment::to_item(list, i)),
                    ),
                    (_, "*") => {
                        value.as_object().into_iter().flatten().map(|(key, _)| Segment::Field(key.clone())).collect()
                    }
                    (_, name) => vec![Segment::Field(name.into())],
                };
                segments
                    .into_iter()
                    .map(move |segment| (path.join(segment.clone()), segment.follow(value).unwrap_or(&Value::Null)))
            };
            found = found.into_iter().flat_map(next).collect();
        }
        found.into_iter().map(|(path, _)| path).collect()
    }

    /// Takes the work of [`Self::expand`] from `left`, without doing it. None if `left` isn't enough.
    pub fn pay_for_expanding(pointer: &str, object: &Value, left: &mut usize) -> Option<()> {
        pay_below(&Vec::from_iter(segments_of(pointer)), object, 0, left)
    }

    pub fn get<'a>(&self, object: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(object, |value, segment| segment.follow(value)).filter(|value| !value.is_null())
    }

    /// The paths of the parts around this field, from the outermost.
    pub fn parents(&self) -> impl Iterator<Item = Self> {
        (1..self.0.len()).map(|length| Self(self.0[..length].to_vec()))
    }

    /// This path as far as the first item that `object` lacks.
    pub fn up_to_missing_item(&self, object: &Value) -> Self {
        let mut value = Some(object);
        let missing = self.0.iter().position(|segment| {
            value = value.and_then(|value| segment.follow(value));
            value.is_none() && matches!(segment, Segment::Item { .. })
        });
        Self(self.0[..missing.map_or(self.0.len(), |index| index + 1)].to_vec())
    }

    /// Sets or removes the field. Missing maps on the path are created, but nothing is set inside a missing item.
    pub fn set(&self, object: &mut Value, new: Option<Value>) {
        let Some((last, parents)) = self.0.split_last() else { return };
        let mut value = object;
        for segment in parents {
            if let (Segment::Field(name), Value::Object(map), Some(_)) = (segment, &mut *value, &new) {
                map.entry(name).or_insert_with(|| Map::new().into());
            }
            let Some(inner) = segment.follow_mut(value) else { return };
            value = inner;
        }
        match (last, value, new) {
            (Segment::Field(name), Value::Object(map), Some(new)) => drop(map.insert(name.clone(), new)),
            (Segment::Field(name), Value::Object(map), None) => drop(map.remove(name)),
            (_, Value::Array(list), new) => {
                if let Some(index) = last.position(list) {
                    list.splice(index..=index, new);
                }
            }
            _ => {}
        }
    }
}

fn segments_of(pointer: &str) -> impl Iterator<Item = String> {
    pointer.split('/').skip(1).map(|segment| segment.replace("~1", "/").replace("~0", "~"))
}

/// Each step of an expansion copies the path so far, whose weight is `path`.
fn pay_below(segments: &[String], value: &Value, path: usize, left: &mut usize) -> Option<()> {
    *left = left.checked_sub(path)?;
    let Some((segment, rest)) = segments.split_first() else { return Some(()) };
    let to_field = |name: &str| path + size_of::<Segment>() + name.len();
    match value {
        Value::Array(list) => {
            let chosen = if segment == "*" { &list[..] } else { item_at(list, segment) };
            chosen.iter().try_for_each(|item| {
                // An item's name is copied, and is compared with that of every other item.
                let name: usize = ITEM_NAMES.iter().filter_map(|field| item.get(field)).map(memory::weigh).sum();
                *left = left.checked_sub(list.len() * name / COMPARED_PER_WORK)?;
                pay_below(rest, item, path + MAPPING_WEIGHT + name, left)
            })
        }
        Value::Object(map) if segment == "*" => {
            map.iter().try_for_each(|(name, inner)| pay_below(rest, inner, to_field(name), left))
        }
        _ => pay_below(rest, &value[segment], to_field(segment), left),
    }
}

fn item_at<'a>(list: &'a [Value], index: &str) -> &'a [Value] {
    index.parse().ok().and_then(|index: usize| list.get(index)).map_or(&[], std::slice::from_ref)
}

/// The path of a workload's number of replicas.
pub fn replicas() -> Path {
    Path::default().field("spec").field("replicas")
}

impl Nameable for Path {}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|segment| match segment {
            Segment::Field(name) => write!(f, "/{}", name.replace('~', "~0").replace('/', "~1")),
            Segment::Item { index, .. } => write!(f, "/{index}"),
        })
    }
}
