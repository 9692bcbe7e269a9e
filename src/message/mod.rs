//! Text for people: keeping it short, printable and free of secrets.

mod list;
mod patterns;
mod scrub;
mod value_free;

pub use list::{MOST_NAMED, some_of};
pub use scrub::{Scrubber, printable};
pub(crate) use value_free::value_free;
pub use value_free::{Nameable, ValueFree, nameable};
