//! The unit that a chart is loaded from.

use bytes::Bytes;

/// A file of a chart, named by its path with forward slashes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub name: String,
    pub data: Bytes,
}
