//! A watch that reconnects after any error, and caches no object.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use bytes::BytesMut;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::api::{JSON, METADATA, in_time, unreadable};
use super::exchange::Answer;
use super::link::Link;
use super::{Api, ApiError, Selection, json};
use crate::manifest::{ObjectKey, text};
use crate::memory::Arena;
use crate::message::printable;

/// The server ends a watch after this long, and the next goes on from there. The server's own signs of life come only
/// once a minute, so this is what shows that a quiet connection still works.
const LIFETIME: Duration = Duration::from_secs(30);
/// A watch that is silent for this long has lost its connection.
const LONGEST_SILENCE: Duration = LIFETIME.saturating_add(Duration::from_secs(5));

/// A remote cluster may never end a watch, nor the line that it has begun.
const LONGEST_REMOTE_WATCH: Duration = LIFETIME.saturating_mul(3);
/// A resource version is a number. A longer text isn't kept.
const LONGEST_VERSION: usize = 256;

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
    Watch::new(api, selection, start, handle).spawn(|_| {})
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
    Watch::new(api, selection, Start::WithList, handle).spawn(interrupted)
}

/// As [`spawn_with_interruptions`], for a caller that only needs to hear of changes.
pub fn spawn_from_now(
    api: &Api,
    selection: Selection,
    handle: impl FnMut(Event) + Send + 'static,
    interrupted: impl FnMut(Interruption) + Send + 'static,
) -> Task {
    Watch::new(api, selection, Start::FromNow, handle).spawn(interrupted)
}

/// Releases share a watch, so a panic over one tenant's object must cost only that event. The panic's hook logs it.
fn deliver(handle: &mut impl FnMut(Event), event: Event) {
    let _ = catch_unwind(AssertUnwindSafe(|| handle(event)));
}

struct Watch<H> {
    api: Api,
    selection: Selection,
    start: Start,
    handle: H,
    version: Option<String>,
    failing: bool,
    /// Whether the server has accepted the watch since it last refused it.
    was_allowed: bool,
}

impl<H: FnMut(Event) + Send + 'static> Watch<H> {
    fn new(api: &Api, selection: Selection, start: Start, handle: H) -> Self {
        Self { api: api.clone(), selection, start, handle, version: None, failing: false, was_allowed: false }
    }

    /// A watch of the operator's own cluster never waits for memory, and one of a remote cluster does.
    fn spawn(self, interrupted: impl FnMut(Interruption) + Send + 'static) -> Task {
        let arena = self.api.link().map_or_else(Arena::unlimited, Link::arena);
        Task::spawn(arena.run(self.run(interrupted)))
    }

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
                tracing::warn!(kind = self.selection.kind.name, error = %error.value_free(), "a watch failed; trying again");
                self.api.link().inspect(|link| link.doubt());
            }
            if code == Some(403) {
                self.after_refusal();
            }
            let longest = if matches!(code, Some(403..=405)) { LONGEST_GAP_WHEN_REFUSED } else { LONGEST_GAP };
            let was_healthy = began.elapsed() > LONGEST_GAP || code == Some(410);
            gap = if was_healthy { FIRST_GAP } else { (gap * 2).min(longest) };
            tokio::time::sleep(gap).await;
        }
    }

    /// In a remote cluster the watches have the release's own rights, so nothing else would notice that those have gone.
    fn after_refusal(&mut self) {
        let Some(link) = self.api.link() else { return };
        if std::mem::take(&mut self.was_allowed) {
            link.note_lost_right();
        }
        // A user that may list and may not watch still hears of changes, by a list at each try.
        if self.start == Start::WithList {
            self.version = None;
        }
    }

    async fn list(&mut self) -> Result<String, ApiError> {
        if self.start == Start::FromNow {
            return self.api.present_version(&self.selection).await;
        }
        deliver(&mut self.handle, Event::Listing);
        self.api.visit(&self.selection, |object| deliver(&mut self.handle, Event::Listed(object))).await
    }

    async fn follow(&mut self) -> Result<(), ApiError> {
        let version = match self.version.clone() {
            Some(version) => version,
            None => {
                let version = self.list().await?;
                if version.len() > LONGEST_VERSION {
                    return Err(ApiError::Limit("a list's resource version is too long".into()));
                }
                deliver(&mut self.handle, Event::Synced);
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
        let events = api.stream(&self.selection.url(&parameters), accept).await?;
        self.was_allowed = true;
        if self.failing {
            deliver(&mut self.handle, Event::Reconnected);
        }
        let longest = if api.link().is_some() { LONGEST_REMOTE_WATCH } else { Duration::MAX };
        // The next watch goes on from the last whole line, as it does when the server ends this one.
        tokio::time::timeout(longest, self.read_lines(events)).await.unwrap_or(Ok(()))?;
        self.failing = false;
        Ok(())
    }

    async fn read_lines(&mut self, mut events: Answer<'_>) -> Result<(), ApiError> {
        let mut pending = BytesMut::new();
        let mut reservation = Arena::current().reservation();
        while let Some(bytes) = events.next(LONGEST_SILENCE).await? {
            for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
                if pending.len() + piece.len() > self.api.longest_answer() {
                    self.version = None;
                    return Err(ApiError::Limit("an event is too long to read".into()));
                }
                if pending.len() >= json::SMALL {
                    in_time(reservation.grow(piece.len())).await?;
                }
                pending.extend_from_slice(piece);
                if piece.ends_with(b"\n") {
                    self.take_in(&crate::yaml::skippable_json(&std::mem::take(&mut pending))).await?;
                    reservation.shrink_to(0);
                }
            }
        }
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
            if object.get().len() > self.api.longest_refusal() {
                self.version = None;
                return Err(ApiError::Limit("an error is too long to read".into()));
            }
            return Err(ApiError::Answered(serde_json::from_str(object.get()).map_err(unreadable)?));
        }
        let _turn = self.api.turn_to_read(object.get()).await?;
        let object = json::read_object(object.get().as_bytes());
        if let Some(version) = object["metadata"]["resourceVersion"].as_str()
            && version.len() <= LONGEST_VERSION
        {
            self.version = Some(version.into());
        }
        if let Some(omission) = json::omission(&object).filter(|_| r#type == "ADDED" || r#type == "MODIFIED") {
            let key = ObjectKey::of(&object);
            tracing::warn!(namespace = key.namespace, "{}", printable(&format!("{key}: {omission}")));
        }
        match r#type {
            "ADDED" | "MODIFIED" => deliver(&mut self.handle, Event::Changed(object)),
            "DELETED" => deliver(&mut self.handle, Event::Deleted(object)),
            _ => {}
        }
        Ok(())
    }
}

/// An object's place in the order of all changes to its kind; 0 if the server's versions aren't numbers.
pub fn version_of(object: &Value) -> u64 {
    text(&object["metadata"]["resourceVersion"]).parse().unwrap_or(0)
}
