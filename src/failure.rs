//! Why work stopped, what status says of that, and when the work is tried again.

use std::fmt;

use crate::api::status::{RECONCILING, STALLED, Truth};
use crate::manifest::ObjectKey;
use crate::memory;

/// Every reason for which a release isn't as its spec asks. [`Reason::handling`] says what follows from each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    InvalidSpec,
    ReferenceNotFound,
    ValuesInvalid,
    ChartNotFound,
    ChartInvalid,
    DigestMismatch,
    SourceInvalid,
    RepositoryNotAllowed,
    SourceUnauthorized,
    SourceUnavailable,
    /// The source has been asked for the chart, and has yet to answer.
    ChartPending,
    /// The object that is to offer the chart doesn't exist.
    SourceNotFound,
    /// The object that is to offer the chart has no current artifact.
    SourceNotReady,
    /// An artifact's tag is a version, and not that of its chart.
    VersionMismatch,
    KubeConfigNotFound,
    KubeConfigInvalid,
    AccessDenied,
    /// The resource asks for something that the operator doesn't do.
    UnsupportedField,
    /// A try has failed, and the plan has set the time of the next.
    Retrying,
    RetriesExceeded,
    MissingRollbackTarget,
    InvalidExpression,
    /// An object failed while its revision waited for it.
    Unhealthy,
    TestFailed,
    KubeVersionUnsupported,
    RenderFailed,
    /// The chart's output was found to be malformed before anything was written.
    InvalidManifest,
    UnknownKind,
    LimitExceeded,
    /// A later version of the operator wrote the pin.
    UnknownFormat,
    /// The release, or one of its objects, belongs to someone else.
    Conflict,
    /// A check before the first write found a namespace missing.
    NamespaceNotFound,
    /// A write was refused because its namespace is missing.
    NamespaceGone,
    /// A write was refused because the object doesn't fit its kind's schema.
    SchemaMismatch,
    /// A write was refused because the object itself is invalid.
    ObjectInvalid,
    /// A write was refused by admission, by a quota, or for another cause outside the manifest.
    Denied,
    ImmutableField,
    Forbidden,
    HookFailed,
    Timeout,
    WebhookFailed,
    /// The API server gave no usable answer, so nothing was learnt about the release.
    ApiUnavailable,
    InternalError,
    DependencyCycle,
    RolledBack,
    ChurnDetected,
    Progressing,
    DependencyNotReady,
    OperationInProgress,
    Suspended,
    /// The upgrade waits for an approval or a window.
    UpgradePending,
}

/// When failed work is tried again. `plan::retry` has the gaps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Retry {
    /// The fault is transient, such as a time-out, an outage or a lost race. It is no verdict on the release.
    Soon,
    /// The request was refused, and something that the operator doesn't watch may change that.
    Later,
    /// The manifest is at fault, although a person may yet clear the way for it.
    Rarely,
    /// Only a change that the operator watches for can help, so there is no timed retry.
    OnChange,
}

/// What follows from a [`Reason`].
pub struct Handling {
    /// The reason in conditions and Events. These names are public.
    pub name: &'static str,
    /// The condition that is true meanwhile, while `Reconciled` is false.
    pub condition: Option<&'static str>,
    pub ready: Truth,
    pub retry: Retry,
}

