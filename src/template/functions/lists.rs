//! Lists. Each function takes a slice of any type, and none changes its argument but `sortAlpha`.

use super::library::Library;
use super::numbers::to_int;
use super::reflection::deep_equal;
use crate::template::budget::{self, Depth};
use crate::template::call::{Argument, Arguments, Int, Param, Rest};
use crate::template::error::{Error, Result};
use crate::template::format;
use crate::template::value::{List, ListType, Str, Value, room_for};

pub(super) fn register(library: &mut Library) {
    library.add("list", |Rest(items): Rest<Value>| items);
    library.add("tuple", |Rest(items): Rest<Value>| items);
    let append = |Slice(list), item: Value| joined(&[&list, &[item]]);
    library.add_with_must("append", "mustAppend", append);
    library.add_with_must("push", "mustPush", append);
    library.add_with_must("prepend", "mustPrepend", |Slice(list), item: Value| joined(&[&[item], &list]));
    library.add("concat", concat);
    library.add_with_must("first", "mustFirst", |Slice(list)| list.first().cloned().unwrap_or_default());
    library.add_with_must("last", "mustLast", |Slice(list)| list.last().cloned().unwrap_or_default());
    library.add_with_must("rest", "mustRest", |Slice(list)| remainder(list.split_first()));
    library.add_with_must("initial", "mustInitial", |Slice(list)| remainder(list.split_last()));
    library.add_with_must("reverse", "mustReverse", |Slice(list)| list.iter().rev().cloned().collect::<Vec<_>>());
    library.add_with_must("compact", "mustCompact", |Slice(list)| filtered(&list, |item, _| Ok(item.is_true())));
    library.add_with_must("uniq", "mustUniq", |Slice(list)| filtered(&list, |item, kept| Ok(!holds(kept, item)?)));
    library.add_with_must("without", "mustWithout", |Slice(list), Rest(unwanted): Rest<Value>| {
        filtered(&list, |item, _| Ok(!holds(&unwanted, item)?))
    });
    library.add_with_must("has", "mustHas", |item: Value, list: Value| {
        Ok(!list.is_nil() && holds(&slice_of(list)?, &item)?)
    });
    library.add_with_must("slice", "mustSlice", slice);
    library.add_with_must("chunk", "mustChunk", chunk);
    library.add("toStrings", strings);
    library.add("sortAlpha", |value: Value| {
        let list = strings(if value.is_nil() { "<nil>".into() } else { value })?;
        list.sort_strings();
        Ok(list)
    });
    library.add("join", join);
}

/// An `interface{}` parameter that must hold a slice.
struct Slice(List);

impl Argument for Slice {
    const PARAM: Param = Param::Any;

    fn take(arguments: &mut Arguments) -> Result<Self> {
        slice_of(Value::take(arguments)?).map(Slice)
    }
}

fn slice_of(value: Value) -> Result<List> {
    match value.plain() {
        Value::List(list) => Ok(list),
        Value::Bytes(bytes) => {
            let mut items = room_for(bytes.len())?;
            items.extend(bytes.iter().copied().map(Value::Byte));
            Ok(List::new(ListType::Any, items))
        }
        other => Err(other.wrong_type("a list")),
    }
}

fn joined(parts: &[&[Value]]) -> Result<Vec<Value>> {
    let mut items = room_for(parts.iter().map(|part| part.len()).sum())?;
    parts.iter().for_each(|part| items.extend_from_slice(part));
    Ok(items)
}

fn concat(Rest(lists): Rest<Slice>) -> Result<List> {
    let items = joined(&lists.iter().map(|list| &*list.0).collect::<Vec<_>>())?;
    Ok(if items.is_empty() { List::nil(ListType::Any) } else { List::new(ListType::Any, items) })
}

fn remainder(split: Option<(&Value, &[Value])>) -> List {
    split.map_or_else(|| List::nil(ListType::Any), |(_, rest)| List::new(ListType::Any, rest.to_vec()))
}

/// The items that `keeps` accepts, given those that it has kept so far.
fn filtered(list: &[Value], keeps: impl Fn(&Value, &[Value]) -> Result<bool>) -> Result<Vec<Value>> {
    let mut kept = room_for(list.len())?;
    for item in list {
        if keeps(item, &kept)? {
            kept.push(item.clone());
        }
    }
    Ok(kept)
}

fn holds(list: &[Value], wanted: &Value) -> Result<bool> {
    for item in list {
        budget::check()?;
        if deep_equal(wanted, item, Depth::default())? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn slice(value: Value, Rest(bounds): Rest<Value>) -> Result<Value> {
    fn part<'a, T>(items: &'a [T], bounds: &[Value]) -> Result<&'a [T]> {
        let bound = |index: usize, default| bounds.get(index).map_or(Some(default), |at| to_int(at).try_into().ok());
        let range = bound(0, 0).zip(bound(1, items.len()));
        range.and_then(|(start, end)| items.get(start..end)).ok_or_else(|| Error::new("slice bounds out of range"))
    }
    Ok(match value.plain() {
        Value::Bytes(bytes) if !bytes.is_empty() => Value::Bytes(part(&bytes, &bounds)?.into()),
        other => match slice_of(other)? {
            list if list.is_empty() => Value::Nil,
            list => List::new(list.go_type, part(&list, &bounds)?.to_vec()).into(),
        },
    })
}

fn chunk(Int(size): Int, Slice(list): Slice) -> Result<List> {
    let size =
        usize::try_from(size).ok().filter(|&size| size > 0).ok_or_else(|| Error::new("the size must be positive"))?;
    let chunks = list.chunks(size).map(|chunk| budget::check().map(|()| chunk.to_vec().into()));
    Ok(List::new(ListType::Lists, chunks.collect::<Result<_>>()?))
}

/// A list's items as text, without the nils. Anything else is a list of one.
fn strings(value: Value) -> Result<List> {
    let list = match value {
        Value::List(list) if list.go_type == ListType::Strings => return Ok(list),
        _ if value.kind() == "slice" => slice_of(value)?,
        _ => List::new(ListType::Any, vec![value]),
    };
    let texts = list.iter().filter(|item| !item.is_nil()).map(|item| format::to_string(item).map(Value::String));
    Ok(List::new(ListType::Strings, texts.collect::<Result<_>>()?))
}

fn join(separator: Str, value: Value) -> Result<Vec<u8>> {
    let list = strings(value)?;
    let parts = || list.iter().filter_map(Value::as_str);
    budget::reserve(parts().map(|part| part.len() + separator.len()).sum())?;
    Ok(bstr::join(&separator, parts()))
}
