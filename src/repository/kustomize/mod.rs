//! Builds folders with the real kustomize.
//!
//! kustomize reads any path and fetches any address that a kustomization names. So it never sees the repository. It gets a copy
//! of just the files that a build needs, in which every reference has been checked. The digest of that copy is also what
//! tells that a build needn't be repeated.

mod copy;
mod fields;
mod runner;
mod schemas;

pub use fields::{Kustomization, file_in};
pub use runner::{Build, Kustomize};
