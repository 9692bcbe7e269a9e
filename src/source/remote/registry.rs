//! The three requests that take a chart from an OCI registry: tags, a manifest, a blob.
//!
//! They are made here because `oci-client` follows redirects unasked, reads answers of any size and takes no client
//! certificate.

use std::sync::Arc;

use http::header::{ACCEPT, CONTENT_TYPE, LINK, WWW_AUTHENTICATE};
use http::{HeaderMap, HeaderValue, StatusCode};
use parking_lot::Mutex;
use reqwest::Response;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use url::Url;

use super::address::{self, shown};
use super::cache::Weighed;
use super::credentials::{self, Credentials};
use super::transport::{self, Transport};
use crate::chart::MAX_PACKED;
use crate::source::Error;
use crate::source::wanted::{Query, digest_of, read_digest};

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
/// The second is what Helm wrote before 3.7.
const CHART_LAYERS: [&str; 2] = ["application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"];
const LARGEST_ANSWER: usize = 4 << 20;
const MOST_PAGES: usize = 1000;
const MOST_TAGS: usize = 100_000;

/// A chart's versions, with `+` for the `_` that stands for it in a tag.
pub struct Tags(Vec<String>);

impl Tags {
    /// `location` says where the tags are from, for the message.
    pub fn choose(&self, query: &Query, location: &str) -> Result<String, Error> {
        let versions = || self.0.iter().map(String::as_str);
        let missing = || Error::NotFound(query.not_found(location, versions(), []));
        query.choose(versions().map(|it| (it, it))).map(String::from).ok_or_else(missing)
    }
}

/// The digests of a manifest and of the chart's archive in it.
#[derive(PartialEq, Eq)]
pub struct Manifest {
    pub digest: String,
    pub archive: String,
}

impl Weighed for Tags {
    fn weight(&self) -> usize {
        self.0.iter().map(|tag| size_of::<String>() + tag.len()).sum()
    }
}

impl Weighed for Manifest {
    fn weight(&self) -> usize {
        size_of::<Self>()
    }
}

/// The HTTP address of the chart `name` under an `oci://` URL. Only a registry on loopback is asked without TLS.
pub fn endpoint(repository: &Url, name: &str, credentials: &Credentials) -> Result<Url, Error> {
    let is_name = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "._-".contains(c))
    };
    if !name.split('/').all(is_name) {
        return Err(Error::NotFound(format!("{name:?} cannot be a chart's name in an OCI registry")));
    }
    let scheme = if address::is_loopback(repository) && !credentials.mentions_tls() { "http" } else { "https" };
    let host = address::host_and_port(repository);
    let host = if host == "docker.io" { "registry-1.docker.io" } else { &host };
    Url::parse(&format!("{scheme}://{host}/v2{}{name}/", repository.path()))
        .map_err(|error| Error::InvalidSource(format!("the repository's URL is malformed: {error}")))
}

/// The `Authorization` that a registry last asked for. Keeping it spares each poll a challenge and a new token.
pub type Session = Arc<Mutex<Option<HeaderValue>>>;

/// One chart's place in a registry.
pub struct Registry {
    transport: Transport,
    endpoint: Url,
    session: Session,
}

impl Registry {
    pub fn new(transport: Transport, endpoint: Url, session: Session) -> Self {
        Self { transport, endpoint, session }
    }

    pub async fn tags(&mut self) -> Result<Arc<Tags>, Error> {
        #[derive(Deserialize)]
        struct Page {
            /// It may be null, but a document without it is no list of tags.
            #[serde(deserialize_with = "Option::deserialize")]
            tags: Option<Vec<String>>,
        }
        let mut tags = Vec::new();
        let mut url = transport::follow(&self.endpoint, "tags/list?n=1000")?;
        for _ in 0..MOST_PAGES {
            let response = self.get(&url).await?;
            let next = next_page(response.headers()).map(|link| transport::follow(&url, link)).transpose()?;
            let page: Page = json(&url, &answer(response).await?)?;
            let valid = page.tags.into_iter().flatten().filter(|tag| tag.len() <= 128);
            tags.extend(valid.map(|tag| tag.replace('_', "+")));
            match next {
                _ if tags.len() > MOST_TAGS => break,
                Some(next) => url = self.transport.check(&next).map(|()| next)?,
                None => return Ok(Arc::new(Tags(tags))),
            }
        }
        Err(Error::Limit(format!("{} has more than the limit of {MOST_TAGS} tags or {MOST_PAGES} pages", shown(&url))))
    }

