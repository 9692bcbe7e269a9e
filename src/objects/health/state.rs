//! An object's health.

/// An object's health. The texts hold no counts, so that status isn't rewritten for each Pod.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Health {
    Ready,
    /// Ready only because it has no Pod to run.
    Idle,
    /// A DaemonSet that has Pods, but no node that would take one. An unreachable node takes none.
    Stranded,
    /// A Job or Pod that ran to its end.
    Succeeded,
    /// Its controller has yet to look at its latest generation.
    Unobserved,
    Waiting(&'static str),
    Failed(&'static str),
    /// The release's own check for it has passed a limit on time or memory.
    PastLimit,
}

impl Health {
    /// What is wrong, if anything.
    pub fn complaint(self) -> Option<&'static str> {
        match self {
            Self::Unobserved => Some("has not rolled out"),
            Self::Stranded => Some("has Pods only on nodes that are unreachable or tainted"),
            Self::PastLimit => Some("has a health check that takes more work than the limit allows"),
            Self::Waiting(complaint) | Self::Failed(complaint) => Some(complaint),
            Self::Ready | Self::Idle | Self::Succeeded => None,
        }
    }

    pub fn has_ended(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed(_))
    }
}
