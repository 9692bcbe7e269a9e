//! The kinds of resource that the operator serves. No other module names one.
//!
//! Each kind is a folder that implements [`ResourceKind`]. `list.rs` has the one list of them.

mod chart_release;
mod custom;
mod flux;
mod kind;
mod list;
mod observations;
mod policy_annotation;
mod sail;
mod schema;
mod suspension;

pub use kind::{
    DesiredState, FINALIZER, ForeignLease, ForeignStatus, OtherOperator, Prerequisites, ResourceKind, Surroundings,
};
pub use list::{KindFlags, Kinds, crds, default_names, names};
pub use observations::{Counts, Keys, Needs, Observations, Probe, Tallied, Tally};
pub use suspension::suspension_patch;
