//! Who manages a field, according to `metadata.managedFields`.

use std::cmp::Reverse;

use serde_json::{Map, Value, json};

use super::path::{Path, Segment, fits};
use crate::manifest::{items, text};

/// The operator's field manager.
pub const MANAGER: &str = "evenkeel";

impl Path {
    /// How a field set, in the form of `fieldsV1`, holds this path.
    pub fn managed_by(&self, mut set: &Value) -> Managed {
        for (depth, segment) in self.0.iter().enumerate() {
            if depth > 0 && is_leaf(set) {
                return Managed::Within;
            }
            let inner = match segment {
                Segment::Field(name) => set.get(format!("f:{name}")),
                Segment::Item { key, .. } => {
                    let ours = Value::Object(key.clone());
                    keyed_items(set).find(|(theirs, _)| fits(theirs, &ours)).map(|(_, inner)| inner)
                }
            };
            let Some(inner) = inner else { return Managed::Not };
            set = inner;
        }
        if is_leaf(set) { Managed::Whole } else { Managed::Parts }
    }
}

/// How a field set holds one field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Managed {
    Not,
    /// The field is inside an atomic value that the set holds.
    Within,
    Whole,
    /// The set holds fields inside this one.
    Parts,
}

pub fn is_leaf(set: &Value) -> bool {
    set.as_object().is_none_or(Map::is_empty)
}

/// The key and the fields of each item of a list in a field set.
pub fn keyed_items(set: &Value) -> impl Iterator<Item = (Map<String, Value>, &Value)> {
    let entries = set.as_object().into_iter().flatten();
    entries.filter_map(|(name, inner)| Some((serde_json::from_str(name.strip_prefix("k:")?).ok()?, inner)))
}

pub fn entries(live: &Value) -> &[Value] {
    items(&live["metadata"]["managedFields"])
}

/// Whether an entry is of our applies. We make them under the name of a controller that is named after Helm where we stand in
/// for one.
pub fn is_ours(entry: &Value) -> bool {
    let has_our_name = entry["manager"] == MANAGER || text(&entry["manager"]).starts_with("helm-");
    has_our_name && entry["operation"] == "Apply" && entry["subresource"].is_null()
}

/// Whether a field manager is the operator, Helm, or a controller that is named after Helm.
pub fn installs_charts(entry: &Value) -> bool {
    entry["manager"] == MANAGER || text(&entry["manager"]).starts_with("helm")
}

/// The fields that our last apply set and nobody has changed since.
pub fn ours(live: &Value) -> &Value {
    entries(live).iter().find(|entry| is_ours(entry)).map_or(&Value::Null, |entry| &entry["fieldsV1"])
}

/// When an object was created, if no apply of ours has changed it since.
pub fn as_we_created_it(live: &Value) -> Option<jiff::Timestamp> {
    let created = text(&live["metadata"]["creationTimestamp"]);
    entries(live).iter().find(|entry| is_ours(entry) && text(&entry["time"]) <= created)?;
    created.parse().ok()
}

/// A manager that has written a resource's spec.
#[derive(Hash, PartialEq, Eq, PartialOrd, Ord)]
pub struct SpecWriter<'a> {
    pub manager: &'a str,
    /// The fields at the top of the spec that it holds, or holds a part of.
    pub fields: Vec<&'a str>,
}

/// The managers of a resource's spec, the latest first.
pub fn spec_writers(resource: &Value) -> Vec<SpecWriter<'_>> {
    let mut all = Vec::from_iter(entries(resource).iter().rev());
    all.sort_by_key(|entry| Reverse(text(&entry["time"])));
    let mut writers = Vec::new();
    for entry in all {
        if let Some(spec) = entry["fieldsV1"]["f:spec"].as_object() {
            let fields = spec.keys().filter_map(|name| name.strip_prefix("f:")).collect();
            writers.push(SpecWriter { manager: text(&entry["manager"]), fields });
        }
    }
    writers
}

/// Cuts a resource's `managedFields` down to what [`spec_writers`] reads, the latest writer first. If there were entries, at least
/// one is left.
pub fn keep_only_spec_writers(resource: &mut Value) {
    let entry = |writer: &SpecWriter| {
        let spec = Value::from_iter(writer.fields.iter().map(|name| (format!("f:{name}"), json!({}))));
        json!({"manager": writer.manager, "fieldsV1": {"f:spec": spec}})
    };
    let mut kept = Vec::from_iter(spec_writers(resource).iter().map(entry));
    if kept.is_empty() && !entries(resource).is_empty() {
        kept.push(json!({}));
    }
    if let Some(entries) = resource.pointer_mut("/metadata/managedFields") {
        *entries = kept.into();
    }
}

/// The entries of others that hold a path, and how.
pub fn other_holders<'a>(live: &'a Value, path: &'a Path) -> impl Iterator<Item = (&'a Value, Managed)> {
    let others = entries(live).iter().filter(|entry| !is_ours(entry));
    others.map(|entry| (entry, path.managed_by(&entry["fieldsV1"]))).filter(|(_, hold)| *hold != Managed::Not)
}

/// The other manager that last wrote a path. The server doesn't record who removed a field.
pub fn last_writer<'a>(live: &'a Value, path: &'a Path) -> Option<&'a str> {
    other_holders(live, path).max_by_key(|(entry, _)| text(&entry["time"])).map(|(entry, _)| text(&entry["manager"]))
}
