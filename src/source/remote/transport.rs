//! HTTP, with each hop of a redirect checked and credentials kept to the host that they are for.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use http::header::{AUTHORIZATION, CONTENT_TYPE, LOCATION};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use reqwest::{Client, Response, dns, redirect};
use tokio::time::Instant;
use url::{Origin, Url};

use super::address::{self, shown};
use super::blocking::blocking;
use super::credentials::Credentials;
use super::pauses::Pauses;
use super::repository::Source;
use super::tls;
use crate::addresses::{Allowed, Reach, Refusal};
use crate::disk_cache::DiskCache;
use crate::memory::Arena;
use crate::source::Error;

const CONNECT_TIME: Duration = Duration::from_secs(10);
const SILENCE: Duration = Duration::from_secs(30);
const MOST_REDIRECTS: usize = 10;

/// The rules that all requests of the process follow.
pub struct Network {
    pub allowed: Allowed,
    /// An archive that is kept here is not downloaded.
    pub disk: DiskCache,
    transfer_time: Duration,
    pauses: Pauses,
}

impl Network {
    pub fn new(allowed: Allowed, disk: DiskCache, transfer_time: Duration) -> Self {
        Self { allowed, disk, transfer_time, pauses: Pauses::default() }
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
    pub reach: Reach,
    clients: HashMap<Origin, Client>,
}

impl Transport {
    pub fn new(network: Arc<Network>, source: &Source, home: &Url) -> Self {
        let credentials = source.credentials.clone();
        Self { network, deadline: None, credentials, home: home.origin(), reach: source.reach, clients: HashMap::new() }
    }

    /// Registries are allowed as `oci://host/name`, and asked as `https://host/v2/name`.
    pub fn check(&self, url: &Url) -> Result<(), Error> {
        let as_registry = || {
            let name = url.path().strip_prefix("/v2/").filter(|_| url.origin() == self.home)?;
            Url::parse(&format!("oci://{}/{name}", address::host_and_port(url))).ok()
        };
        let allowed = &self.network.allowed;
        allowed.check(url).or_else(|error| as_registry().and_then(|url| allowed.check(&url).ok()).ok_or(error.into()))
    }

    /// The caller answers for `url` itself. `authorization` goes only to its origin, wherever redirects lead.
    pub async fn get(
        &mut self,
        url: &Url,
        headers: HeaderMap,
        authorization: Option<HeaderValue>,
    ) -> Result<Response, Error> {
        self.send(Method::GET, url, headers, authorization, None).await
    }

