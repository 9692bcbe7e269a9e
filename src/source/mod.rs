//! Where charts come from: the binary itself, a folder, a Helm repository or an OCI registry.
//!
//! Every source picks a version by the same rules ([`Wanted`]) and hands out shared, loaded charts.

mod embedded;
mod error;
mod local;
mod metadata;
mod remote;
#[cfg(test)]
mod samples;
mod wanted;

pub use error::Error;
pub use local::{Local, bundled, is_bundled};
pub use remote::{Artifact, Credentials, DeclaredChart, Remote, Repository, Subscription, install_tls_provider};
pub use wanted::Wanted;
