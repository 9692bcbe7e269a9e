//! The flags that choose a cluster, as kubectl has them.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use kube::config::{KubeConfigOptions, Kubeconfig};
use regex::Regex;

use super::output::Failure;
use crate::cluster::Api;
use crate::message::some_of;

const LONGEST_LOGIN: Duration = Duration::from_secs(10);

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
        self.connect_to("").await
    }

    /// The names of the contexts that these patterns stand for, in the order of the patterns.
    pub fn matching(&self, patterns: &[String]) -> Result<Vec<String>, Failure> {
        let kubeconfig = self.kubeconfig()?;
        let known = BTreeSet::from_iter(kubeconfig.contexts.into_iter().map(|context| context.name));
        let mut names = Vec::new();
        for pattern in patterns.iter().map(|pattern| pattern.trim()) {
            let rule = Regex::new(&format!("^{}$", regex::escape(pattern).replace(r"\*", ".*")))?;
            if !known.iter().any(|name| rule.is_match(name)) {
                return Err(format!("the kubeconfig has no context {pattern:?}, only {}", some_of(known, ", ")).into());
            }
            names.extend(Vec::from_iter(
                known.iter().filter(|name| rule.is_match(name) && !names.contains(*name)).cloned(),
            ));
        }
        Ok(names)
    }

    /// The name of the context that [`Self::connect`] uses, if there is a kubeconfig.
    #[cfg(feature = "ui")]
    pub fn current(&self) -> Option<String> {
        self.context.clone().or_else(|| self.kubeconfig().ok()?.current_context)
    }

    fn kubeconfig(&self) -> Result<Kubeconfig, Failure> {
        Ok(self.kubeconfig.as_ref().map_or_else(Kubeconfig::read, Kubeconfig::read_from)?)
    }

    /// As [`Self::connect`], with this context unless it is empty.
    pub async fn connect_to(&self, context: &str) -> Result<(Api, String), Failure> {
        let context = Some(context.to_owned()).filter(|name| !name.is_empty()).or(self.context.clone());
        let options = KubeConfigOptions { context, ..KubeConfigOptions::default() };
        let config = match (&self.kubeconfig, &options.context) {
            (Some(file), _) => kube::Config::from_custom_kubeconfig(Kubeconfig::read_from(file)?, &options).await?,
            (None, Some(_)) => kube::Config::from_kubeconfig(&options).await?,
            (None, None) => kube::Config::infer()
                .await
                .map_err(|error| format!("no cluster to talk to; set KUBECONFIG ({error})"))?,
        };
        let namespace = config.default_namespace.clone();
        // The kubeconfig may run a program for its credentials, which must not hold up other clusters.
        Ok((tokio::task::spawn_blocking(|| Api::new(config)).await??, namespace))
    }

    /// As [`Self::connect_to`], for one of several clusters that are followed. One that can't be opened gets a way that leads
    /// nowhere, so that it can be shown as down.
    pub async fn connect_or_fail_later(&self, context: &str) -> Result<(Api, String, Option<String>), Failure> {
        if context.is_empty() {
            return self.connect().await.map(|(api, namespace)| (api, namespace, None));
        }
        let fault = match tokio::time::timeout(LONGEST_LOGIN, self.connect_to(context)).await {
            Ok(Ok((api, namespace))) => return Ok((api, namespace, None)),
            Ok(Err(failure)) => failure.to_string(),
            Err(_) => "its credentials take too long".into(),
        };
        Ok((Api::offline()?, String::new(), Some(format!("{fault}; start the command again once that is mended"))))
    }
}
