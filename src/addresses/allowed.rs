//! The list of `--allowed-repositories`.

use percent_encoding::percent_decode_str;
use url::Url;

use super::reach::Reach;
use super::refusal::{Refusal, host_and_port, shown};

const SCHEMES: [&str; 5] = ["https", "http", "oci", "socks5", "socks5h"];

/// Whether the one who has named an address may use the operator's own place in the network.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trust {
    Trusted,
    Untrusted,
}

/// The addresses that `--allowed-repositories` names, each with all that lies under it.
pub struct Allowed(Option<Vec<Url>>);

impl Allowed {
    /// With no prefixes, every address passes [`Self::check`]. A malformed one allows nothing.
    pub fn new(prefixes: &[String]) -> Self {
        let given: Vec<_> = prefixes.iter().filter(|prefix| !prefix.trim().is_empty()).collect();
        let readable = given.iter().filter_map(|prefix| {
            read_prefix(prefix)
                .inspect_err(|why| tracing::warn!("an entry of --allowed-repositories is ignored, because it {why}"))
                .ok()
        });
        Self(Some(readable.collect()).filter(|_| !given.is_empty()))
    }

    pub fn check(&self, url: &Url) -> Result<(), Refusal> {
        match &self.0 {
            Some(prefixes) if !prefixes.iter().any(|prefix| covers(prefix, url)) => Err(Refusal::Unlisted(shown(url))),
            _ => Ok(()),
        }
    }

    /// Where an address that has passed [`Self::check`] may lead. If there is a list, the administrator has named it.
    pub fn reach(&self, trust: Trust) -> Reach {
        if trust == Trust::Untrusted && self.0.is_none() { Reach::NothingLocal } else { Reach::Anywhere }
    }
}

/// The prefix, ending in a slash.
fn read_prefix(text: &str) -> Result<Url, String> {
    let mut url = Url::parse(text.trim()).map_err(|error| format!("is malformed: {error}"))?;
    if !SCHEMES.contains(&url.scheme()) || url.host_str().is_none_or(str::is_empty) {
        return Err(format!("needs a host, and one of the schemes {}", SCHEMES.join(", ")));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err("holds credentials".into());
    }
    url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
    Ok(url)
}

fn covers(prefix: &Url, url: &Url) -> bool {
    // Some servers decode an escaped slash, or drop what follows a semicolon, before they resolve `..`.
    let climbs = percent_decode_str(url.path()).decode_utf8_lossy().split(['/', '\\', ';']).any(|part| part == "..");
    prefix.scheme() == url.scheme()
        && host_and_port(prefix) == host_and_port(url)
        && format!("{}/", url.path()).starts_with(prefix.path())
        && !climbs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_ends_at_a_boundary_of_the_url() {
        let allowed = Allowed::new(&["https://charts.example.com/team".into(), "oci://Registry.example.com".into()]);
        for (url, expected) in [
            ("https://charts.example.com/team", true),
            ("https://CHARTS.example.com:443/team/web-1.tgz?x=1", true),
            ("oci://registry.example.com/any/web", true),
            ("https://charts.example.com/team-b/index.yaml", false),
            ("https://charts.example.com.other.example/team/", false),
            ("https://charts.example.com@other.example/team/", false),
            ("https://charts.example.com:8443/team/", false),
            ("http://charts.example.com/team/", false),
            ("https://charts.example.com/team/../other/", false),
            ("https://charts.example.com/team/..%2Fother/", false),
            ("https://charts.example.com/team/..;/other/", false),
            ("https://registry.example.com/any/", false),
        ] {
            assert_eq!(allowed.check(&url.parse().unwrap()).is_ok(), expected, "{url}");
        }
    }

    #[test]
    fn a_list_of_only_malformed_prefixes_allows_nothing() {
        let url = "https://charts.example.com/".parse().unwrap();
        assert!(Allowed::new(&[]).check(&url).is_ok());
        assert!(Allowed::new(&["charts.example.com".into()]).check(&url).is_err());
    }

    #[test]
    fn a_proxy_is_listed_without_its_login() {
        let allowed = Allowed::new(&["socks5://proxy.example.com:1080".into()]);
        let check = |url: &str| allowed.check(&url.parse().unwrap());
        assert_eq!(check("socks5://me:canary@proxy.example.com:1080"), Ok(()));
        let unlisted = Refusal::Unlisted("socks5://proxy.example.com:1081".into());
        assert_eq!(check("socks5://me:canary@proxy.example.com:1081"), Err(unlisted));
    }
}
