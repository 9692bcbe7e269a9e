//! Charts: loading, values, subcharts, schema, rendering.
//!
//! A [`Chart`] never changes once it is loaded, so one copy serves every release and thread. Each render works out
//! afresh which subcharts its values enable.

mod archive;
mod builtins;
mod capabilities;
mod coalesce;
mod error;
mod file;
mod files_object;
mod folder;
mod ignore;
mod load;
mod metadata;
mod model;
mod node;
pub mod numbers;
mod record;
mod render;
mod request;
mod schema;
mod set;
mod target_path;
#[cfg(test)]
mod tests;
mod tree;
pub mod values;

pub use archive::MAX_PACKED;
pub use builtins::Release;
pub use capabilities::{Asked, Capabilities, Questions};
pub use error::{Error, ErrorKind};
pub use file::File;
pub use ignore::{Pattern, Rules as IgnoreRules};
pub use metadata::{Dependency, Metadata};
pub use model::Chart;
pub use record::Contents;
pub use request::{Rendered, Request};