impl Reason {
    /// The one mapping from a failure to its condition and its retry.
    pub fn handling(self) -> Handling {
        let row = |name, condition, retry| Handling { name, condition: Some(condition), ready: Truth::False, retry };
        match self {
            Self::InvalidSpec => row("InvalidSpec", STALLED, Retry::OnChange),
            Self::ReferenceNotFound => row("ReferenceNotFound", STALLED, Retry::OnChange),
            Self::ValuesInvalid => row("ValuesInvalid", STALLED, Retry::OnChange),
            Self::ChartNotFound => row("ChartNotFound", STALLED, Retry::OnChange),
            Self::ChartInvalid => row("ChartInvalid", STALLED, Retry::OnChange),
            Self::DigestMismatch => row("DigestMismatch", STALLED, Retry::OnChange),
            Self::SourceInvalid => row("SourceInvalid", STALLED, Retry::OnChange),
            Self::RepositoryNotAllowed => row("RepositoryNotAllowed", STALLED, Retry::OnChange),
            Self::KubeVersionUnsupported => row("KubeVersionUnsupported", STALLED, Retry::OnChange),
            Self::RenderFailed => row("RenderFailed", STALLED, Retry::OnChange),
            Self::InvalidManifest => row("InvalidManifest", STALLED, Retry::OnChange),
            Self::UnknownKind => row("UnknownKind", STALLED, Retry::OnChange),
            Self::LimitExceeded => row("LimitExceeded", STALLED, Retry::OnChange),
            Self::UnknownFormat => row("UnknownFormat", STALLED, Retry::OnChange),
            Self::Conflict => row("Conflict", STALLED, Retry::OnChange),
            Self::DependencyCycle => row("DependencyCycle", STALLED, Retry::OnChange),
            Self::RolledBack => row("RolledBack", STALLED, Retry::OnChange),
            Self::RetriesExceeded => row("RetriesExceeded", STALLED, Retry::OnChange),
            Self::ChurnDetected => row("ChurnDetected", STALLED, Retry::OnChange),
            // An operator that may not watch namespaces would never hear that one was created.
            Self::NamespaceNotFound => row("NamespaceNotFound", STALLED, Retry::Rarely),
            Self::SchemaMismatch => row("InvalidManifest", STALLED, Retry::Rarely),
            Self::ObjectInvalid => row("Rejected", STALLED, Retry::Rarely),
            Self::ImmutableField => row("ImmutableField", STALLED, Retry::Rarely),
            Self::InternalError => row("InternalError", STALLED, Retry::Rarely),
            // A source is retried by its poller, which wakes the releases when its answer changes.
            Self::SourceUnauthorized => row("SourceUnauthorized", RECONCILING, Retry::OnChange),
            Self::SourceUnavailable => row("SourceUnavailable", RECONCILING, Retry::OnChange),
            Self::SourceNotFound | Self::SourceNotReady => row("SourceNotReady", RECONCILING, Retry::OnChange),
            Self::VersionMismatch => row("ChartInvalid", STALLED, Retry::OnChange),
            Self::KubeConfigNotFound => row("ReferenceNotFound", STALLED, Retry::OnChange),
            Self::AccessDenied => row("AccessDenied", STALLED, Retry::OnChange),
            Self::UnsupportedField => row("UnsupportedField", STALLED, Retry::OnChange),
            Self::Retrying => row("Retrying", RECONCILING, Retry::OnChange),
            Self::MissingRollbackTarget => row("MissingRollbackTarget", STALLED, Retry::OnChange),
            Self::KubeConfigInvalid => row("KubeConfigInvalid", STALLED, Retry::OnChange),
            Self::InvalidExpression => row("InvalidCELExpression", STALLED, Retry::OnChange),
            Self::Unhealthy => row("Unhealthy", RECONCILING, Retry::Later),
            Self::TestFailed => row("TestFailed", STALLED, Retry::OnChange),
            Self::ChartPending => row("Progressing", RECONCILING, Retry::OnChange),

            Self::NamespaceGone => row("NamespaceNotFound", RECONCILING, Retry::Later),
            Self::Denied => row("Rejected", RECONCILING, Retry::Later),
            Self::Forbidden => row("Forbidden", RECONCILING, Retry::Later),
            Self::HookFailed => row("HookFailed", RECONCILING, Retry::Later),
            Self::Timeout => row("Timeout", RECONCILING, Retry::Later),
            Self::WebhookFailed => row("WebhookFailed", RECONCILING, Retry::Soon),
            Self::ApiUnavailable => {
                Handling { ready: Truth::Unknown, ..row("ApiUnavailable", RECONCILING, Retry::Soon) }
            }
            Self::Progressing => row("Progressing", RECONCILING, Retry::OnChange),
            Self::DependencyNotReady => row("DependencyNotReady", RECONCILING, Retry::OnChange),
            Self::OperationInProgress => row("OperationInProgress", RECONCILING, Retry::OnChange),
            Self::Suspended => Handling { condition: None, ..row("Suspended", STALLED, Retry::OnChange) },
            Self::UpgradePending => Handling { condition: None, ..row("UpgradePending", STALLED, Retry::OnChange) },
        }
    }

    pub fn name(self) -> &'static str {
        self.handling().name
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub reason: Reason,
    /// The cause in words. It is for people: no decision reads it.
    pub message: String,
    culprit: Option<Box<Culprit>>,
}

/// What a failure is about, for the decisions that need to know.
#[derive(Clone, Debug, PartialEq)]
pub enum Culprit {
    Object(ObjectKey),
    /// The JSON pointers of the values that break the chart's schema.
    Values(Vec<String>),
}

impl Failure {
    pub fn new(reason: Reason, message: impl ToString) -> Self {
        Self { reason, message: message.to_string(), culprit: None }
    }

    /// A failure that is expected to pass by itself, and that says nothing about the release.
    pub fn transient(message: impl ToString) -> Self {
        Self::new(Reason::ApiUnavailable, message)
    }

    /// A failure for input that can't be read. Its reason is `otherwise`, unless the input is past a limit.
    pub fn of_input(is_limit: bool, otherwise: Reason, error: impl ToString) -> Self {
        Self::new(if is_limit { Reason::LimitExceeded } else { otherwise }, error)
    }

    pub fn internal(error: impl ToString) -> Self {
        Self::new(Reason::InternalError, error)
    }

    pub fn retry(&self) -> Retry {
        self.reason.handling().retry
    }

    pub fn is_outage(&self) -> bool {
        self.reason == Reason::ApiUnavailable
    }

    pub fn culprit(&self) -> Option<&Culprit> {
        self.culprit.as_deref()
    }

    pub fn caused_by(self, culprit: Culprit) -> Self {
        Self { culprit: Some(Box::new(culprit)), ..self }
    }

    /// Puts what was being worked on in front of the message.
    pub fn about(self, subject: impl fmt::Display) -> Self {
        self.map_message(|message| format!("{subject}: {message}"))
    }

    pub fn map_message(self, change: impl FnOnce(&str) -> String) -> Self {
        Self { message: change(&self.message), ..self }
    }
}

impl From<memory::Error> for Failure {
    fn from(error: memory::Error) -> Self {
        Self::new(Reason::LimitExceeded, error)
    }
}
