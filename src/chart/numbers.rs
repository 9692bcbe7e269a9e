//! Changing the type of every number in some values.

use serde_json::{Number, Value};

use crate::yaml::Map;

/// The same values as Helm would read them from a file, where every number is a float.
pub fn as_read_from_file(mut values: Map) -> Map {
    values.values_mut().for_each(numbers_to_floats);
    values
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
