//! A client whose connections we make ourselves.
//!
//! The client that `kube` builds takes no resolver, so it can't be kept from an address. It also sends no login to a
//! SOCKS proxy, lets each connection's buffer grow to 400 KiB, and holds the end of a request back until the server has
//! acknowledged the rest.

use std::time::Duration;

use base64::prelude::*;
use http::{HeaderValue, Uri};
use hyper::rt::{Read, Write};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::dns::Name;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connection, HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::{Body, ConfigExt};
use percent_encoding::percent_decode_str;
use tokio::time::timeout;
use tower::{BoxError, Service, ServiceBuilder, ServiceExt, service_fn};

use crate::addresses::Reach;

const SOCKS_PORT: u16 = 1080;
/// What one connection reads ahead, and so the longest that an answer's headers may be.
const BUFFER: usize = 64 << 10;

/// `reach` holds for the name that is connected to, which is the proxy's if there is one. The caller has judged its
/// spelling.
pub(super) fn build(config: &kube::Config, reach: Reach) -> Result<kube::Client, kube::Error> {
    let resolver = service_fn(move |name: Name| async move { reach.resolve(name.as_str()).await.map(Vec::into_iter) });
    let mut tcp = HttpConnector::new_with_resolver(resolver);
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    // The connector divides this time among the addresses of a name.
    tcp.set_connect_timeout(config.connect_timeout);
    let Some(proxy) = &config.proxy_url else { return over(config, tcp) };
    match proxy.scheme_str() {
        Some("socks5" | "socks5h") => over(config, socks(proxy, tcp)?),
        Some("https") => over(config, tunnel(proxy, config.rustls_https_connector_with_connector(tcp)?)?),
        Some("http") => over(config, tunnel(proxy, tcp)?),
        // The address is left out of the message, because it may have a password.
        _ => Err(kube::Error::Service("a proxy's address must begin with https, http, socks5 or socks5h".into())),
    }
}

struct Login {
    user: String,
    password: String,
}

fn login_in(proxy: &Uri) -> Option<Login> {
    let (login, _) = proxy.authority()?.as_str().rsplit_once('@')?;
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    Some(Login { user: decode(user), password: decode(password) })
}

fn socks<C>(proxy: &Uri, connector: C) -> Result<SocksV5<C>, kube::Error> {
    let authority = format!("{}:{}", proxy.host().unwrap_or_default(), proxy.port_u16().unwrap_or(SOCKS_PORT));
    let address = Uri::builder().scheme("socks5").authority(authority).path_and_query("/").build();
    let socks = SocksV5::new(address.map_err(kube::Error::HttpError)?, connector);
    Ok(match login_in(proxy) {
        Some(Login { user, password }) => socks.with_auth(user, password),
        None => socks,
    })
}

fn tunnel<C>(proxy: &Uri, connector: C) -> Result<Tunnel<C>, kube::Error> {
    let tunnel = Tunnel::new(proxy.clone(), connector);
    let Some(Login { user, password }) = login_in(proxy) else { return Ok(tunnel) };
    let header = HeaderValue::try_from(format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))));
    Ok(tunnel.with_auth(header.map_err(|error| kube::Error::HttpError(error.into()))?))
}

fn over<C>(config: &kube::Config, connector: C) -> Result<kube::Client, kube::Error>
where
    C: Service<Uri> + Clone + Send + Sync + 'static,
    C::Response: Connection + Read + Write + Send + Unpin + 'static,
    C::Future: Send + 'static,
    C::Error: Into<BoxError>,
{
    let tls = config.rustls_https_connector_with_connector(connector)?;
    let limit = config.connect_timeout.unwrap_or(Duration::MAX);
    // The limit covers the lookup, the proxy and the handshake. One stalled connection then fails its own request, before the
    // time limit of that request has all connections given up.
    let connect = service_fn(move |address: Uri| {
        let connecting = timeout(limit, tls.clone().oneshot(address));
        Box::pin(async { connecting.await.unwrap_or_else(|_| Err("connecting has timed out".into())) })
    });
    let http = Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .http1_max_buf_size(BUFFER)
        .build::<_, Body>(connect);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(http);
    Ok(kube::Client::new(service, &config.default_namespace))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::ApiError;

    fn config_for(address: &str) -> kube::Config {
        let mut config = kube::Config::new(address.parse().unwrap());
        config.accept_invalid_certs = true;
        config
    }

    #[tokio::test]
    async fn a_handshake_that_stalls_ends_at_the_limit_for_connecting() {
        let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let mut config = config_for(&format!("https://{}", silent.local_addr().unwrap()));
        config.connect_timeout = Some(Duration::from_millis(500));
        let client = build(&config, Reach::Anywhere).unwrap();
        let answer = timeout(Duration::from_secs(30), client.send(http::Request::new(Body::empty()))).await.unwrap();
        let message = ApiError::from(answer.err().unwrap()).to_string();
        assert!(message.ends_with("connecting has timed out"), "{message}");
    }

    #[tokio::test]
    async fn an_unknown_kind_of_proxy_is_refused_without_its_password() {
        let mut config = config_for("https://127.0.0.1:1");
        config.proxy_url = Some("ftp://me:canary@127.0.0.1:2".parse().unwrap());
        let message = build(&config, Reach::Anywhere).err().unwrap().to_string();
        assert!(message.contains("must begin with") && !message.contains("canary"), "{message}");
    }
}
