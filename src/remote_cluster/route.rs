//! The addresses that a kubeconfig names, and whether its resource may use them.

use http::Uri;
use url::Url;

use crate::addresses::{Allowed, Reach, Trust};
use crate::cluster::Kubeconfig;
use crate::failure::{Failure, Reason};

pub(super) struct Route {
    /// The server, and the proxy if the kubeconfig names one.
    named: Vec<Url>,
    reach: Reach,
    is_through_operators_proxy: bool,
}

impl Route {
    /// Fails if an address is refused for how it is written.
    pub fn of(kubeconfig: &Kubeconfig, allowed: &Allowed, trust: Trust) -> Result<Self, Failure> {
        let Kubeconfig { config, names_proxy } = kubeconfig;
        let reach = allowed.reach(trust);
        let mut named = vec![url_of(&config.cluster_url)?];
        if *names_proxy && let Some(proxy) = &config.proxy_url {
            named.push(url_of(proxy)?);
        }
        for url in &named {
            allowed.check(url)?;
            reach.check_spelling(url)?;
        }
        Ok(Self { named, reach, is_through_operators_proxy: config.proxy_url.is_some() && !*names_proxy })
    }

    /// Where the connection itself may go. The operator's own proxy may well be a sidecar.
    pub fn reach_of_connection(&self) -> Reach {
        if self.is_through_operators_proxy { Reach::Anywhere } else { self.reach }
    }

    /// Fails if an address is refused for what it resolves to now.
    pub async fn check(&self) -> Result<(), Failure> {
        for url in &self.named {
            self.reach.check(url).await?;
        }
        Ok(())
    }
}

/// The URL is put together from the parts that the connection uses, because two parsers may split one text differently.
fn url_of(address: &Uri) -> Result<Url, Failure> {
    let scheme = address.scheme_str().unwrap_or_default();
    let host = address.host().unwrap_or_default();
    let port = address.port_u16().map(|port| format!(":{port}")).unwrap_or_default();
    let url = Url::parse(&format!("{scheme}://{host}{port}{}", address.path()));
    url.map_err(|error| Failure::new(Reason::KubeConfigInvalid, format!("one of its addresses is malformed: {error}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_server_and_the_proxy_are_both_judged() {
        const SERVER: &str = "https://edge.example.com:6443";
        const LOCAL: &str = "socks5://me:canary@127.1:1080";
        let list = ["https://edge.example.com:6443", "socks5://127.1:1080"];
        for (server, proxy, listed, trust, is_allowed) in [
            (SERVER, None, &list[..0], Trust::Untrusted, true),
            ("https://[::ffff:127.0.0.1]", None, &list[..0], Trust::Untrusted, false),
            ("https://edge.example.com@0x7f.1", None, &list[..0], Trust::Untrusted, false),
            ("https://localhost", Some("http://proxy.example.com"), &list[..0], Trust::Untrusted, false),
            (SERVER, Some(LOCAL), &list[..0], Trust::Untrusted, false),
            (SERVER, Some(LOCAL), &list[..0], Trust::Trusted, true),
            (SERVER, Some(LOCAL), &list[..], Trust::Untrusted, true),
            (SERVER, Some(LOCAL), &list[..1], Trust::Trusted, false),
            (SERVER, Some(LOCAL), &list[1..], Trust::Untrusted, false),
        ] {
            let mut config = kube::Config::new(server.parse().unwrap());
            config.proxy_url = proxy.map(|proxy| proxy.parse().unwrap());
            let allowed = Allowed::new(&Vec::from_iter(listed.iter().map(|entry| entry.to_string())));
            let refusal = Route::of(&Kubeconfig { config, names_proxy: proxy.is_some() }, &allowed, trust).err();
            assert_eq!(refusal.is_none(), is_allowed, "{server} {proxy:?} {listed:?}");
            assert!(
                refusal.is_none_or(|it| it.reason == Reason::RepositoryNotAllowed && !it.message.contains("canary"))
            );
        }
    }
}
