//! Why an address is refused, and how a message shows it.

use url::Url;

use crate::failure::{Failure, Reason};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("{0} is not among the operator's --allowed-repositories")]
    Unlisted(String),
    #[error(
        "{0} leads to a loopback or link-local address, which a resource in an untrusted namespace may use only if \
         the operator's --allowed-repositories lists it"
    )]
    Local(String),
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::new(Reason::RepositoryNotAllowed, refusal)
    }
}

/// A URL for messages. Its login and its query are left out, because a query may hold a signature or a token.
pub fn shown(url: &Url) -> String {
    format!("{}://{}{:.300}", url.scheme(), host_and_port(url), url.path())
}

pub fn host_and_port(url: &Url) -> String {
    url[url::Position::BeforeHost..url::Position::AfterPort].to_lowercase()
}