    /// `reference` is a version or a digest.
    pub async fn manifest(&mut self, reference: &str) -> Result<Arc<Manifest>, Error> {
        #[derive(Deserialize)]
        struct Image {
            layers: Vec<Layer>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Layer {
            media_type: String,
            digest: String,
        }
        let url = transport::follow(&self.endpoint, &format!("manifests/{}", reference.replace('+', "_")))?;
        let response = self.get(&url).await?;
        // The specification lets a 404 have any body. Whoever asks for a tag has the list of tags to check it against.
        if let Some(missing @ Error::NotFound(_)) = transport::failure(&response)
            && read_digest(reference).is_none()
        {
            return Err(missing);
        }
        let bytes = answer(response).await?;
        let image: Image = json(&url, &bytes)?;
        let layer = image.layers.iter().find(|layer| CHART_LAYERS.contains(&layer.media_type.as_str()));
        let archive = layer.and_then(|layer| read_digest(&layer.digest));
        let archive = archive.ok_or_else(|| Error::InvalidChart(format!("{} is not a Helm chart", shown(&url))))?;
        Ok(Arc::new(Manifest { digest: digest_of(&bytes), archive }))
    }

    /// Takes a digest that names no manifest to be an archive's. Some registries answer 500 to such a request.
    pub async fn resolve(&mut self, digest: &str) -> Result<Arc<Manifest>, Error> {
        let failure = match self.manifest(digest).await {
            Err(failure @ (Error::NotFound(_) | Error::Unavailable(_))) => failure,
            outcome => return outcome,
        };
        let url = transport::follow(&self.endpoint, &format!("blobs/{digest}"))?;
        let response = self.get(&url).await?;
        // A server that gives one web page for every address must not pass for having the blob.
        let is_page = response.headers().get(CONTENT_TYPE).is_some_and(|it| it.as_bytes().starts_with(b"text/html"));
        let is_blob = response.status().is_success() && !is_page;
        is_blob.then(|| Arc::new(Manifest { digest: digest.into(), archive: digest.into() })).ok_or(failure)
    }

    pub async fn blob(&mut self, digest: &str) -> Result<Vec<u8>, Error> {
        let url = transport::follow(&self.endpoint, &format!("blobs/{digest}"))?;
        transport::file(self.get(&url).await?, MAX_PACKED).await
    }

    /// Logs in when the registry asks for it. A challenge from a host that it redirected to is not answered.
    async fn get(&mut self, url: &Url) -> Result<Response, Error> {
        let headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(MANIFEST))]);
        let is_registry = url.origin() == self.endpoint.origin();
        let remembered = self.session.lock().clone().filter(|_| is_registry);
        let mut response = self.transport.get(url, headers.clone(), remembered.clone()).await?;
        // Not every registry answers an expired token with a new challenge.
        if remembered.is_some() && is_refusal_without_challenge(&response) {
            *self.session.lock() = None;
            response = self.transport.get(url, headers.clone(), None).await?;
        }
        if response.status() != StatusCode::UNAUTHORIZED || !is_registry || response.url().origin() != url.origin() {
            return Ok(response);
        }
        let authorization = match self.token_service(response.headers())? {
            Some(service) => Some(self.token(&service).await?),
            None => self.login(),
        };
        self.session.lock().clone_from(&authorization);
        self.transport.get(url, headers, authorization).await
    }

    /// An index may point into a registry that its repository's login is not for.
    fn login(&self) -> Option<HeaderValue> {
        self.transport.credentials.basic().filter(|_| self.endpoint.origin() == self.transport.home)
    }

    /// Where to ask for a token, if the registry wants one. That service gets the login, so on another host it must
    /// be an allowed address.
    fn token_service(&self, headers: &HeaderMap) -> Result<Option<Url>, Error> {
        let values = headers.get_all(WWW_AUTHENTICATE).iter().filter_map(|value| value.to_str().ok());
        let mut challenges = values.flat_map(|value| http_auth::parse_challenges(value).unwrap_or_default());
        let Some(challenge) = challenges.find(|it| it.scheme.eq_ignore_ascii_case("Bearer")) else { return Ok(None) };
        let parameter = |wanted: &str| {
            challenge.params.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, it)| it.to_unescaped())
        };
        let mut url = transport::follow(&self.endpoint, &parameter("realm").unwrap_or_default())?;
        if url.origin() != self.endpoint.origin() {
            self.transport.check(&url)?;
        }
        if url.scheme() == "http" && !address::is_loopback(&url) {
            return Err(Error::InvalidSource(format!("the token service {} is not HTTPS", shown(&url))));
        }
        let name = self.endpoint.path().strip_prefix("/v2/").unwrap_or_default().trim_end_matches('/');
        let scope = parameter("scope").unwrap_or_else(|| format!("repository:{name}:pull"));
        url.query_pairs_mut().extend_pairs(parameter("service").map(|it| ("service", it))).append_pair("scope", &scope);
        Ok(Some(url))
    }

    async fn token(&mut self, service: &Url) -> Result<HeaderValue, Error> {
        #[derive(Deserialize)]
        struct Grant {
            token: Option<String>,
            access_token: Option<String>,
        }
        let response = self.transport.get(service, HeaderMap::new(), self.login()).await?;
        let grant: Grant = json(service, &transport::file(response, LARGEST_ANSWER).await?)?;
        let token = [grant.token, grant.access_token].into_iter().flatten().find(|token| !token.is_empty());
        let token = token.and_then(|token| credentials::authorization("Bearer", &token));
        token.ok_or_else(|| Error::Unavailable(format!("{} gives no token", shown(service))))
    }
}

