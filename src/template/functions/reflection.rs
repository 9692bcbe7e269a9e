//! Functions of any value: its type, whether it is empty, copies and comparisons.

use super::library::Library;
use crate::template::budget::Depth;
use crate::template::call::Rest;
use crate::template::error::{Error, Result};
use crate::template::value::{List, Map, Str, Value, room_for};

pub(super) fn register(library: &mut Library) {
    library.add("typeOf", |value: Value| value.type_name());
    library.add("typeIs", |name: Str, value: Value| *name == *value.type_name().as_bytes());
    library.add("typeIsLike", |name: Str, value: Value| {
        [value.type_name(), value.type_name().trim_start_matches('*')].iter().any(|own| *name == *own.as_bytes())
    });
    library.add("kindOf", |value: Value| value.kind());
    library.add("kindIs", |name: Str, value: Value| *name == *value.kind().as_bytes());
    library.add("deepEqual", |a: Value, b: Value| deep_equal(&a, &b, Depth::default()));
    library.add_with_must("deepCopy", "mustDeepCopy", |value: Value| match value {
        Value::Nil => Err(Error::new("cannot copy nil")),
        value => deep_copy(&value, Depth::default()),
    });

    library.add("empty", |value: Value| !value.is_true());
    library.add("default", |fallback: Value, Rest(given): Rest<Value>| {
        given.into_iter().next().filter(Value::is_true).unwrap_or(fallback)
    });
    library.add("coalesce", |Rest(values): Rest<Value>| values.into_iter().find(Value::is_true).unwrap_or_default());
    library.add("all", |Rest(values): Rest<Value>| values.iter().all(Value::is_true));
    library.add("any", |Rest(values): Rest<Value>| values.iter().any(Value::is_true));
    library.add("ternary", |yes: Value, no: Value, condition: bool| if condition { yes } else { no });
}

/// Equal in type and in content, at every level: `1` is not `1.0`.
pub fn deep_equal(a: &Value, b: &Value, depth: Depth) -> Result<bool> {
    match (a, b) {
        (Value::String(a), Value::String(b)) | (Value::Bytes(a), Value::Bytes(b)) => Ok(a == b),
        _ if a.type_name() != b.type_name() => Ok(false),
        (Value::Bool(a), Value::Bool(b)) => Ok(a == b),
        (Value::Float(a), Value::Float(b)) => Ok(a == b),
        (Value::List(a), Value::List(b)) if a.is_nil != b.is_nil || a.len() != b.len() => Ok(false),
        (Value::List(a), Value::List(b)) => Ok(a.is_same(b) || all_equal(a.iter().zip(b.iter()), depth)?),
        (Value::Map(a), Value::Map(b)) if a.identity() == b.identity() => Ok(true),
        (Value::Map(a), Value::Map(b)) => {
            let (ours, theirs) = (a.entries(), b.entries());
            let same_keys = a.is_nil == b.is_nil && ours.keys().eq(theirs.keys());
            Ok(same_keys && all_equal(ours.values().zip(theirs.values()), depth)?)
        }
        (Value::Object(a), Value::Object(b)) => deep_equal(&a.marshalled(), &b.marshalled(), depth.descend()?),
        _ => Ok(a.as_integer() == b.as_integer()),
    }
}

fn all_equal<'a>(pairs: impl Iterator<Item = (&'a Value, &'a Value)>, depth: Depth) -> Result<bool> {
    let depth = depth.descend()?;
    for (a, b) in pairs {
        if !deep_equal(a, b, depth)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn deep_copy(value: &Value, depth: Depth) -> Result<Value> {
    Ok(match value {
        Value::List(list) if !list.is_nil => {
            let depth = depth.descend()?;
            let mut items = room_for(list.len())?;
            for item in list.iter() {
                items.push(deep_copy(item, depth)?);
            }
            List::new(list.go_type, items).into()
        }
        Value::Map(map) if !map.is_nil => {
            let depth = depth.descend()?;
            let entries = map.entries();
            let copies = entries.iter().map(|(key, value)| Ok((key.clone(), deep_copy(value, depth)?)));
            copies.collect::<Result<Map>>()?.with_type(map.go_type).into()
        }
        _ => value.clone(),
    })
}
