//! What a release takes from elsewhere: other clusters, Flux's artifacts, and values by Flux's rules.

pub mod assignment;
mod clusters;
pub mod declared;
mod download;

pub use clusters::{RemoteCluster, RemoteClusters};
pub use download::Download;
