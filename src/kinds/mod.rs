//! The kinds of resource that the operator serves. No other module names one.
//!
//! Each kind is a module that implements [`ResourceKind`]. `list.rs` has the one list of them.

mod bounds;
mod chart_release;
mod child;
mod custom;
mod descriptor;
mod flux;
mod kind;
mod list;
mod needs;
mod pass_metrics;
mod policy_annotation;
mod sail;
mod schema;
mod schemas;
mod source_ref;
mod suspension;

pub use child::{Child, Order, Ownership};
pub use descriptor::{Controller, Descriptor, FINALIZER, ForeignLease, PolicySource};
pub use flux::repository as gitops;
pub use kind::{Annotations, DesiredState, OtherOperator, ResourceKind, Section, StaleWorkload};
pub use list::{KindFlags, Kinds, crds, default_names, names};
pub use needs::{Needs, Tally};
pub use policy_annotation::upgrades_of;
pub use sail::HandBackFlags;
pub use schemas::Schemas;
pub use suspension::suspension_patch;

pub use crate::surroundings::{Counts, Gathered, Keys, PinnedRelease, Probe, ProbeResult, Surroundings, Tallied};
