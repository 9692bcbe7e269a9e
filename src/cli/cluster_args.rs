//! The flags that choose a cluster, as kubectl has them.

use std::path::PathBuf;

use kube::config::{KubeConfigOptions, Kubeconfig};

use super::output::Failure;
use crate::cluster::Api;

#[derive(clap::Args, Default)]
pub struct ClusterArgs {
    /// The kubeconfig to use [default: KUBECONFIG, else ~/.kube/config, else the cluster that this runs in]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use [default: its current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

impl ClusterArgs {
    /// The way to the cluster, with its default namespace.
    pub async fn connect(&self) -> Result<(Api, String), Failure> {
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        let config = match (&self.kubeconfig, &self.context) {
            (Some(file), _) => kube::Config::from_custom_kubeconfig(Kubeconfig::read_from(file)?, &options).await?,
            (None, Some(_)) => kube::Config::from_kubeconfig(&options).await?,
            (None, None) => kube::Config::infer()
                .await
                .map_err(|error| format!("no cluster to talk to; set KUBECONFIG ({error})"))?,
        };
        let namespace = config.default_namespace.clone();
        Ok((Api::new(config)?, namespace))
    }
}
