//! Keeps the [annotation](RUNNING) with the deployed revision, on a resource whose CRD prunes the history from its status.

use serde_json::json;
use tokio::time::Instant;

use super::resource::ServedResource;
use crate::api::running::{RUNNING, Running};
use crate::api::status::{READY, Status};
use crate::failure::{Failure, Retry};
use crate::fields::hash_of;
use crate::manifest::has_finalizer;
use crate::plan::backoff::Backoff;

#[derive(Default)]
pub struct RunningWriter {
    /// A hash of the text that was last sent, and the gap before it is sent again. It may be refused, or be undone.
    last: Option<(u64, Option<Backoff>)>,
}

impl RunningWriter {
    /// `wanted` is the status that the resource would have with a CRD that prunes nothing. Returns when to call again.
    pub async fn publish(&mut self, resource: &ServedResource<'_>, wanted: &Status) -> Option<Instant> {
        let running = Running::of(wanted).filter(|_| wanted.is_true(READY) && !resource.is_deleted())?;
        let latest = resource.queue.resource();
        let stored = resource.kind.descriptor().status_format.read(&latest);
        let text = json!(running).to_string();
        let is_served = has_finalizer(&latest, resource.kind.descriptor().finalizer);
        if !is_served
            || !stored.is_true(READY)
            || !stored.history.is_empty()
            || latest["metadata"]["annotations"][RUNNING] == text.as_str()
        {
            return None;
        }
        let earlier = self.last.filter(|(sent, _)| *sent == hash_of(&text)).and_then(|(_, backoff)| backoff);
        if let Some(backoff) = earlier.filter(|backoff| backoff.due > Instant::now()) {
            return Some(backoff.due);
        }
        let failure = resource.annotate(RUNNING, Some(&text)).await.err();
        let retry = if failure.as_ref().is_some_and(Failure::is_outage) { Retry::Soon } else { Retry::Rarely };
        let backoff = Backoff::after(earlier, retry, Instant::now());
        self.last = Some((hash_of(&text), backoff));
        let failure = failure?;
        tracing::warn!("{}", failure.value_free());
        backoff.map(|backoff| backoff.due)
    }
}
