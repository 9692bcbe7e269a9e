//! The kinds of resource that the operator serves. No other module names one.
//!
//! Each kind is a folder that implements [`ResourceKind`]. `list.rs` has the one list of them.

mod chart_release;
mod custom;
mod kind;
mod list;
mod policy_annotation;
mod sail;
mod schema;

pub use kind::{DesiredState, OtherOperator, ResourceKind, Surroundings, suspension_patch};
pub use list::{Kinds, crds, default_names, names};
