//! Values as Sail spells them. It reads them into Go's types and writes them out again, and charts print what they are given.
//!
//! A duration reaches istiod's arguments, so with another spelling each change of hands would restart it.

use serde_json::Value;

use super::Values;
use crate::api::duration::{go_duration, go_duration_text};

/// The keys of the values that Sail passes on as they are.
const UNTYPED: [&str; 2] = ["experimental", "gatewayClasses"];
/// The keys of durations, wherever they stand.
const DURATIONS: [&str; 16] = [
    "backoff",
    "connectTimeout",
    "discoveryRefreshDelay",
    "dnsRefreshRate",
    "drainDuration",
    "fileFlushInterval",
    "hboneIdleTimeout",
    "interval",
    "keepaliveMaxServerConnectionAge",
    "perTryTimeout",
    "pollDelay",
    "protocolDetectionTimeout",
    "requestTimeout",
    "terminationDrainDuration",
    "time",
    "timeout",
];
/// The keys of maps from resources to quantities.
const QUANTITIES: [&str; 2] = ["limits", "requests"];
/// The keys of the other maps, whose own keys are the user's and mean nothing to Sail.
const MAPS: [&str; 23] = [
    "Annotations",
    "Labels",
    "customTags",
    "daemonSetLabels",
    "defaultNodeSelector",
    "deploymentLabels",
    "env",
    "includeAdditionalHeadersInCheck",
    "injectedAnnotations",
    "labels",
    "matchLabels",
    "meshNetworks",
    "nodeSelector",
    "options",
    "podAnnotations",
    "podLabels",
    "proxyMetadata",
    "runtime",
    "serviceAccountAnnotations",
    "serviceAnnotations",
    "templates",
    "to",
    "volumeAttributes",
];

pub fn respell(values: &mut Values) {
    values.retain(|key, value| UNTYPED.contains(&key.as_str()) || respell_field(key, value));
}

/// Returns whether the field stays. An empty list or map doesn't, but an empty structure does.
fn respell_field(key: &str, value: &mut Value) -> bool {
    match value {
        Value::Array(list) => {
            list.iter_mut().filter_map(Value::as_object_mut).for_each(respell);
            return !list.is_empty();
        }
        Value::Object(map) if QUANTITIES.contains(&key) => {
            map.values_mut().for_each(respell_quantity);
            return !map.is_empty();
        }
        Value::Object(map) if MAPS.contains(&key) => return !map.is_empty(),
        Value::Object(fields) => respell(fields),
        Value::String(text) if DURATIONS.contains(&key) => {
            if let Ok(duration) = go_duration(text) {
                *text = go_duration_text(duration);
            }
        }
        _ if key == "sizeLimit" => respell_quantity(value),
        _ => {}
    }
    true
}

fn respell_quantity(value: &mut Value) {
    let text = value.as_str().map_or_else(|| value.to_string(), String::from);
    if let Some(canonical) = canonical_quantity(&text) {
        *value = canonical.into();
    }
}

const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/// These begin with a billionth, which is the smallest part that a quantity has.
const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BILLION: u128 = 1_000_000_000;

/// A quantity as Kubernetes writes it: a whole number with the largest suffix of the sort that it came with.
fn canonical_quantity(text: &str) -> Option<String> {
    let (number, suffix) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let binary = BINARY.iter().position(|unit| *unit == suffix).filter(|power| *power > 0);
    let decimal = DECIMAL.iter().position(|unit| *unit == suffix);
    let (factor, exponent) = match (binary, decimal) {
        (Some(power), _) => (1 << (10 * power), 9),
        (None, Some(power)) => (1, 3 * power as i32),
        (None, None) => (1, i32::from(suffix.strip_prefix(['e', 'E'])?.parse::<i8>().ok()?) + 9),
    };
    let digits = format!("{whole}{fraction}").parse::<u128>().ok()?.checked_mul(factor)?;
    let shift = exponent - i32::try_from(fraction.len()).ok()?;
    let scale = 10_u128.checked_pow(shift.unsigned_abs())?;
    let billionths = if shift < 0 { digits.div_ceil(scale) } else { digits.checked_mul(scale)? };
    if billionths == 0 {
        return Some("0".into());
    }
    if binary.is_some() && billionths.is_multiple_of(BILLION) && billionths >= 1024 * BILLION {
        let (amount, power) = without_factors(billionths / BILLION, 1024);
        return Some(format!("{amount}{}", BINARY.get(power)?));
    }
    let (amount, power) = without_factors(billionths, 1000);
    if binary.is_none() && decimal.is_none() && power != 3 {
        return Some(format!("{amount}e{}", 3 * power as i32 - 9));
    }
    Some(format!("{amount}{}", DECIMAL.get(power)?))
}

/// Divides a number that isn't zero by `factor` as often as that leaves no rest, and says how often that is.
fn without_factors(mut amount: u128, factor: u128) -> (u128, usize) {
    let mut count = 0;
    while amount.is_multiple_of(factor) {
        amount /= factor;
        count += 1;
    }
    (amount, count)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn quantities_get_their_canonical_form() {
        let cases = [
            ("1024Mi", "1Gi"),
            ("1.5Gi", "1536Mi"),
            ("0.5Ki", "512"),
            ("0.1Mi", "104857600m"),
            ("0.5", "500m"),
            ("2000m", "2"),
            ("1000", "1k"),
            ("1500M", "1500M"),
            ("12e5", "1200e3"),
            ("1e0", "1"),
            ("0Mi", "0"),
        ];
        for (given, canonical) in cases {
            assert_eq!(canonical_quantity(given).as_deref(), Some(canonical), "{given}");
        }
        assert_eq!(["", "much", "1x", "1e99"].map(canonical_quantity), [const { None }; 4]);
    }

    #[test]
    fn only_what_sail_has_a_type_for_is_respelt() {
        let untyped = json!({"timeout": "60s", "list": []});
        let mut values = json!({
            "experimental": untyped, "cni": {"excludeNamespaces": [], "podLabels": {}, "repair": {}},
            "pilot": {"keepaliveMaxServerConnectionAge": "30m", "env": {"timeout": "60s"}, "resources": {"limits": {"cpu": 1}}},
            "meshConfig": {"extensionProviders": [{"zipkin": {"timeout": "0.25s", "headers": []}}]},
        });
        values.as_object_mut().map(respell);
        let expected = json!({
            "experimental": untyped, "cni": {"repair": {}},
            "pilot": {"keepaliveMaxServerConnectionAge": "30m0s", "env": {"timeout": "60s"}, "resources": {"limits": {"cpu": "1"}}},
            "meshConfig": {"extensionProviders": [{"zipkin": {"timeout": "250ms"}}]},
        });
        assert_eq!(values, expected);
    }
}
