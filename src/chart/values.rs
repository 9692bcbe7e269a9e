//! Putting together the values that a chart is given.

pub use super::numbers::as_read_from_file;
pub use super::set::{Assignment, set, set_path};
pub use super::target_path::assign_over_inline;
pub use crate::yaml::merge;
