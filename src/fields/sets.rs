//! Sets of fields in the form of `fieldsV1`, and moving fields from one manager's set to another's.

use serde_json::{Map, Value, json};

use super::managers::{self, MANAGER, is_leaf};
use super::path::fits;
use crate::manifest::items;

/// The steps to a field within a set, such as `f:spec`, `f:ports`, `k:{"port":80,"protocol":"TCP"}`.
pub type Field = Vec<String>;

pub(super) fn child(field: &Field, step: &str) -> Field {
    field.iter().cloned().chain([step.to_owned()]).collect()
}

pub(super) fn named(field: &Field, name: &str) -> Field {
    child(field, &format!("f:{name}"))
}

/// Whether an entry of `managedFields` holds the field, or any field inside it.
pub(super) fn holds(entry: &Value, field: &Field) -> bool {
    field.iter().try_fold(&entry["fieldsV1"], |set, step| set.get(step)).is_some()
}

/// Everything that any manager holds. Its shape tells which lists merge by key, and which maps are one value.
pub(super) fn of_everyone(live: &Value) -> Value {
    let mut all = json!({});
    managers::entries(live).iter().for_each(|entry| unite(&mut all, &entry["fieldsV1"]));
    all
}

/// The index of the item that a step of a set names.
pub(super) fn position(step: &str, list: &Value) -> Option<usize> {
    let (form, name) = step.split_once(':')?;
    match (form, serde_json::from_str(name).ok()?) {
        ("k", Value::Object(key)) => items(list).iter().position(|item| fits(&key, item)),
        ("v", value) => items(list).iter().position(|item| *item == value),
        _ => None,
    }
}

/// Whether two objects have the same value in each field of a set.
pub fn agree_on(set: &Value, one: &Value, other: &Value) -> bool {
    fn part<'a>(step: &str, value: &'a Value) -> &'a Value {
        match step.strip_prefix("f:") {
            Some(name) => &value[name],
            None => position(step, value).map_or(&Value::Null, |index| &value[index]),
        }
    }
    if is_leaf(set) {
        return one == other;
    }
    let mut steps = set.as_object().into_iter().flatten().filter(|(step, _)| *step != ".");
    steps.all(|(step, inner)| agree_on(inner, part(step, one), part(step, other)))
}

pub(super) fn unite(set: &mut Value, other: &Value) {
    if let (Value::Object(set), Value::Object(other)) = (set, other) {
        for (name, inner) in other {
            unite(set.entry(name).or_insert_with(|| json!({})), inner);
        }
    }
}

/// Whether our next apply would leave the field in place although the body lacks it.
pub(super) fn outlives_apply(live: &Value, field: &Field) -> bool {
    let mut holders = managers::entries(live).iter().filter(|entry| holds(entry, field)).peekable();
    holders.peek().is_none() || holders.any(|entry| !managers::is_ours(entry))
}

/// The merge patch of `managedFields` after which an apply that lacks both removes the `seized` fields and leaves the
/// `parked` ones. None if it does so already.
///
/// An apply removes just what its manager alone has applied. So the seized fields are taken from everyone else, and the
/// parked ones go to our entry for plain updates. The patch changes no field's value.
pub fn transfer(live: &Value, seized: &[Field], parked: &[Field], apply_manager: &str) -> Option<Value> {
    let moves = seized.iter().filter(|field| outlives_apply(live, field)).map(|field| (field, "Apply"));
    let is_safe =
        |field: &Field| managers::entries(live).iter().any(|entry| !managers::is_ours(entry) && holds(entry, field));
    let moves: Vec<_> = moves.chain(parked.iter().filter(|field| !is_safe(field)).map(|f| (f, "Update"))).collect();
    if moves.is_empty() {
        return None;
    }
    let mut entries = managers::entries(live).to_vec();
    let time = entries.iter().filter_map(|entry| entry["time"].as_str()).max().map(str::to_owned);
    for (field, operation) in moves {
        entries.iter_mut().filter_map(|entry| entry.get_mut("fieldsV1")).for_each(|set| remove(set, field));
        let manager = if operation == "Apply" { apply_manager } else { MANAGER };
        let is_heir = |entry: &Value| {
            entry["manager"] == manager && entry["operation"] == operation && entry["subresource"].is_null()
        };
        if !entries.iter().any(is_heir) {
            entries.push(json!({
                "manager": manager, "operation": operation, "apiVersion": live["apiVersion"], "time": time,
                "fieldsType": "FieldsV1", "fieldsV1": {},
            }));
        }
        let heir = entries.iter_mut().find(|entry| is_heir(entry)).and_then(|entry| entry.get_mut("fieldsV1"));
        heir.into_iter().for_each(|set| insert(set, field));
    }
    entries.retain(|entry| !is_leaf(&entry["fieldsV1"]));
    Some(json!({"metadata": {"resourceVersion": live["metadata"]["resourceVersion"], "managedFields": entries}}))
}

fn insert(set: &mut Value, field: &[String]) {
    let (Some((step, rest)), Some(set)) = (field.split_first(), set.as_object_mut()) else { return };
    // An empty map stands for the field itself. Once it has other steps, the step `.` does.
    if let Some(Value::Object(inner)) = set.get_mut(step)
        && inner.is_empty() != rest.is_empty()
    {
        inner.insert(".".into(), Map::new().into());
    }
    insert(set.entry(step).or_insert_with(|| Map::new().into()), rest);
}

fn remove(set: &mut Value, field: &[String]) {
    let (Some((step, rest)), Some(set)) = (field.split_first(), set.as_object_mut()) else { return };
    let Some(inner) = set.get_mut(step).filter(|inner| rest.is_empty() || !is_leaf(inner)) else { return };
    remove(inner, rest);
    if rest.is_empty() || is_leaf(inner) {
        set.remove(step);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seized_field_leaves_every_other_set_and_nothing_else_moves() {
        let theirs = json!({"f:data": {".": {}, "f:a": {}}, "f:spec": {"f:b": {"f:c": {}}, "f:d": {}}});
        let entries = json!([{"manager": "kubectl", "operation": "Update", "fieldsV1": theirs}]);
        let live = json!({"metadata": {"managedFields": entries}});
        let fields = [["f:data", "f:a"], ["f:spec", "f:b"]].map(|steps| steps.map(String::from).to_vec());

        let seized = transfer(&live, &fields, &[], MANAGER).unwrap();
        let sets = Vec::from_iter(managers::entries(&seized).iter().map(|entry| entry["fieldsV1"].clone()));
        let expected = [
            json!({"f:data": {".": {}}, "f:spec": {"f:d": {}}}),
            json!({"f:data": {"f:a": {}}, "f:spec": {"f:b": {}}}),
        ];
        assert_eq!(sets, expected);
        assert_eq!(transfer(&seized, &fields, &[], MANAGER), None);
        assert_eq!(transfer(&live, &[], &fields, MANAGER), None);
    }
}
