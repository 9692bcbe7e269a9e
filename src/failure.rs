//! Why work stopped, what status says of that, and when the work is tried again.

use std::fmt;

use crate::api::status::{RECONCILING, STALLED, Truth};
use crate::manifest::ObjectKey;
use crate::memory;
use crate::message::{ValueFree, value_free};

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
    /// The newest version that the source has for a range is older than the one that runs.
    VersionWithdrawn,
    KubeConfigNotFound,
    KubeConfigInvalid,
    /// The other cluster refuses the kubeconfig's credentials.
    KubeConfigUnauthorized,
    /// The other cluster has given no answer for so long that the last status can't be relied on.
    ClusterUnreachable,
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
            Self::VersionWithdrawn => row("VersionWithdrawn", RECONCILING, Retry::OnChange),
            Self::VersionMismatch => row("ChartInvalid", STALLED, Retry::OnChange),
            Self::KubeConfigNotFound => row("ReferenceNotFound", STALLED, Retry::OnChange),
            Self::AccessDenied => row("AccessDenied", STALLED, Retry::OnChange),
            Self::UnsupportedField => row("UnsupportedField", STALLED, Retry::OnChange),
            Self::Retrying => row("Retrying", RECONCILING, Retry::OnChange),
            Self::MissingRollbackTarget => row("MissingRollbackTarget", STALLED, Retry::OnChange),
            Self::KubeConfigInvalid => row("KubeConfigInvalid", STALLED, Retry::OnChange),
            // A remote cluster is asked by a task of its own, which wakes the releases when its answer changes.
            Self::KubeConfigUnauthorized => row("KubeConfigUnauthorized", RECONCILING, Retry::OnChange),
            Self::ClusterUnreachable => {
                Handling { ready: Truth::Unknown, ..row("ApiUnavailable", RECONCILING, Retry::OnChange) }
            }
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

    /// Whether a message with this reason is in the operator's own words. Any other may quote what a chart, a parser, a
    /// server or a container has said, and so a value.
    fn has_own_words(self) -> bool {
        matches!(
            self,
            Self::ReferenceNotFound
                | Self::ChartNotFound
                | Self::DigestMismatch
                | Self::SourceInvalid
                | Self::RepositoryNotAllowed
                | Self::SourceUnauthorized
                | Self::SourceUnavailable
                | Self::ChartPending
                | Self::SourceNotFound
                | Self::VersionMismatch
                | Self::VersionWithdrawn
                | Self::KubeConfigNotFound
                | Self::KubeConfigUnauthorized
                | Self::AccessDenied
                | Self::UnsupportedField
                | Self::MissingRollbackTarget
                | Self::Unhealthy
                | Self::KubeVersionUnsupported
                | Self::UnknownKind
                | Self::UnknownFormat
                | Self::Conflict
                | Self::NamespaceNotFound
                | Self::Timeout
                | Self::ApiUnavailable
                | Self::DependencyCycle
                | Self::ChurnDetected
                | Self::Progressing
                | Self::DependencyNotReady
                | Self::OperationInProgress
                | Self::Suspended
        )
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub reason: Reason,
    /// The cause in words, for status and the commands. It may quote values, and no decision reads it.
    pub message: String,
    value_free: ValueFree,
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
        let message = message.to_string();
        let value_free = match reason.has_own_words() {
            true => ValueFree::vouched(&message),
            false => value_free!("{} (status has the details)", reason.name()),
        };
        Self { reason, message, value_free, culprit: None }
    }

    /// What the log, Events and notifications say of the failure.
    pub fn value_free(&self) -> &ValueFree {
        &self.value_free
    }

    /// Gives the log, Events and notifications other words than the message has.
    pub fn told_as(self, value_free: ValueFree) -> Self {
        Self { value_free, ..self }
    }

    /// A failure that is expected to pass by itself, and that says nothing about the release.
    ///
    /// The log and Events repeat `message`. One that quotes a server needs [`Self::told_as`].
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

    /// Whether this says nothing of the release, because it comes of an outage, of a source that isn't ready, or of the
    /// caller's rights.
    pub fn is_inconclusive(&self) -> bool {
        self.retry() == Retry::Soon
            || matches!(self.reason, Reason::Forbidden | Reason::SourceNotReady | Reason::SourceUnavailable)
    }

    pub fn is_outage(&self) -> bool {
        self.reason == Reason::ApiUnavailable
    }

    pub fn culprit(&self) -> Option<&Culprit> {
        self.culprit.as_deref()
    }

    pub fn caused_by(self, culprit: Culprit) -> Self {
        let subject = match &culprit {
            Culprit::Object(key) => value_free!("{}", key),
            Culprit::Values(pointers) => ValueFree::some_of(pointers.iter().map(ValueFree::vouched), ", "),
        };
        let value_free = value_free!("{}: {}", subject, self.value_free);
        Self { culprit: Some(Box::new(culprit)), value_free, ..self }
    }

    /// Puts the name of what was being worked on in front of both texts.
    pub fn about(self, subject: impl fmt::Display) -> Self {
        let subject = ValueFree::vouched(subject);
        let value_free = value_free!("{}: {}", subject, self.value_free);
        Self { message: format!("{subject}: {}", self.message), value_free, ..self }
    }

    /// Has `scrub` hide parts of both texts. A name or a path may have come from a Secret too.
    pub fn scrubbed(self, scrub: impl Fn(&str) -> String) -> Self {
        let value_free = ValueFree::vouched(scrub(self.value_free.as_str()));
        Self { message: scrub(&self.message), value_free, ..self }
    }

    /// Changes the message, and leaves the [value-free text](Self::value_free) as it is.
    pub fn map_message(self, change: impl FnOnce(&str) -> String) -> Self {
        Self { message: change(&self.message), ..self }
    }
}

impl From<memory::Error> for Failure {
    fn from(error: memory::Error) -> Self {
        Self::new(Reason::LimitExceeded, error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_value_free_text_keeps_the_names_and_nothing_that_others_have_said() {
        let failure = Failure::new(Reason::RenderFailed, "hunter2").about("Secret/db");
        let failure = failure.map_message(|message| format!("{message}, and swordfish"));
        assert_eq!(failure.message, "Secret/db: hunter2, and swordfish");
        assert_eq!(failure.value_free().as_str(), "Secret/db: RenderFailed (status has the details)");
        assert_eq!(Failure::new(Reason::Conflict, "it is taken").value_free().as_str(), "it is taken");
    }
}
