//! What all kinds share: a release's identity, its policy, references to values, and status.

mod identity;
pub mod policy;
pub mod requests;
pub mod schema;
pub mod status;
pub mod upgrades;
pub mod values;

pub use identity::{Owner, ReleaseId};
