//! The three requests that take a chart from an OCI registry: tags, a manifest, a blob.
//!
//! They are made here because `oci-client` follows redirects unasked, reads answers of any size and takes no client
//! certificate.

use crate::source::newest_of;
use std::collections::VecDeque;
use std::sync::Arc;

use http::header::{ACCEPT, CONTENT_TYPE, LINK, WWW_AUTHENTICATE};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use parking_lot::Mutex;
use reqwest::Response;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use url::{Url, form_urlencoded};

use super::address::{self, shown};
use super::archive::verify;
use super::cache::Weighed;
use super::credentials::{self, Credentials};
use super::manifest::{Document, MEDIA_TYPES, Manifest};
use super::transport::{self, Transport};
use crate::chart::MAX_PACKED;
use crate::source::Error;
use crate::source::wanted::{Query, digest_of, has_three_numbers, read_digest};

const LARGEST_ANSWER: usize = 4 << 20;
const MOST_PAGES: usize = 1000;
const MOST_TAGS: usize = 100_000;
/// How many of the manifests behind an image index are read in search of a chart.
const MOST_MANIFESTS: usize = 32;
const CONTENT_DIGEST: &str = "docker-content-digest";

/// A chart's versions, with `+` for the `_` that stands for it in a tag.
pub struct Tags(Vec<String>);

impl Tags {
    /// The tags in which a regular expression finds something, or all of them.
    pub fn matching(&self, filter: Option<&str>) -> Result<Self, Error> {
        let filter = regex::Regex::new(filter.unwrap_or_default());
        let filter =
            filter.map_err(|_| Error::InvalidSource("the filter for tags is no valid regular expression".into()))?;
        Ok(Self(self.0.iter().filter(|version| filter.is_match(&version.replace('+', "_"))).cloned().collect()))
    }

    pub fn newest_version(&self) -> Option<String> {
        newest_of(self.0.iter().map(String::as_str))
    }

    /// As in Helm, a tag needs all three numbers unless it is asked for by its very text, since build numbers and
    /// dates are tags too. `location` says where the tags are from, for the message.
    pub fn choose(&self, query: &Query, location: &str) -> Result<String, Error> {
        let versions =
            || self.0.iter().map(String::as_str).filter(|tag| has_three_numbers(tag) || query.is_literally(tag));
        let missing = || Error::NotFound(query.not_found(location, versions(), []));
        query.choose(versions().map(|it| (it, it))).map(String::from).ok_or_else(missing)
    }
}

impl Weighed for Tags {
    fn weight(&self) -> usize {
        self.0.iter().map(|tag| size_of::<String>() + tag.len()).sum()
    }
}

