//! The flags that stand in for a cluster's capabilities.

use super::output::Failure;
use crate::chart::Capabilities;

#[derive(clap::Args)]
pub struct CapabilityArgs {
    /// The Kubernetes version that the chart sees, such as 1.34.3
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<String>,
    /// More API versions for .Capabilities, such as monitoring.coreos.com/v1
    #[arg(short, long, value_name = "VERSIONS", value_delimiter = ',')]
    api_versions: Vec<String>,
}

impl CapabilityArgs {
    pub fn read(&self) -> Result<Capabilities, Failure> {
        let mut capabilities = match self.kube_version.as_deref() {
            None | Some("") => Capabilities::default(),
            Some(version) => {
                Capabilities::with_kube_version(version).map_err(|why| format!("--kube-version: {why}"))?
            }
        };
        capabilities.api_versions.extend(self.api_versions.iter().cloned());
        Ok(capabilities)
    }
}
