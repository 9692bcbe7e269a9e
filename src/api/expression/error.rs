//! Why an expression gives no truth value. No message quotes a value, because the variables may hold secrets.

use std::fmt::Display;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    is_limit: bool,
}

impl Error {
    pub fn new(message: impl ToString) -> Self {
        Self { message: message.to_string(), is_limit: false }
    }

    pub fn limit(message: impl ToString) -> Self {
        Self { is_limit: true, ..Self::new(message) }
    }

    pub fn about(self, subject: impl Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }

    pub fn is_limit(&self) -> bool {
        self.is_limit
    }
}
