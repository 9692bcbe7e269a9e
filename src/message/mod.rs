//! Text for people: keeping it short, printable and free of secrets.

mod list;
mod patterns;
mod scrub;

pub use list::{MOST_NAMED, some_of};
pub use scrub::{Scrubber, printable};
