//! The fields of objects: paths to them, who manages them, and which have drifted. Nothing here does I/O.

pub mod alternatives;
pub mod ceded;
pub mod drift;
mod fingerprint;
pub mod lasting;
mod managers;
mod normalize;
pub mod ownership;
mod path;
pub mod repeats;
pub mod sets;
pub mod surplus;
mod values;

pub use fingerprint::{fingerprint, hash_of};
pub use managers::{
    MANAGER, Managed, as_we_created_it, entries, installs_charts, keep_only_spec_writers, last_writer, ours,
    spec_writers,
};
pub use normalize::normalize;
pub use path::{Path, replicas};
pub use values::quantity;
