//! A watch that reconnects after any error, and caches no object.

use std::time::Duration;

use bytes::BytesMut;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::api::{JSON, METADATA, unreadable};
use super::exchange::LONGEST_ANSWER;
use super::{Api, ApiError, Selection, json};
use crate::manifest::{ObjectKey, text};
use crate::message::printable;

/// The server ends a watch after this long, and the next goes on from there. The server's own signs of life come only
/// once a minute, so this is what shows that a quiet connection still works.
const LIFETIME: Duration = Duration::from_secs(30);
/// A watch that is silent for this long has lost its connection.
const LONGEST_SILENCE: Duration = LIFETIME.saturating_add(Duration::from_secs(5));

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
    Task::spawn(Watch { api: api.clone(), selection, start, handle, version: None, failing: false }.run(|_| {}))
}

/// Why a watch may be missing events. It lasts until the next [`Event::Synced`] or [`Event::Reconnected`].
pub enum Interruption<'a> {
    /// The list has failed, or the server has refused the watch.
    Failed(&'a ApiError),
    /// The connection was lost, and the watch will go on where it stopped.
    Disconnected,
}

/// As [`spawn`] with a list, for a caller that must know when what it has heard may be out of date.
pub fn spawn_with_interruptions(
    api: &Api,
    selection: Selection,
    handle: impl FnMut(Event) + Send + 'static,
    interrupted: impl FnMut(Interruption) + Send + 'static,
) -> Task {
    let (api, start) = (api.clone(), Start::WithList);
    Task::spawn(Watch { api, selection, start, handle, version: None, failing: false }.run(interrupted))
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
    async fn run(mut self, mut interrupted: impl FnMut(Interruption)) {
        let mut gap = FIRST_GAP;
        loop {
            let began = tokio::time::Instant::now();
            let error = self.follow().await.err();
            let code = error.as_ref().and_then(ApiError::code);
            match &error {
                Some(error) if self.version.is_none() && code != Some(410) || error.lacks_right() => {
                    interrupted(Interruption::Failed(error));
                }
                Some(_) => interrupted(Interruption::Disconnected),
                None => {}
            }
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
            return self.api.present_version(&self.selection).await;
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
        let api = self.api.clone();
        let (mut events, mut pending) = (api.stream(&self.selection.url(&parameters), accept).await?, BytesMut::new());
        if self.failing {
            (self.handle)(Event::Reconnected);
        }
        while let Some(bytes) = events.next(LONGEST_SILENCE).await? {
            for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
                pending.extend_from_slice(piece);
                if pending.len() > LONGEST_ANSWER {
                    self.version = None;
                    return Err(ApiError::Limit("an event is too long to read".into()));
                }
                if piece.ends_with(b"\n") {
                    self.take_in(&crate::yaml::skippable_json(&std::mem::take(&mut pending))).await?;
                }
            }
        }
        self.failing = false;
        Ok(())
    }

    /// Handles one line of the stream. A line that can't be read is passed over by means of a new list.
    async fn take_in(&mut self, line: &[u8]) -> Result<(), ApiError> {
        #[derive(Deserialize)]
        struct Line<'a> {
            r#type: &'a str,
            object: &'a RawValue,
        }
        let Line { r#type, object } =
            serde_json::from_slice(line).inspect_err(|_| self.version = None).map_err(unreadable)?;
        if r#type == "ERROR" {
            return Err(ApiError::Answered(serde_json::from_str(object.get()).map_err(unreadable)?));
        }
        let _turn = json::lock_if_large(object.get()).await;
        let object = json::read_object(object.get().as_bytes());
        if let Some(version) = object["metadata"]["resourceVersion"].as_str() {
            self.version = Some(version.into());
        }
        if let Some(omission) = json::omission(&object).filter(|_| r#type == "ADDED" || r#type == "MODIFIED") {
            let key = ObjectKey::of(&object);
            tracing::warn!(namespace = key.namespace, "{}", printable(&format!("{key}: {omission}")));
        }
        match r#type {
            "ADDED" | "MODIFIED" => (self.handle)(Event::Changed(object)),
            "DELETED" => (self.handle)(Event::Deleted(object)),
            _ => {}
        }
        Ok(())
    }
}

/// An object's place in the order of all changes to its kind; 0 if the server's versions aren't numbers.
pub fn version_of(object: &Value) -> u64 {
    text(&object["metadata"]["resourceVersion"]).parse().unwrap_or(0)
}
