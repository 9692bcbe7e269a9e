//! Why a manifest can't be post-rendered. No message quotes a value.

use std::fmt::Display;

use crate::manifest::pattern::PatternError;
use crate::{memory, yaml};

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    is_limit: bool,
}

impl Error {
    pub(super) fn new(message: impl ToString) -> Self {
        Self { message: message.to_string(), is_limit: false }
    }

    pub(super) fn limit(message: impl ToString) -> Self {
        Self { is_limit: true, ..Self::new(message) }
    }

    pub(super) fn about(self, subject: impl Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }

    pub fn is_limit(&self) -> bool {
        self.is_limit
    }
}

impl From<memory::Error> for Error {
    fn from(error: memory::Error) -> Self {
        Self::limit(error)
    }
}

impl From<PatternError> for Error {
    fn from(error: PatternError) -> Self {
        Self { is_limit: error.is_limit(), ..Self::new(error) }
    }
}

impl From<yaml::Error> for Error {
    fn from(error: yaml::Error) -> Self {
        Self { is_limit: error.is_limit(), ..Self::new(error) }
    }
}
