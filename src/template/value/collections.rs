//! Go's slices and maps, and how they are freed.

use std::cell::{Cell, OnceCell, Ref, RefCell};
use std::collections::BTreeMap;
use std::ops::Deref;
use std::rc::{Rc, Weak};

use super::{Str, Value};
use crate::template::budget::{self, Held};
use crate::template::error::Result;

const LIST_COST: usize = 64;
/// A map's header and the first node of its tree.
pub const MAP_COST: usize = 640;
const ENTRY_COST: usize = 96;
/// Dropping recurses this far. Whatever lies deeper is queued.
const DROP_DEPTH: usize = 64;

/// The Go type of a slice.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ListType {
    Any,
    Strings,
    Ints,
    Lists,
}

/// A Go slice.
#[derive(Clone)]
pub struct List {
    data: Rc<ListData>,
    pub go_type: ListType,
    /// A nil slice is empty, but serialises as null.
    pub is_nil: bool,
}

struct ListData {
    items: Vec<Value>,
    /// The one change that a chart can make to a slice: `sortAlpha` sorts a `[]string` in place.
    sorted: OnceCell<Vec<Value>>,
}

impl List {
    pub fn new(go_type: ListType, items: Vec<Value>) -> Self {
        budget::charge(LIST_COST + items.capacity() * size_of::<Value>());
        List { data: Rc::new(ListData { items, sorted: OnceCell::new() }), go_type, is_nil: false }
    }

    pub fn nil(go_type: ListType) -> Self {
        List { is_nil: true, ..List::new(go_type, Vec::new()) }
    }

    /// A `[]string`.
    pub fn of_strings<S: Into<Str>>(items: impl IntoIterator<Item = S>) -> Self {
        List::new(ListType::Strings, items.into_iter().map(|item| Value::String(item.into())).collect())
    }

    /// Sorts a `[]string` for everyone who holds it.
    pub fn sort_strings(&self) {
        self.data.sorted.get_or_init(|| {
            let mut sorted = self.data.items.clone();
            sorted.sort_by(|a, b| a.as_str().cmp(&b.as_str()));
            budget::charge(sorted.capacity() * size_of::<Value>());
            sorted
        });
    }

    pub fn is_same(&self, other: &List) -> bool {
        Rc::ptr_eq(&self.data, &other.data)
    }
}

/// An empty vector for this many items, if the render may have them.
pub fn room_for(length: usize) -> Result<Vec<Value>> {
    budget::reserve(length.saturating_mul(size_of::<Value>()))?;
    Ok(Vec::with_capacity(length))
}

impl Deref for List {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        self.data.sorted.get().unwrap_or(&self.data.items)
    }
}

impl Drop for ListData {
    fn drop(&mut self) {
        let slots = self.items.capacity() + self.sorted.get().map_or(0, Vec::capacity);
        budget::refund(LIST_COST + slots * size_of::<Value>());
        release(std::mem::take(&mut self.items));
    }
}

/// The Go type of a map.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MapType {
    /// `map[string]interface {}`
    Any,
    /// Helm's named type for the same thing, which has methods.
    Values,
    /// `map[string]string`
    Strings,
    /// `map[string][]byte`
    Bytes,
}

/// A Go map with string keys. Clones share their entries, so a change through one shows in all. Entries are kept in
/// key order.
#[derive(Clone)]
pub struct Map {
    data: Rc<MapData>,
    pub go_type: MapType,
    /// A nil map is empty, serialises as null, and can't be written to.
    pub is_nil: bool,
}

struct MapData {
    entries: RefCell<BTreeMap<Str, Value>>,
    is_suspect: Cell<bool>,
}

impl Map {
    pub fn new() -> Self {
        Map::from_iter::<[(Str, Value); 0]>([])
    }

    pub fn nil(go_type: MapType) -> Self {
        Map { is_nil: true, ..Map::new().with_type(go_type) }
    }

    /// The same entries under another type.
    pub fn with_type(self, go_type: MapType) -> Self {
        Map { go_type, ..self }
    }

    pub fn get(&self, key: impl AsRef<[u8]>) -> Option<Value> {
        self.entries().get(key.as_ref()).cloned()
    }

    /// The entry, or else the zero value of the map's type.
    pub fn get_or_zero(&self, key: &[u8]) -> Value {
        self.get(key).unwrap_or_else(|| match self.go_type {
            MapType::Any | MapType::Values => Value::Nil,
            MapType::Strings => Value::String(Str::default()),
            MapType::Bytes => Value::Bytes(Str::default()),
        })
    }

