//! Helm's functions for YAML, for refusing values and for asking the cluster. `include` and `tpl` are the evaluator's.

use serde_json::Value as Json;

use super::json::{as_list, as_map};
use super::library::{Library, or_blank};
use crate::template::budget;
use crate::template::context::Context;
use crate::template::error::{Error, Result};
use crate::template::value::{Map, Str, Value};
use crate::{memory, yaml};

pub(super) fn register(library: &mut Library) {
    library.add("toYaml", to_yaml);
    library.add("mustToYaml", must_to_yaml);
    library.add("toYamlPretty", |value: Value| {
        or_blank(value.to_yaml_data().and_then(|json| yaml::write_pretty(&json).map_err(refusal)))
    });
    library.add("fromYaml", |text: Str| Ok(as_map(from_yaml(&text)?, DECODING)));
    library.add("fromYamlArray", |text: Str| Ok(as_list(from_yaml(&text)?, DECODING)));
    library.add("required", |message: Str, value: Value| match value {
        Value::Nil => Err(Error::new(message.text())),
        Value::String(text) if text.is_empty() => Err(Error::new(message.text())),
        value => Ok(value),
    });
    library.add("fail", |message: String| Err::<Value, _>(Error::new(message)));
    library.add("lookup", lookup);
    // Helm too asks no name server unless it is told to.
    library.add("getHostByName", |_: Str| "");
}

/// How Helm introduces the news that YAML holds something other than the map or list that was asked for.
const DECODING: &str = "error unmarshaling JSON: while decoding JSON: ";

fn refusal(error: yaml::Error) -> Error {
    if error.is_limit() { Error::limit(error.to_string()) } else { Error::new(error.to_string()) }
}

pub fn must_to_yaml(value: Value) -> Result<String> {
    yaml::write(&value.to_json()?).map_err(refusal)
}

pub fn to_yaml(value: Value) -> Result<String> {
    or_blank(must_to_yaml(value))
}

/// The inner error is the message that the template gets.
fn from_yaml(text: &[u8]) -> Result<Result<Value, String>> {
    let Ok(text) = std::str::from_utf8(text) else {
        return Ok(Err("error converting YAML to JSON: yaml: invalid leading UTF-8 octet".into()));
    };
    budget::reserve(text.len())?;
    memory::scope(|| match yaml::read(text) {
        Ok(json) => Value::from_json(&json).map(Ok),
        Err(error) if error.is_limit() => Err(refusal(error)),
        Err(error) => Ok(Err(error.as_helm_words_it())),
    })
}

fn lookup(context: &mut Context, api_version: String, kind: String, namespace: String, name: String) -> Result<Value> {
    let found: Option<Json> = context.cluster.lookup(&api_version, &kind, &namespace, &name).map_err(Error::lookup)?;
    found.map_or_else(|| Ok(Map::new().into()), |object| Value::from_json(&object))
}
