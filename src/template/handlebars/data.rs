//! Between the JSON that the crate works on and the values that functions take.

use std::cell::RefCell;

use bstr::ByteSlice;
use serde_json::Value as Json;

use crate::memory::weigh;
use crate::template::budget::Held;
use crate::template::call::Param;
use crate::template::error::Result;
use crate::template::value::{Map, Value, whole_number};

/// The values behind the JSON of one file. Helpers must be thread-safe and values are not, so they can't hold these.
#[derive(Default)]
struct Originals {
    /// The built-in objects, whose methods templates call.
    root: Value,
    /// Results that JSON can't carry whole, such as times, certificates and binary strings.
    opaque: Vec<(Json, Value)>,
    held: Held,
}

thread_local! {
    static ORIGINALS: RefCell<Originals> = RefCell::default();
}

/// Forgets the originals when it is dropped.
pub struct Guard;

impl Drop for Guard {
    fn drop(&mut self) {
        ORIGINALS.take();
    }
}

/// The built-in objects as a template's root.
pub fn start(root: Map) -> Result<(Json, Guard)> {
    let visible: Map = root.snapshot()?.filter(|(key, _)| !matches!(&**key, b"Files" | b"Subcharts")).collect();
    let mut json = to_json(&visible.into())?;
    if let Some(Json::Object(version)) = json.pointer_mut("/Capabilities/KubeVersion") {
        version.insert("GitVersion".into(), version.get("Version").cloned().unwrap_or_default());
    }
    ORIGINALS.set(Originals { root: root.into(), ..Originals::default() });
    Ok((json, Guard))
}

pub fn root() -> Value {
    ORIGINALS.with_borrow(|originals| originals.root.clone())
}

/// Handlebars has one kind of number, so a whole one becomes an integer: it prints as `8080`, and equals `8080`.
fn to_json(value: &Value) -> Result<Json> {
    fn tidy(json: &mut Json) {
        match json {
            Json::Number(number) if number.is_f64() => {
                *json = number.as_f64().and_then(whole_number).map_or_else(|| number.clone().into(), Json::from);
            }
            Json::Array(items) => items.iter_mut().for_each(tidy),
            Json::Object(entries) => entries.values_mut().for_each(tidy),
            _ => {}
        }
    }
    let mut json = value.to_json()?;
    tidy(&mut json);
    Ok(json)
}

pub fn result(value: Value) -> Result<Json> {
    let json = to_json(&value)?;
    if matches!(&value, Value::Object(_)) || value.as_str().is_some_and(|string| !string.is_utf8()) {
        ORIGINALS.with_borrow_mut(|originals| {
            originals.opaque.push((json.clone(), value));
            originals.held.add(weigh(&json))
        })?;
    }
    Ok(json)
}

pub fn argument(json: &Json, param: Param) -> Result<Value> {
    let original = ORIGINALS.with_borrow(|originals| {
        let (_, value) = originals.opaque.iter().rev().find(|(shown, _)| shown == json && !json.is_number())?;
        (param == Param::Any || value.as_str().is_some()).then(|| value.clone())
    });
    Ok(match original.map_or_else(|| Value::from_json(json), Ok)? {
        Value::Nil => Value::Missing,
        value => param.adapt(&value).unwrap_or(value),
    })
}
