//! Lists in which a chart gives one key to several items, such as two names for one port.
//!
//! The server stores such a list from a create or a patch, as Helm 3 sends it, but refuses it in an apply. Where one item
//! does for the Pod all that the repeats do, they are collapsed into it. The others are written apart from the apply.

use std::borrow::Cow;

use serde_json::{Map, Value, json};

use super::managers;
use super::path::{Path, Segment};
use super::sets::{self, Field};
use super::values::covers;
use crate::manifest::{ObjectKey, items, text};

/// A list that merges by key, and in which validation lets a key repeat.
#[derive(Clone, Copy, PartialEq)]
enum List {
    Env,
    Ports,
    HostAliases,
    /// References to Secrets, of which a second adds nothing.
    Secrets,
}

impl List {
    fn named(name: &str, is_top_level: bool) -> Option<Self> {
        match (name, is_top_level) {
            ("env", false) => Some(Self::Env),
            ("ports", false) => Some(Self::Ports),
            ("hostAliases", false) => Some(Self::HostAliases),
            ("imagePullSecrets", false) | ("secrets", true) => Some(Self::Secrets),
            _ => None,
        }
    }

    /// An item's key, with the server's defaults. Null for an item that has none, such as a Service's port.
    fn key(self, item: &Value) -> Value {
        match self {
            Self::Env if !item["name"].is_null() => json!({"name": item["name"]}),
            Self::Ports if !item["containerPort"].is_null() => {
                json!({"containerPort": item["containerPort"], "protocol": item["protocol"].as_str().unwrap_or("TCP")})
            }
            Self::HostAliases if !item["ip"].is_null() => json!({"ip": item["ip"]}),
            Self::Secrets if item.is_object() => json!({"name": text(&item["name"])}),
            _ => Value::Null,
        }
    }
}

/// One list of a body that has repeats.
struct Repeats<'a> {
    list: List,
    path: Path,
    items: &'a [Value],
    /// The keys that stand more than once.
    keys: Vec<Value>,
}

fn find(body: &Value) -> Vec<Repeats<'_>> {
    fn walk<'a>(value: &'a Value, path: &mut Path, found: &mut Vec<Repeats<'a>>) {
        let mut enter = |segment, inner, found: &mut _| {
            path.0.push(segment);
            walk(inner, path, found);
            path.0.pop();
        };
        match value {
            Value::Object(map) => {
                let nested = map.iter().filter(|(_, inner)| inner.is_object() || inner.is_array());
                nested.for_each(|(name, inner)| enter(Segment::Field(name.clone()), inner, found));
            }
            Value::Array(list) => match path.0.last() {
                Some(Segment::Field(name)) if name == "containers" || name == "initContainers" => {
                    for (index, container) in list.iter().enumerate() {
                        walk(container, &mut path.join(Segment::to_item(list, index)), found);
                    }
                }
                Some(Segment::Field(name)) => {
                    found.extend(List::named(name, path.0.len() == 1).and_then(|kind| Repeats::of(kind, path, list)));
                }
                _ => {}
            },
            _ => {}
        }
    }
    let mut found = Vec::new();
    if ["", "apps", "batch"].contains(&ObjectKey::of(body).group.as_str()) {
        walk(body, &mut Path::default(), &mut found);
    }
    found
}

impl<'a> Repeats<'a> {
    fn of(list: List, path: &Path, items: &'a [Value]) -> Option<Self> {
        let mut counts = std::collections::HashMap::new();
        let is_second = |key: &Value| *counts.entry(key.clone()).and_modify(|count| *count += 1).or_insert(1) == 2;
        let keys: Vec<Value> =
            items.iter().map(|item| list.key(item)).filter(Value::is_object).filter(is_second).collect();
        (!keys.is_empty()).then(|| Self { list, path: path.clone(), items, keys })
    }

    fn is_repeated(&self, item: &Value) -> bool {
        self.keys.contains(&self.list.key(item))
    }

