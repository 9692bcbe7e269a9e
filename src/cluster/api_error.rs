//! A request that failed, and what the server meant by it.

use kube::core::Status;

use crate::failure::{Failure, Reason};

/// The server also calls an object invalid for these causes, which lie outside the object: a verdict of admission, an
/// address that is in use, and a failed test in a JSON patch.
const NOT_THE_OBJECTS_FAULT: [&str; 5] = [
    "ValidatingAdmissionPolicy",
    "admission webhook",
    "already allocated",
    "failed to allocate",
    "server rejected our",
];

#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    #[error("{}", describe(.0))]
    Answered(Box<Status>),
    /// Whether a write took effect is unknown.
    #[error("no answer from the API server: {0}")]
    Unanswered(String),
    #[error("this replica doesn't hold the Lease")]
    Fenced,
    #[error("{0}")]
    Limit(String),
}

impl From<crate::memory::Error> for ApiError {
    fn from(error: crate::memory::Error) -> Self {
        Self::Limit(error.to_string())
    }
}

/// The server's message, without the values that it quotes from a refused object: a pod template may hold secrets.
fn describe(status: &Status) -> String {
    let causes = status.details.iter().flat_map(|details| &details.causes).filter(|cause| !cause.field.is_empty());
    let described: Vec<String> = causes
        .map(|cause| match cause.message.rsplit_once("}: ").filter(|_| cause.message.starts_with("Invalid value: ")) {
            Some((_, complaint)) => format!("{}: {complaint}", cause.field),
            None => format!("{}: {}", cause.field, cause.message),
        })
        .collect();
    if status.code == 422 && !described.is_empty() { described.join("; ") } else { status.message.clone() }
}

impl ApiError {
    fn status(&self) -> Option<&Status> {
        if let Self::Answered(status) = self { Some(status) } else { None }
    }

    pub fn code(&self) -> Option<u16> {
        self.status().map(|status| status.code)
    }

    /// Whether the answer has this code and one of these phrases. The server tells some causes apart in words only.
    pub fn says(&self, code: u16, phrases: &[&str]) -> bool {
        self.status().is_some_and(|status| status.code == code && phrases.iter().any(|p| status.message.contains(p)))
    }

    /// Whether the server says that this very object doesn't exist. A 404 that names none comes from a proxy, or from a
    /// server that doesn't serve the kind yet.
    pub fn is_absent(&self) -> bool {
        let names_one = |status: &Status| status.details.as_ref().is_some_and(|details| !details.name.is_empty());
        self.status().is_some_and(|status| status.code == 404 && names_one(status))
    }

    pub fn is_missing_namespace(&self) -> bool {
        self.says(404, &["namespaces \""])
    }

    pub fn is_conflict(&self) -> bool {
        self.code() == Some(409)
    }

    /// Whether this is RBAC's refusal, which names the account and the right.
    pub fn lacks_right(&self) -> bool {
        self.says(403, &["\" cannot "])
    }

    /// Whether the object doesn't fit its kind's schema, which server-side apply answers with a 500.
    pub fn is_untypeable(&self) -> bool {
        self.says(500, &["failed to create typed patch object", "failed to convert new object"])
    }

    pub fn is_immutable(&self) -> bool {
        let phrases = ["immutable", "updates to statefulset spec", "may not change", "cannot change roleRef"];
        self.says(422, &phrases) || self.says(422, &["Forbidden: updates to "])
    }
}

impl From<kube::Error> for ApiError {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Self::Answered(status),
            other => Self::Unanswered(other.to_string()),
        }
    }
}

impl From<ApiError> for Failure {
    fn from(error: ApiError) -> Self {
        let reason = match error.code() {
            _ if matches!(error, ApiError::Limit(_)) => Reason::LimitExceeded,
            _ if error.is_untypeable() => Reason::SchemaMismatch,
            _ if error.is_immutable() => Reason::ImmutableField,
            Some(422) if !error.says(422, &NOT_THE_OBJECTS_FAULT) => Reason::ObjectInvalid,
            _ if error.lacks_right() => Reason::Forbidden,
            _ if error.is_missing_namespace() => Reason::NamespaceGone,
            _ if error.says(500, &["failed calling webhook"]) => Reason::WebhookFailed,
            None | Some(401 | 404 | 408 | 409 | 410 | 429 | 500..) => Reason::ApiUnavailable,
            Some(_) => Reason::Denied,
        };
        Self::new(reason, error)
    }
}
