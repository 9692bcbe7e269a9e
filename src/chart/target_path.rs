//! `valuesFrom` entries whose text is assigned to a path after the inline values have been merged in.

use serde_json::{Map, Value};

use super::set::{Assignment, set, set_path};
use crate::yaml::merge;

/// Makes one assignment in `merged`. `inline` are the spec's own values, which are merged last.
///
/// Those are merged in first, as Go merges maps: their lists are shared, and so are those of their maps that `merged`
/// lacks. An assignment inside a shared part changes the inline values too, and only then wins over them.
pub fn assign_over_inline(
    merged: &mut Map<String, Value>,
    inline: &mut Map<String, Value>,
    (path, text): (&str, &str),
    is_literal: bool,
) -> Result<(), String> {
    let before = merged.clone();
    merge(merged, inline.clone());
    let is_quoted = ['\'', '"'].into_iter().any(|quote| text.starts_with(quote) && text.ends_with(quote));
    let assigned = match (is_literal, is_quoted) {
        (true, _) => set_path(merged, path, text.into()),
        (_, true) => set(merged, &format!("{path}={}", text.trim_matches(['\'', '"'])), Assignment::Text),
        _ => set(merged, &format!("{path}={text}"), Assignment::Typed),
    };
    // The parser's own message may quote a piece of the text as a key.
    assigned.map_err(|_| format!("it can't be set at {path}; a comma in it needs a backslash, or `literal`"))?;
    let is_whole_list = !is_literal && text.starts_with('{');
    share_back(inline, &before, merged, is_whole_list);
    Ok(())
}

fn share_back(
    inline: &mut Map<String, Value>,
    before: &Map<String, Value>,
    after: &Map<String, Value>,
    is_whole_list: bool,
) {
    for (key, value) in inline {
        match (value, before.get(key), after.get(key)) {
            (Value::Object(inline), Some(Value::Object(before)), Some(Value::Object(after))) => {
                share_back(inline, before, after, is_whole_list)
            }
            (Value::Object(inline), _, Some(Value::Object(after))) => inline.clone_from(after),
            (Value::Array(inline), _, Some(Value::Array(after))) if !is_whole_list => inline.clone_from(after),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_path_wins_over_inline_values_only_inside_a_shared_part() {
        for (earlier, inline, path, text, expected) in [
            (json!({}), json!({"a": 1}), "a", "2", json!({"a": 1})),
            (json!({}), json!({"a": {"b": 1}}), "a.b", "2", json!({"a": {"b": 2}})),
            (json!({"a": {}}), json!({"a": {"b": 1}}), "a.b", "2", json!({"a": {"b": 1}})),
            (json!({"l": [0]}), json!({"l": [1, 1]}), "l[1]", "'2'", json!({"l": [1, "2"]})),
            (json!({}), json!({}), r"a\.b", "{x,true},c=0.5", json!({"a.b": ["x", true], "c": "0.5"})),
        ] {
            let [mut merged, mut inline] = [earlier, inline].map(|values| values.as_object().unwrap().clone());
            assign_over_inline(&mut merged, &mut inline, (path, text), false).unwrap();
            merge(&mut merged, inline);
            assert_eq!(Value::from(merged), expected, "{path}={text}");
        }
        let error = assign_over_inline(&mut Map::new(), &mut Map::new(), ("a", "x,hunter2"), false).unwrap_err();
        assert!(!error.contains("hunter2"));
    }
}
