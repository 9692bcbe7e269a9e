//! Between template values and the plain data that the other modules use.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Number, Value as Json};

use super::collections::MAP_COST;
use super::{Map, Object, Value, is_exported};
use crate::template::budget::{self, Depth, Held};
use crate::template::error::{Error, Result};

/// Roughly what one value costs as plain data, with its share of the container that holds it.
const NODE_COST: usize = 96;

struct Unfolding {
    held: Held,
    keeps_nil: bool,
}

impl Map {
    pub fn from_json(entries: &serde_json::Map<String, Json>) -> Result<Map> {
        Map::fold(entries, Depth::default())
    }

    fn fold(entries: &serde_json::Map<String, Json>, depth: Depth) -> Result<Map> {
        let depth = depth.descend()?;
        entries.iter().map(|(key, value)| Ok((key.as_str(), Value::fold(value, depth)?))).collect()
    }
}

impl dyn Object {
    /// The value that stands for this one in JSON and YAML.
    pub fn marshalled(&self) -> Value {
        self.marshal().or_else(|| self.underlying()).unwrap_or_else(|| Map::from_iter(self.exported_fields()).into())
    }

    /// The same for a plain struct, whose fields keep their order in JSON.
    pub fn marshalled_fields(&self) -> Option<Vec<(&'static str, Value)>> {
        (self.marshal().is_none() && self.underlying().is_none()).then(|| self.exported_fields().collect())
    }

    fn exported_fields(&self) -> impl Iterator<Item = (&'static str, Value)> {
        self.fields().into_iter().filter(|(name, _)| is_exported(name))
    }
}

impl Value {
    /// An integer becomes an `int64`, as in an object that Kubernetes' client has read. Fails only past a limit.
    pub fn from_json(json: &Json) -> Result<Value> {
        Value::fold(json, Depth::default())
    }

    fn fold(json: &Json, depth: Depth) -> Result<Value> {
        Ok(match json {
            Json::Null => Value::Nil,
            Json::Bool(value) => Value::Bool(*value),
            Json::Number(number) => match (number.as_i64(), number.as_f64()) {
                (Some(integer), _) => Value::Int64(integer),
                (None, float) => float.map_or(Value::Nil, Value::Float),
            },
            Json::String(text) => budget::anticipate(text.len() / 2).map(|()| text.as_str().into())?,
            Json::Array(items) => {
                let depth = depth.descend()?;
                budget::anticipate(items.len() * size_of::<Value>())?;
                items.iter().map(|item| Value::fold(item, depth)).collect::<Result<Vec<_>>>()?.into()
            }
            Json::Object(entries) => Map::fold(entries, depth)?.into(),
        })
    }

    /// The value as Go's JSON encoder sees it. Fails on a cycle, on NaN and past the render's limits.
    pub fn to_json(&self) -> Result<Json> {
        self.unfold(Depth::default(), &mut Unfolding { held: Held::default(), keeps_nil: true })
    }

    /// The same for Go's YAML encoder, to which a nil list or map is an empty one.
    pub fn to_yaml_data(&self) -> Result<Json> {
        self.unfold(Depth::default(), &mut Unfolding { held: Held::default(), keeps_nil: false })
    }

    fn unfold(&self, depth: Depth, state: &mut Unfolding) -> Result<Json> {
        state
            .held
            .add(NODE_COST + if let Value::String(bytes) | Value::Bytes(bytes) = self { bytes.len() } else { 0 })?;
        Ok(match self {
            Value::Nil | Value::Missing => Json::Null,
            Value::Bool(value) => Json::Bool(*value),
            Value::Int(value) | Value::Int64(value) => (*value).into(),
            Value::Uint64(value) => (*value).into(),
            Value::Byte(value) => (*value).into(),
            Value::Float(value) => {
                Number::from_f64(*value).ok_or_else(|| Error::new("JSON has no form for NaN or infinity"))?.into()
            }
            Value::String(string) => string.text().into(),
            Value::Bytes(bytes) => BASE64_STANDARD.encode(bytes).into(),
            Value::List(list) if list.is_nil && state.keeps_nil => Json::Null,
            Value::Map(map) if map.is_nil && state.keeps_nil => Json::Null,
            Value::List(list) => {
                let depth = depth.descend()?;
                Json::Array(list.iter().map(|item| item.unfold(depth, state)).collect::<Result<_>>()?)
            }
            Value::Map(map) => {
                let depth = depth.descend()?;
                state.held.add(MAP_COST)?;
                let mut object = serde_json::Map::new();
                for (key, value) in map.entries().iter() {
                    state.held.add(key.len())?;
                    object.insert(key.text().into_owned(), value.unfold(depth, state)?);
                }
                Json::Object(object)
            }
            Value::Object(object) => object.marshalled().unfold(depth, state)?,
        })
    }
}
