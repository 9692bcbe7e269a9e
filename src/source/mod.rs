//! Where charts come from: the binary itself, a folder, a repository of files, a Helm repository or an OCI registry.
//!
//! Every source picks a version by the same rules ([`Wanted`]) and hands out shared, loaded charts.

mod chart_files;
mod embedded;
mod error;
mod local;
mod metadata;
mod remote;
#[cfg(test)]
mod samples;
mod wanted;

pub use chart_files::{ChartFiles, RemoteDependency, ValuesFiles};
pub use error::Error;
pub use local::{Local, bundled, is_bundled};
pub use remote::{
    Artifact, ChartForm, Credentials, DeclaredChart, Origin, PackedChart, Remote, Repository, Subscription,
    install_tls_provider,
};
pub use wanted::{Wanted, newest_of};
