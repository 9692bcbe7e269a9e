//! A release's objects in the cluster: applying, pruning, hooks, CRDs, lookups and readiness.

pub mod apply;
mod autoscaling;
pub mod causes;
pub mod crd_schemas;
pub mod crds;
pub mod definitions;
pub mod health;
pub mod hook_output;
pub mod hook_pods;
pub mod hooks;
pub mod lookup;
mod namesake;
pub mod namespace;
mod nulls;
mod object;
pub mod owner;
pub mod pods;
pub mod preflight;
pub mod prune;
pub mod roles;
mod scope;
pub mod tracker;
pub mod validity;

pub use object::Object;
pub use scope::{Completion, IN_FLIGHT, Scope, Watches, writes_in_flight};
