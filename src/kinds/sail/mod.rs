//! The Sail operator's kinds, from its users' manifests unchanged.

mod istio_cni;
mod lease;
mod spec;

pub use istio_cni::IstioCniKind;
