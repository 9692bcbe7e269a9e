//! A request that failed, and what the server meant by it.

use std::error::Error as _;

use kube::core::Status;

use crate::failure::{Failure, Reason};
use crate::message::{ValueFree, value_free};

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
    /// No repeat would mend it, as when an account's name has a line break.
    #[error("the request can't be made: {0}")]
    Malformed(http::Error),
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

/// The server's words for a field that can't change. They are only a hint: applying finds such a field by trial.
const IMMUTABLE: [&str; 6] =
    ["immutable", "updates to ", "may not change", "may not be changed", "cannot change", "cannot be changed"];

/// Each refused field with the complaint about it, without the objects that the server quotes: a pod template may hold
/// secrets.
fn causes(status: &Status) -> Vec<(&str, &str)> {
    let causes = status.details.iter().flat_map(|details| &details.causes).filter(|cause| !cause.field.is_empty());
    causes
        .map(|cause| match cause.message.rsplit_once("}: ").filter(|_| cause.message.starts_with("Invalid value: ")) {
            Some((_, complaint)) => (cause.field.as_str(), complaint),
            // The refusal of a change to a Pod goes on with a diff of its spec.
            None => (cause.field.as_str(), cause.message.lines().next().unwrap_or_default()),
        })
        .collect()
}

/// A refused field as far as the first item that the server names by its content, as in `.spec.args[="VALUE"]`.
fn without_item_values(field: &str) -> ValueFree {
    let before_content = field.split_once('=').map(|(start, _)| start.rsplit_once('[').map_or(start, |(list, _)| list));
    ValueFree::vouched(before_content.unwrap_or(field))
}

fn describe(status: &Status) -> String {
    let described: Vec<_> = causes(status).iter().map(|(field, complaint)| format!("{field}: {complaint}")).collect();
    if status.code == 422 && !described.is_empty() { described.join("; ") } else { status.message.clone() }
}

impl ApiError {
    pub(super) fn status(&self) -> Option<&Status> {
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
        self.says(500, &["failed to create typed patch object", "failed to convert new object ("])
    }

    /// Whether an apply failed over what is stored: it doesn't fit the schema of this version, or the outcome doesn't fit
    /// that of a version in which some manager once wrote.
    pub fn is_of_another_version(&self) -> bool {
        let phrases = [
            "failed to create typed live object",
            "failed to convert old object: ",
            "failed to convert new object: ",
            "failed to prune fields",
        ];
        self.says(500, &phrases)
    }

    /// Whether the server's own validation refused the object.
    pub fn is_invalid(&self) -> bool {
        self.code() == Some(422) && !self.says(422, &NOT_THE_OBJECTS_FAULT)
    }

    /// Each field that the server has refused, spelt as in `spec.ports[0].name`, with its complaint.
    pub fn causes(&self) -> Vec<(&str, &str)> {
        self.status().map(causes).unwrap_or_default()
    }

    /// The error without the server's words, which may quote the object. Only RBAC's refusal is repeated.
    pub fn value_free(&self) -> ValueFree {
        let is_of_rbac = self.says(403, &["is forbidden: User \""]) && !self.says(403, &NOT_THE_OBJECTS_FAULT);
        let Some(status) = self.status().filter(|_| !is_of_rbac) else { return ValueFree::vouched(self) };
        let fields = Vec::from_iter(causes(status).into_iter().map(|(field, _)| without_item_values(field)));
        if fields.is_empty() {
            return value_free!("the API server answered with the code {}", status.code);
        }
        value_free!("the API server refused {}", ValueFree::some_of(fields, ", "))
    }

    pub fn sounds_immutable(&self) -> bool {
        // A complaint quotes the refused value, which may hold any word.
        let says_so = |words: &str| words.split('"').step_by(2).any(|own| IMMUTABLE.iter().any(|p| own.contains(p)));
        self.status().is_some_and(|status| status.code == 422 && says_so(&describe(status)))
    }

    /// The server's words, if a ResourceQuota refused the object.
    pub fn exceeded_quota(&self) -> Option<&str> {
        Some(self.status().filter(|status| status.code == 403)?.message.split_once("exceeded quota: ")?.1)
    }
}

impl From<kube::Error> for ApiError {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Self::Answered(status),
            kube::Error::HttpError(error) => Self::Malformed(error),
            // The outer errors say only that a connection has failed, and the innermost one says why.
            other => match std::iter::successors(other.source(), |&cause| cause.source()).skip(1).last() {
                Some(cause) => Self::Unanswered(format!("{other}: {cause}")),
                None => Self::Unanswered(other.to_string()),
            },
        }
    }
}

impl From<ApiError> for Failure {
    fn from(error: ApiError) -> Self {
        let reason = match error.code() {
            _ if matches!(error, ApiError::Limit(_)) => Reason::LimitExceeded,
            _ if matches!(error, ApiError::Malformed(_)) => Reason::InvalidSpec,
            _ if error.is_untypeable() || error.is_of_another_version() => Reason::SchemaMismatch,
            _ if error.sounds_immutable() => Reason::ImmutableField,
            _ if error.is_invalid() => Reason::ObjectInvalid,
            _ if error.lacks_right() => Reason::Forbidden,
            _ if error.is_missing_namespace() => Reason::NamespaceGone,
            _ if error.says(500, &["failed calling webhook"]) => Reason::WebhookFailed,
            None | Some(401 | 404 | 408 | 409 | 410 | 429 | 500..) => Reason::ApiUnavailable,
            Some(_) => Reason::Denied,
        };
        Self::new(reason, &error).told_as(error.value_free())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refused_field_is_named_without_the_content_of_an_item() {
        for (field, expected) in [
            ("spec.ports[0].name", "spec.ports[0].name"),
            (r#".spec.args[="token=[hunter2]"]"#, ".spec.args"),
            (r#".spec.hosts[0].aliases[ip="10.0.0.1"].name"#, ".spec.hosts[0].aliases"),
        ] {
            assert_eq!(without_item_values(field).as_str(), expected);
        }
    }
}
