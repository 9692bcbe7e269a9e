//! Evenkeel drives Helm releases on Kubernetes and then keeps still.
//!
//! The library exists for the binary, its tests and its benchmarks. A module imports only from those declared
//! after it.

pub mod cli;

#[cfg(feature = "sandbox")]
pub mod sandbox;

mod controller;

mod plan;

mod cluster;

mod source;

mod release;

mod api;

mod chart;
mod manifest;

mod template;

mod yaml;

#[allow(dead_code, unused_imports, reason = "the operator opens no accounts yet")]
mod memory;