    fn with_key<'b>(&self, key: &Value, list: &'b [Value]) -> Vec<&'b Value> {
        list.iter().filter(|item| self.list.key(item) == *key).collect()
    }

    fn within<'b>(&self, object: &'b Value) -> &'b [Value] {
        self.path.get(object).map_or(&[], items)
    }

    fn is_ours(&self, item: &Value) -> bool {
        !self.with_key(&self.list.key(item), self.items).is_empty()
    }

    /// The steps to the list in a set of fields.
    fn field(&self) -> Field {
        let step = |segment: &Segment| match segment {
            Segment::Field(name) => format!("f:{name}"),
            Segment::Item { key, .. } => format!("k:{}", Value::Object(key.clone())),
        };
        self.path.0.iter().map(step).collect()
    }

    fn field_of(&self, key: &Value) -> Field {
        sets::child(&self.field(), &format!("k:{key}"))
    }

    /// Whether a Pod would behave otherwise if the items with this key were collapsed.
    fn matters(&self, key: &Value) -> bool {
        let has_key = |item: &Value| self.list.key(item) == *key;
        let (Some(first), Some(last)) = (self.items.iter().position(has_key), self.items.iter().rposition(has_key))
        else {
            return false;
        };
        let (survivor, mut between) = (&self.items[last], self.items[first + 1..=last].iter());
        match self.list {
            // A variable's earlier value is what `$(NAME)` gives, and what stays if an optional source is missing.
            List::Env => {
                let reference = format!("$({})", text(&key["name"]));
                between.any(|item| text(&item["value"]).contains(&reference))
                    || fields(&survivor["valueFrom"]).any(|(_, source)| source["optional"] == true)
            }
            List::Ports => self
                .with_key(key, self.items)
                .into_iter()
                .any(|port| fields(port).any(|(name, value)| name != "protocol" && !covers(value, &survivor[name]))),
            // The first line of `/etc/hosts` that has a name gives its address.
            List::HostAliases => {
                let names = Vec::from_iter(self.with_key(key, self.items).into_iter().flat_map(hostnames));
                between.any(|alias| !has_key(alias) && hostnames(alias).iter().any(|name| names.contains(&name)))
            }
            List::Secrets => false,
        }
    }

    /// Whether the live list has one item for this key, and has had since the part around the list was written. Version
    /// 0.1.0 collapsed every repeat. Someone who deletes a repeat later holds the item that is left, and no more.
    fn was_collapsed(&self, key: &Value, live: &Value) -> bool {
        let (mut around, item) = (self.field(), self.field_of(key));
        around.pop();
        let is_edit = |entry: &Value| {
            fields(key).any(|(name, _)| sets::holds(entry, &sets::named(&item, name)))
                && !["name", "containers"].iter().any(|name| sets::holds(entry, &sets::named(&around, name)))
        };
        self.with_key(key, self.within(live)).len() == 1 && !managers::entries(live).iter().any(is_edit)
    }

    /// The list with one item for each of these keys: the last, or for an address the first with all its names.
    fn collapsed(&self, keys: &[&Value]) -> Vec<Value> {
        let mut list = self.items.to_vec();
        for &key in keys {
            let has_key = |item: &Value| self.list.key(item) == *key;
            let names: Value = self.with_key(key, &list).into_iter().flat_map(hostnames).cloned().collect();
            let survivor = match self.list {
                List::HostAliases => list.iter().position(has_key),
                _ => list.iter().rposition(has_key),
            };
            let survives = |(index, item): &(usize, Value)| Some(*index) == survivor || !has_key(item);
            list = list.into_iter().enumerate().filter(survives).map(|(_, item)| item).collect();
            if let Some(alias) = list.iter_mut().find(|item| self.list == List::HostAliases && has_key(item)) {
                alias["hostnames"] = names;
            }
        }
        list
    }

    /// Whether the live list has the items with this key side by side, as Helm's patch leaves them.
    fn is_gathered_in(&self, live: &Value, key: &Value) -> bool {
        let count = self.with_key(key, self.items).len();
        self.within(live).windows(count).any(|run| self.with_key(key, run).len() == count)
    }

    /// Moves the items with this key to the first one's place.
    fn gather(&self, key: &Value, list: &mut [Value]) {
        let has_key = |item: &Value| self.list.key(item) == *key;
        if let Some(first) = list.iter().position(has_key) {
            list[first..].sort_by_key(|item| !has_key(item));
        }
    }

    /// Whether the live list has our keys in our order, and `fits` holds of each repeated item and the live one.
    fn stands_in(&self, live: &Value, fits: impl Fn(&Value, &Value) -> bool) -> bool {
        let found: Vec<&Value> = self.within(live).iter().filter(|item| self.is_ours(item)).collect();
        found.len() == self.items.len()
            && self.items.iter().zip(found).all(|(item, found)| {
                self.list.key(item) == self.list.key(found) && (!self.is_repeated(item) || fits(item, found))
            })
    }
}

fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn hostnames(alias: &Value) -> &[Value] {
    items(&alias["hostnames"])
}

fn rewritten<'a>(body: &'a Value, list_for: impl Fn(&Repeats) -> Option<Value>) -> Cow<'a, Value> {
    let mut result = Cow::Borrowed(body);
    find(body).iter().for_each(|repeats| repeats.path.set(result.to_mut(), list_for(repeats)));
    result
}

pub fn any(body: &Value) -> bool {
    !find(body).is_empty()
}

/// `body` with every repeat collapsed, which is enough for the server to check it against its schema.
pub fn collapsed(body: &Value) -> Cow<'_, Value> {
    rewritten(body, |repeats| Some(repeats.collapsed(&Vec::from_iter(&repeats.keys)).into()))
}

/// What becomes of a repeated variable that makes no difference to a Pod, where the live object doesn't have it yet.
#[derive(Clone, Copy, PartialEq)]
pub enum NewRepeats {
    Collapsed,
    /// They stand side by side, as Helm's patch would leave them, so that an upgrade by Helm restarts no Pod.
    Gathered,
}

/// `body` with only the repeats that matter to a Pod, and those that `live` has, whose loss or move would restart its Pods.
///
/// Unless the write `may_mend`, a repeat that matters stays collapsed where it has been so from the start.
pub fn needed(body: &Value, live: Option<&Value>, may_mend: bool, new: NewRepeats) -> Value {
    let list_for = |repeats: &Repeats| {
        let live_count = |key: &Value| live.map_or(0, |live| repeats.with_key(key, repeats.within(live)).len());
        let is_gathered = |key: &&Value| {
            let is_new = new == NewRepeats::Gathered && repeats.list == List::Env && live_count(key) == 0;
            (is_new || live.is_some_and(|live| repeats.is_gathered_in(live, key))) && !repeats.matters(key)
        };
        let is_needed = |key: &Value| match live {
            _ if live_count(key) > 1 || is_gathered(&key) => true,
            Some(live) if !may_mend && repeats.was_collapsed(key, live) => false,
            _ => repeats.matters(key),
        };
        let mut list = repeats.collapsed(&Vec::from_iter(repeats.keys.iter().filter(|key| !is_needed(key))));
        repeats.keys.iter().filter(is_gathered).for_each(|key| repeats.gather(key, &mut list));
        Some(list.into())
    };
    rewritten(body, list_for).into_owned()
}

/// The part of `body` that an apply takes, which is all but the items whose key is repeated.
pub fn without(body: &Value) -> Cow<'_, Value> {
    rewritten(body, |repeats| {
        let rest: Vec<Value> = repeats.items.iter().filter(|item| !repeats.is_repeated(item)).cloned().collect();
        (!rest.is_empty()).then(|| rest.into())
    })
}

/// As [`without`], for a dry run on an object that still has its old repeats. No two ports may share a name or a host
/// port, and one of the rest may be taking either over from a repeat, so [`put_in`] adds those fields.
pub fn for_dry_run(body: &Value) -> Value {
    let mut plain = without(body).into_owned();
    for repeats in find(body).iter().filter(|repeats| repeats.list == List::Ports) {
        let mut rest = repeats.within(&plain).to_vec();
        for port in rest.iter_mut().filter_map(Value::as_object_mut) {
            port.retain(|field, _| field != "name" && field != "hostPort");
        }
        repeats.path.set(&mut plain, (!rest.is_empty()).then(|| rest.into()));
    }
    plain
}

