//! The Sail operator's kinds, from its users' manifests unchanged. `docs/guides/istio.md` describes them.

mod conditions;
mod descriptor;
mod differences;
mod istio;
mod istio_cni;
pub mod istiod;
mod lease;
mod mesh;
mod release;
mod restore;
mod revision;
mod settings;
mod spec;
mod tag;
mod types;
mod usage;
mod values;
mod version;
mod ztunnel;

pub use istio::IstioKind;
pub use istio_cni::IstioCniKind;
pub use release::base::HandBackFlags;
pub use revision::RevisionKind;
pub use settings::{SailFlags, Settings};
pub use tag::TagKind;
pub use ztunnel::ZTunnelKind;
