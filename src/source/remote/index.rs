//! A Helm repository's `index.yaml`. Public ones reach tens of megabytes, so it is streamed, and only each version's
//! address and digest are kept.

use std::collections::BTreeMap;
use std::sync::Arc;

use http::header::{ETAG, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED};
use http::{HeaderMap, StatusCode};
use url::Url;

use super::address::shown;
use super::blocking::blocking;
use super::cache::Weighed;
use super::transport::{self, Transport};
use crate::source::Error;
use crate::source::wanted::{Query, digest_of, read_digest};
use crate::yaml::{self, Step};

const LARGEST: usize = 128 << 20;
const MOST_VERSIONS: usize = 300_000;

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Offer {
    pub version: String,
    pub url: String,
    pub digest: Option<String>,
}

type Charts = BTreeMap<String, Vec<Offer>>;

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

fn read(bytes: &[u8], place: &str) -> Result<Charts, Error> {
    let invalid =
        |why: &dyn std::fmt::Display| Error::Unavailable(format!("{place} is no Helm repository's index: {why}"));
    if bytes.trim_ascii_start().starts_with(b"<") {
        return Err(invalid(&"it is a web page"));
    }
    let text = std::str::from_utf8(bytes).map_err(|_| invalid(&"it is not UTF-8"))?;
    let mut charts = Charts::new();
    let (mut has_api_version, mut count) = (false, 0);
    let (mut name, mut position, mut offer) = (String::new(), 0, Offer::default());
    let mut finish = |name: &str, offer: Offer| {
        count += usize::from(!offer.version.is_empty() && !offer.url.is_empty());
        if !offer.version.is_empty() && !offer.url.is_empty() && count <= MOST_VERSIONS {
            charts.entry(name.into()).or_default().push(offer);
        }
    };
    let scanned = yaml::scan(text, |path, text| match path {
        [Step::Key(key)] => has_api_version |= key == "apiVersion",
        [Step::Key(top), Step::Key(chart), Step::Item(item), Step::Key(field), rest @ ..] if top == "entries" => {
            if *chart != name || *item != position {
                finish(&name, std::mem::take(&mut offer));
                name.clone_from(chart);
                position = *item;
            }
            match (field.as_str(), rest) {
                ("version", []) => offer.version = text.into(),
                ("digest", []) => offer.digest = read_digest(text),
                ("urls", [Step::Item(0)]) => offer.url = text.into(),
                _ => {}
            }
        }
        _ => {}
    });
    scanned.map_err(|error| invalid(&error))?;
    finish(&name, offer);
    if count > MOST_VERSIONS {
        return Err(Error::Limit(format!("{place} lists more than the limit of {MOST_VERSIONS} versions")));
    }
    // The scan passes over an empty mapping, so only the text tells an empty index from another kind of document.
    match has_api_version {
        true if text.contains("entries") => Ok(charts),
        true => Err(invalid(&"it has no entries")),
        false => Err(invalid(&"it has no apiVersion")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offers(text: &str) -> Vec<String> {
        let charts = read(text.as_bytes(), "here").unwrap();
        charts
            .iter()
            .flat_map(|(name, offers)| offers.iter().map(move |it| format!("{name} {} {}", it.version, it.url)))
            .collect()
    }

    #[test]
    fn only_a_version_s_own_fields_count() {
        let text = "\u{feff}apiVersion: v1\r\nentries:\r\n  web:\r\n  - dependencies: [{name: db, version: 9.0.0}]\r\n    \
            urls: [a.tgz, b.tgz]\r\n    version: 1.10\r\n    annotations: {version: &x 8}\r\n  - {version: 2.0.0}\r\n  - null\r\n  \
            - {icon: *x, version: 3.0.0, urls: [c.tgz]}\r\n  db:\r\n  - {version: 1.0.0, urls: [d.tgz]}\r\n  none: []\r\n";
        assert_eq!(offers(text), ["db 1.0.0 d.tgz", "web 1.10 a.tgz", "web 3.0.0 c.tgz"]);
        assert_eq!(
            offers(r#"{"apiVersion":"v1","entries":{"web":[{"version":"1.0.0","urls":["a"]}]}}"#),
            ["web 1.0.0 a"]
        );
    }

    #[test]
    fn another_page_is_no_empty_index_and_is_not_quoted() {
        for page in ["", "<html>canary</html>", "{canary: [", "{apiVersion: v1, kind: Status}", &"[".repeat(1000)] {
            let error = read(page.as_bytes(), "here").err().unwrap();
            assert!(error.reason() == "SourceUnavailable" && !error.to_string().contains("canary"), "{error}");
        }
    }
}
