//! From a name and a range to a loaded chart, in two steps behind the cache: `resolve` finds out which archive is
//! meant, and `load` downloads it.

use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::Arc;

use http::header::ACCEPT;
use http::{HeaderMap, HeaderValue};
use url::Url;

use super::address::{self, shown};
use super::archive::{Archive, verify};
use super::blocking::blocking;
use super::cache::{Cache, Freshness, Key, Weighed};
use super::index::{self, Index, Revision};
use super::index_format::Offer;
use super::manifest::Manifest;
use super::registry::{self, Registry, Session};
use super::repository::{Repository, Source};
use super::transport::{self, Network, Transport};
use crate::chart::{Chart, MAX_PACKED};
use crate::source::wanted::{Query, digest_of, read_digest};
use crate::source::{Error, Wanted};

/// What Helm accepts. Some hosts describe the file, and don't send it, unless a request has this.
const ARCHIVE_TYPES: &str = "application/gzip,application/octet-stream";

/// The archive that answers a query. While the target stays equal, so does the chart.
#[derive(Clone, PartialEq, Eq)]
pub enum Target {
    /// An entry of an index. `content` is the entry's digest or, if it has none, that of the whole index.
    Entry {
        offer: Offer,
        content: String,
    },
    Manifest(Arc<Manifest>),
}

/// What names a chart in a registry, whatever the chart calls itself.
#[derive(Clone, Debug)]
pub enum Reference {
    Digest(String),
    /// The newest version in a range, among the tags that a regular expression finds something in.
    Range {
        range: String,
        filter: Option<String>,
    },
    Tag(String),
}

/// A loaded chart, and where the cache keeps it.
pub struct Loaded {
    pub chart: Arc<Chart>,
    /// The digest of its archive.
    pub digest: String,
    pub weight: usize,
    pub key: Key,
}

/// Makes the requests to one source.
pub struct Client {
    network: Arc<Network>,
    pub cache: Arc<Cache>,
    pub source: Arc<Source>,
    session: Session,
    /// The newest version of each chart that has been looked for in an index or among tags.
    newest: Mutex<HashMap<String, Option<String>>>,
}

impl Client {
    /// Checks all that can be checked without a request.
    pub fn new(
        network: Arc<Network>,
        cache: Arc<Cache>,
        repository: &Repository,
        wanted: &Wanted,
    ) -> Result<Self, Error> {
        let url = address::parse(&repository.url)?;
        wanted.query()?;
        let chart = (url.scheme() == "oci").then(|| wanted.name.clone());
        let reach = network.allowed.reach(repository.trust);
        let source = Arc::new(Source { url, chart, credentials: repository.credentials.clone(), reach });
        let client = Self { network, cache, source, session: Session::default(), newest: Mutex::default() };
        match &client.source.chart {
            Some(name) => drop(client.place(&client.source.url, name)?),
            None => client.network.allowed.check(&client.source.url)?,
        }
        Ok(client)
    }

    pub fn is_registry(&self) -> bool {
        self.source.chart.is_some()
    }

    /// `previous` is an earlier outcome for the same chart. It spares requests when the cache has forgotten it.
    pub async fn resolve(
        &self,
        wanted: &Wanted,
        freshness: Freshness,
        previous: Option<&Target>,
    ) -> Result<Target, Error> {
        if !self.is_registry() {
            return self.choose(self.index(freshness).await?, wanted).await;
        }
        let query = wanted.query()?;
        let mut place = self.place(&self.source.url, query.name)?;
        if let Some(Target::Manifest(previous)) = previous {
            place.previous = Some(Arc::clone(previous));
        }
        let manifest = match (query.exact(), &query.digest) {
            (Some(version), digest) => {
                match (self.exact_manifest(&mut place, &query, version, freshness).await, digest) {
                    // As in Helm, what a digest names needs no tag.
                    (Err(Error::NotFound(_)), Some(digest)) => {
                        self.pinned_manifest(&mut place, digest, freshness).await?
                    }
                    (outcome, _) => outcome?,
                }
            }
            (None, Some(digest)) => self.pinned_manifest(&mut place, digest, freshness).await?,
            (None, None) => self.newest_manifest(&mut place, &query, freshness).await?,
        };
        place.verify(&manifest, &query).map(|()| Target::Manifest(manifest))
    }

