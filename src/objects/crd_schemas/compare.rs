//! What one copy of a CRD defines and another doesn't.

use serde_json::Value;

use crate::fields::sets::Field;
use crate::manifest::{items, text};

pub(super) const SCHEMA: &str = "/schema/openAPIV3Schema";
pub(super) const OPEN: &str = "x-kubernetes-preserve-unknown-fields";

pub(super) fn versions(crd: &Value) -> &[Value] {
    items(&crd["spec"]["versions"])
}

pub fn has_webhook(crd: &Value) -> bool {
    crd["spec"]["conversion"]["strategy"] == "Webhook"
}

/// The versions and fields that `live` would lose if `copy` replaced it, each in words.
pub fn losses(live: &Value, copy: &Value) -> Vec<String> {
    let mut lost = Vec::new();
    for old in versions(live) {
        let name = text(&old["name"]);
        let successor = versions(copy).iter().find(|new| new["name"] == old["name"]);
        let Some(new) = successor.filter(|new| new["served"] == true || old["served"] != true) else {
            lost.push(format!("the version {name}"));
            continue;
        };
        let subresources = ["status", "scale"].into_iter();
        let dropped =
            subresources.filter(|own| old["subresources"][own].is_object() && new["subresources"][own].is_null());
        lost.extend(dropped.map(|subresource| format!("the {subresource} subresource of {name}")));
        let [old, new] = [old, new].map(|version| version.pointer(SCHEMA).unwrap_or(&Value::Null));
        lost_fields(&format!("{name} "), old, new, &mut lost);
    }
    lost
}

/// A field is also lost if it changes its type, or no longer takes all the keys or listed values that it took.
fn lost_fields(path: &str, old: &Value, new: &Value, lost: &mut Vec<String>) {
    if !old.is_object() {
        return;
    }
    let is_retyped = !new["type"].is_null() && new["type"] != old["type"];
    let is_closed = [OPEN, "additionalProperties"].iter().any(|open| old[open] == true && new[open] != true);
    let has_fewer_values =
        new["enum"].is_array() && items(&old["enum"]).iter().any(|value| !items(&new["enum"]).contains(value));
    if !new.is_object() || is_retyped || is_closed || has_fewer_values {
        return lost.push(path.trim_end().into());
    }
    for (name, field) in old["properties"].as_object().into_iter().flatten() {
        lost_fields(&format!("{path}.{name}"), field, &new["properties"][name], lost);
    }
    for inner in ["items", "additionalProperties"] {
        lost_fields(&format!("{path}[*]"), &old[inner], &new[inner], lost);
    }
}

/// A live object and the chart's copy, in forms that differ only where applying the copy would change something. The
/// versions are replaced as a whole. Elsewhere, what the copy doesn't name is a default or someone else's addition,
/// unless it is among the `dropped` fields.
pub fn comparable(live: &Value, copy: &Value, dropped: &[Field]) -> (Value, Value) {
    fn within(live: &Value, copy: &Value) -> Value {
        let (Value::Object(found), Value::Object(named)) = (live, copy) else { return live.clone() };
        let kept = found.iter().filter_map(|(name, inner)| Some((name, within(inner, named.get(name)?))));
        Value::from_iter(kept)
    }
    /// The server stores neither a null nor a field's zero value.
    fn drop_zeros(value: &mut Value) {
        match value {
            Value::Object(map) => map.retain(|name, inner| {
                drop_zeros(inner);
                let is_zero = *inner == false || *inner == "" || inner.as_array().is_some_and(Vec::is_empty);
                !inner.is_null() && (!is_zero || name == "default")
            }),
            Value::Array(list) => list.iter_mut().for_each(drop_zeros),
            _ => {}
        }
    }
    let (mut old, mut new) = (within(live, copy), copy.clone());
    for field in dropped {
        let names = Vec::from_iter(field.iter().map_while(|step| step.strip_prefix("f:")));
        *names.iter().fold(&mut old, |part, name| &mut part[name]) =
            names.iter().fold(live, |part, name| &part[name]).clone();
    }
    for object in [&mut old, &mut new] {
        drop_zeros(object);
        if let Some(Value::Object(metadata)) = object.get_mut("metadata") {
            metadata.retain(|name, inner| {
                !["resourceVersion", "uid"].contains(&&**name) && inner.as_object().is_none_or(|map| !map.is_empty())
            });
        }
    }
    (old, new)
}

