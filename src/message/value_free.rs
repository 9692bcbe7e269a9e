//! Text that names objects and paths, and never a field's value. Events and notifications take no other.

use std::fmt;

use super::some_of;
use crate::api::status::Cause;
use crate::api::{Owner, ReleaseId};
use crate::manifest::ObjectKey;

/// As `format!`, for a [`ValueFree`] text. Each argument must be [`Nameable`], which no `String`, JSON value or error is.
macro_rules! value_free {
    ($format:literal $(, $argument:expr)* $(,)?) => {
        // A format that comes from `concat!` can't capture a variable, so no argument gets past the check.
        $crate::message::ValueFree::vouched(format!(concat!($format) $(, $crate::message::nameable(&$argument))*))
    };
}
pub(crate) use value_free;

/// Text that may be shown to people who can't read the resource or its objects.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ValueFree(Box<str>);

impl ValueFree {
    /// Takes the caller's word that `text` is made of the operator's own words, and of names. What a chart, a server or
    /// a parser has said is never such a text.
    pub fn vouched(text: impl fmt::Display) -> Self {
        Self(text.to_string().into())
    }

    /// As [`some_of`].
    pub fn some_of(all: impl IntoIterator<Item = impl Nameable>, separator: &'static str) -> Self {
        Self::vouched(some_of(all.into_iter().map(|item| item.to_string()), separator))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for ValueFree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A type that is displayed without any field's value.
pub trait Nameable: fmt::Display {}

impl Nameable for ValueFree {}
impl Nameable for &'static str {}
impl Nameable for u16 {}
impl Nameable for u32 {}
impl Nameable for Cause {}
impl Nameable for ObjectKey {}
impl Nameable for Owner {}
impl Nameable for ReleaseId {}
impl<T: Nameable> Nameable for &T {}

/// The check of each argument of [`value_free`].
pub fn nameable(argument: &impl Nameable) -> &dyn fmt::Display {
    argument
}
