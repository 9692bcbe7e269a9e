//! What all releases share, and how one release is given its identity.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::Semaphore;

use super::adapter::{Adapter, CustomKind, Desired};
use super::metrics::Metrics;
use super::scrub::Scrubber;
use crate::cluster::interests::Listener;
use crate::cluster::tracker::Tracked;
use crate::cluster::{Api, Discovery, Failure, Fence, Rehearsals, Scope};
use crate::release::Owner;
use crate::source::{Local, Remote};

pub const SHARD_LABEL: &str = "evenkeel.dev/shard";

pub struct Settings {
    /// The operator's own namespace, for the Lease and the pins.
    pub namespace: String,
    /// Where a resource with no account acts as the operator; `*` for everywhere.
    pub trusted_namespaces: Vec<String>,
    /// Empty for all.
    pub watch_namespaces: Vec<String>,
    /// Empty for the process that serves unlabelled resources.
    pub shard: String,
    pub lease_duration: Duration,
    pub concurrency: usize,
    pub custom_kinds: Vec<Arc<CustomKind>>,
}

impl Settings {
    pub fn watches(&self, namespace: &str) -> bool {
        self.watch_namespaces.is_empty() || self.watch_namespaces.iter().any(|watched| watched == namespace)
    }

    fn trusts(&self, namespace: &str) -> bool {
        self.trusted_namespaces.iter().any(|trusted| trusted == "*" || trusted == namespace)
    }
}

pub struct Site {
    pub settings: Settings,
    /// The operator's own identity. It writes only while `fence` is open.
    pub(super) api: Api,
    pub(super) fence: Fence,
    /// The same identity, for what every replica may write.
    pub(super) unfenced: Api,
    pub(super) discovery: Arc<Discovery>,
    rehearsals: Arc<Rehearsals>,
    pub(super) local: Arc<Local>,
    pub(super) remote: Remote,
    pub(super) metrics: Metrics,
    /// Bounds the renders under way, and so their memory.
    pub(super) render_turns: Arc<Semaphore>,
    /// Set while the webhook has no certificate to serve.
    pub(super) awaits_certificate: AtomicBool,
}

/// One release, during one look at it.
pub(super) struct Subject<'a> {
    pub site: &'a Site,
    pub desired: &'a Desired,
    pub scope: Scope,
    /// Learns every secret that the look comes across.
    pub scrubber: Mutex<Scrubber>,
}

impl Site {
    pub fn new(settings: Settings, api: Api, local: Local, remote: Remote) -> Self {
        let (fence, metrics) = (Fence::default(), Metrics::new());
        Self {
            render_turns: Arc::new(Semaphore::new(settings.concurrency)),
            settings,
            api: api.fenced(fence.clone(), metrics.api_writes.clone()),
            fence,
            discovery: Arc::new(Discovery::new(api.clone())),
            rehearsals: Arc::default(),
            unfenced: api,
            local: Arc::new(local),
            remote,
            metrics,
            awaits_certificate: AtomicBool::new(false),
        }
    }

    pub(super) fn adapters(&self) -> impl Iterator<Item = Adapter> {
        let custom = self.settings.custom_kinds.iter().cloned().map(Adapter::Custom);
        [Adapter::ChartRelease, Adapter::IstioCni].into_iter().chain(custom)
    }

    pub(super) fn adapter_for(&self, owner: &Owner) -> Option<Adapter> {
        self.adapters().find(|adapter| adapter.serves(owner))
    }

    /// The account in the resource's namespace that a release acts as. None stands for the operator itself.
    pub(super) fn account<'a>(&self, desired: &'a Desired) -> Option<&'a str> {
        let namespace = &desired.owner.namespace;
        let is_trusted = namespace.is_empty() || self.settings.trusts(namespace);
        desired.account.as_deref().or((!is_trusted).then_some("default"))
    }

    pub(super) fn subject<'a>(
        &'a self,
        desired: &'a Desired,
        watching: Option<(Arc<Tracked>, Arc<Listener>)>,
    ) -> Subject<'a> {
        let api = match self.account(desired) {
            Some(account) => self.api.as_account(&desired.owner.namespace, account),
            None => self.api.clone(),
        };
        let (id, policy, discovery) = (desired.id.clone(), desired.policy.clone(), self.discovery.clone());
        Subject {
            site: self,
            desired,
            scope: Scope { api, id, policy, discovery, rehearsals: self.rehearsals.clone(), watching },
            scrubber: Mutex::default(),
        }
    }

    /// Reads a resource that drives a release. None if it, or its whole kind, is gone.
    pub(super) async fn read_resource(&self, owner: &Owner) -> Result<Option<Value>, Failure> {
        let catalog = self.discovery.catalog().await?;
        match catalog.preferred(&owner.group, &owner.kind) {
            Some(kind) => Ok(self.api.get(&kind.path(&owner.namespace, &owner.name)).await?),
            None if catalog.is_unsure(&owner.group) => {
                Err(Failure::passing(format!("discovery of {} is failing", owner.group)))
            }
            None => Ok(None),
        }
    }
}

impl Subject<'_> {
    pub fn scrub(&self, text: &str) -> String {
        self.scrubber.lock().scrub(text)
    }
}
