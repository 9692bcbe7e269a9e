//! URLs of repositories: which are valid, and how they are shown.

use std::net::IpAddr;

use url::Url;

pub use crate::addresses::{host_and_port, shown};
use crate::source::Error;

/// A repository's address, ending in a slash.
pub fn parse(text: &str) -> Result<Url, Error> {
    let invalid = |why: &str| Error::InvalidSource(format!("the repository's URL {why}"));
    let mut url = Url::parse(text.trim()).map_err(|error| invalid(&format!("is malformed: {error}")))?;
    if !matches!(url.scheme(), "https" | "http" | "oci") || url.host_str().is_none_or(str::is_empty) {
        return Err(invalid("must start with https://, http:// or oci://"));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(invalid("holds credentials: put them in a Secret, and name it in secretRef"));
    }
    url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
    url.set_fragment(None);
    Ok(url)
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}
