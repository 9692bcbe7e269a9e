//! What one revision changed, and why it was made.

use serde::Serialize;

use super::past::{PastRevision, past_revision};
use super::{Error, Summary};
use crate::api::status::Cause;
use crate::reconcile::{Context, Desired};

/// What `why --revision` shows.
#[derive(Serialize)]
pub struct RevisionChanges {
    #[serde(flatten)]
    pub past: PastRevision,
    /// None if status doesn't have the revision.
    pub reason: Option<Cause>,
}

impl RevisionChanges {
    /// `summary` is that of the resource which drives `release`.
    pub async fn read(
        context: &mut Context,
        summary: &Summary,
        release: Desired,
        revision: u32,
        against: Option<u32>,
    ) -> Result<Self, Error> {
        let entry = summary.status.history.iter().find(|entry| entry.revision == revision);
        Ok(Self {
            past: past_revision(context, release, revision, against).await?,
            reason: entry.map(|entry| entry.reason),
        })
    }
}
