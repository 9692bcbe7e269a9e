//! The commands that look at the releases in a cluster, and that ask the operator for something.

pub mod approve;
pub mod eject;
pub mod get;
mod place_args;
mod plan_text;
mod relocate;
pub mod requests;
pub mod restart;
pub mod rollback;
mod table;
mod wait;
pub mod why;