    /// The form holds credentials, so it follows no redirect to another origin.
    pub async fn post(&mut self, url: &Url, form: String) -> Result<Response, Error> {
        let headers = [(CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"))];
        self.send(Method::POST, url, headers.into_iter().collect(), None, Some(form)).await
    }

    pub async fn send(
        &mut self,
        method: Method,
        url: &Url,
        headers: HeaderMap,
        authorization: Option<HeaderValue>,
        form: Option<String>,
    ) -> Result<Response, Error> {
        let deadline = *self.deadline.get_or_insert_with(|| Instant::now() + self.network.transfer_time);
        let mut next = url.clone();
        for _ in 0..=MOST_REDIRECTS {
            // A pause tells what the host has answered to someone else, so the address is judged first.
            let client = self.client(&next).await?;
            self.network.pauses.check(&next)?;
            let mut request = client.request(method.clone(), next.clone()).headers(headers.clone());
            let is_same_origin = next.origin() == url.origin();
            if let Some(value) = authorization.clone().filter(|_| is_same_origin) {
                request = request.header(AUTHORIZATION, value);
            }
            match form.clone() {
                Some(form) if is_same_origin => request = request.body(form),
                Some(_) => return Err(Error::Unavailable(format!("{} redirects a login to another host", shown(url)))),
                None => {}
            }
            let request = request.timeout(deadline.saturating_duration_since(Instant::now()));
            let response = request.send().await.map_err(|error| unavailable(&next, error))?;
            self.network.pauses.note(&next, response.status(), response.headers())?;
            let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
            let Some(location) = location else { return Ok(response) };
            next = follow(&next, &String::from_utf8_lossy(location.as_bytes()))?;
            self.check(&next)?;
        }
        Err(Error::Unavailable(format!("{} redirects more than {MOST_REDIRECTS} times", shown(url))))
    }

    /// The client for the origin of `url`. Every request goes through one, so this is where the reach is kept to.
    async fn client(&mut self, url: &Url) -> Result<Client, Error> {
        if let Some(client) = self.clients.get(&url.origin()) {
            return Ok(client.clone());
        }
        self.reach.check(url).await?;
        tls::install_tls_provider();
        let mut builder = Client::builder()
            .user_agent(concat!("evenkeel/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .dns_resolver(Resolver { host: url.host_str().unwrap_or_default().into(), reach: self.reach })
            .connect_timeout(CONNECT_TIME)
            .read_timeout(SILENCE);
        if address::is_loopback(url) {
            builder = builder.no_proxy();
        }
        let (credentials, is_home, is_tls) =
            (self.credentials.clone(), url.origin() == self.home, url.scheme() == "https");
        let built = blocking(move || {
            let failed = |why: String| Error::InvalidSource(format!("cannot set up TLS: {why}"));
            let builder = if is_tls {
                let config = tls::config(credentials.authorities()?, credentials.identity()?.filter(|_| is_home));
                builder.tls_backend_preconfigured(config.map_err(|error| failed(error.to_string()))?)
            } else {
                builder.tls_certs_only([])
            };
            builder.build().map_err(|error| failed(root_cause(&error)))
        });
        let client = built.await?;
        self.clients.insert(url.origin(), client.clone());
        Ok(client)
    }
}

/// Judges the addresses that a connection to `host` is really made to.
struct Resolver {
    host: String,
    reach: Reach,
}

impl dns::Resolve for Resolver {
    fn resolve(&self, name: dns::Name) -> dns::Resolving {
        // A client is for one origin, so any other name is that of the proxy in the operator's environment.
        let reach = if name.as_str().eq_ignore_ascii_case(&self.host) { self.reach } else { Reach::Anywhere };
        Box::pin(async move { Ok(Box::new(reach.resolve(name.as_str()).await?.into_iter()) as dns::Addrs) })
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

fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn std::error::Error + 'static)> {
    std::iter::successors(std::error::Error::source(error), |cause| cause.source())
}

fn root_cause(error: &reqwest::Error) -> String {
    causes(error).last().map_or("the request failed".into(), ToString::to_string)
}

fn unavailable(url: &Url, error: reqwest::Error) -> Error {
    if let Some(refusal) = causes(&error).find_map(|cause| cause.downcast_ref::<Refusal>()) {
        return refusal.clone().into();
    }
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

/// The response's body, if it has at most `limit` bytes. It stays charged to the current arena.
pub async fn body(mut response: Response, limit: usize) -> Result<Vec<u8>, Error> {
    let url = response.url().clone();
    let too_large = || Error::Limit(format!("{} is larger than the limit of {} MiB", shown(&url), limit >> 20));
    let announced = usize::try_from(response.content_length().unwrap_or(0)).ok().filter(|&length| length <= limit);
    let mut bytes = Vec::with_capacity(announced.ok_or_else(too_large)?);
    let is_announced = bytes.capacity() > 0;
    while let Some(chunk) = response.chunk().await.map_err(|error| unavailable(&url, error))? {
        if bytes.len() + chunk.len() > limit {
            return Err(too_large());
        }
        // Only the pages that have been written take memory. A buffer that grows is copied, so it counts twice.
        Arena::current().hold(if is_announced { chunk.len() } else { 2 * chunk.len() }).await?;
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}
