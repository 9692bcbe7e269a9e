//! Why a source gives no chart. No message holds credentials, a URL's query, or anything from a response's body.

use crate::addresses::Refusal;
use crate::failure::{Failure, Reason};
use crate::{chart, memory};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The source answered, and has no such chart or version.
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    InvalidChart(String),
    #[error("{0}")]
    DigestMismatch(String),
    #[error("{0}")]
    VersionMismatch(String),
    /// The repository's address, its Secret or an address that it gives cannot be used.
    #[error("{0}")]
    InvalidSource(String),
    #[error(transparent)]
    NotAllowed(#[from] Refusal),
    #[error("{0}")]
    Unauthorized(String),
    /// No answer, or one that isn't the source's own, such as a web page. It says nothing about what the source holds.
    #[error("{0}")]
    Unavailable(String),
    #[error("{0}")]
    Limit(String),
}

impl Error {
    pub fn reason(&self) -> Reason {
        match self {
            Self::NotFound(_) => Reason::ChartNotFound,
            Self::InvalidChart(_) => Reason::ChartInvalid,
            Self::DigestMismatch(_) => Reason::DigestMismatch,
            Self::VersionMismatch(_) => Reason::VersionMismatch,
            Self::InvalidSource(_) => Reason::SourceInvalid,
            Self::NotAllowed(_) => Reason::RepositoryNotAllowed,
            Self::Unauthorized(_) => Reason::SourceUnauthorized,
            Self::Unavailable(_) => Reason::SourceUnavailable,
            Self::Limit(_) => Reason::LimitExceeded,
        }
    }

    /// Whether it may go away with no change to the resource or the chart, so that an early retry is worth it.
    pub fn is_passing(&self) -> bool {
        matches!(self, Self::Unauthorized(_) | Self::Unavailable(_))
    }

    /// For an address that must exist, where a 404 shows a fault of the server and not that a chart is missing.
    pub(super) fn missing_is_outage(self) -> Self {
        match self {
            Self::NotFound(message) => Self::Unavailable(message),
            other => other,
        }
    }

    pub(super) fn in_chart(place: impl std::fmt::Display, error: &chart::Error) -> Self {
        let message = format!("{place}: {error}");
        if error.kind() == chart::ErrorKind::Limit { Self::Limit(message) } else { Self::InvalidChart(message) }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(error.reason(), error)
    }
}

impl From<memory::Error> for Error {
    fn from(error: memory::Error) -> Self {
        Self::Limit(error.to_string())
    }
}
