//! A release's state in words. Each has a sign too, so that colour carries no meaning alone.

use serde::Serialize;

use crate::review::{State, Summary};

/// In the order of how much they need someone.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Badge {
    Unhealthy,
    NeedsApproval,
    Drifted,
    /// The release's cluster is down.
    Unknown,
    Held,
    Pending,
    Suspended,
    Progressing,
    Outdated,
    Ejected,
    Ready,
}

impl Badge {
    /// There is at least one, and the most urgent comes first.
    pub fn all_of(summary: &Summary, is_up: bool) -> Vec<Self> {
        if !is_up {
            return vec![Self::Unknown];
        }
        if summary.is_ejected {
            return vec![Self::Ejected];
        }
        let badge = |state: &State| match state {
            State::Unhealthy => Self::Unhealthy,
            State::Drifted => Self::Drifted,
            State::Pending if summary.needs_approval => Self::NeedsApproval,
            State::Pending => Self::Pending,
            State::Held => Self::Held,
            State::Suspended => Self::Suspended,
            State::Outdated => Self::Outdated,
        };
        let mut all = Vec::from_iter(summary.states.iter().map(badge));
        all.extend(all.is_empty().then_some(if summary.ready { Self::Ready } else { Self::Progressing }));
        all.sort_unstable();
        all
    }
}

impl Serialize for Badge {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (word, sign, tone) = match self {
            Self::Unhealthy => ("Unhealthy", "✕", "bad"),
            Self::NeedsApproval => ("Needs approval", "◆", "asks"),
            Self::Drifted => ("Drifted", "≠", "warns"),
            Self::Unknown => ("Unknown", "?", "plain"),
            Self::Held => ("Held", "↺", "warns"),
            Self::Pending => ("Pending", "◇", "asks"),
            Self::Suspended => ("Suspended", "‖", "plain"),
            Self::Progressing => ("Progressing", "…", "plain"),
            Self::Outdated => ("Outdated", "↑", "plain"),
            Self::Ejected => ("Ejected", "○", "plain"),
            Self::Ready => ("Ready", "✓", "good"),
        };
        serializer.collect_map([("word", word), ("sign", sign), ("tone", tone)])
    }
}
