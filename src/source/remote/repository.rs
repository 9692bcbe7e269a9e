//! A repository as a release names it.

use std::fmt;
use std::time::Duration;

use super::address;
use super::credentials::Credentials;
use crate::addresses::{Reach, Trust};
use crate::memory::Arena;

#[derive(Clone)]
pub struct Repository {
    pub url: String,
    pub credentials: Credentials,
    /// How long an answer of the repository is good for.
    pub interval: Duration,
    /// It also holds for every address that the repository leads to.
    pub trust: Trust,
}

impl fmt::Debug for Repository {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let url = address::parse(&self.url).map(|url| address::shown(&url)).unwrap_or_default();
        f.debug_struct("Repository").field("url", &url).field("interval", &self.interval).finish_non_exhaustive()
    }
}

/// What is polled as one: a Helm repository, or one chart's place in a registry, with one set of credentials. It is
/// part of every key in the cache, so a chart is served only to those whose credentials fetched it, and who may
/// reach as far as that fetch could.
#[derive(PartialEq, Eq, Hash)]
pub struct Source {
    pub url: url::Url,
    /// For a registry, the chart's name.
    pub chart: Option<String>,
    pub credentials: Credentials,
    pub reach: Reach,
}

impl Source {
    /// The memory for one transfer. What the transfer leaves behind counts against the cache's capacity instead.
    pub fn arena(&self) -> Arena {
        Arena::open(&address::host_and_port(&self.url))
    }
}
