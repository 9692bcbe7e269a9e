//! Comparing a value that was sent with what the server has stored of it.

use serde_json::Value;

/// Whether `live` is `sent`, but for defaults that were added, zeros that were dropped and the spelling of quantities.
pub fn covers(sent: &Value, live: &Value) -> bool {
    match (sent, live) {
        (Value::Object(sent), Value::Object(_)) => sent.iter().all(|(name, value)| covers(value, &live[name])),
        (Value::Array(sent), Value::Array(live)) => {
            sent.len() == live.len() && sent.iter().zip(live).all(|(sent, live)| covers(sent, live))
        }
        (Value::Null, _) => true,
        (_, Value::Null) => is_zero(sent),
        _ => sent == live || quantity(sent).zip(quantity(live)).is_some_and(|(a, b)| (a - b).abs() <= a.abs() * 1e-12),
    }
}

pub fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(truth) => !truth,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(list) => list.is_empty(),
        Value::Object(map) => map.values().all(is_zero),
    }
}

pub fn quantity(value: &Value) -> Option<f64> {
    let Value::String(text) = value else { return value.as_f64() };
    let number = text.trim_end_matches(char::is_alphabetic);
    let power = |units: &[&str]| units.iter().position(|unit| *unit == &text[number.len()..]).map(|index| index as i32);
    let decimal = power(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]).map(|index| 1000f64.powi(index - 3));
    let binary = power(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]).map(|index| 1024f64.powi(index + 1));
    Some(number.parse::<f64>().ok()? * decimal.or(binary)?)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn quantities_are_compared_by_amount() {
        for (sent, live) in [(json!("1000m"), "1"), (json!(0.5), "500m"), (json!("1024Mi"), "1Gi"), (json!(2), "2")] {
            assert!(covers(&sent, &json!(live)), "{sent}");
        }
        assert!(!covers(&json!("1M"), &json!("1Mi")));
        assert!(!covers(&json!("é"), &json!("e")));
    }
}
