//! The numbers in some values, as Helm has them: floats from a file, and integers from `--set`.

use serde_json::{Number, Value};

use crate::yaml::Map;

/// The same values as Helm would read them from a file, where every number is a float.
pub fn as_read_from_file(values: Map) -> Map {
    as_floats_except(values, &[])
}

pub(super) fn numbers_to_floats(value: &mut Value) {
    for_each_number(value, &|number| number.as_f64().and_then(Number::from_f64).unwrap_or_else(|| number.clone()));
}

pub(super) fn for_each_number(value: &mut Value, change: &impl Fn(&Number) -> Number) {
    match value {
        Value::Number(number) => *number = change(number),
        Value::Array(items) => items.iter_mut().for_each(|item| for_each_number(item, change)),
        Value::Object(entries) => entries.values_mut().for_each(|value| for_each_number(value, change)),
        _ => {}
    }
}

/// The JSON pointers to the integers in some values.
pub fn integers_in(values: &Map) -> Vec<String> {
    fn collect(value: &Value, pointer: &str, found: &mut Vec<String>) {
        match value {
            Value::Number(number) if !number.is_f64() => found.push(pointer.into()),
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(index, item)| collect(item, &format!("{pointer}/{index}"), found));
            }
            Value::Object(entries) => collect_entries(entries, pointer, found),
            _ => {}
        }
    }
    fn collect_entries(entries: &Map, pointer: &str, found: &mut Vec<String>) {
        for (key, value) in entries {
            collect(value, &format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")), found);
        }
    }
    let mut found = Vec::new();
    collect_entries(values, "", &mut found);
    found
}

/// As [`as_read_from_file`], but the numbers at the pointers in `integers` stay as they are.
pub fn as_floats_except(values: Map, integers: &[String]) -> Map {
    changed_except(values, integers, numbers_to_floats)
}

/// The values as Go writes them into JSON after it has read them from a file, which rounds each large integer. The numbers
/// at the pointers in `integers` stay as they are.
pub fn rounded_except(values: Map, integers: &[String]) -> Map {
    let round = |number: &Number| rounded(number).unwrap_or_else(|| number.clone());
    changed_except(values, integers, |all| for_each_number(all, &round))
}

fn changed_except(values: Map, pointers: &[String], change: impl FnOnce(&mut Value)) -> Map {
    let mut all = Value::Object(values);
    let kept = Vec::from_iter(pointers.iter().filter_map(|pointer| Some((pointer, all.pointer(pointer)?.clone()))));
    change(&mut all);
    for (pointer, value) in kept {
        if let Some(place) = all.pointer_mut(pointer) {
            *place = value;
        }
    }
    match all {
        Value::Object(values) => values,
        _ => Map::new(),
    }
}

/// Whether some number is too large for a float to hold each integer up to it.
pub fn has_large(values: &Map) -> bool {
    fn is_in(value: &Value) -> bool {
        match value {
            Value::Number(number) => large(number).is_some(),
            Value::Array(items) => items.iter().any(is_in),
            Value::Object(entries) => has_large(entries),
            _ => false,
        }
    }
    values.values().any(is_in)
}

/// Gives each large number that is spelt as Go spells a float all the digits of that float, as far as 64 bits hold them.
pub fn with_floats_in_full(values: Map) -> Map {
    let in_full = |number: &Number| {
        let float = large(number).filter(|_| number.is_f64() || rounded(number).as_ref() == Some(number));
        float.and_then(|float| Number::from_i128(float as i128)).unwrap_or_else(|| number.clone())
    };
    changed_except(values, &[], |all| for_each_number(all, &in_full))
}

fn large(number: &Number) -> Option<f64> {
    number.as_f64().filter(|float| float.abs() >= (1u64 << f64::MANTISSA_DIGITS) as f64)
}

/// A large number with the fewest digits that give the same float, and zeros for the rest.
fn rounded(number: &Number) -> Option<Number> {
    large(number)?.to_string().parse().ok()
}
