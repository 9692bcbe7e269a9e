//! Which of the fields that we set differ in a live object.

use serde_json::Value;

use super::managers::{self, Managed};
use super::path::{Path, Segment, fits};
pub use super::values::covers;
use super::values::is_zero;
use super::{repeats, sets};

/// A field that an apply changes.
#[derive(Clone, Debug)]
pub struct Difference {
    pub path: Path,
    pub old: Option<Value>,
    pub new: Option<Value>,
}

/// The smallest parts of a manifest that can be owned.
enum Part<'a> {
    Value(Path, &'a Value),
    /// The order of our items in a list that merges by key.
    Order(Path, Vec<Segment>),
}

/// Splits `body` the way the field set `set` does, which tells atomic values from those that merge.
fn parts<'a>(body: &'a Value, set: &Value) -> Vec<Part<'a>> {
    let mut parts = Vec::new();
    let own = |name: &str| !["apiVersion", "kind", "status"].contains(&name);
    for (name, value) in body.as_object().into_iter().flatten().filter(|(name, _)| own(name)) {
        split(Path::default().field(name), value, &set[format!("f:{name}")], &mut parts);
    }
    parts
}

fn split<'a>(path: Path, value: &'a Value, set: &Value, parts: &mut Vec<Part<'a>>) {
    let is_metadata = matches!(&path.0[..], [Segment::Field(name)] if name == "metadata");
    match value {
        Value::Null => {}
        Value::Object(map) if is_metadata || !managers::is_leaf(set) => {
            let identity = |name: &str| is_metadata && ["name", "namespace", "uid", "resourceVersion"].contains(&name);
            for (name, inner) in map.iter().filter(|(name, _)| !identity(name)) {
                split(path.field(name), inner, &set[format!("f:{name}")], parts);
            }
        }
        Value::Array(list) if managers::keyed_items(set).next().is_some() => {
            let keyed: Vec<_> = managers::keyed_items(set).collect();
            let mut order = Vec::new();
            for (index, item) in list.iter().enumerate() {
                let (segment, set) = match keyed.iter().find(|(key, _)| fits(key, item)) {
                    Some((key, set)) => (Segment::Item { index, key: key.clone() }, *set),
                    None => (Segment::to_item(list, index), &Value::Null),
                };
                split(path.join(segment.clone()), item, set, parts);
                order.push(segment);
            }
            parts.push(Part::Order(path, order));
        }
        _ => parts.push(Part::Value(path, value)),
    }
}

fn in_order(path: &Path, order: &[Segment], object: &Value) -> bool {
    let list = path.get(object).map_or(&[][..], crate::manifest::items);
    order.iter().filter_map(|segment| segment.position(list)).is_sorted()
}

/// Whether `live` may have drifted from `body`. This asks nothing of the server, and never misses drift.
///
/// Whoever changes a field becomes its manager. So a field that we still manage may differ from what we sent by the
/// server's defaults, and any other field must be exactly what we sent.
pub fn is_suspect(body: &Value, live: &Value) -> bool {
    parts(&repeats::without(body), managers::ours(live)).iter().any(|part| part.is_suspect(live))
        || !repeats::drifted(body, live).is_empty()
}

impl Part<'_> {
    fn is_suspect(&self, live: &Value) -> bool {
        match self {
            Self::Order(path, order) => !in_order(path, order, live),
            Self::Value(path, value) => match (path.get(live), path.managed_by(managers::ours(live))) {
                // The server records no manager for an empty list that merges by key.
                (None, Managed::Not) => value.as_array().is_none_or(|list| !list.is_empty()),
                (None, _) => !is_zero(value),
                (Some(found), Managed::Not) => found != *value,
                (Some(found), _) => !covers(value, found),
            },
        }
    }
}

/// The fields that others have changed, as far as that can be told without a dry run.
pub fn taken(body: &Value, live: &Value) -> Vec<Difference> {
    let ours = managers::ours(live);
    let is_taken = |path: &Path, value| {
        path.managed_by(ours) == Managed::Not && !covers(value, path.get(live).unwrap_or(&Value::Null))
    };
    let plain = repeats::without(body);
    let paths = parts(&plain, &sets::of_everyone(live)).into_iter().filter_map(|part| match part {
        Part::Order(path, order) => (!in_order(&path, &order, live)).then_some(path),
        Part::Value(path, value) => is_taken(&path, value).then_some(path),
    });
    let paths = paths.chain(repeats::drifted(body, live));
    paths.map(|path| Difference { old: path.get(live).cloned(), new: path.get(body).cloned(), path }).collect()
}

/// What an apply of `body` would put right, given the `outcome` of its dry run, which had no repeats.
pub fn differences(body: &Value, live: &Value, outcome: &Value) -> Vec<Difference> {
    let mut paths: Vec<Path> = Vec::new();
    for part in parts(&repeats::without(body), managers::ours(outcome)) {
        let path = match part {
            Part::Order(path, order) if !in_order(&path, &order, live) && in_order(&path, &order, outcome) => path,
            Part::Value(path, value) if path.get(outcome) != path.get(live) => {
                // Admission may give a field that is still ours another value on every write.
                let mutated = path.get(outcome).is_some_and(|admitted| !covers(value, admitted));
                let is_empty_map = value.as_object().is_some_and(serde_json::Map::is_empty);
                let untouched = path.managed_by(managers::ours(live)) != Managed::Not;
                if untouched && (mutated || is_empty_map) {
                    continue;
                }
                path.up_to_missing_item(live)
            }
            _ => continue,
        };
        if !paths.contains(&path) {
            paths.push(path);
        }
    }
    let describe = |path: Path, new| Difference { old: path.get(live).cloned(), new: path.get(new).cloned(), path };
    let lists = repeats::drifted(body, live).into_iter().filter(|list| list.up_to_missing_item(live) == *list);
    let lists: Vec<_> = lists.filter(|list| !paths.contains(list)).map(|list| describe(list, body)).collect();
    paths.into_iter().map(|path| describe(path, outcome)).chain(lists).collect()
}

/// The fields in which two manifests of one object differ.
pub fn changes(old: &Value, new: &Value) -> Vec<Difference> {
    fn walk(path: Path, old: &Value, new: &Value, found: &mut Vec<Difference>) {
        match (old, new) {
            _ if old == new => {}
            (Value::Object(was), Value::Object(is)) => {
                for name in is.keys().chain(was.keys().filter(|name| !is.contains_key(*name))) {
                    walk(path.field(name), &old[name], &new[name], found);
                }
            }
            (Value::Array(was), Value::Array(is)) if was.len() == is.len() => {
                for (index, (old, new)) in was.iter().zip(is).enumerate() {
                    walk(path.join(Segment::Item { index, key: serde_json::Map::new() }), old, new, found);
                }
            }
            _ => {
                let given = |value: &Value| Some(value.clone()).filter(|value| !value.is_null());
                found.push(Difference { path, old: given(old), new: given(new) });
            }
        }
    }
    let mut found = Vec::new();
    walk(Path::default(), old, new, &mut found);
    found
}
