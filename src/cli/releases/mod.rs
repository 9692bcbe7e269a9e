//! The commands that look at the releases in a cluster, and that ask the operator for something.
//!
//! They use the caller's own rights. A request is a change of the resource, so a tenant can make it.

pub mod approve;
pub mod eject;
pub mod get;
mod plan_text;
mod relocate;
pub mod requests;
mod session;
mod wait;
pub mod why;
