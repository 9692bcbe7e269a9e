//! The fields of objects: paths to them, who manages them, and which have drifted. Nothing here does I/O.

pub mod ceded;
pub mod drift;
mod fingerprint;
mod managers;
mod normalize;
pub mod ownership;
mod path;
pub mod surplus;

pub use fingerprint::{fingerprint, hash_of};
pub use managers::{MANAGER, Managed, as_we_created_it, entries, last_writer, ours};
pub use normalize::normalize;
pub use path::{Path, replicas};
