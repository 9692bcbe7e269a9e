//! A watch that reconnects after any error, and caches no object.

use std::time::Duration;

use futures::StreamExt;
use kube::core::WatchEvent;
use serde_json::Value;

use super::api::{JSON, METADATA};
use super::{Api, ApiError, Selection};
use crate::manifest::text;

/// The server ends a watch after this long. One that is silent for longer has lost its connection.
const LIFETIME: Duration = Duration::from_secs(240);
const FIRST_GAP: Duration = Duration::from_millis(100);
const LONGEST_GAP: Duration = Duration::from_secs(5);
const LONGEST_GAP_WHEN_REFUSED: Duration = Duration::from_secs(60);

pub enum Event {
    /// A list begins.
    Listing,
    Listed(Value),
    /// The list is complete. Any change since the last event that isn't in it was missed.
    Synced,
    Changed(Value),
    Deleted(Value),
    /// The server was out of reach, and may have been upgraded. No event was missed.
    Reconnected,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    WithList,
    /// For those who only need to hear of changes: [`Event::Synced`] then comes with no objects.
    FromNow,
}

/// A background task that ends when this is dropped.
pub struct Task(tokio::task::JoinHandle<()>);

impl Task {
    pub fn spawn(work: impl Future<Output = ()> + Send + 'static) -> Self {
        Self(tokio::spawn(work))
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

pub fn spawn(api: &Api, selection: Selection, start: Start, handle: impl FnMut(Event) + Send + 'static) -> Task {
    Task::spawn(Watch { api: api.clone(), selection, start, handle, version: None, failing: false }.run())
}

struct Watch<H> {
    api: Api,
    selection: Selection,
    start: Start,
    handle: H,
    version: Option<String>,
    failing: bool,
}

impl<H: FnMut(Event)> Watch<H> {
    async fn run(mut self) {
        let mut gap = FIRST_GAP;
        loop {
            let began = tokio::time::Instant::now();
            let error = self.follow().await.err();
            let code = error.as_ref().and_then(ApiError::code);
            // The server has forgotten our resource version, or was restored from a backup that is older than it.
            if matches!(code, Some(410 | 504)) {
                self.version = None;
            } else if let Some(error) = &error
                && !std::mem::replace(&mut self.failing, true)
            {
                tracing::warn!(kind = self.selection.kind.name, %error, "a watch failed; trying again");
            }
            let longest = if matches!(code, Some(403..=405)) { LONGEST_GAP_WHEN_REFUSED } else { LONGEST_GAP };
            let was_healthy = began.elapsed() > LONGEST_GAP || code == Some(410);
            gap = if was_healthy { FIRST_GAP } else { (gap * 2).min(longest) };
            tokio::time::sleep(gap).await;
        }
    }

    async fn list(&mut self) -> Result<String, ApiError> {
        if self.start == Start::FromNow {
            let page = self
                .api
                .page(&Selection::new(self.selection.kind.clone(), &self.selection.namespace).metadata(), 1, "")
                .await?;
            return Ok(text(&page["metadata"]["resourceVersion"]).into());
        }
        (self.handle)(Event::Listing);
        self.api.visit(&self.selection, |object| (self.handle)(Event::Listed(object))).await
    }

    async fn follow(&mut self) -> Result<(), ApiError> {
        let version = match self.version.clone() {
            Some(version) => version,
            None => {
                let version = self.list().await?;
                (self.handle)(Event::Synced);
                self.version.insert(version).clone()
            }
        };
        let lifetime = LIFETIME.as_secs().to_string();
        let parameters = [
            ("watch", "true"),
            ("allowWatchBookmarks", "true"),
            ("timeoutSeconds", &lifetime),
            ("resourceVersion", &version),
        ];
        let accept = if self.selection.metadata_only { METADATA } else { JSON };
        let mut events = std::pin::pin!(self.api.events(&self.selection.url(&parameters), accept).await?);
        if self.failing {
            (self.handle)(Event::Reconnected);
        }
        while let Ok(Some(event)) = tokio::time::timeout(LIFETIME + LONGEST_GAP, events.next()).await {
            let (object, event): (_, fn(Value) -> Event) = match event? {
                WatchEvent::Added(object) | WatchEvent::Modified(object) => (object, Event::Changed),
                WatchEvent::Deleted(object) => (object, Event::Deleted),
                WatchEvent::Bookmark(bookmark) => {
                    self.version = Some(bookmark.metadata.resource_version);
                    continue;
                }
                WatchEvent::Error(status) => return Err(ApiError::Answered(status)),
            };
            self.version = Some(text(&object["metadata"]["resourceVersion"]).into());
            (self.handle)(event(object));
        }
        self.failing = false;
        Ok(())
    }
}

/// An object's place in the order of all changes to its kind; 0 if the server's versions aren't numbers.
pub fn version_of(object: &Value) -> u64 {
    text(&object["metadata"]["resourceVersion"]).parse().unwrap_or(0)
}
