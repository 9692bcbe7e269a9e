//! JSON patches (RFC 6902), with what kustomize lets pass beyond the standard.

use json_patch::PatchOperation;
use serde::Deserialize;
use serde_json::{Value, json};

use super::allowance::Allowance;
use super::error::Error;
use crate::manifest::object::text;
use crate::{memory, yaml};

pub fn apply(object: &mut Value, operations: &[Value], allowance: &mut Allowance) -> Result<(), Error> {
    operations.iter().try_for_each(|operation| {
        let what = format_args!("{} {}", text(&operation["op"]), text(&operation["path"]));
        apply_one(object, operation, allowance).map_err(|error| error.about(what))
    })
}

fn apply_one(object: &mut Value, operation: &Value, allowance: &mut Allowance) -> Result<(), Error> {
    let (mut verb, value) = (text(&operation["op"]), &operation["value"]);
    let pointer = |field: &str, is_insertion| match operation[field].as_str() {
        Some(pointer) => Ok(from_the_start(object, pointer, is_insertion)),
        None => Err(Error::new(format!("it has no {field}"))),
    };
    let path = pointer("path", verb == "add")?;
    let from = if matches!(verb, "copy" | "move") { Some(pointer("from", false)?) } else { None };
    let placed = from.as_ref().and_then(|from| object.pointer(from)).unwrap_or(value);
    allowance.grow(memory::weigh(placed) + path.len())?;
    if path.matches('/').count() + yaml::depth(placed) > yaml::MAX_DEPTH {
        return Err(Error::limit(format!("the object would nest deeper than {} levels", yaml::MAX_DEPTH)));
    }
    let parent = path.rsplit_once('/').and_then(|(parent, _)| object.pointer(parent));
    // An insertion into a list moves the items after it.
    allowance.work(parent.and_then(Value::as_array).map_or(0, Vec::len))?;
    if parent.is_some_and(Value::is_object) && object.pointer(&path).is_none() {
        match verb {
            "replace" => verb = "add",
            "test" if value.is_null() => return Ok(()),
            _ => {}
        }
    }
    let operation = PatchOperation::deserialize(json!({"op": verb, "path": path, "from": from, "value": value}));
    let operation = operation.map_err(|_| Error::new("it is no operation of a JSON patch"))?;
    json_patch::patch_unsafe(object, &[operation]).map_err(|error| Error::new(error.kind))
}

/// The pointer with each negative index, which counts from a list's end, turned into a plain one.
fn from_the_start(object: &Value, pointer: &str, is_insertion: bool) -> String {
    if !pointer.contains("/-") {
        return pointer.into();
    }
    let (mut plain, mut place) = (String::new(), Some(object));
    let mut segments = pointer.split('/').skip(1).peekable();
    while let Some(segment) = segments.next() {
        let places = place.and_then(Value::as_array).map(Vec::len);
        let places = places.map(|length| length + usize::from(is_insertion && segments.peek().is_none()));
        let index = segment.strip_prefix('-').and_then(|back| places?.checked_sub(back.parse().ok()?));
        let segment = index.map_or_else(|| format!("/{segment}"), |index| format!("/{index}"));
        place = place.and_then(|value| value.pointer(&segment));
        plain += &segment;
    }
    plain
}