/// The versions of `live`, with the versions and fields that only `copy` has. None if there are no such.
pub fn widened_versions(live: &Value, copy: &Value) -> Option<Vec<Value>> {
    let mut all = versions(live).to_vec();
    for new in versions(copy) {
        match all.iter_mut().find(|old| old["name"] == new["name"]) {
            Some(old) => {
                if let Some((old, new)) = old.pointer_mut(SCHEMA).zip(new.pointer(SCHEMA)) {
                    add_fields(old, new);
                }
            }
            // A conversion webhook knows only the versions that its own CRD lists.
            None if new["served"] == true && !has_webhook(live) => {
                let mut added = new.clone();
                added["storage"] = false.into();
                all.push(added);
            }
            None => {}
        }
    }
    (all != versions(live)).then_some(all)
}

fn add_fields(old: &mut Value, new: &Value) {
    if !old.is_object() || old["type"] != new["type"] {
        return;
    }
    // Where any key is taken already, a schema for one could only refuse what is stored.
    let is_closed = old["type"] == "object"
        && matches!(old["properties"], Value::Null | Value::Object(_))
        && old[OPEN] != true
        && old["additionalProperties"].is_null();
    for (name, field) in new["properties"].as_object().into_iter().flatten() {
        match old.get_mut("properties").and_then(|fields| fields.get_mut(name)) {
            Some(existing) => add_fields(existing, field),
            None if is_closed => old["properties"][name] = field.clone(),
            None => {}
        }
    }
    for inner in ["items", "additionalProperties"] {
        if let Some(existing) = old.get_mut(inner) {
            add_fields(existing, &new[inner]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::read_object;

    fn crd(versions: &str) -> Value {
        read_object(&format!("spec: {{versions: [{versions}]}}")).unwrap()
    }

    fn with_fields(fields: &str) -> Value {
        crd(&format!(
            "{{name: v1, served: true, schema: {{openAPIV3Schema: {{type: object, properties: {{{fields}}}}}}}}}"
        ))
    }

    #[test]
    fn a_field_is_lost_wherever_stored_data_would_no_longer_fit() {
        let list = |fields| format!("a: {{type: array, items: {{type: object, properties: {{{fields}}}}}}}");
        for (live, copy, lost) in [
            ("a: {type: string}", "a: {type: string, description: new}, b: {type: string}", ""),
            ("a: {type: string}, b: {type: string}", "a: {type: string}", "v1 .b"),
            ("a: {type: string}", "a: {type: integer}", "v1 .a"),
            ("a: {type: string, enum: [x, z]}", "a: {type: string, enum: [x]}", "v1 .a"),
            ("a: {type: string, enum: [x, z]}", "a: {type: string}", ""),
            ("a: {type: object, x-kubernetes-preserve-unknown-fields: true}", "a: {type: object}", "v1 .a"),
            ("a: {type: object, additionalProperties: {type: string}}", "a: {type: object}", "v1 .a[*]"),
            (&list("b: {type: string}"), &list(""), "v1 .a[*].b"),
        ] {
            assert_eq!(losses(&with_fields(live), &with_fields(copy)).join(", "), lost, "{live} to {copy}");
        }
    }

    #[test]
    fn a_version_is_lost_if_it_is_dropped_or_no_longer_served() {
        let live = crd("{name: v1, served: true, subresources: {status: {}}}, {name: v2, served: true}, {name: v3}");
        let lost = losses(&live, &crd("{name: v1, served: true}, {name: v2, served: false}"));
        assert_eq!(lost, ["the status subresource of v1", "the version v2", "the version v3"]);
    }

    #[test]
    fn widening_adds_and_changes_nothing_else() {
        let open = "c: {type: object, x-kubernetes-preserve-unknown-fields: true}";
        let live = with_fields(&format!("a: {{type: string}}, {open}"));
        assert_eq!(widened_versions(&live, &with_fields("a: {type: integer}")), None);
        let copy = with_fields("b: {type: string}, c: {type: object, properties: {d: {type: string}}}");
        let both = with_fields(&format!("a: {{type: string}}, {open}, b: {{type: string}}"));
        assert_eq!(widened_versions(&live, &copy).unwrap(), versions(&both));

        let (mut live, copy) = (crd("{name: v2, storage: true}"), crd("{name: v1, served: true, storage: true}"));
        let both = crd("{name: v2, storage: true}, {name: v1, served: true, storage: false}");
        assert_eq!(widened_versions(&live, &copy).unwrap(), versions(&both));
        let malformed = |fields| {
            format!("{{name: v3, served: true, schema: {{openAPIV3Schema: {{type: object, properties: {fields}}}}}}}")
        };
        assert_eq!(
            widened_versions(&live, &crd(&[malformed("[]"), malformed("{a: {}}")].join(", "))).unwrap().len(),
            2
        );
        live["spec"]["conversion"]["strategy"] = "Webhook".into();
        assert_eq!(widened_versions(&live, &copy), None);
    }
}
