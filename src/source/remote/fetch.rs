//! From a name and a range to a loaded chart, with each step behind the cache.

use std::sync::Arc;
use std::time::Duration;

use http::HeaderMap;
use url::Url;

use super::address::{self, shown};
use super::cache::{Freshness, Key, Weighed};
use super::index::{self, Index, Offer};
use super::registry::{self, Manifest, Registry};
use super::transport::{self, Transport};
use super::{Credentials, Remote, blocking};
use crate::chart::{Chart, MAX_PACKED};
use crate::source::Error;
use crate::source::wanted::{Query, digest_of};

/// A loaded chart holds its files, and about twice as much again in parsed values and templates.
const MEMORY_PER_UNPACKED_BYTE: usize = 3;

struct Archive {
    chart: Arc<Chart>,
    digest: String,
}

impl Weighed for Archive {
    fn weight(&self) -> usize {
        self.chart.unpacked_bytes() * MEMORY_PER_UNPACKED_BYTE
    }
}

impl Archive {
    /// Nothing is unpacked before it has the `expected` digest.
    async fn load(bytes: Vec<u8>, place: String, expected: Option<String>) -> Result<Arc<Self>, Error> {
        blocking(move || {
            let digest = digest_of(&bytes);
            verify(&place, &digest, expected.as_deref())?;
            let chart = Chart::from_archive(&bytes).map_err(|error| Error::in_chart(&place, &error))?;
            Ok(Arc::new(Self { chart: Arc::new(chart), digest }))
        })
        .await
    }
}

fn verify(place: &str, found: &str, expected: Option<&str>) -> Result<(), Error> {
    match expected.filter(|&expected| expected != found) {
        Some(expected) => Err(Error::DigestMismatch(format!("{place} has the digest {found}, and not {expected}"))),
        None => Ok(()),
    }
}

pub struct Fetch<'a> {
    pub remote: &'a Remote,
    pub url: Url,
    pub credentials: &'a Credentials,
    pub query: Query<'a>,
    pub freshness: Freshness,
}