pub fn is_tag(text: &str) -> bool {
    !text.starts_with(['.', '-']) && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-+".contains(c))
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
        // A registry that is given a page's size may cut the list there, and send no link to the rest.
        let mut url = transport::follow(&self.endpoint, "tags/list")?;
        for _ in 0..MOST_PAGES {
            let response = self.send(Method::GET, &url, "application/json").await?;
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

    fn manifest_url(&self, reference: &str) -> Result<Url, Error> {
        transport::follow(&self.endpoint, &format!("manifests/{}", reference.replace('+', "_")))
    }

    /// The digest that a HEAD request gives for `reference`. Registries that limit pulls don't count such a request.
    /// Not all of them answer it, so `None` proves nothing.
    pub async fn current_digest(&mut self, reference: &str) -> Result<Option<String>, Error> {
        let response = self.send(Method::HEAD, &self.manifest_url(reference)?, MEDIA_TYPES).await?;
        match (response.status(), transport::failure(&response)) {
            (_, None) => Ok(response.headers().get(CONTENT_DIGEST).and_then(|it| read_digest(it.to_str().ok()?))),
            (StatusCode::NOT_IMPLEMENTED, _) => Ok(None),
            (status, Some(outage)) if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS => {
                Err(outage)
            }
            _ => Ok(None),
        }
    }

    /// `reference` is a version or a digest. `old` is given back if the registry says that it is still current.
    pub async fn manifest(&mut self, reference: &str, old: Option<Arc<Manifest>>) -> Result<Arc<Manifest>, Error> {
        if let Some(old) = old.filter(|old| old.reference == reference)
            && self.current_digest(reference).await?.as_ref() == Some(&old.digest)
        {
            return Ok(old);
        }
        let (digest, document) = self.document(reference).await?;
        let Some((chart_manifest, archive)) = self.find_chart(&digest, &document).await? else {
            return Err(Error::InvalidChart(format!("{} is not a Helm chart", shown(&self.manifest_url(reference)?))));
        };
        Ok(Arc::new(Manifest { reference: reference.into(), digest, chart_manifest, archive }))
    }

    /// A manifest or an image index, after its digest.
    async fn document(&mut self, reference: &str) -> Result<(String, Document), Error> {
        let (url, expected) = (self.manifest_url(reference)?, read_digest(reference));
        let response = self.send(Method::GET, &url, MEDIA_TYPES).await?;
        // The specification lets a 404 have any body. Whoever asks for a tag has the list of tags to check it against.
        if let Some(missing @ Error::NotFound(_)) = transport::failure(&response)
            && expected.is_none()
        {
            return Err(missing);
        }
        let bytes = answer(response).await?;
        let document = Some(json(&url, &bytes)?).filter(Document::is_recognised).ok_or_else(|| no_registry(&url))?;
        let digest = digest_of(&bytes);
        verify(&shown(&url), &digest, expected.as_deref()).map(|()| (digest, document))
    }

    /// The digests of a chart's manifest and archive. An image index may hold images and other charts beside the one
    /// that is wanted, so a chart whose title is another name is the last resort.
    async fn find_chart(&mut self, digest: &str, document: &Document) -> Result<Option<(String, String)>, Error> {
        if let Some(archive) = document.archive() {
            return Ok(Some((digest.into(), archive)));
        }
        let name = self.endpoint.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default().to_owned();
        let (mut unread, mut last_resort) = (VecDeque::from(document.manifests()), None);
        for _ in 0..MOST_MANIFESTS {
            unread.truncate(MOST_MANIFESTS);
            let Some(next) = unread.pop_front() else { break };
            let (digest, document) = self.document(&next).await.map_err(Error::missing_is_outage)?;
            match document.archive() {
                Some(archive) if document.is_titled_other_than(&name) => {
                    _ = last_resort.get_or_insert((digest, archive))
                }
                Some(archive) => return Ok(Some((digest, archive))),
                None => unread.extend(document.manifests()),
            }
        }
        Ok(last_resort)
    }

    /// Takes a digest that names no manifest to be an archive's. Some registries answer 500 to such a request.
    pub async fn resolve(&mut self, digest: &str, old: Option<Arc<Manifest>>) -> Result<Arc<Manifest>, Error> {
        let failure = match self.manifest(digest, old).await {
            Err(failure @ (Error::NotFound(_) | Error::Unavailable(_))) => failure,
            outcome => return outcome,
        };
        let url = transport::follow(&self.endpoint, &format!("blobs/{digest}"))?;
        let response = self.send(Method::GET, &url, "*/*").await?;
        // A server that gives one web page for every address must not pass for having the blob.
        let is_page = response.headers().get(CONTENT_TYPE).is_some_and(|it| it.as_bytes().starts_with(b"text/html"));
        if !response.status().is_success() || is_page {
            return Err(failure);
        }
        let [reference, digest, chart_manifest, archive] = [digest; 4].map(String::from);
        Ok(Arc::new(Manifest { reference, digest, chart_manifest, archive }))
    }

    pub async fn blob(&mut self, digest: &str) -> Result<Vec<u8>, Error> {
        let url = transport::follow(&self.endpoint, &format!("blobs/{digest}"))?;
        transport::file(self.send(Method::GET, &url, "*/*").await?, MAX_PACKED).await
    }

    /// Logs in when the registry asks for it. A challenge from a host that it redirected to is not answered.
    async fn send(&mut self, method: Method, url: &Url, accept: &'static str) -> Result<Response, Error> {
        let request = async |transport: &mut Transport, authorization| {
            let headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(accept))]);
            transport.send(method.clone(), url, headers, authorization, None).await
        };
        let is_registry = url.origin() == self.endpoint.origin();
        let remembered = self.session.lock().clone().filter(|_| is_registry);
        let mut response = request(&mut self.transport, remembered.clone()).await?;
        // Not every registry answers an expired token with a new challenge.
        if remembered.is_some() && is_refusal_without_challenge(&response) {
            *self.session.lock() = None;
            response = request(&mut self.transport, None).await?;
        }
        if response.status() != StatusCode::UNAUTHORIZED || !is_registry || response.url().origin() != url.origin() {
            return Ok(response);
        }
        let authorization = match self.challenge(response.headers())? {
            Some(challenge) => Some(self.token(challenge).await?),
            None => self.credentials().and_then(Credentials::basic),
        };
        self.session.lock().clone_from(&authorization);
        request(&mut self.transport, authorization).await
    }

    /// An index may point into a registry that its repository's credentials are not for.
    fn credentials(&self) -> Option<&Credentials> {
        Some(&self.transport.credentials).filter(|_| self.endpoint.origin() == self.transport.home)
    }

    /// Where to ask for a token, if the registry wants one.
    fn challenge(&self, headers: &HeaderMap) -> Result<Option<Challenge>, Error> {
        let values = headers.get_all(WWW_AUTHENTICATE).iter().filter_map(|value| value.to_str().ok());
        let mut challenges = values.flat_map(|value| http_auth::parse_challenges(value).unwrap_or_default());
        let Some(challenge) = challenges.find(|it| it.scheme.eq_ignore_ascii_case("Bearer")) else { return Ok(None) };
        let parameter = |wanted: &str| {
            challenge.params.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, it)| it.to_unescaped())
        };
        let service = transport::follow(&self.endpoint, &parameter("realm").unwrap_or_default())?;
        let name = self.endpoint.path().strip_prefix("/v2/").unwrap_or_default().trim_end_matches('/');
        let scope = parameter("scope").unwrap_or_else(|| format!("repository:{name}:pull"));
        let parameters = parameter("service").map(|it| ("service", it)).into_iter().chain([("scope", scope)]);
        Ok(Some(Challenge { service, parameters: parameters.collect() }))
    }

    /// The token service gets the credentials, so on another host it must be an allowed address.
    async fn token(&mut self, Challenge { mut service, parameters }: Challenge) -> Result<HeaderValue, Error> {
        #[derive(Deserialize)]
        struct Grant {
            token: Option<String>,
            access_token: Option<String>,
        }
        if let Some(token) = self.credentials().and_then(Credentials::bearer) {
            return Ok(token);
        }
        if service.origin() != self.endpoint.origin() {
            self.transport.check(&service)?;
        }
        if service.scheme() == "http" && !address::is_loopback(&service) {
            return Err(Error::InvalidSource(format!("the token service {} is not HTTPS", shown(&service))));
        }
        let response = if let Some(token) = self.credentials().and_then(Credentials::refresh_token) {
            let form = form_urlencoded::Serializer::new(String::new())
                .extend_pairs([("grant_type", "refresh_token"), ("refresh_token", token), ("client_id", "evenkeel")])
                .extend_pairs(parameters)
                .finish();
            let response = self.transport.post(&service, form).await?;
            // OAuth 2 refuses a token that has expired or was revoked with a 400.
            if response.status() == StatusCode::BAD_REQUEST {
                return Err(Error::Unauthorized(format!("{} refuses the identitytoken", shown(&service))));
            }
            response
        } else {
            service.query_pairs_mut().extend_pairs(parameters);
            self.transport.get(&service, HeaderMap::new(), self.credentials().and_then(Credentials::basic)).await?
        };
        let grant: Grant = json(&service, &transport::file(response, LARGEST_ANSWER).await?)?;
        let token = [grant.token, grant.access_token].into_iter().flatten().find(|token| !token.is_empty());
        let token = token.and_then(|token| credentials::authorization("Bearer", &token));
        token.ok_or_else(|| Error::Unavailable(format!("{} gives no token", shown(&service))))
    }
}

/// A registry's demand for a token.
struct Challenge {
    service: Url,
    parameters: Vec<(&'static str, String)>,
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
    serde_json::from_slice(bytes).map_err(|_| no_registry(url))
}

fn no_registry(url: &Url) -> Error {
    Error::Unavailable(format!("{} does not answer as a registry", shown(url)))
}
