//! Charts from Helm repositories and OCI registries.
//!
//! Each transfer is charged to the memory budget by itself. What it leaves in the cache is bounded by the cache.

mod address;
mod archive;
mod artifact;
mod blocking;
mod cache;
mod client;
mod credentials;
mod declared;
mod index;
mod index_format;
mod manifest;
mod packed;
mod pauses;
mod polling;
mod registry;
mod repository;
#[cfg(test)]
mod tests;
mod tls;
mod transport;

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

pub use self::artifact::{Artifact, ChartForm};
use self::cache::{Cache, Freshness, Otherwise};
use self::client::{Client, Reference};
pub use self::credentials::Credentials;
pub use self::declared::{DeclaredChart, Origin};
pub use self::packed::PackedChart;
pub use self::polling::Subscription;
use self::polling::Subscriptions;
pub use self::repository::Repository;
pub use self::tls::install_tls_provider;
use self::transport::Network;
use super::{Error, Wanted};
use crate::addresses::Allowed;
use crate::chart::Chart;
use crate::disk_cache::DiskCache;
use crate::memory;

const CACHE_BYTES: usize = 256 << 20;
const TRANSFER_TIME: Duration = Duration::from_secs(120);

/// One serves all releases. Clones share everything.
#[derive(Clone)]
pub struct Remote {
    network: Arc<Network>,
    cache: Arc<Cache>,
    subscriptions: Arc<Subscriptions>,
}

impl Remote {
    /// `allowed` holds URL prefixes. See [`Allowed`].
    pub fn new(allowed: Vec<String>) -> Self {
        Self::with_capacity(allowed, CACHE_BYTES.min(memory::budget().limit() / 5))
    }

    /// The cache holds about `bytes`. Charts that wait for their subscribers to collect them may take as much again.
    fn with_capacity(allowed: Vec<String>, bytes: usize) -> Self {
        Self::with_limits(&allowed, bytes, TRANSFER_TIME)
    }

    fn with_limits(allowed: &[String], bytes: usize, transfer_time: Duration) -> Self {
        Self {
            network: Arc::new(Network::new(Allowed::new(allowed), DiskCache::default(), transfer_time)),
            cache: Arc::new(Cache::new(bytes)),
            subscriptions: Arc::new(Subscriptions::new(bytes)),
        }
    }

    /// For a command, which keeps the archives that it has downloaded for its next run.
    pub fn with_disk_cache(allowed: Vec<String>, disk: DiskCache) -> Self {
        Self { network: Arc::new(Network::new(Allowed::new(&allowed), disk, TRANSFER_TIME)), ..Self::new(allowed) }
    }

    pub fn allowed(&self) -> &Allowed {
        &self.network.allowed
    }

    /// Makes no request while the repository's last answer is younger than its `interval` and has the chart. While
    /// the repository is down, that answer stands.
    pub async fn fetch(&self, repository: &Repository, wanted: &Wanted) -> Result<Arc<Chart>, Error> {
        let client = self.client(repository, wanted)?;
        let fetch = async |freshness| {
            let target = client.resolve(wanted, freshness, None).await?;
            client.load(wanted, &target, freshness).await.map(|loaded| loaded.chart)
        };
        let asked = Instant::now();
        match fetch(Freshness { asked, max_age: repository.interval, otherwise: Otherwise::AskOrUseStale }).await {
            // The version may have been published, or replaced, since the repository was last asked.
            Err(Error::NotFound(_) | Error::DigestMismatch(_)) => fetch(Freshness::since(asked)).await,
            outcome => outcome,
        }
    }

    /// Follows a chart until the subscription is dropped. `wake` is called whenever the subscription's answer changes,
    /// from a task of the Tokio runtime that this is called in, and must not block.
    ///
    /// It fails only for what no answer of the repository could mend: a URL that is malformed or not allowed, or a
    /// malformed name, version or digest.
    pub fn subscribe(
        &self,
        repository: &Repository,
        wanted: &Wanted,
        wake: Arc<dyn Fn() + Send + Sync>,
    ) -> Result<Subscription, Error> {
        Ok(self.subscriptions.add(self.client(repository, wanted)?, repository.interval, wanted, wake))
    }

    pub async fn fetch_artifact(&self, artifact: &Artifact) -> Result<Arc<PackedChart>, Error> {
        artifact.load(&self.network, &self.cache, Otherwise::Ask).await
    }

    /// The chart that a source's controller would offer for this reference. The repository's URL ends in the chart's place.
    pub async fn fetch_referenced(
        &self,
        repository: &Repository,
        reference: &Reference,
        form: ChartForm,
    ) -> Result<Arc<Chart>, Error> {
        let (parent, name) = repository.url.trim_end_matches('/').rsplit_once('/').unwrap_or_default();
        let wanted = Wanted { name: name.into(), ..Wanted::default() };
        let client = self.client(&Repository { url: parent.into(), ..repository.clone() }, &wanted)?;
        if !client.is_registry() {
            return Err(Error::InvalidSource("the source's URL doesn't begin with oci://".into()));
        }
        let freshness = Freshness { max_age: repository.interval, ..Freshness::since(Instant::now()) };
        let manifest = client.follow(name, reference, freshness).await?;
        let artifact = Artifact::of_manifest(&manifest, form);
        let fetch = async |_| artifact.unpack(client.archive_of(name, &manifest).await?, name.into()).await;
        self.cache.get(&client.key(artifact.cache_item()), freshness.for_ever(), fetch).await?.chart().await
    }

    /// An artifact's chart, if that takes no request.
    pub async fn cached_artifact(&self, artifact: &Artifact) -> Option<Arc<PackedChart>> {
        artifact.load(&self.network, &self.cache, Otherwise::Fail).await.ok()
    }

    fn client(&self, repository: &Repository, wanted: &Wanted) -> Result<Client, Error> {
        Client::new(Arc::clone(&self.network), Arc::clone(&self.cache), repository, wanted)
    }
}
