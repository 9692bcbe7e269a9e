//! From a spec's profile and values to those that a chart is given.

pub mod images;
pub mod openshift;
pub mod spelling;

use serde_json::{Map, Value, json};

use super::spec::Profile;
use crate::chart::values::merge;
use crate::failure::Failure;
use crate::kinds::kind::invalid;

pub type Values = Map<String, Value>;

/// The top-level keys of the values of an Istio or an IstioRevision.
pub const MESH_KEYS: [&str; 13] = [
    "base",
    "compatibilityVersion",
    "defaultRevision",
    "experimental",
    "gatewayClasses",
    "global",
    "istiodRemote",
    "meshConfig",
    "pilot",
    "profile",
    "revision",
    "sidecarInjectorWebhook",
    "telemetry",
];
pub const ZTUNNEL_KEYS: [&str; 2] = ["global", "ztunnel"];

pub fn check_keys(values: &Values, known: &[&str]) -> Result<(), Failure> {
    match values.keys().find(|key| !known.contains(&key.as_str())) {
        Some(key) => Err(invalid(format!("spec.values has the key {key:?}, and takes only {}", known.join(", ")))),
        None => Ok(()),
    }
}

/// What Istio's profile `default` sets, with another profile over it.
pub fn of_profile(profile: Option<Profile>) -> Values {
    let always = json!({
        "defaultRevision": "",
        "global": {"istioNamespace": "istio-system", "configValidation": true},
        "ztunnel": {"resourceName": "ztunnel"},
    });
    let chosen = match profile {
        None | Some(Profile::Default | Profile::Empty) => json!({}),
        Some(Profile::Openshift) => json!({"global": {"platform": "openshift"}}),
        Some(Profile::OpenshiftAmbient) => json!({"global": {"platform": "openshift"}, "profile": "ambient"}),
        Some(named) => json!({"profile": named}),
    };
    let mut values = Values::new();
    for layer in [always, chosen] {
        if let Value::Object(layer) = layer {
            merge(&mut values, layer);
        }
    }
    values
}

/// Drops the keys that are left empty. To Sail's users they mean "not set", but to Helm "delete the default".
pub fn drop_unset(values: &mut Values) {
    values.retain(|_, value| match value {
        Value::Object(inner) => {
            drop_unset(inner);
            true
        }
        other => !other.is_null(),
    });
}

/// Drops all that Sail's typed values don't pass on to a chart.
pub fn as_sail_passes_them(values: &mut Values) {
    drop_unset(values);
    drop_empty_lists(values);
}

/// Drops the empty lists, which Sail never passes on to a chart, apart from those in the values that it leaves untyped.
pub fn drop_empty_lists(values: &mut Values) {
    values.retain(|key, value| match value {
        Value::Object(inner) if !["experimental", "gatewayClasses"].contains(&key.as_str()) => {
            drop_empty_lists(inner);
            true
        }
        other => other.as_array().is_none_or(|list| !list.is_empty()),
    });
}

/// The value at a path such as `global.hub`. An empty text or list counts as not set.
pub fn get<'a>(values: &'a Values, path: &str) -> Option<&'a Value> {
    let mut keys = path.split('.');
    let first = values.get(keys.next()?)?;
    let found = keys.try_fold(first, |value, key| value.get(key))?;
    Some(found).filter(|found| !found.is_null() && *found != "" && found.as_array().is_none_or(|list| !list.is_empty()))
}

/// Sets the value at a path. Whatever is in the way and is no map is left for the chart to refuse.
pub fn set(values: &mut Values, path: &str, value: impl Into<Value>) {
    match path.split_once('.') {
        None => drop(values.insert(path.into(), value.into())),
        Some((key, rest)) => {
            if let Value::Object(inner) = values.entry(key).or_insert_with(|| json!({})) {
                set(inner, rest, value);
            }
        }
    }
}

pub fn set_if_unset(values: &mut Values, path: &str, value: impl Into<Value>) {
    if get(values, path).is_none() {
        set(values, path, value);
    }
}

pub fn remove(values: &mut Values, path: &str) {
    match path.split_once('.') {
        None => drop(values.remove(path)),
        Some((key, rest)) => {
            if let Some(Value::Object(inner)) = values.get_mut(key) {
                remove(inner, rest);
            }
        }
    }
}
