//! The flags that stand in for a cluster's capabilities.

use super::output::Failure;
use crate::chart::Capabilities;
use crate::cluster::Catalog;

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
        self.added_to(Capabilities::default())
    }

    /// What charts are to see instead of what a cluster has. None if no flag is given.
    pub fn over(&self, catalog: &Catalog) -> Result<Option<Capabilities>, Failure> {
        let served = Capabilities { kube_version: catalog.kube_version.clone(), api_versions: catalog.api_versions() };
        (self.kube_version()?.is_some() || !self.api_versions.is_empty()).then(|| self.added_to(served)).transpose()
    }

    pub fn kube_version(&self) -> Result<Option<String>, Failure> {
        kube_version(self.kube_version.as_deref())
    }

    fn added_to(&self, mut capabilities: Capabilities) -> Result<Capabilities, Failure> {
        capabilities.kube_version = self.kube_version()?.unwrap_or(capabilities.kube_version);
        capabilities.api_versions.extend(self.api_versions.iter().cloned());
        Ok(capabilities)
    }
}

/// The value of `--kube-version`, as a cluster would spell it.
pub fn kube_version(given: Option<&str>) -> Result<Option<String>, Failure> {
    let read = given.filter(|version| !version.is_empty()).map(Capabilities::with_kube_version).transpose();
    Ok(read.map_err(|why| format!("--kube-version: {why}"))?.map(|capabilities| capabilities.kube_version))
}
