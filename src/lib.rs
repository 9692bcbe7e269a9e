//! Evenkeel drives Helm releases on Kubernetes and then keeps still.
//!
//! The library exists for the binary, its tests and its benchmarks. A module imports only from those declared
//! after it, which `tests/it/layout.rs` checks. `docs/internals/architecture.md` gives each module's job.
// The compiler needs this depth to see that the future of a whole pass can move between threads.
#![recursion_limit = "256"]

pub mod cli;

#[cfg(feature = "fuzzing")]
pub mod fuzzing;

#[cfg(feature = "sandbox")]
pub mod sandbox;

#[cfg(feature = "ui")]
mod ui;

mod session;

mod server;

mod runtime;

mod review;

mod kinds;

mod reconcile;

mod remote_cluster;

mod status_format;

mod surroundings;

mod plan;

mod objects;

mod storage;

mod cluster;

mod fields;

mod source;

mod repository;

mod disk_cache;

mod addresses;

mod blocking;

mod failure;

mod metrics;

mod message;

mod api;

mod generated;

mod chart;

mod manifest;

mod template;

mod yaml;

mod handoff;

mod memory;