    /// The map at a path such as `a.b`, as Helm's type for values.
    pub fn table(&self, path: &[u8]) -> Option<Map> {
        path.split(|&byte| byte == b'.').try_fold(self.clone(), |table, key| match table.get(key)? {
            Value::Map(inner) if inner.go_type != MapType::Strings => Some(inner.with_type(MapType::Values)),
            _ => None,
        })
    }

    /// The entries as they are now, for a loop that may change the map.
    pub fn snapshot(&self) -> Result<impl Iterator<Item = (Str, Value)> + use<>> {
        let mut held = Held::default();
        held.add(self.entries().len() * size_of::<(Str, Value)>())?;
        let entries: Vec<_> = self.entries().iter().map(|(key, value)| (key.clone(), value.clone())).collect();
        Ok(entries.into_iter().inspect(move |_| _ = &held))
    }

    /// The map must not be changed while this is held.
    pub fn entries(&self) -> Ref<'_, BTreeMap<Str, Value>> {
        self.data.entries.borrow()
    }

    pub fn insert(&self, key: impl Into<Str>, value: impl Into<Value>) {
        let value = value.into();
        if matches!(value, Value::Map(_) | Value::List(_) | Value::Object(_)) && !self.data.is_suspect.replace(true) {
            SUSPECTS.with_borrow_mut(|suspects| {
                if suspects.len() == suspects.capacity() {
                    suspects.retain(|map| map.strong_count() > 0);
                    suspects.reserve(suspects.len());
                }
                suspects.push(Rc::downgrade(&self.data));
            });
        }
        let replaced = self.data.entries.borrow_mut().insert(key.into(), value);
        if replaced.is_none() {
            budget::charge(ENTRY_COST);
        }
    }

    pub fn remove(&self, key: &[u8]) {
        let removed = self.data.entries.borrow_mut().remove(key);
        if removed.is_some() {
            budget::refund(ENTRY_COST);
        }
    }

    /// Tells maps apart for as long as they live.
    pub fn identity(&self) -> usize {
        Rc::as_ptr(&self.data).addr()
    }
}

impl Default for Map {
    fn default() -> Self {
        Map::new()
    }
}

impl<K: Into<Str>> FromIterator<(K, Value)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(pairs: I) -> Self {
        let mut entries = BTreeMap::new();
        entries.extend(pairs.into_iter().map(|(key, value)| (key.into(), value)));
        budget::charge(MAP_COST + entries.len() * ENTRY_COST);
        let data = Rc::new(MapData { entries: RefCell::new(entries), is_suspect: Cell::new(false) });
        Map { data, go_type: MapType::Any, is_nil: false }
    }
}

impl MapData {
    fn clear(&self) {
        let entries = self.entries.take();
        budget::refund(entries.len() * ENTRY_COST);
        release(entries.into_values());
    }
}

impl Drop for MapData {
    fn drop(&mut self) {
        budget::refund(MAP_COST);
        self.clear();
    }
}

thread_local! {
    /// The maps that were given a container after they were made. Every cycle runs through one of them.
    static SUSPECTS: RefCell<Vec<Weak<MapData>>> = const { RefCell::new(Vec::new()) };
    static DROPPING: Cell<usize> = const { Cell::new(0) };
    static QUEUED: RefCell<Vec<Value>> = const { RefCell::new(Vec::new()) };
}

/// Drops a container's values on a bounded stack, however deeply they nest.
fn release(values: impl IntoIterator<Item = Value>) {
    let depth = DROPPING.get();
    if depth >= DROP_DEPTH {
        return QUEUED.with_borrow_mut(|queued| queued.extend(values));
    }
    DROPPING.set(depth + 1);
    drop(values);
    while depth == 0
        && let Some(value) = QUEUED.with_borrow_mut(Vec::pop)
    {
        drop(value);
    }
    DROPPING.set(depth);
}

/// When dropped, empties every map on this thread that could be part of a cycle, which reference counts alone would
/// never free.
pub struct CycleBreaker;

impl Drop for CycleBreaker {
    fn drop(&mut self) {
        SUSPECTS.take().iter().filter_map(Weak::upgrade).for_each(|map| map.clear());
    }
}
