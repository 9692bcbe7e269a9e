//! Flux's `HelmRelease`, in place of helm-controller and under Flux's own CRD.

mod conditions;
mod describe;
mod differences;
mod digests;
mod events;
mod flags;
mod gates;
mod helm_chart;
mod kind;
mod next_status;
mod policy;
mod release;
pub mod repository;
mod schemas;
mod spec;
mod status;

pub use flags::FluxFlags;
pub use kind::HelmReleaseKind;
pub use schemas::{has_own_schema, own_schema};
