//! The flags that say which operator is meant: for running it, and for seeing what it would do.

use crate::disk_cache::DiskCache;
use std::path::PathBuf;
use std::time::Duration;

use super::output::Failure;
use crate::cluster::Api;
use crate::kinds::{self, KindFlags, Kinds};
use crate::reconcile::Settings;
use crate::runtime::Operator;
use crate::source::{Local, Remote};

/// Where a Pod finds its namespace.
const POD_NAMESPACE: &str = "/var/run/secrets/kubernetes.io/serviceaccount/namespace";

#[derive(clap::Args, Clone, Default)]
pub struct OperatorArgs {
    /// A folder of charts and chart archives, at any depth. A chart there wins over a bundled one
    #[arg(long, env = "EVENKEEL_CHARTS_DIR", value_name = "DIR")]
    pub(super) charts_dir: Option<PathBuf>,
    /// The operator's own namespace, for the Lease and the pins [default: the Pod's, else default]
    #[arg(long, env = "EVENKEEL_NAMESPACE", value_name = "NAME")]
    pub(super) namespace: Option<String>,
    /// Namespaces where a resource without serviceAccountName acts as the operator; * for all [default: its own]
    #[arg(long, env = "EVENKEEL_TRUSTED_NAMESPACES", value_name = "NAMES", value_delimiter = ',')]
    pub(super) trusted_namespaces: Option<Vec<String>>,
    /// Fetch charts and reach other clusters only under these addresses [default: any, but no loopback or link-local one for an untrusted namespace]
    #[arg(long, env = "EVENKEEL_ALLOWED_REPOSITORIES", value_name = "URLS", value_delimiter = ',')]
    allowed_repositories: Vec<String>,
    #[arg(long, env = "EVENKEEL_KINDS", value_name = "KINDS", value_delimiter = ',', help = kinds_help())]
    kinds: Option<Vec<String>>,
    /// An operator-sdk watches.yaml: custom kinds that each drive a chart
    #[arg(long, env = "EVENKEEL_WATCHES_FILE", value_name = "FILE")]
    pub(super) watches_file: Option<PathBuf>,
    #[command(flatten)]
    pub(super) kind_flags: KindFlags,
}

fn kinds_help() -> String {
    format!(
        "The built-in kinds to serve, out of {}. Those of --watches-file are always served [default: {} for `run`, else all]",
        kinds::names().join(", "),
        kinds::default_names().join(",")
    )
}

/// The names in a comma-separated flag, however it was spaced.
pub fn names(given: &[String]) -> Vec<String> {
    given.iter().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).collect()
}

impl OperatorArgs {
    fn kinds(&self) -> Vec<String> {
        self.kinds.as_deref().map_or_else(|| kinds::default_names().into_iter().map(String::from).collect(), names)
    }

    pub fn serves_only(&self, kind: &str) -> bool {
        self.watches_file.is_none() && self.kinds().iter().all(|name| name.eq_ignore_ascii_case(kind))
    }

    /// The flags for a command that drives nothing, and so knows every built-in kind unless it is told otherwise.
    pub fn with_all_kinds(mut self) -> Self {
        self.kinds.get_or_insert_with(|| kinds::names().into_iter().map(String::from).collect());
        self
    }

    /// The way to the chart repositories, for a command that keeps what it fetches on disk.
    pub fn remote_with(&self, disk: DiskCache) -> Remote {
        Remote::with_disk_cache(names(&self.allowed_repositories), disk)
    }

    /// Gives the fault in these flags, if they have one, and else `failure`. That way a file can be checked on a machine
    /// that has no cluster.
    pub fn own_fault_or(&self, failure: Failure) -> Failure {
        Api::offline().ok().and_then(|api| self.open(api, |_| {}).err()).unwrap_or(failure)
    }

    /// Reads what the flags name. `tune` sets what only `run` needs.
    pub fn open(&self, api: Api, tune: impl FnOnce(&mut Settings)) -> Result<Operator, Failure> {
        let in_pod = || Some(std::fs::read_to_string(POD_NAMESPACE).ok()?.trim().to_owned());
        let namespace =
            self.namespace.clone().filter(|name| !name.is_empty()).or_else(in_pod).unwrap_or_else(|| "default".into());
        let mut settings = Settings {
            trusted_namespaces: self.trusted_namespaces.as_deref().map_or_else(|| vec![namespace.clone()], names),
            guards_addresses: false,
            namespace,
            watch_namespaces: Vec::new(),
            shard: String::new(),
            lease_duration: Duration::ZERO,
            concurrency: 1,
        };
        tune(&mut settings);
        let kinds = Kinds::choose(&self.kinds(), self.watches_file.as_deref(), self.kind_flags.clone())?;
        let local = Local::open(self.charts_dir.clone())?;
        Ok(Operator::new(settings, kinds, api, local, Remote::new(names(&self.allowed_repositories))))
    }
}