fn is_refusal_without_challenge(response: &Response) -> bool {
    match response.status() {
        StatusCode::UNAUTHORIZED => !response.headers().contains_key(WWW_AUTHENTICATE),
        status => matches!(status, StatusCode::BAD_REQUEST | StatusCode::FORBIDDEN),
    }
}

/// The body of a list of tags or a manifest. A 404 means that there is none only if it holds a registry's list of
/// errors, since a proxy that has lost its registry answers 404 too.
async fn answer(response: Response) -> Result<Vec<u8>, Error> {
    #[derive(Deserialize)]
    struct Complaint {
        errors: Vec<IgnoredAny>,
    }
    match transport::failure(&response) {
        None => transport::body(response, LARGEST_ANSWER).await,
        Some(missing @ Error::NotFound(_)) => {
            let body = transport::body(response, LARGEST_ANSWER).await.unwrap_or_default();
            let is_registry = serde_json::from_slice(&body).is_ok_and(|it: Complaint| !it.errors.is_empty());
            Err(if is_registry { missing } else { missing.missing_is_outage() })
        }
        Some(failure) => Err(failure),
    }
}

/// The target of `Link: <...>; rel="next"`.
fn next_page(headers: &HeaderMap) -> Option<&str> {
    let links = headers.get_all(LINK).iter().filter_map(|value| value.to_str().ok()).flat_map(|value| value.split('<'));
    links.filter_map(|link| link.split_once('>')).find(|(_, about)| about.contains("next")).map(|(target, _)| target)
}

fn json<T: DeserializeOwned>(url: &Url, bytes: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(bytes)
        .map_err(|_| Error::Unavailable(format!("{} does not answer as a registry", shown(url))))
}