/// The live items that [`without`] leaves out, and that an apply must therefore not remove.
pub fn held(body: &Value, live: &Value) -> Vec<Field> {
    let of_list = |repeats: Repeats| {
        let present = repeats.keys.iter().filter(|key| !repeats.with_key(key, repeats.within(live)).is_empty());
        Vec::from_iter(present.map(|key| repeats.field_of(key)))
    };
    find(body).into_iter().flat_map(of_list).collect()
}

/// The lists whose repeats someone has changed. A change that left no manager behind was made by admission.
pub(super) fn drifted(body: &Value, live: &Value) -> Vec<Path> {
    let is_intact = |repeats: &Repeats| {
        repeats.stands_in(live, |item, found| {
            let field = repeats.field_of(&repeats.list.key(item));
            let is_ours = |entry: &Value| entry["manager"] == managers::MANAGER && sets::holds(entry, &field);
            covers(item, found) || managers::entries(live).iter().any(is_ours)
        })
    };
    find(body).into_iter().filter(|repeats| !is_intact(repeats)).map(|repeats| repeats.path).collect()
}

/// Whether some list's repeats were intact in `before`, and aren't in `after`.
pub fn have_drifted_since(body: &Value, before: &Value, after: &Value) -> bool {
    let now = drifted(body, after);
    if now.is_empty() {
        return false;
    }
    let earlier = drifted(body, before);
    now.iter().any(|list| !earlier.contains(list))
}

/// Whether `live` has exactly the repeats of `body`, so that an apply of the rest is all that it takes.
pub fn are_in_place(body: &Value, live: &Value) -> bool {
    fn has_no_more(found: &Value, item: &Value) -> bool {
        let defaults = [("protocol", "TCP"), ("apiVersion", "v1"), ("divisor", "0")];
        fields(found).all(|(name, inner)| match item.get(name) {
            Some(given) => has_no_more(inner, given),
            None => defaults.contains(&(name, text(inner))),
        })
    }
    find(body)
        .iter()
        .all(|repeats| repeats.stands_in(live, |item, found| covers(item, found) && has_no_more(found, item)))
}

/// Puts the repeats of `body` into `outcome`, which is what an apply of the rest makes of `live`. An item that someone
/// else has added keeps its place, by the number of ours that come before it.
pub fn put_in(outcome: &mut Value, body: &Value, live: &Value) {
    for repeats in find(body) {
        let (applied, found) = (repeats.within(outcome), repeats.within(live));
        let ours = repeats.items.iter().enumerate().map(|(index, item)| {
            let merged = repeats.with_key(&repeats.list.key(item), applied).pop();
            let mut merged = merged.filter(|_| !repeats.is_repeated(item)).unwrap_or(item).clone();
            if let Some(port) = merged.as_object_mut().filter(|_| repeats.list == List::Ports) {
                port.extend(fields(item).map(|(name, value)| (name.clone(), value.clone())));
            }
            ((index, true), merged)
        });
        let theirs = applied.iter().filter(|item| !repeats.is_ours(item)).map(|item| {
            let before = found.iter().take_while(|other| *other != item).filter(|other| repeats.is_ours(other));
            ((before.count(), false), item.clone())
        });
        let mut list: Vec<_> = ours.chain(theirs).collect();
        list.sort_by_key(|(place, _)| *place);
        let list: Value = list.into_iter().map(|(_, item)| item).collect();
        repeats.path.set(outcome, Some(list));
    }
}