    /// `freshness` counts only for an index that points to a tag in a registry. Archives don't age.
    pub async fn load(&self, wanted: &Wanted, target: &Target, freshness: Freshness) -> Result<Loaded, Error> {
        let query = wanted.query()?;
        let loaded = match target {
            Target::Manifest(manifest) => {
                self.pull(&mut self.place(&self.source.url, query.name)?, manifest, freshness).await
            }
            Target::Entry { offer, content } => match index::locate(&self.source.url, &offer.url)? {
                url if url.scheme() == "oci" => self.follow_into_registry(&url, offer, &query, freshness).await,
                url => self.download(&url, offer, content, &query, freshness).await,
            },
        }?;
        self.check_identity(&loaded.chart, &query).map(|()| loaded)
    }

    /// The manifest that a reference leads to. The client must be for a registry.
    pub async fn follow(
        &self,
        name: &str,
        reference: &Reference,
        freshness: Freshness,
    ) -> Result<Arc<Manifest>, Error> {
        let mut place = self.place(&self.source.url, name)?;
        let tag = match reference {
            Reference::Digest(digest) => {
                let malformed = || Error::DigestMismatch("a digest is sha256: and 64 hexadecimal digits".into());
                return self.pinned_manifest(&mut place, &read_digest(digest).ok_or_else(malformed)?, freshness).await;
            }
            Reference::Range { range, filter } => {
                let tags = self.cache.get(&self.key("tags".into()), freshness, |_| place.registry.tags()).await?;
                let wanted = Wanted { name: name.into(), version: Some(range.clone()), digest: None };
                let (filter, location) = (filter.clone(), format!("in {}", shown(&self.source.url)));
                blocking(move || tags.matching(filter.as_deref())?.choose(&wanted.query()?, &location)).await?
            }
            Reference::Tag(tag) if registry::is_tag(tag) => tag.clone(),
            Reference::Tag(tag) => return Err(Error::NotFound(format!("{tag:?} cannot be a tag"))),
        };
        self.cache.get(&self.key(format!("tag {tag}")), freshness, |old| place.registry.manifest(&tag, old)).await
    }

    /// The archive that a manifest names. Nothing has checked it against its digest yet.
    pub async fn archive_of(&self, name: &str, manifest: &Manifest) -> Result<Vec<u8>, Error> {
        let mut place = self.place(&self.source.url, name)?;
        self.kept_or(Some(&manifest.archive), place.registry.blob(&manifest.archive)).await
    }

    /// The archive with this digest from the disk, or else from `download`.
    async fn kept_or(
        &self,
        digest: Option<&String>,
        download: impl Future<Output = Result<Vec<u8>, Error>>,
    ) -> Result<Vec<u8>, Error> {
        let disk = &self.network.disk;
        let Some(digest) = digest.filter(|_| disk.keeps_files()) else { return download.await };
        if let Some(kept) = disk.get(digest).filter(|kept| digest_of(kept) == *digest) {
            return Ok(kept);
        }
        let bytes = download.await?;
        disk.put(&digest_of(&bytes), &bytes);
        Ok(bytes)
    }

    fn check_identity(&self, chart: &Chart, query: &Query) -> Result<(), Error> {
        let (name, version, wanted) = (&chart.metadata.name, &chart.metadata.version, query.name);
        let place = shown(&self.source.url);
        if Some(name.as_str()) != wanted.rsplit('/').next() {
            return Err(Error::InvalidChart(format!("{place} has the chart {name:?} in place of {wanted:?}")));
        }
        let unwanted = format!("version {version}, which is not the one asked for");
        match &query.digest {
            _ if query.rank(version).is_some() => Ok(()),
            Some(digest) => Err(Error::DigestMismatch(format!("{digest} is {unwanted}"))),
            None => Err(Error::InvalidChart(format!("{place} gives the chart {name:?} in {unwanted}"))),
        }
    }

    pub fn key(&self, item: String) -> Key {
        Key { source: Arc::clone(&self.source), item }
    }

    fn transport(&self, home: &Url) -> Transport {
        Transport::new(Arc::clone(&self.network), &self.source, home)
    }

