//! Putting together the values that a chart is given.

pub use super::numbers::as_read_from_file;
pub use super::set::{Assignment, set, set_path};
pub use crate::yaml::merge;