impl Fetch<'_> {
    pub async fn chart(&self) -> Result<Arc<Chart>, Error> {
        let archive = if self.url.scheme() == "oci" { self.ask_registry().await? } else { self.ask_index().await? };
        let (found, wanted) = (&archive.chart.metadata.name, self.query.name);
        if Some(found.as_str()) != wanted.rsplit('/').next() {
            return Err(Error::InvalidChart(format!(
                "{} has the chart {found:?} in place of {wanted:?}",
                shown(&self.url)
            )));
        }
        Ok(Arc::clone(&archive.chart))
    }

    fn key(&self, item: String) -> Key {
        Key { repository: self.url.clone(), credentials: self.credentials.clone(), item }
    }

    fn transport(&self, home: &Url) -> Transport {
        Transport::new(Arc::clone(&self.remote.allowed), self.credentials.clone(), home)
    }

    /// What is named by its digest can't change.
    fn for_ever(&self) -> Freshness {
        Freshness { max_age: Duration::MAX, ..self.freshness }
    }

    async fn ask_index(&self) -> Result<Arc<Archive>, Error> {
        self.remote.allowed.check(&self.url)?;
        let mut transport = self.transport(&self.url);
        let borrowed = &mut transport;
        let fetch = move |old| async move { Index::fetch(borrowed, &self.url, old).await };
        let index = self.remote.cache.get(self.key("index".into()), self.freshness, fetch).await?;
        let offer = index.choose(&self.query, &self.url)?;
        let url = index::locate(&self.url, &offer.url)?;
        match url.scheme() {
            "oci" => self.follow_into_registry(&url, offer).await,
            "http" | "https" => self.download(&url, offer, transport).await,
            _ => Err(Error::InvalidSource(format!("the index points to {}, which cannot be fetched", shown(&url)))),
        }
    }

    async fn download(&self, url: &Url, offer: &Offer, mut transport: Transport) -> Result<Arc<Archive>, Error> {
        self.remote.allowed.check(url)?;
        let pinned = self.query.digest.as_deref();
        let expected = offer.digest.as_deref().or(pinned);
        let key = self.key(format!("archive {url} {} {}", offer.version, expected.unwrap_or_default()));
        let freshness = if expected.is_some() { self.for_ever() } else { self.freshness };
        let fetch = move |_| async move {
            let login = self.credentials.basic().filter(|_| url.origin() == self.url.origin());
            let response = transport.get(url, HeaderMap::new(), login).await?;
            Archive::load(transport::body(response, MAX_PACKED).await?, shown(url), expected.map(String::from)).await
        };
        let archive = self.remote.cache.get(key, freshness, fetch).await?;
        verify(&shown(url), &archive.digest, pinned).map(|()| archive)
    }

    /// Some indexes list their charts as `oci://host/path/name:tag`.
    async fn follow_into_registry(&self, url: &Url, offer: &Offer) -> Result<Arc<Archive>, Error> {
        let (path, last) = url.path().rsplit_once('/').unwrap_or_default();
        let name = last.split([':', '@']).next().unwrap_or_default();
        let repository = address::parse(&format!("oci://{}{path}", address::host_and_port(url)))?;
        let mut place = self.place(&repository, name, Some(&self.url))?;
        let manifest = self.manifest(&mut place, &offer.version).await?;
        self.pull(&mut place, &manifest).await
    }

    /// The credentials are for `home`, or else for the registry itself.
    fn place(&self, repository: &Url, name: &str, home: Option<&Url>) -> Result<Place, Error> {
        let endpoint = registry::endpoint(repository, name, self.credentials)?;
        let mut url = repository.clone();
        url.set_path(&format!("{}{name}", repository.path()));
        self.remote.allowed.check(&url)?;
        let transport = self.transport(home.unwrap_or(&endpoint));
        Ok(Place { shown: shown(&url), registry: Registry::new(transport, endpoint) })
    }

    async fn ask_registry(&self) -> Result<Arc<Archive>, Error> {
        let mut place = self.place(&self.url, self.query.name, None)?;
        let manifest = match (self.query.exact(), &self.query.digest) {
            (Some(version), _) => self.exact_manifest(&mut place, version).await?,
            (None, Some(digest)) => return self.pull_pinned(&mut place, digest).await,
            (None, None) => self.newest_manifest(&mut place).await?,
        };
        self.pull(&mut place, &manifest).await
    }

    /// Needs no list of tags, which not every login may see, unless the tag is spelt another way or is missing.
    async fn exact_manifest(&self, place: &mut Place, version: &str) -> Result<Arc<Manifest>, Error> {
        let key = self.key(format!("version {} {version}", place.shown));
        let fetch = move |_| async move {
            match place.registry.manifest(version).await {
                Err(Error::NotFound(_)) => self.newest_manifest(place).await,
                outcome => outcome,
            }
        };
        self.remote.cache.get(key, self.freshness, fetch).await
    }

    async fn newest_manifest(&self, place: &mut Place) -> Result<Arc<Manifest>, Error> {
        let key = self.key(format!("tags {}", place.shown));
        let tags = self.remote.cache.get(key, self.freshness, |_| place.registry.tags()).await?;
        let versions = || tags.0.iter().map(String::as_str);
        let missing = || Error::NotFound(self.query.not_found(&format!("in {}", shown(&self.url)), versions(), []));
        self.manifest(place, self.query.choose(versions().map(|it| (it, it))).ok_or_else(missing)?).await
    }

    async fn manifest(&self, place: &mut Place, reference: &str) -> Result<Arc<Manifest>, Error> {
        let key = self.key(format!("manifest {} {reference}", place.shown));
        self.remote.cache.get(key, self.freshness, |_| place.registry.manifest(reference)).await
    }

    /// A pin may be the manifest's digest, which `helm push` prints, or the archive's.
    async fn pull(&self, place: &mut Place, manifest: &Manifest) -> Result<Arc<Archive>, Error> {
        verify(
            &place.shown,
            &manifest.archive,
            self.query.digest.as_deref().filter(|&pinned| pinned != manifest.digest),
        )?;
        let key = self.key(format!("blob {} {}", place.shown, manifest.archive));
        let fetch = move |_| async move {
            let bytes = place.registry.blob(&manifest.archive).await?;
            Archive::load(bytes, place.shown.clone(), Some(manifest.archive.clone())).await
        };
        self.remote.cache.get(key, self.for_ever(), fetch).await
    }

    /// With no one tag to look under, the digest itself is asked for.
    async fn pull_pinned(&self, place: &mut Place, digest: &str) -> Result<Arc<Archive>, Error> {
        let key = self.key(format!("pin {} {digest}", place.shown));
        let manifest = self.remote.cache.get(key, self.freshness, |_| place.registry.resolve(digest)).await?;
        let archive = self.pull(place, &manifest).await?;
        let version = &archive.chart.metadata.version;
        match self.query.rank(version) {
            Some(_) => Ok(archive),
            None => {
                Err(Error::DigestMismatch(format!("{digest} is version {version}, which is not the one asked for")))
            }
        }
    }
}

/// A chart's place in a registry, and what messages call it.
struct Place {
    shown: String,
    registry: Registry,
}