    async fn index(&self, freshness: Freshness) -> Result<Arc<Index>, Error> {
        let fetch = |old: Option<Arc<Index>>| async move {
            let known = old.as_ref().map(|old| &old.revision);
            let new = Index::fetch(&mut self.transport(&self.source.url), &self.source.url, known).await?;
            new.or(old).ok_or_else(|| Error::Unavailable(format!("{} gives no index", shown(&self.source.url))))
        };
        self.cache.get(&self.key("index".into()), freshness, fetch).await
    }

    /// The index, or `None` if it is still at the `known` revision. The request is conditional even if the cache has
    /// dropped the index.
    pub async fn changed_index(
        &self,
        known: Option<&Revision>,
        freshness: Freshness,
    ) -> Result<Option<Arc<Index>>, Error> {
        let key = self.key("index".into());
        if known.is_none() || self.cache.touch(&key) {
            return self.index(freshness).await.map(Some);
        }
        let mut transport = self.transport(&self.source.url);
        let outcome = self.source.arena().run(Index::fetch(&mut transport, &self.source.url, known)).await.transpose();
        outcome.inspect(|outcome| self.cache.record(&key, outcome)).transpose()
    }

    /// A chart may have very many versions, each of which is parsed.
    pub async fn choose(&self, index: Arc<Index>, wanted: &Wanted) -> Result<Target, Error> {
        let (wanted, url) = (wanted.clone(), self.source.url.clone());
        let name = wanted.name.clone();
        let (target, newest) = blocking(move || {
            let offer = index.choose(&wanted.query()?, &url)?.clone();
            let content = offer.digest.as_ref().unwrap_or(&index.revision.digest).clone();
            Ok((Target::Entry { content, offer }, index.newest_version(&wanted.name)))
        })
        .await?;
        self.newest.lock().insert(name, newest);
        Ok(target)
    }

    pub fn newest_version(&self, name: &str) -> Option<String> {
        self.newest.lock().get(name)?.clone()
    }

