//! JSON as Go reads and writes it. Its escapes, its numbers and even its error messages reach manifests, so a JSON
//! crate can't stand in.

mod read;
mod write;

use crate::template::error::Error;
use crate::template::functions::library::{Library, or_blank};
use crate::template::value::{List, ListType, Map, MapType, Str, Value};
use write::Style;

pub(super) fn register(library: &mut Library) {
    library.add("toJson", |value: Value| or_blank(Style::Compact.write(&value)));
    library.add("mustToJson", |value: Value| Style::Compact.write(&value));
    library.add("toPrettyJson", |value: Value| or_blank(Style::Pretty.write(&value)));
    library.add("mustToPrettyJson", |value: Value| Style::Pretty.write(&value));
    library.add_with_must("toRawJson", "mustToRawJson", |value: Value| Style::Raw.write(&value));
    library.add("fromJson", |text: Str| {
        Ok(match read::read(&text)? {
            Ok(Value::Nil) => Map::nil(MapType::Any),
            other => as_map(other, ""),
        })
    });
    library.add("fromJsonArray", |text: Str| {
        Ok(match read::read(&text)? {
            Ok(Value::Nil) => List::nil(ListType::Any),
            other => as_list(other, ""),
        })
    });
    // Go's own message would quote the text.
    library.add("mustFromJson", |text: Str| read::read(&text)?.map_err(|_| Error::new("the text is not valid JSON")));
}

/// What was read, or a map whose `Error` says why it is no map.
pub fn as_map(read: Result<Value, String>, preamble: &str) -> Map {
    let message = match read {
        Ok(Value::Map(map)) => return map,
        Ok(Value::Nil) => return Map::new(),
        Ok(other) => mismatch(preamble, &other, "map[string]interface {}"),
        Err(message) => message,
    };
    Map::from_iter([("Error", message.into())])
}

/// What was read, or a list whose one item says why it is no list.
pub fn as_list(read: Result<Value, String>, preamble: &str) -> List {
    let items = match read {
        Ok(Value::List(list)) => return list,
        Ok(Value::Nil) => Vec::new(),
        Ok(other) => vec![mismatch(preamble, &other, "[]interface {}").into()],
        Err(message) => vec![message.into()],
    };
    List::new(ListType::Any, items)
}

fn mismatch(preamble: &str, found: &Value, wanted: &str) -> String {
    let found = match found {
        Value::Map(_) => "object",
        Value::List(_) => "array",
        Value::String(_) => "string",
        Value::Bool(_) => "bool",
        _ => "number",
    };
    format!("{preamble}json: cannot unmarshal {found} into Go value of type {wanted}")
}
