//! Maps. `set`, `unset` and the merges change their first argument in place.

use super::library::Library;
use crate::template::budget::{self, Depth};
use crate::template::call::Rest;
use crate::template::error::{Error, Result};
use crate::template::format;
use crate::template::value::{List, ListType, Map, MapType, Str, Value, room_for};

pub(super) fn register(library: &mut Library) {
    library.add("dict", dict);
    library.add("get", |map: Map, key: Str| map.get(key).unwrap_or_else(|| "".into()));
    library.add("set", set);
    library.add("unset", |map: Map, key: Str| {
        map.remove(&key);
        map
    });
    library.add("hasKey", |map: Map, key: Str| map.entries().contains_key(&key));
    library.add("pluck", |key: Str, Rest(maps): Rest<Map>| {
        maps.iter().filter_map(|map| map.get(&key)).collect::<Vec<_>>()
    });
    library.add("keys", keys);
    library.add("values", |map: Map| map.entries().values().cloned().collect::<Vec<_>>());
    library.add("pick", |map: Map, Rest(keys): Rest<Str>| {
        keys.iter().filter_map(|key| Some((key.clone(), map.get(key)?))).collect::<Map>()
    });
    library.add("omit", |map: Map, Rest(keys): Rest<Str>| {
        Ok(map.snapshot()?.filter(|(key, _)| !keys.contains(key)).collect::<Map>())
    });
    library.add("dig", dig);
    library.add_with_must("merge", "mustMerge", |into: Map, from: Rest<Map>| Winner::Existing.merge_all(into, from));
    library.add_with_must("mergeOverwrite", "mustMergeOverwrite", |into: Map, from: Rest<Map>| {
        Winner::Incoming.merge_all(into, from)
    });
}

fn dict(Rest(words): Rest<Value>) -> Result<Map> {
    let mut words = words.into_iter();
    std::iter::from_fn(|| {
        let key = format::to_string(&words.next()?);
        Some(key.map(|key| (key, words.next().unwrap_or_else(|| "".into()))))
    })
    .collect()
}

fn set(map: Map, key: Str, value: Value) -> Result<Map> {
    if map.is_nil {
        return Err(Error::new("assignment to entry in nil map"));
    }
    map.insert(key, value);
    Ok(map)
}

/// Each map's keys in order, where Helm's order is random.
fn keys(Rest(maps): Rest<Map>) -> Result<List> {
    let mut keys = room_for(maps.iter().map(|map| map.entries().len()).sum())?;
    maps.iter().for_each(|map| keys.extend(map.entries().keys().cloned().map(Value::String)));
    Ok(List::new(ListType::Strings, keys))
}

/// Unlike the other functions it refuses `.Values` itself, whose type has a name.
fn dig(Rest(words): Rest<Value>) -> Result<Value> {
    let Some((keys @ [_, ..], [fallback, root])) = words.split_last_chunk() else {
        return Err(Error::new("needs at least three arguments"));
    };
    let keys = keys.iter().map(|key| key.as_str().ok_or_else(|| key.wrong_type("string")));
    let mut found = root.clone();
    for key in keys.collect::<Result<Vec<_>>>()? {
        found = match &found {
            Value::Map(map) if map.go_type == MapType::Any => match map.get(key) {
                Some(inner) => inner,
                None => return Ok(fallback.clone()),
            },
            other => return Err(other.wrong_type("map[string]interface {}")),
        };
    }
    Ok(found)
}

/// Which side of a merge is kept where both have a key. An existing value that is empty always gives way.
#[derive(Clone, Copy, PartialEq)]
enum Winner {
    Existing,
    Incoming,
}

impl Winner {
    fn merge_all(self, mut into: Map, Rest(sources): Rest<Map>) -> Result<Map> {
        for from in sources.iter().filter(|from| !from.is_nil) {
            if into.is_nil {
                into = Map::new();
            }
            self.merge(&into, from, Depth::default())?;
        }
        Ok(into)
    }

    /// Values are shared, not copied: a later merge into `into` can change the maps inside `from`. Charts rely on it.
    fn merge(self, into: &Map, from: &Map, depth: Depth) -> Result<()> {
        if into.identity() == from.identity() {
            return Ok(());
        }
        let depth = depth.descend()?;
        for (key, incoming) in from.snapshot()? {
            let existing = into.get(&key).unwrap_or_default();
            let replaces = match (&existing, &incoming) {
                (Value::Map(inner), Value::Map(more)) if !inner.is_nil => {
                    self.merge(inner, more, depth)?;
                    !existing.is_true()
                }
                _ if self == Winner::Incoming => true,
                _ => !incoming.is_nil() && !existing.is_true(),
            };
            if replaces && into.go_type == MapType::Strings && incoming.as_str().is_none() {
                return Err(incoming.wrong_type("string"));
            }
            if replaces {
                budget::check()?;
                into.insert(key, incoming);
            }
        }
        Ok(())
    }
}