    async fn download(
        &self,
        url: &Url,
        offer: &Offer,
        content: &str,
        query: &Query<'_>,
        freshness: Freshness,
    ) -> Result<Loaded, Error> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err(Error::InvalidSource(format!("the index points to {}, which cannot be fetched", shown(url))));
        }
        self.network.allowed.check(url)?;
        let expected = offer.digest.as_ref().or(query.digest.as_ref());
        if self.source.url.scheme() == "https" && url.scheme() == "http" && expected.is_none() {
            let why = "which is not HTTPS, and gives no digest to check it by; set the chart's digest to accept it";
            return Err(Error::InvalidSource(format!("the index points to {}, {why}", shown(url))));
        }
        let key = self.key(format!("archive {url} {}", expected.map_or(content, String::as_str)));
        let fetch = move |_| async move {
            let login = self.source.credentials.basic().filter(|_| url.origin() == self.source.url.origin());
            let headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(ARCHIVE_TYPES))]);
            let download = async {
                transport::file(self.transport(&self.source.url).get(url, headers, login).await?, MAX_PACKED).await
            };
            Archive::unpack(self.kept_or(expected, download).await?, shown(url), expected.cloned()).await
        };
        let archive = self.cache.get(&key, freshness.for_ever(), fetch).await?;
        verify(&shown(url), &archive.digest, query.digest.as_deref()).map(|()| Loaded::new(&archive, key))
    }

    /// Some indexes list their charts as `oci://host/path/name:tag`, or with `@` and a digest.
    async fn follow_into_registry(
        &self,
        url: &Url,
        offer: &Offer,
        query: &Query<'_>,
        freshness: Freshness,
    ) -> Result<Loaded, Error> {
        let (path, last) = url.path().rsplit_once('/').unwrap_or_default();
        let name = last.split([':', '@']).next().unwrap_or_default();
        let mut place = self.place(&address::parse(&format!("oci://{}{path}", address::host_and_port(url)))?, name)?;
        let digest = last.split_once('@').and_then(|(_, digest)| read_digest(digest));
        let manifest = self.listed_manifest(&mut place, digest.as_ref().unwrap_or(&offer.version), freshness).await?;
        place.verify(&manifest, query)?;
        self.pull(&mut place, &manifest, freshness).await
    }

    /// A registry that an index points to is not the host that the credentials are for, and shares no session.
    fn place(&self, repository: &Url, name: &str) -> Result<Place, Error> {
        let endpoint = registry::endpoint(repository, name, &self.source.credentials)?;
        let mut url = repository.clone();
        url.set_path(&format!("{}{name}", repository.path()));
        self.network.allowed.check(&url)?;
        let (transport, session) = match self.is_registry() {
            true => (self.transport(&endpoint), Arc::clone(&self.session)),
            false => (self.transport(&self.source.url), Session::default()),
        };
        Ok(Place { url, registry: Registry::new(transport, endpoint, session), previous: None })
    }

    /// Needs no list of tags, which not every login may see, unless the tag is spelt another way or is missing.
    async fn exact_manifest(
        &self,
        place: &mut Place,
        query: &Query<'_>,
        version: &str,
        freshness: Freshness,
    ) -> Result<Arc<Manifest>, Error> {
        let fetch = move |old: Option<Arc<Manifest>>| async move {
            let old = old.or(place.previous.take()).filter(|old| read_digest(&old.reference).is_none());
            // A tag that is spelt another way serves until there is one with the very text.
            let tag = match &old {
                Some(old) if old.reference != version && place.registry.current_digest(version).await?.is_none() => {
                    old.reference.clone()
                }
                _ => version.into(),
            };
            match place.registry.manifest(&tag, old).await {
                Err(Error::NotFound(_)) => self.newest_manifest(place, query, freshness).await,
                outcome => outcome,
            }
        };
        self.cache.get(&self.key(format!("version {version}")), freshness, fetch).await
    }

    async fn pinned_manifest(
        &self,
        place: &mut Place,
        digest: &str,
        freshness: Freshness,
    ) -> Result<Arc<Manifest>, Error> {
        let (key, previous) = (self.key(format!("pin {digest}")), place.previous.take());
        self.cache.get(&key, freshness.for_ever(), |old| place.registry.resolve(digest, old.or(previous))).await
    }

    async fn newest_manifest(
        &self,
        place: &mut Place,
        query: &Query<'_>,
        freshness: Freshness,
    ) -> Result<Arc<Manifest>, Error> {
        let tags = self.cache.get(&self.key("tags".into()), freshness, |_| place.registry.tags()).await?;
        let (wanted, location) = (query.wanted.clone(), format!("in {}", shown(&self.source.url)));
        let (tag, newest) =
            blocking(move || Ok((tags.choose(&wanted.query()?, &location)?, tags.newest_version()))).await?;
        self.newest.lock().insert(query.name.into(), newest);
        self.listed_manifest(place, &tag, freshness).await
    }

    /// The manifest of a tag that a list of tags or an index names, and that therefore must exist.
    async fn listed_manifest(
        &self,
        place: &mut Place,
        tag: &str,
        freshness: Freshness,
    ) -> Result<Arc<Manifest>, Error> {
        let key = self.key(format!("manifest {} {tag}", place.url));
        let fetch = move |old: Option<_>| async move {
            place.registry.manifest(tag, old.or(place.previous.take())).await.map_err(Error::missing_is_outage)
        };
        self.cache.get(&key, freshness, fetch).await
    }

    async fn pull(&self, place: &mut Place, manifest: &Manifest, freshness: Freshness) -> Result<Loaded, Error> {
        let key = self.key(format!("blob {} {}", place.url, manifest.archive));
        let fetch = move |_| async move {
            let bytes = self.kept_or(Some(&manifest.archive), place.registry.blob(&manifest.archive)).await?;
            Archive::unpack(bytes, shown(&place.url), Some(manifest.archive.clone())).await
        };
        let archive = self.cache.get(&key, freshness.for_ever(), fetch).await?;
        Ok(Loaded::new(&archive, key))
    }
}

impl Loaded {
    fn new(archive: &Archive, key: Key) -> Self {
        Self { chart: Arc::clone(&archive.chart), digest: archive.digest.clone(), weight: archive.weight(), key }
    }
}

/// A chart's place in a registry.
struct Place {
    url: Url,
    registry: Registry,
    /// What the same query led to last time.
    previous: Option<Arc<Manifest>>,
}

impl Place {
    /// A pin may be the digest of the manifest, which `helm push` prints, of an image index above it, or of the archive.
    fn verify(&self, manifest: &Manifest, query: &Query) -> Result<(), Error> {
        let pinned = query.digest.as_deref().filter(|&pinned| !manifest.has_digest(pinned));
        verify(&shown(&self.url), &manifest.archive, pinned)
    }
}