/// Drops the repeats from lists where they mean nothing, and that no Pod's template depends on.
pub(super) fn drop_idle(map: &mut Map<String, Value>, is_idle: &impl Fn(&str) -> bool) {
    for (name, value) in map {
        if let Value::Array(list) = value
            && is_idle(name)
        {
            let mut seen = std::collections::HashSet::new();
            let key = |item: &Value| item.get("uid").or(item.get("rule")).unwrap_or(item).clone();
            list.retain(|item| seen.insert(key(item)));
        }
        match value {
            Value::Object(inner) => drop_idle(inner, is_idle),
            Value::Array(list) => list.iter_mut().filter_map(Value::as_object_mut).for_each(|m| drop_idle(m, is_idle)),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::read_object;

    fn pod(spec: &str) -> Value {
        read_object(&format!("{{apiVersion: v1, kind: Pod, spec: {{{spec}}}}}")).unwrap()
    }

    #[test]
    fn a_repeat_is_collapsed_only_where_a_pod_cannot_tell() {
        for (written, sent) in [
            ("env: [{name: a, value: x}, {name: b}, {name: a}]", Some("env: [{name: b}, {name: a}]")),
            ("env: [{name: a}, {name: a}, {name: b, value: $(a)}]", Some("env: [{name: a}, {name: b, value: $(a)}]")),
            ("env: [{name: a, value: x}, {name: b, value: $(a)}, {name: a}]", None),
            ("env: [{name: a, value: x}, {name: a, value: '$(a):y'}]", None),
            ("env: [{name: a, value: x}, {name: a, valueFrom: {secretKeyRef: {optional: true}}}]", None),
            (
                "ports: [{containerPort: 1}, {containerPort: 1, protocol: UDP}, {containerPort: 1, name: a}]",
                Some("ports: [{containerPort: 1, protocol: UDP}, {containerPort: 1, name: a}]"),
            ),
            ("ports: [{containerPort: 1, name: a}, {containerPort: 1, name: b}]", None),
            ("ports: [{containerPort: 1, hostPort: 1}, {containerPort: 1}]", None),
            ("ports: [{port: 1}, {port: 2}]", None),
            ("imagePullSecrets: [{}, {name: a}, {name: ''}]", Some("imagePullSecrets: [{name: a}, {name: ''}]")),
            (
                "hostAliases: [{ip: a, hostnames: [p]}, {ip: b, hostnames: [q]}, {ip: a, hostnames: [r]}]",
                Some("hostAliases: [{ip: a, hostnames: [p, r]}, {ip: b, hostnames: [q]}]"),
            ),
            ("hostAliases: [{ip: a, hostnames: [p]}, {ip: b, hostnames: [q]}, {ip: a, hostnames: [q]}]", None),
        ] {
            assert_eq!(
                needed(&pod(written), None, true, NewRepeats::Collapsed),
                pod(sent.unwrap_or(written)),
                "{written}"
            );
            assert_eq!(
                needed(&pod(written), Some(&pod(written)), false, NewRepeats::Collapsed),
                pod(written),
                "{written}"
            );
        }
    }

    #[test]
    fn repeats_that_helm_has_gathered_stay_so_unless_a_pod_can_tell() {
        for (between, stays) in [("{name: b}", true), ("{name: b, value: $(a)}", false)] {
            let written = pod(&format!("env: [{{name: a, value: x}}, {between}, {{name: a}}, {{name: c}}]"));
            let live = pod(&format!("env: [{{name: a, value: x}}, {{name: a}}, {between}, {{name: c}}]"));
            let expected = if stays { &live } else { &written };
            assert_eq!(needed(&written, Some(&live), true, NewRepeats::Collapsed), *expected);
            assert_eq!(needed(&written, None, true, NewRepeats::Gathered), *expected);
        }
    }

    #[test]
    fn what_others_added_keeps_its_place_among_the_repeats() {
        let env = |names: &str| {
            pod(&format!("env: {}", Value::from_iter(names.chars().map(|name| json!({"name": name.to_string()})))))
        };
        for (body, live, applied, result) in [("aba", "axbaz", "axbaz", "axbaz"), ("aca", "xba", "xac", "xaca")] {
            let mut outcome = env(applied);
            put_in(&mut outcome, &env(body), &env(live));
            assert_eq!(outcome, env(result));
        }
    }
}
