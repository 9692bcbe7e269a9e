//! A Helm repository's `index.yaml`: fetching it, and choosing a version from it.

use crate::source::newest_of;
use std::sync::Arc;

use http::header::{ETAG, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED};
use http::{HeaderMap, StatusCode};
use url::Url;

use super::address::shown;
use super::blocking::blocking;
use super::cache::Weighed;
use super::index_format::{Charts, Offer, read};
use super::transport::{self, Transport};
use crate::source::Error;
use crate::source::wanted::{Query, digest_of};

const LARGEST: usize = 128 << 20;

/// What tells one state of an index from the next. It is small, so it can outlast the index in memory.
#[derive(Clone)]
pub struct Revision {
    pub digest: String,
    /// The headers that ask whether the index has changed.
    conditions: HeaderMap,
}

pub struct Index {
    charts: Charts,
    pub revision: Revision,
}

impl Weighed for Index {
    fn weight(&self) -> usize {
        let offer = |offer: &Offer| 3 * size_of::<Offer>() + offer.version.len() + offer.url.len();
        self.charts.iter().map(|(name, offers)| name.len() + offers.iter().map(offer).sum::<usize>()).sum()
    }
}

/// A file of the repository. Its query, often an access token, goes along to relative addresses, as in Helm.
pub fn locate(repository: &Url, link: &str) -> Result<Url, Error> {
    let mut url = repository.join(link).map_err(|error| {
        Error::InvalidSource(format!("the index of {} has a malformed URL: {error}", shown(repository)))
    })?;
    if url.query().is_none() && url.origin() == repository.origin() {
        url.set_query(repository.query());
    }
    Ok(url)
}

impl Index {
    /// `None` if the server says that the index is still at the `known` revision.
    pub async fn fetch(
        transport: &mut Transport,
        repository: &Url,
        known: Option<&Revision>,
    ) -> Result<Option<Arc<Self>>, Error> {
        let url = locate(repository, "index.yaml")?;
        let conditions = known.map(|known| known.conditions.clone()).unwrap_or_default();
        let response = transport.get(&url, conditions, transport.credentials.basic()).await?;
        if known.is_some() && response.status() == StatusCode::NOT_MODIFIED {
            return Ok(None);
        }
        // A date is good to the second only, so it is no help beside a tag.
        let condition = |(given, asked)| Some((asked, response.headers().get(given)?.clone()));
        let conditions = [(ETAG, IF_NONE_MATCH), (LAST_MODIFIED, IF_MODIFIED_SINCE)].into_iter().find_map(condition);
        let bytes = transport::file(response, LARGEST).await?;
        blocking(move || {
            let revision = Revision { digest: digest_of(&bytes), conditions: conditions.into_iter().collect() };
            Ok(Some(Arc::new(Self { charts: read(&bytes, &shown(&url))?, revision })))
        })
        .await
    }

    pub fn newest_version(&self, name: &str) -> Option<String> {
        newest_of(self.charts.get(name)?.iter().map(|offer| offer.version.as_str()))
    }

    /// With a digest, the version that has it comes before a newer one.
    pub fn choose(&self, query: &Query, repository: &Url) -> Result<&Offer, Error> {
        let offers = || self.charts.get(query.name).into_iter().flatten().map(|offer| (offer.version.as_str(), offer));
        let pinned = offers().filter(|(_, offer)| offer.digest.is_some() && offer.digest == query.digest);
        query.choose(pinned).or_else(|| query.choose(offers())).ok_or_else(|| {
            let (versions, names) = (offers().map(|(version, _)| version), self.charts.keys().map(String::as_str));
            Error::NotFound(query.not_found(&format!("in {}", shown(repository)), versions, names))
        })
    }
}
