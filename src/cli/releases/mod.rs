//! The commands that look at the releases in a cluster, and that ask the operator for something.
//!
//! They use the caller's own rights. A request is a change of the resource, so a tenant can make it.

pub mod approve;
pub mod eject;
mod find;
pub mod get;
mod hook_logs;
pub mod requests;
mod summary;
mod wait;
pub mod why;
