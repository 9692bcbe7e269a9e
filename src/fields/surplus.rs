//! Fields that must go, and that an apply can't remove because another manager holds them.

use serde_json::Value;

use super::ceded::Ceded;
use super::drift::covers;
use super::managers::{self, Managed};
use super::path::{Path, Segment, replicas};
use crate::api::policy::DriftPolicy;
use crate::manifest::ObjectKey;

/// Parts of an object that others may add to. Any smaller part may be one of several alternatives.
const OPEN_PARTS: [&str; 6] = ["metadata", "spec", "template", "jobTemplate", "containers", "initContainers"];

/// `live` with our version of each part that someone has changed, and whose name `is_refused` says that
/// the server gave when it refused `body`.
///
/// Whoever swaps our `value` for a `valueFrom`, or gives our port another number, leaves a field of theirs beside
/// which ours is invalid. None if there is no such part.
pub fn without_alternatives(body: &Value, live: &Value, is_refused: impl Fn(&str) -> bool) -> Option<Value> {
    let is_blamed = |name: &str| !OPEN_PARTS.contains(&name) && is_refused(name);
    let mut cleared = live.clone();
    reinstate("spec", &body["spec"], cleared.get_mut("spec")?, &is_blamed);
    (cleared != *live).then_some(cleared)
}

fn reinstate(name: &str, sent: &Value, live: &mut Value, is_blamed: &impl Fn(&str) -> bool) {
    match (sent, &mut *live) {
        (Value::Object(ours), Value::Object(found)) => {
            for (field, inner) in found.iter_mut() {
                reinstate(field, ours.get(field).unwrap_or(&Value::Null), inner, is_blamed);
            }
            if is_blamed(name) && !covers(sent, live) {
                *live = sent.clone();
            }
        }
        (Value::Array(ours), Value::Array(found)) => {
            for (index, item) in ours.iter().enumerate() {
                let namesake = || found.iter().position(|other| other["name"] == item["name"]);
                let position = Segment::to_item(ours, index).position(found).or_else(namesake);
                if let Some(other) = position.and_then(|position| found.get_mut(position)) {
                    reinstate(name, item, other, is_blamed);
                }
            }
        }
        _ => {}
    }
}

/// `live` without what an `earlier` body set and `body` no longer does. None if the apply has left no such field.
///
/// A replacement of the object, a restore or a loss of `managedFields` gives our fields to another manager, who never
/// chose them. A field that someone has applied, or has given another value, is theirs and stays.
pub fn without_dropped(
    key: &ObjectKey,
    body: &Value,
    earlier: &[&Value],
    policy: &DriftPolicy,
    live: &Value,
) -> Option<Value> {
    managers::entries(live).iter().find(|entry| is_plain_update(entry))?;
    let mut cleared = live.clone();
    for &earlier in earlier.iter().filter(|earlier| **earlier != body) {
        let ceded = Ceded::of(key, earlier, policy);
        let ceded = ceded.paths().cloned().chain([replicas()]).collect();
        Dropped { live, ceded, cleared: &mut cleared }.walk(Path::default(), earlier, body);
    }
    (cleared != *live).then_some(cleared)
}

fn is_plain_update(entry: &Value) -> bool {
    entry["operation"] == "Update" && entry["subresource"].is_null()
}

struct Dropped<'a> {
    live: &'a Value,
    ceded: Vec<Path>,
    cleared: &'a mut Value,
}

impl Dropped<'_> {
    fn walk(&mut self, path: Path, earlier: &Value, wanted: &Value) {
        if self.ceded.contains(&path) {
            return;
        }
        // Others add keys to these maps whether or not the chart has any.
        let is_open = matches!(path.0.last(), Some(Segment::Field(name)) if ["metadata", "labels", "annotations"].contains(&name.as_str()));
        if wanted.is_null() && !is_open && !self.ceded.iter().any(|ceded| ceded.0.starts_with(&path.0)) {
            return self.remove(&path, earlier);
        }
        match earlier {
            Value::Object(map) => {
                map.iter().for_each(|(name, inner)| self.walk(path.field(name), inner, &wanted[name]))
            }
            Value::Array(list) => {
                let wanted = crate::manifest::items(wanted);
                for (index, item) in list.iter().enumerate() {
                    let segment = Segment::to_item(list, index);
                    if matches!(&segment, Segment::Item { key, .. } if !key.is_empty()) {
                        let successor = segment.position(wanted).and_then(|position| wanted.get(position));
                        self.walk(path.join(segment), item, successor.unwrap_or(&Value::Null));
                    }
                }
            }
            _ => {}
        }
    }

    fn remove(&mut self, path: &Path, earlier: &Value) {
        let mut holders = managers::other_holders(self.live, path).peekable();
        if holders.peek().is_some()
            && holders.all(|(entry, _)| is_plain_update(entry))
            && path.managed_by(managers::ours(self.live)) == Managed::Not
            && path.get(self.live).is_some_and(|found| covers(earlier, found))
        {
            path.set(self.cleared, None);
        }
    }
}
