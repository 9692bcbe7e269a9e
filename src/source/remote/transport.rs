//! HTTP, with each hop of a redirect checked and credentials kept to the host that they are for.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use http::header::{AUTHORIZATION, LOCATION};
use http::{HeaderMap, HeaderValue, StatusCode};
use reqwest::{Client, Response, redirect};
use tokio::time::Instant;
use url::{Origin, Url};

use super::address::{self, Allowed, shown};
use super::blocking::blocking;
use super::credentials::Credentials;
use crate::source::Error;

const CONNECT_TIME: Duration = Duration::from_secs(10);
const SILENCE: Duration = Duration::from_secs(30);
const MOST_REDIRECTS: usize = 10;

/// rustls needs this before its first use. Calling it again does nothing.
#[expect(
    deprecated,
    reason = "it lacks post-quantum key exchange, but is the provider that the whole binary is built with"
)]
pub fn install_tls_provider() {
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// The rules that all requests of the process follow.
pub struct Network {
    pub allowed: Allowed,
    transfer_time: Duration,
}

impl Network {
    pub fn new(allowed: Allowed, transfer_time: Duration) -> Self {
        Self { allowed, transfer_time }
    }
}

/// The connections of one transfer. Its requests, with their logins, redirects and pages, share one deadline, which
/// runs from the first.
pub struct Transport {
    network: Arc<Network>,
    deadline: Option<Instant>,
    pub credentials: Credentials,
    /// The origin that the credentials are for.
    pub home: Origin,
    clients: HashMap<Origin, Client>,
}

impl Transport {
    pub fn new(network: Arc<Network>, credentials: Credentials, home: &Url) -> Self {
        Self { network, deadline: None, credentials, home: home.origin(), clients: HashMap::new() }
    }

    /// Registries are allowed as `oci://host/name`, and asked as `https://host/v2/name`.
    pub fn check(&self, url: &Url) -> Result<(), Error> {
        let as_registry = || {
            let name = url.path().strip_prefix("/v2/").filter(|_| url.origin() == self.home)?;
            Url::parse(&format!("oci://{}/{name}", address::host_and_port(url))).ok()
        };
        let allowed = &self.network.allowed;
        allowed.check(url).or_else(|error| as_registry().and_then(|url| allowed.check(&url).ok()).ok_or(error))
    }

    /// The caller answers for `url` itself. `authorization` goes only to its origin, wherever redirects lead.
    pub async fn get(
        &mut self,
        url: &Url,
        headers: HeaderMap,
        authorization: Option<HeaderValue>,
    ) -> Result<Response, Error> {
        let deadline = *self.deadline.get_or_insert_with(|| Instant::now() + self.network.transfer_time);
        let mut next = url.clone();
        for _ in 0..=MOST_REDIRECTS {
            let mut request = self.client(&next).await?.get(next.clone()).headers(headers.clone());
            if let Some(value) = authorization.clone().filter(|_| next.origin() == url.origin()) {
                request = request.header(AUTHORIZATION, value);
            }
            let request = request.timeout(deadline.saturating_duration_since(Instant::now()));
            let response = request.send().await.map_err(|error| unavailable(&next, error))?;
            let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
            let Some(location) = location else { return Ok(response) };
            next = follow(&next, &String::from_utf8_lossy(location.as_bytes()))?;
            self.check(&next)?;
        }
        Err(Error::Unavailable(format!("{} redirects more than {MOST_REDIRECTS} times", shown(url))))
    }

    async fn client(&mut self, url: &Url) -> Result<Client, Error> {
        if let Some(client) = self.clients.get(&url.origin()) {
            return Ok(client.clone());
        }
        install_tls_provider();
        let mut builder = Client::builder()
            .user_agent(concat!("evenkeel/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIME)
            .read_timeout(SILENCE);
        builder = match url.scheme() {
            "https" => builder.tls_certs_merge(self.credentials.authorities()?),
            _ => builder.tls_certs_only([]),
        };
        if let Some(identity) = self.credentials.identity()?.filter(|_| url.origin() == self.home) {
            builder = builder.identity(identity);
        }
        if address::is_loopback(url) {
            builder = builder.no_proxy();
        }
        // Building reads the system's certificates from disk.
        let built = blocking(|| {
            builder.build().map_err(|error| Error::InvalidSource(format!("cannot set up TLS: {}", root_cause(&error))))
        });
        let client = built.await?;
        self.clients.insert(url.origin(), client.clone());
        Ok(client)
    }
}

/// Where a link in an answer from `base` leads. It may not leave HTTPS behind.
pub fn follow(base: &Url, link: &str) -> Result<Url, Error> {
    match base.join(link) {
        Ok(url) if url.scheme() == "https" || url.scheme() == base.scheme() => Ok(url),
        Ok(url) => Err(Error::Unavailable(format!("{} leads to {}, which is not HTTPS", shown(base), shown(&url)))),
        Err(error) => Err(Error::Unavailable(format!("{} leads to a malformed URL: {error}", shown(base)))),
    }
}

fn root_cause(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(std::error::Error::source(error), |cause| cause.source());
    causes.last().map_or("the request failed".into(), ToString::to_string)
}

fn unavailable(url: &Url, error: reqwest::Error) -> Error {
    let why = if error.is_timeout() { "no answer in time".into() } else { root_cause(&error.without_url()) };
    Error::Unavailable(format!("cannot fetch {}: {why}", shown(url)))
}

/// What the response's status means, unless it is success.
pub fn failure(response: &Response) -> Option<Error> {
    let answer = format!("{} answers {}", shown(response.url()), response.status());
    match response.status() {
        StatusCode::OK => None,
        StatusCode::NOT_FOUND | StatusCode::GONE => Some(Error::NotFound(answer)),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Some(Error::Unauthorized(answer)),
        _ => Some(Error::Unavailable(answer)),
    }
}

/// The body of a file that must exist, such as an index or what it lists.
pub async fn file(response: Response, limit: usize) -> Result<Vec<u8>, Error> {
    match failure(&response) {
        Some(failure) => Err(failure.missing_is_outage()),
        None => body(response, limit).await,
    }
}

/// The response's body, if it has at most `limit` bytes.
pub async fn body(mut response: Response, limit: usize) -> Result<Vec<u8>, Error> {
    let url = response.url().clone();
    let too_large = || Error::Limit(format!("{} is larger than the limit of {} MiB", shown(&url), limit >> 20));
    let announced = usize::try_from(response.content_length().unwrap_or(0)).ok().filter(|&length| length <= limit);
    let mut bytes = Vec::with_capacity(announced.ok_or_else(too_large)?);
    while let Some(chunk) = response.chunk().await.map_err(|error| unavailable(&url, error))? {
        if bytes.len() + chunk.len() > limit {
            return Err(too_large());
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}
