//! Everything that is said to the API server, and what its answers mean.

mod api;
mod api_error;
pub mod apply;
mod autoscaling;
mod blocking;
mod catalog;
pub mod cede;
pub mod crds;
pub mod drift;
pub mod events;
mod failure;
mod fence;
pub mod fields;
pub mod health;
pub mod hooks;
pub mod interests;
mod kind;
pub mod lease;
pub mod lookup;
mod normalize;
mod nulls;
mod object;
pub mod ownership;
pub mod preflight;
pub mod prune;
mod record_index;
mod rehearsals;
mod scope;
pub mod storage;
mod surplus;
pub mod tracker;
pub mod watch;

pub use api::{Api, MANAGER};
pub use api_error::ApiError;
pub use blocking::off_thread;
pub use catalog::{Catalog, Discovery};
pub use failure::{Failure, Retry};
pub use fence::Fence;
pub use kind::{Kind, Selection};
pub use object::Object;
pub use record_index::RecordIndex;
pub use rehearsals::Rehearsals;
pub use scope::{Outcome, Scope};

/// How many requests one release has under way at most.
pub const IN_FLIGHT: usize = 8;
