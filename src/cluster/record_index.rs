//! The heads of Helm's records, as a watch has shown them.
//!
//! To list one release's records the server goes through every Secret in the namespace, so with many releases there the
//! work grows with their square. The index spares those lists where it can be checked by other means.

use std::collections::{HashMap, VecDeque};
use std::time::Instant;

use parking_lot::Mutex;
use serde_json::Value;

use super::storage::Head;
use super::watch::Event;
use crate::manifest::text;
use crate::release::ReleaseId;

const MOST_LANDMARKS: usize = 32;

#[derive(Default)]
pub struct RecordIndex(Mutex<State>);

#[derive(Default)]
struct State {
    /// Each release's, by revision.
    heads: HashMap<ReleaseId, Vec<Head>>,
    is_synced: bool,
    /// The latest records that we created, each with a time before that. Events come in order, so an index that has
    /// one of them has all that was stored by that time.
    landmarks: VecDeque<(Instant, ReleaseId, Head)>,
}

/// The release that a record's labels name.
pub(super) fn release_of(record: &Value) -> ReleaseId {
    let metadata = &record["metadata"];
    ReleaseId { namespace: text(&metadata["namespace"]).into(), name: text(&metadata["labels"]["name"]).into() }
}

impl RecordIndex {
    pub(super) fn take(&self, event: &Event) {
        let mut state = self.0.lock();
        match event {
            Event::Listing => *state = State::default(),
            Event::Synced => state.is_synced = true,
            Event::Listed(record) | Event::Changed(record) => state.set(record, true),
            Event::Deleted(record) => state.set(record, false),
            Event::Reconnected => {}
        }
    }

    pub(super) fn note_created(&self, sent: Instant, id: &ReleaseId, head: &Head) {
        let landmarks = &mut self.0.lock().landmarks;
        landmarks.truncate(MOST_LANDMARKS - 1);
        landmarks.push_front((sent, id.clone(), head.clone()));
    }

    /// A release's heads, of unknown age, oldest first. None while the watch lists.
    pub fn heads(&self, id: &ReleaseId) -> Option<Vec<Head>> {
        let state = self.0.lock();
        state.is_synced.then(|| state.of(id).to_vec())
    }

    /// Whether the release is certain to have had no record at some moment since `time`.
    pub fn had_none_since(&self, time: Instant, id: &ReleaseId) -> bool {
        let state = self.0.lock();
        let has_reached = |(sent, other, created): &(Instant, ReleaseId, Head)| {
            *sent >= time && state.of(other).iter().any(|head| head.uid == created.uid)
        };
        state.is_synced && state.of(id).is_empty() && state.landmarks.iter().any(has_reached)
    }
}

impl State {
    fn of(&self, id: &ReleaseId) -> &[Head] {
        self.heads.get(id).map_or(&[], Vec::as_slice)
    }

    fn set(&mut self, record: &Value, exists: bool) {
        let id = release_of(record);
        let Some(head) = Head::of(&id, record) else { return };
        let mut heads = self.heads.remove(&id).unwrap_or_default();
        heads.retain(|old| old.revision != head.revision);
        if exists {
            heads.reserve_exact(1);
            heads.insert(heads.partition_point(|old| old.revision < head.revision), head);
        }
        if !heads.is_empty() {
            self.heads.insert(id, heads);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use serde_json::json;

    use super::*;

    fn record(name: &str, revision: u32, uid: &str) -> Value {
        let secret = format!("sh.helm.release.v1.{name}.v{revision}");
        json!({"metadata": {"namespace": "shop", "name": secret, "uid": uid, "labels": {"name": name}}})
    }

    #[test]
    fn a_relist_replaces_what_was_known() {
        let (index, web) = (RecordIndex::default(), release_of(&record("web", 1, "")));
        let revisions = || index.heads(&web).map(|heads| Vec::from_iter(heads.iter().map(|head| head.revision)));
        [10, 9, 2].into_iter().for_each(|revision| index.take(&Event::Listed(record("web", revision, "a"))));
        assert_eq!(revisions(), None);
        [Event::Synced, Event::Deleted(record("web", 2, "a"))].iter().for_each(|event| index.take(event));
        assert_eq!(revisions(), Some(vec![9, 10]));
        [Event::Listing, Event::Synced].iter().for_each(|event| index.take(event));
        assert_eq!(revisions(), Some(vec![]));
    }

    #[test]
    fn absence_is_certain_only_once_a_later_write_has_come_through_the_watch() {
        let (index, now) = (RecordIndex::default(), Instant::now());
        let (web, ours) = (release_of(&record("web", 1, "")), record("db", 1, "ours"));
        let db = release_of(&ours);
        index.take(&Event::Synced);
        index.note_created(now, &db, &Head::of(&db, &ours).unwrap());
        index.take(&Event::Changed(record("db", 1, "an earlier one")));
        assert!(!index.had_none_since(now, &web));
        index.take(&Event::Changed(ours));
        assert!(index.had_none_since(now, &web));
        assert!(!index.had_none_since(now + Duration::from_millis(1), &web));
        assert!(!index.had_none_since(now, &db));
    }
}
