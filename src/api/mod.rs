//! What all kinds share: a release's identity, its policy, references to values, and status.

pub mod actions;
pub mod conventions;
pub mod duration;
pub mod expression;
pub mod health;
mod identity;
pub mod plan_annotation;
pub mod policy;
pub mod promotion;
pub mod requests;
pub mod running;
pub mod schema;
pub mod status;
pub mod upgrades;
pub mod values;

pub use identity::{LONGEST_RELEASE_NAME, Owner, ReleaseId, shortened_release_name};
