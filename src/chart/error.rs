//! Why a chart cannot be loaded or rendered.

use crate::{memory, template, yaml};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The chart is malformed, whatever the values.
    #[error("{0}")]
    Invalid(String),
    /// The values don't fit the chart.
    #[error("{0}")]
    Values(String),
    /// The values break a schema. Each of `pointers` names a value that does, within the values of its own chart.
    #[error("the values don't meet the chart's schema:{report}")]
    Schema { report: String, pointers: Vec<String> },
    #[error("the chart requires kubeVersion {required}, which Kubernetes {actual} does not meet")]
    KubeVersion { required: String, actual: String },
    #[error(transparent)]
    Template(#[from] template::Error),
    #[error("{0}")]
    Limit(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Invalid,
    Values,
    KubeVersion,
    Template,
    /// A `lookup` got no answer. The only kind that may pass by itself.
    Lookup,
    Limit,
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        match self {
            Error::Invalid(_) => ErrorKind::Invalid,
            Error::Values(_) | Error::Schema { .. } => ErrorKind::Values,
            Error::KubeVersion { .. } => ErrorKind::KubeVersion,
            Error::Limit(_) => ErrorKind::Limit,
            Error::Template(error) => match error.kind() {
                template::ErrorKind::Template => ErrorKind::Template,
                template::ErrorKind::Lookup => ErrorKind::Lookup,
                template::ErrorKind::Limit => ErrorKind::Limit,
            },
        }
    }

    /// Says which file or subchart the error is about.
    pub(super) fn within(self, place: &str) -> Self {
        match self {
            Error::Invalid(words) => Error::Invalid(format!("{place}: {words}")),
            Error::Limit(words) => Error::Limit(format!("{place}: {words}")),
            other => other,
        }
    }
}

impl From<yaml::Error> for Error {
    fn from(error: yaml::Error) -> Self {
        if error.is_limit() { Error::Limit(error.to_string()) } else { Error::Invalid(error.to_string()) }
    }
}

impl From<memory::Error> for Error {
    fn from(error: memory::Error) -> Self {
        Error::Limit(error.to_string())
    }
}
