//! What all releases share: the operator's settings, its cluster, its chart sources and its metrics.

use crate::status_format::StatusFormat;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::Desired;
use super::given::Given;
use super::holders::Holders;
use crate::api::Owner;
use crate::chart::Capabilities;
use crate::cluster::operators::OtherOperators;
use crate::cluster::{Api, Cluster, Fence};
use crate::failure::Failure;
use crate::manifest::ObjectKey;
use crate::metrics::Metrics;
use crate::remote_cluster::RemoteClusters;
use crate::source::{Local, Remote};
use crate::storage::Pins;

pub const SHARD_LABEL: &str = "evenkeel.dev/shard";

#[derive(Clone)]
pub struct Settings {
    /// The operator's own namespace, for the Lease and the pins.
    pub namespace: String,
    /// The namespaces in which a resource with no account acts as the operator. `*` stands for all.
    pub trusted_namespaces: Vec<String>,
    /// Whether the other namespaces are kept from local addresses. A command runs on its caller's own machine, and doesn't.
    pub guards_addresses: bool,
    /// The namespaces whose resources are served. An empty list stands for all.
    pub watch_namespaces: Vec<String>,
    /// The shard's name. It is empty for the process that serves unlabelled resources.
    pub shard: String,
    pub lease_duration: Duration,
    pub concurrency: usize,
}

impl Settings {
    pub fn watches(&self, namespace: &str) -> bool {
        self.watch_namespaces.is_empty() || self.watch_namespaces.iter().any(|watched| watched == namespace)
    }

    /// Whether this process serves a release. That of a cluster-scoped resource goes by its target namespace.
    pub fn serves(&self, desired: &Desired) -> bool {
        !desired.owner.namespace.is_empty() || self.watches(&desired.target_namespace)
    }

    /// The account in the resource's namespace that a release acts as. None stands for the operator itself.
    pub fn account<'a>(&self, desired: &'a Desired) -> Option<&'a str> {
        desired.account.as_deref().or((!self.trusts(&desired.owner.namespace)).then_some("default"))
    }

    pub fn trusts(&self, namespace: &str) -> bool {
        namespace.is_empty() || self.trusted_namespaces.iter().any(|own| own == "*" || own == namespace)
    }
}

/// Gives the releases that some other resource asks for. None if that can't be told.
pub type ReleasesOf = Box<dyn Fn(&Value) -> Option<Vec<Desired>> + Send + Sync>;

/// What a promotion has to know of the kinds, also of those that this process doesn't serve.
pub trait KindDirectory: Send + Sync {
    /// The API group of the kind with this name.
    fn group_of(&self, kind: &str) -> Option<String>;

    fn format_of(&self, resource: &Value) -> Arc<dyn StatusFormat>;

    /// The child that has a resource's releases, if there is one.
    fn delegate_of(&self, resource: &Value) -> Option<Owner>;

    fn first_release_of(&self, resource: &Value) -> Option<Desired>;
}

pub struct Context {
    pub settings: Settings,
    /// The cluster that the operator runs in, under its own identity. It writes only while `fence` is open.
    pub cluster: Cluster,
    pub fence: Fence,
    /// The same identity, for what every replica may write.
    pub unfenced: Api,
    pub other_operators: Arc<OtherOperators>,
    pub local: Arc<Local>,
    pub remote: Remote,
    pub metrics: Metrics,
    pub holders: Holders,
    pub(super) remote_clusters: RemoteClusters,
    /// A reference to one of these objects is read from here, and not from the cluster. The operator itself has None.
    pub given: Option<Given>,
    /// What charts see of the cluster, for a command that has none, or is told to assume others.
    pub assumed_capabilities: Option<Capabilities>,
    pub(super) releases_of: ReleasesOf,
    pub(super) kinds: Box<dyn KindDirectory>,
}

impl Context {
    pub fn new(
        settings: Settings,
        api: Api,
        local: Local,
        remote: Remote,
        releases_of: ReleasesOf,
        kinds: Box<dyn KindDirectory>,
    ) -> Self {
        let (fence, metrics) = (Fence::default(), Metrics::new());
        Self {
            other_operators: Arc::new(OtherOperators::new(api.clone(), settings.namespace.clone())),
            settings,
            cluster: Cluster::new(api.fenced(fence.clone(), metrics.api_writes.clone())),
            fence,
            unfenced: api,
            local: Arc::new(local),
            remote,
            metrics,
            holders: Holders::default(),
            remote_clusters: RemoteClusters::default(),
            given: None,
            assumed_capabilities: None,
            releases_of,
            kinds,
        }
    }

    /// The object with this key among [`Self::given`].
    pub fn given(&self, key: &ObjectKey) -> Option<&Value> {
        self.given.as_ref()?.get(key)
    }

    /// Whether [`Self::given`] has this object, with placeholders for what is encrypted in it.
    pub fn is_encrypted(&self, key: &ObjectKey) -> bool {
        self.given.as_ref().is_some_and(|given| given.is_encrypted(key))
    }

    pub fn pins(&self) -> Pins {
        Pins { api: self.cluster.api.clone(), namespace: self.settings.namespace.clone() }
    }

    /// Reads a resource that drives releases. None if it, or its whole kind, is gone.
    pub async fn read_resource(&self, owner: &Owner) -> Result<Option<Value>, Failure> {
        let catalog = self.cluster.catalog().await?;
        match catalog.preferred(&owner.group, &owner.kind) {
            Some(kind) => Ok(self.cluster.api.get(&kind.path(&owner.namespace, &owner.name)).await?),
            None if catalog.is_unsure(&owner.group) => {
                Err(Failure::transient(format!("discovery of {} is failing", owner.group)))
            }
            None => Ok(None),
        }
    }
}
