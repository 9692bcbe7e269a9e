//! What a resource says that it runs, for another resource's promotion to go by.

use serde::{Deserialize, Serialize};

use super::status::Status;

/// It holds a [`Running`] as JSON, on a resource whose CRD has no place for the history.
pub const RUNNING: &str = "evenkeel.dev/running";

/// The revision that a resource has deployed.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Running {
    pub revision: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chart_name: Option<String>,
    pub chart_version: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chart_digest: Option<String>,
    pub deployed_at: String,
    /// See [`HistoryEntry::value_digests`](super::status::HistoryEntry::value_digests).
    #[serde(skip)]
    pub value_digests: Option<String>,
    /// The digest of all values, for a kind whose revisions follow inputs.
    #[serde(skip)]
    pub config_digest: Option<String>,
}

impl Running {
    /// None for a status without a history.
    pub fn of(status: &Status) -> Option<Self> {
        let entry = status.deployed_entry()?.clone();
        Some(Self {
            revision: entry.revision,
            chart_version: entry.chart_version,
            chart_digest: entry.chart_digest,
            deployed_at: entry.deployed_at,
            value_digests: entry.value_digests,
            ..Self::default()
        })
    }
}
