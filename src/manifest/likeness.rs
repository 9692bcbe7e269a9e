//! Whether a manifest whose seed and clock are unknown could have come from a chart.

use base64::prelude::*;
use serde_json::Value;

use super::object::text;

/// Shorter runs of equal text at either end of two random strings may be chance.
const SHORTEST_FIXED_TEXT: usize = 4;

/// Whether `stored` agrees with two renders under different seeds and clocks, apart from what varies between them.
pub fn resembles(stored: &[Value], one: &[Value], other: &[Value]) -> bool {
    let [stored, one, other] = [stored, one, other].map(|objects| {
        let mut objects: Vec<Value> = objects.iter().map(with_readable_secrets).collect();
        objects.iter_mut().for_each(level_helms);
        objects.sort_by_cached_key(|object| {
            [&object["kind"], &object["metadata"]["namespace"], &object["metadata"]["name"]].map(|v| text(v).to_owned())
        });
        Value::Array(objects)
    });
    agrees(&stored, &one, &other)
}

/// Removes what the two Helms render differently. Helm 3 keeps a chart's null defaults, and trims a document's end,
/// which may be that of a file in a ConfigMap.
fn level_helms(object: &mut Value) {
    fn drop_nulls(value: &mut Value) {
        match value {
            Value::Object(map) => map.retain(|_, field| {
                drop_nulls(field);
                !field.is_null()
            }),
            Value::Array(list) => list.iter_mut().for_each(drop_nulls),
            _ => {}
        }
    }
    drop_nulls(object);
    if object["kind"] == "ConfigMap"
        && let Some(Value::Object(files)) = object.get_mut("data")
    {
        files.values_mut().filter(|file| file.is_string()).for_each(|file| *file = text(file).trim_end().into());
    }
}

/// Gives `one` the `stored` object's value wherever it differs from `other`, and from that value, only by chance.
pub fn settle(one: &mut Value, other: &Value, stored: &Value) {
    fn walk(one: &mut Value, stored: &Value, [s, a, b]: [&Value; 3]) {
        match one {
            _ if a == b || stored.is_null() => {}
            Value::Object(map) => {
                map.iter_mut().for_each(|(key, one)| walk(one, &stored[key], [&s[key], &a[key], &b[key]]))
            }
            Value::Array(list) => {
                list.iter_mut().enumerate().for_each(|(i, one)| walk(one, &stored[i], [&s[i], &a[i], &b[i]]))
            }
            _ if agrees(s, a, b) => *one = stored.clone(),
            _ => {}
        }
    }
    let readable = [stored, &*one, other].map(with_readable_secrets);
    walk(one, stored, readable.each_ref());
}

/// A Secret may hold a whole configuration file, of which only a password varies.
fn with_readable_secrets(object: &Value) -> Value {
    let mut object = object.clone();
    if object["kind"] == "Secret"
        && let Some(Value::Object(data)) = object.get_mut("data")
    {
        for value in data.values_mut() {
            if let Some(plain) = BASE64_STANDARD.decode(text(value)).ok().and_then(|raw| String::from_utf8(raw).ok()) {
                *value = plain.into();
            }
        }
    }
    object
}

fn agrees(stored: &Value, one: &Value, other: &Value) -> bool {
    match (stored, one, other) {
        _ if one == other => stored == one,
        (Value::Object(stored), Value::Object(one), Value::Object(other)) if one.keys().eq(other.keys()) => {
            stored.keys().eq(one.keys())
                && stored.values().zip(one.values().zip(other.values())).all(|(s, (a, b))| agrees(s, a, b))
        }
        (Value::Array(stored), Value::Array(one), Value::Array(other)) if one.len() == other.len() => {
            stored.len() == one.len() && stored.iter().zip(one.iter().zip(other)).all(|(s, (a, b))| agrees(s, a, b))
        }
        (Value::String(stored), Value::String(one), Value::String(other)) => text_agrees(stored, one, other),
        _ => true,
    }
}

fn text_agrees(stored: &str, one: &str, other: &str) -> bool {
    let [stored, one, other] = [stored, one, other].map(lines_outside_pem);
    if one.len() != other.len() {
        return true;
    }
    stored.len() == one.len() && stored.iter().zip(one.iter().zip(&other)).all(|(s, (a, b))| line_agrees(s, a, b))
}

/// Keys and certificates vary in length, and two of them share long runs by chance.
fn lines_outside_pem(text: &str) -> Vec<&str> {
    let mut inside = false;
    let outside = |line: &&str| {
        let was_inside = inside;
        inside = (inside || line.contains("-----BEGIN ")) && !line.contains("-----END ");
        !was_inside
    };
    text.lines().filter(outside).collect()
}

/// The whole words that both renders have at the start and at the end of a line must be there in the stored one.
fn line_agrees(stored: &str, one: &str, other: &str) -> bool {
    if one == other {
        return stored == one;
    }
    let in_word = |c: char| c.is_alphanumeric() || "+/".contains(c);
    let head: String = one.chars().zip(other.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a).collect();
    let tail: usize =
        one.chars().rev().zip(other.chars().rev()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
    let (head, tail) = (head.trim_end_matches(in_word), one[one.len() - tail..].trim_start_matches(in_word));
    (head.len() < SHORTEST_FIXED_TEXT || stored.starts_with(head))
        && (tail.len() < SHORTEST_FIXED_TEXT || stored.ends_with(tail))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn secret(content: &str) -> Vec<Value> {
        vec![json!({"kind": "Secret", "data": {"file": BASE64_STANDARD.encode(content)}})]
    }

    #[test]
    fn a_change_beside_a_random_value_is_not_missed() {
        let render = |password: &str| secret(&format!("port=80\nurl=db://admin:{password}@east/shop\n"));
        let (one, other) = (render("aXk2"), render("aQ92"));
        assert!(resembles(&render("zzzzzz"), &one, &other));
        for changed in ["port=81\nurl=db://admin:z@east/shop\n", "port=80\nurl=db://admin:z@west/shop\n", "port=80\n"] {
            assert!(!resembles(&secret(changed), &one, &other), "{changed}");
        }
    }

    #[test]
    fn helm_3s_nulls_and_trimmed_ends_are_no_change() {
        let render = [json!({"kind": "ConfigMap", "data": {"file": "a: b\n  \n"}, "list": [{}]})];
        let stored = |file| [json!({"kind": "ConfigMap", "data": {"file": file}, "list": [{"selector": null}]})];
        assert!(resembles(&stored("a: b\n"), &render, &render));
        assert!(!resembles(&stored("a: c\n"), &render, &render));
    }

    #[test]
    fn certificates_of_any_length_agree() {
        let pem = |body: &str| secret(&format!("-----BEGIN X-----\n{body}\n-----END X-----\n"));
        assert!(resembles(&pem("MII\nc\nd"), &pem("MIIa\na"), &pem("MIIa\nb")));
    }

    #[test]
    fn order_does_not_count_but_an_extra_object_does() {
        let (a, b) = (json!({"kind": "A"}), json!({"kind": "B"}));
        let render = [a.clone(), b.clone()];
        assert!(resembles(&[b, a.clone()], &render, &render));
        assert!(!resembles(&[a], &render, &render));
    }
}
