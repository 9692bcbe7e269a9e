//! The integration tests: the real binary, against a real control plane and real Helm. `support` explains the harness.
#![expect(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod bad_input;
mod binary;
mod charts;
mod cni_chart;
mod compatibility;
mod crds;
mod custom_kinds;
mod decisions;
mod deleting;
mod demo;
mod diff_and_why;
mod drift;
mod faults;
mod fleet;
mod flux;
mod identity;
mod install;
mod isolation;
mod istio;
mod istio_cni;
mod kinds_flag;
mod layout;
mod leaks;
mod lifecycle;
mod monitoring;
mod peers;
mod pin;
mod post_render;
mod programs;
mod real_pods;
mod records;
mod references;
mod repository;
mod revisions;
mod running;
mod safety;
mod sandbox;
mod sources;
mod storage_namespace;
mod templates;
mod tenants;
mod upgrades;
mod webhook;

pub mod support;
