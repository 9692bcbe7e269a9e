//! Helm's YAML dialect, read and write.
//!
//! Helm reads YAML 1.1 and passes the result through JSON: `yes` is a boolean, `0755` is octal, every key is text and
//! every number is a float. Charts hash what `toYaml` writes into annotations, so the writer is exact to the byte.

mod build;
mod error;
mod events;
mod json;
mod key_order;
mod limits;
mod read;
mod scalar;
mod scan;
mod style;
#[cfg(test)]
mod tests;
pub mod typed;
mod value;
mod write;
mod write_text;

pub use error::Error;
pub use json::{has_marked_key, is_marked_key, json_deserializer, read_json, read_json_within, skippable_json};
pub use limits::{MAX_BYTES, MAX_DEPTH, MAX_VALUES_MEMORY};
#[cfg(test)]
pub use read::read_object;
pub use read::{Reader, decode, read, read_annotation, read_objects, read_objects_with_text_words, read_values};
pub use scalar::scalar_text;
pub use scan::{Segment, scan};
pub use value::{Map, depth, field, merge, type_name};
pub use write::{write, write_in_byte_order, write_pretty};
