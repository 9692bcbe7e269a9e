//! Keeps a connection from the addresses that only the operator's own Pod or node can reach.
//!
//! Those are loopback, where sidecars listen without a login, and link-local, where clouds hand out the node's identity.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use url::Url;

use super::refusal::{Refusal, host_and_port};

/// Where only a proxy can resolve names, a lookup may never be answered.
const LOOKUP_TIME: Duration = Duration::from_secs(2);
/// An IPv6 address with one of these beginnings stands for the IPv4 address in its last 32 bits: the mapped form, the
/// compatible form, and that of NAT64.
const IPV4_PREFIXES: [[u16; 6]; 3] = [[0, 0, 0, 0, 0, 0xffff], [0; 6], [0x64, 0xff9b, 0, 0, 0, 0]];

/// Where a connection may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    Anywhere,
    NothingLocal,
}

impl Reach {
    /// Judges a host by its text. A connection to an IP address asks no resolver, so this must come before each one.
    pub fn check_spelling(self, url: &Url) -> Result<(), Refusal> {
        if self == Self::NothingLocal && is_spelt_local(url.host_str().unwrap_or_default()) {
            return Err(Refusal::Local(host_and_port(url)));
        }
        Ok(())
    }

    /// Judges a host by its text, and by what it resolves to now. That is all that can be known of a host that a proxy
    /// connects to, so one that can't be resolved passes. A direct connection must also use [`Self::resolve`].
    pub async fn check(self, url: &Url) -> Result<(), Refusal> {
        self.check_spelling(url)?;
        let Some(name) = url.domain().filter(|_| self == Self::NothingLocal) else { return Ok(()) };
        match tokio::time::timeout(LOOKUP_TIME, look_up(name)).await {
            Ok(Ok(addresses)) if has_local(&addresses) => Err(Refusal::Local(host_and_port(url))),
            _ => Ok(()),
        }
    }

    /// The addresses to connect to, with the port 0. They are judged here because a name can change its answer between
    /// any earlier check and the connection. The error is a [`Refusal`] or that of the lookup.
    pub async fn resolve(self, name: &str) -> Result<Vec<SocketAddr>, Box<dyn std::error::Error + Send + Sync>> {
        let addresses = look_up(name).await?;
        if self == Self::NothingLocal && has_local(&addresses) {
            return Err(Refusal::Local(name.into()).into());
        }
        Ok(addresses)
    }
}

async fn look_up(name: &str) -> io::Result<Vec<SocketAddr>> {
    Ok(tokio::net::lookup_host((name, 0)).await?.collect())
}

fn has_local(addresses: &[SocketAddr]) -> bool {
    addresses.iter().any(|address| is_local(address.ip()))
}

fn is_spelt_local(host: &str) -> bool {
    // The host of a URL with a scheme such as `socks5` is kept as it was written, so it is parsed once more.
    match url::Host::parse(host) {
        Ok(url::Host::Ipv4(address)) => is_local(address.into()),
        Ok(url::Host::Ipv6(address)) => is_local(address.into()),
        Ok(url::Host::Domain(name)) => name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        Err(_) => false,
    }
}

fn is_local(address: IpAddr) -> bool {
    match address {
        // Linux takes 0.0.0.0 for this very machine, and the rest of that network is no other machine's either.
        IpAddr::V4(address) => address.is_loopback() || address.is_link_local() || address.octets()[0] == 0,
        IpAddr::V6(address) => {
            let is_local_inside = embedded_ipv4(address).is_some_and(|inside| is_local(inside.into()));
            address.is_loopback() || address.is_unspecified() || address.is_unicast_link_local() || is_local_inside
        }
    }
}

fn embedded_ipv4(address: Ipv6Addr) -> Option<Ipv4Addr> {
    let has_prefix = IPV4_PREFIXES.iter().any(|prefix| address.segments().starts_with(prefix));
    let [.., a, b, c, d] = address.octets();
    has_prefix.then(|| Ipv4Addr::new(a, b, c, d))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_local_address_is_known_in_every_spelling() {
        let local = "127.0.0.1 127.255.0.9 127.1 0x7f.1 0177.0.0.1 2130706433 0x7F000001 127.0.0.1. %31%32%37.0.0.1 \
                     0.0.0.0 0 0.1.2.3 169.254.0.7 2851995655 [::1] [0:0:0:0:0:0:0:1] [::] [fe80::1] [febf::1] \
                     [::ffff:127.0.0.1] [::ffff:7f00:1] [::ffff:169.254.0.7] [::ffff:0.0.0.0] [::127.0.0.1] \
                     [64:ff9b::169.254.0.7] localhost LocalHost. app.localhost";
        let other = "10.0.0.1 192.0.2.1 128.0.0.1 169.253.0.1 [2001:db8::1] [2001:db8::7f00:1] [fd00::1] \
                     [::ffff:192.0.2.1] [64:ff9b::192.0.2.1] example.com localhost.example.com notlocalhost";
        for (hosts, is_refused) in [(local, true), (other, false)] {
            for host in hosts.split_whitespace() {
                for scheme in ["https", "oci", "socks5"] {
                    let url = format!("{scheme}://me@{host}:8443/").parse().unwrap();
                    assert_eq!(Reach::NothingLocal.check_spelling(&url).is_err(), is_refused, "{url}");
                    assert_eq!(Reach::Anywhere.check_spelling(&url), Ok(()));
                }
            }
        }
    }

    /// The system resolves these names without asking a server.
    #[tokio::test]
    async fn a_name_is_judged_by_what_it_resolves_to() {
        for name in ["localhost", "127.1", "::ffff:127.0.0.1"] {
            assert!(Reach::NothingLocal.resolve(name).await.unwrap_err().is::<Refusal>(), "{name}");
            assert!(!Reach::Anywhere.resolve(name).await.unwrap().is_empty());
        }
        assert!(Reach::NothingLocal.resolve("192.0.2.1").await.is_ok());
        assert!(has_local(&["192.0.2.1:0".parse().unwrap(), "[::1]:0".parse().unwrap()]));
    }
}
