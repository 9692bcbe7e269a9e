//! Live fields beside which the server refuses ours: a second handler of a probe, a volume's defaulted type, a `valueFrom`
//! in place of our `value`, or our port under another number.

use serde_json::Value;

use super::sets::{self, Field, named};
use super::values::covers;

/// Parts of an object that others may add to. Any smaller part may hold one of several alternatives.
const OPEN_PARTS: [&str; 6] =
    ["f:metadata", "f:spec", "f:template", "f:jobTemplate", "f:containers", "f:initContainers"];

/// The fields of `live` that `body` lacks and that the server's `causes` point to. Each cause is a field, spelt as in
/// `spec.volumes[0].secret`, and a complaint. The fewest are named first, so ask again if the server still refuses.
pub fn in_the_way(body: &Value, live: &Value, causes: &[(&str, &str)]) -> Vec<Field> {
    let set = sets::of_everyone(live);
    let search = |trusts_indexes| {
        let mut found = Vec::new();
        for (field, complaint) in causes {
            let steps: Vec<&str> = field.split(['.', '[', ']']).filter(|step| !step.is_empty()).collect();
            Search { live, complaint, trusts_indexes, found: &mut found }.walk(&Field::new(), &steps, body, live, &set);
        }
        found
    };
    // An index counts in the merged list, which the server doesn't show. It nearly always fits the body or the live list.
    Some(search(true)).filter(|found| !found.is_empty()).unwrap_or_else(|| search(false))
}

struct Search<'a> {
    live: &'a Value,
    complaint: &'a str,
    trusts_indexes: bool,
    found: &'a mut Vec<Field>,
}

impl Search<'_> {
    fn walk(&mut self, field: &Field, steps: &[&str], sent: &Value, found: &Value, set: &Value) {
        match (sent, found) {
            // A map of defaults has no manager, so `set` may say nothing of it.
            (Value::Object(_), Value::Object(_)) => {
                let before = self.found.len();
                if let Some((name, rest)) = steps.split_first() {
                    self.walk(&named(field, name), rest, &sent[name], &found[name], &set[format!("f:{name}")]);
                }
                if steps.len() <= 1 && self.found.len() == before {
                    self.blame_siblings(field, sent, found);
                }
            }
            (Value::Array(ours), Value::Array(list)) => {
                let index: Option<usize> = steps.first().and_then(|index| index.parse().ok());
                for (step, set) in set.as_object().into_iter().flatten() {
                    let Some(at) = sets::position(step, found) else { continue };
                    let (item, field) = (&list[at], sets::child(field, step));
                    match sets::position(step, sent) {
                        Some(own) if !self.trusts_indexes || index.is_none_or(|index| index == at || index == own) => {
                            self.walk(&field, steps.get(1..).unwrap_or_default(), &ours[own], item, set);
                        }
                        // This item has the name of one of ours, or lacks a name as ours does, under another key.
                        None if steps.get(1) == Some(&"name") && ours.iter().any(|own| own["name"] == item["name"]) => {
                            self.blame(field);
                        }
                        _ => {}
                    }
                }
            }
            (Value::Null, found) if !found.is_null() && steps.is_empty() => self.blame(field.clone()),
            _ => {}
        }
    }

    /// Blames what the live map has beside the fields that we are changing in it.
    fn blame_siblings(&mut self, map: &Field, sent: &Value, found: &Value) {
        let is_extra =
            |(name, _): &(&String, &Value)| sent[name].is_null() && sets::outlives_apply(self.live, &named(map, name));
        let extras: Vec<_> = found.as_object().into_iter().flatten().filter(is_extra).collect();
        let part = map.iter().rfind(|step| step.starts_with("f:"));
        let is_open = part.is_none_or(|part| OPEN_PARTS.contains(&part.as_str()));
        let is_named = |name: &str| self.complaint.split(|c: char| !c.is_alphanumeric()).any(|word| word == name);
        let has_map = extras.iter().any(|(_, value)| value.is_object());
        let is_blamed = |(name, value): &&(&String, &Value)| match is_open {
            true => !map.is_empty() && is_named(name),
            // Nearly every alternative is a map, and the plain fields beside it can then stay.
            false => value.is_object() || !has_map,
        };
        let adds_field = sent.as_object().into_iter().flatten().any(|(name, _)| found[name].is_null());
        if adds_field || !covers(sent, found) {
            self.found.extend(extras.iter().filter(is_blamed).map(|(name, _)| named(map, name)));
        }
    }

    fn blame(&mut self, field: Field) {
        if sets::outlives_apply(self.live, &field) {
            self.found.push(field);
        }
    }
}
