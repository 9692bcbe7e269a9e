//! The fields for which the server refuses an apply, because their schema lacks them.

use std::collections::HashSet;

use serde_json::Value;

use super::ApiError;

const COMPLAINT: &str = ": field not declared in schema";

/// Takes the fields that `refusal` names out of `object`, and returns whether there were any.
pub(super) fn remove(object: &mut Value, refusal: &ApiError) -> bool {
    let Some(status) = refusal.status().filter(|_| refusal.is_untypeable()) else { return false };
    remove_at(object, "", &named_in(&status.message))
}

/// The paths in a message, without the steps to a list's items. All items of a list have the same schema.
fn named_in(message: &str) -> HashSet<String> {
    let complaints = message.lines().filter_map(|line| line.strip_suffix(COMPLAINT));
    let paths = complaints.filter_map(|line| line.find(" .").map(|start| &line[start + 1..]));
    paths.map(without_items).collect()
}

/// The step to an item is in brackets, and may have quoted text that holds any character.
fn without_items(path: &str) -> String {
    let mut plain = String::new();
    let (mut is_in_item, mut is_quoted) = (false, false);
    let mut characters = path.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' if is_quoted => drop(characters.next()),
            '"' if is_in_item => is_quoted = !is_quoted,
            '[' | ']' if !is_quoted => is_in_item = character == '[',
            _ if !is_in_item => plain.push(character),
            _ => {}
        }
    }
    plain
}

fn remove_at(value: &mut Value, path: &str, unknown: &HashSet<String>) -> bool {
    let mut has_removed = false;
    match value {
        Value::Object(map) => map.retain(|name, field| {
            let path = format!("{path}.{name}");
            let is_unknown = unknown.contains(&path);
            has_removed |= is_unknown || remove_at(field, &path, unknown);
            !is_unknown
        }),
        Value::Array(list) => list.iter_mut().for_each(|item| has_removed |= remove_at(item, path, unknown)),
        _ => {}
    }
    has_removed
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_named_fields_go_from_every_item_and_all_else_stays() {
        let one = "failed to create typed patch object (a/b; /v1, Kind=Pod): .spec.a.b: field not declared in schema";
        let several = r#"failed to create typed patch object (a/b; /v1, Kind=Pod): errors:
  .spec.list[name="x\"].y",port=80].size: field not declared in schema
  .spec.kept: expected string, got 1"#;
        let mut object = json!({"spec": {"a.b": 1, "kept": 1, "list": [{"name": "x", "size": 1}, {"size": 2}]}});
        assert!(remove_at(&mut object, "", &named_in(one)) && remove_at(&mut object, "", &named_in(several)));
        assert_eq!(object, json!({"spec": {"kept": 1, "list": [{"name": "x"}, {}]}}));
        assert!(!remove_at(&mut object, "", &named_in(several)));
    }
}
