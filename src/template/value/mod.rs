//! The values that templates work on. They carry Go's types, because charts can see them: through `typeOf`, `%T`,
//! the way numbers print, and the arguments that a function refuses.

mod collections;
mod data;
mod string;

use std::any::Any;
use std::rc::Rc;

pub(super) use collections::CycleBreaker;
pub use collections::{List, ListType, Map, MapType, room_for};
pub use string::Str;

use super::call::Method;
use super::error::{Error, Result};

/// A value in a render. Cloning is cheap. Values stay on the thread that made them.
#[derive(Clone, Default)]
pub enum Value {
    /// The nil that a map or a list holds, and what a key that isn't there gives. A field of it is an error.
    #[default]
    Nil,
    /// What nil becomes by passing through a pipeline: a field of it is missing too. Only the evaluator sees this.
    /// Functions get `Nil` in its place.
    Missing,
    Bool(bool),
    Int(i64),
    Int64(i64),
    Uint64(u64),
    Byte(u8),
    Float(f64),
    String(Str),
    /// `[]byte`
    Bytes(Str),
    List(List),
    Map(Map),
    Object(Rc<dyn Object>),
}

/// A value of any other Go type: a struct, or a named type with methods.
pub trait Object: Any {
    /// As `%T` prints it: `time.Time`, `*semver.Version`.
    fn type_name(&self) -> &'static str;

    /// For a named number, slice or map such as `time.Duration`: the plain value that it compares, counts and ranges as.
    fn underlying(&self) -> Option<Value> {
        None
    }

    /// A struct's fields, in the order of their declaration. One whose name starts in lower case only prints.
    fn fields(&self) -> Vec<(&'static str, Value)> {
        Vec::new()
    }

    fn field(&self, name: &str) -> Option<Value> {
        self.fields().into_iter().find_map(|(field, value)| (field == name && is_exported(name)).then_some(value))
    }

    fn method(self: Rc<Self>, _name: &str) -> Option<Method> {
        None
    }

    /// What its `String` method returns, if it has one. This is how it prints.
    fn string(&self) -> Option<String> {
        None
    }

    /// What an action prints for it, if not its fields. An action also finds a `String` method that takes a pointer.
    fn printed(&self) -> Option<String> {
        self.string()
    }

    /// What `toJson` and `toYaml` write, where that is neither the underlying value nor the fields by name.
    fn marshal(&self) -> Option<Value> {
        None
    }
}

impl Value {
    pub fn object(object: impl Object) -> Value {
        Value::Object(Rc::new(object))
    }

    pub fn downcast<T: Object>(&self) -> Option<&T> {
        match self {
            Value::Object(object) => (object.as_ref() as &dyn Any).downcast_ref(),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&Str> {
        match self {
            Value::String(string) => Some(string),
            _ => None,
        }
    }

    /// The value of an integer of any type.
    pub fn as_integer(&self) -> Option<i128> {
        match self {
            Value::Int(value) | Value::Int64(value) => Some((*value).into()),
            Value::Uint64(value) => Some((*value).into()),
            Value::Byte(value) => Some((*value).into()),
            Value::Object(object) => object.underlying()?.as_integer(),
            _ => None,
        }
    }

    /// The bytes of a text, or of a list without what its items point to.
    pub fn shallow_weight(&self) -> usize {
        match self {
            Value::String(bytes) | Value::Bytes(bytes) => bytes.len(),
            Value::List(list) => size_of_val::<[Value]>(list),
            _ => 0,
        }
    }

    pub fn is_nil(&self) -> bool {
        matches!(self, Value::Nil | Value::Missing)
    }

    /// The value without its named type, if it has one.
    pub fn plain(self) -> Value {
        match &self {
            Value::Object(object) => object.underlying().unwrap_or(self),
            _ => self,
        }
    }

    /// Whether `if` takes its first branch.
    pub fn is_true(&self) -> bool {
        match self {
            Value::Nil | Value::Missing => false,
            Value::Bool(value) => *value,
            Value::Int(value) | Value::Int64(value) => *value != 0,
            Value::Uint64(value) => *value != 0,
            Value::Byte(value) => *value != 0,
            Value::Float(value) => *value != 0.0,
            Value::String(bytes) | Value::Bytes(bytes) => !bytes.is_empty(),
            Value::List(list) => !list.is_empty(),
            Value::Map(map) => !map.entries().is_empty(),
            Value::Object(object) => object.underlying().is_none_or(|plain| plain.is_true()),
        }
    }

    /// As `%T` prints it.
    pub fn type_name(&self) -> &'static str {
        match self {
            Value::Nil | Value::Missing => "<nil>",
            Value::Bool(_) => "bool",
            Value::Int(_) => "int",
            Value::Int64(_) => "int64",
            Value::Uint64(_) => "uint64",
            Value::Byte(_) => "uint8",
            Value::Float(_) => "float64",
            Value::String(_) => "string",
            Value::Bytes(_) => "[]uint8",
            Value::List(list) => match list.go_type {
                ListType::Any => "[]interface {}",
                ListType::Strings => "[]string",
                ListType::Ints => "[]int",
                ListType::Lists => "[][]interface {}",
            },
            Value::Map(map) => match map.go_type {
                MapType::Any => "map[string]interface {}",
                MapType::Values => "common.Values",
                MapType::Strings => "map[string]string",
                MapType::Bytes => "map[string][]uint8",
            },
            Value::Object(object) => object.type_name(),
        }
    }

    /// As `kindOf` prints it.
    pub fn kind(&self) -> &'static str {
        match self {
            Value::Nil | Value::Missing => "invalid",
            Value::Bytes(_) | Value::List(_) => "slice",
            Value::Map(_) => "map",
            Value::Object(object) if object.type_name().starts_with('*') => "ptr",
            Value::Object(object) => object.underlying().map_or("struct", |plain| plain.kind()),
            _ => self.type_name(),
        }
    }

    /// The error for finding this value where one of another type is needed.
    pub fn wrong_type(&self, expected: &str) -> Error {
        let found = if self.is_nil() { "nil" } else { self.type_name() };
        Error::new(format!("wrong type for value; expected {expected}; got {found}"))
    }

    /// The value as the struct that a function takes, which Go calls `expected`.
    pub fn expect_object<T: Object>(&self, expected: &str) -> Result<&T> {
        self.downcast().ok_or_else(|| self.wrong_type(expected))
    }
}

fn is_exported(field: &str) -> bool {
    field.starts_with(char::is_uppercase)
}

/// The float as an integer, if it is one that fits.
pub fn whole_number(float: f64) -> Option<i64> {
    (float.fract() == 0.0).then(|| i64::try_from(float as i128).ok()).flatten()
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),* $(,)?) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Value::$variant(value.into())
            }
        }
    )*};
}

value_from! {
    bool => Bool, i64 => Int64, u64 => Uint64, f64 => Float, List => List, Map => Map,
    Str => String, String => String, &str => String, Vec<u8> => String, &[u8] => String,
}

impl From<Vec<Value>> for Value {
    fn from(items: Vec<Value>) -> Self {
        Value::List(List::new(ListType::Any, items))
    }
}
